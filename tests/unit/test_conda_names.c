#include "project/files/conda_names.h"
#include "unit.h"

static void add_fact(ce_buf *text, const char *name, const char *value)
{
    if (value)
        ce_buf_format(text, "%s:%s ", name, value);
}

/* The specs are separated by ";". */
static const char *describe(ce_arena *arena, const char *specs)
{
    ce_declared out = {0};
    ce_strs list = ce_split(arena, specs, ";");
    for (size_t i = 0; i < list.len; i++)
        if (!ce_ok(ce_add_conda_spec(arena, list.at[i], (ce_origin){0}, &out)))
            return "refused";
    ce_buf text = {.arena = arena};
    for (size_t i = 0; i < out.dependencies.len; i++)
        ce_buf_format(&text, "%s ",
                      ce_requirement_text(arena, &out.dependencies.at[i].requirement));
    add_fact(&text, "python", out.python.len ? out.python.at[0].value : NULL);
    add_fact(&text, "cuda", out.cuda.value);
    add_fact(&text, "from", out.cuda_at_least.value);
    add_fact(&text, "cudnn", out.cudnn.value);
    add_fact(&text, "nvcc", out.compiler.value);
    ce_buf_add(&text, ce_join(arena, out.warnings, "|"));
    return ce_trim(arena, ce_buf_text(&text));
}

static void gives_pip_names_and_cuda_facts(void **state)
{
    static const char *const cases[][2] = {
        {"pytorch::pytorch=1.11.0=py3.8_cuda11.3_cudnn8.2.0_0", "torch==1.11.0 cuda:11.3 cudnn:8"},
        {"pytorch 2.4.* *cuda120*", "torch==2.4.* cuda:12.0"},
        {"pytorch[version='>=2,<3',build=cuda92*]", "torch>=2,<3 cuda:9.2"},
        {"https://host/c/linux-64/pytorch-scatter-2.0.9-py38_cu113.tar.bz2#0a",
         "torch-scatter==2.0.9 cuda:11.3"},
        {"numpy >= 1.2 , <2;scipy=1.7;tqdm 4.6;six=1.1|1.16",
         "numpy>=1.2,<2 scipy==1.7.* tqdm==4.6 six==1.16"},
        {"python=3.8.5", "python:==3.8.*"},
        {"python >=3.9,<3.12", "python:>=3.9,<3.12"},
        {"cuda-version=12.4;pytorch-cuda=11.8;cuda-cudart=12.1.105", "cuda:11.8"},
        {"cuda-version >=12.1,<13", "cuda:12 from:12.1"},
        {"nvidia/label/cuda-11.7.0::cuda-toolkit", "cuda:11.7 nvcc:the conda package cuda-toolkit"},
        {"cudatoolkit-dev=11.3.1;cudnn=8.2.1",
         "cuda:11.3 cudnn:8 nvcc:the conda package cudatoolkit-dev"},
        {"opencv=4.5.5;py-opencv;libopencv;librosa", "opencv-python==4.5.5.* librosa"},
        {"matplotlib=3.3.2=0;matplotlib-base=3.3.2=py38_0", "matplotlib==3.3.2"},
        {"mkl;pip=20;odd=1.0=h7b6447c_0;libgcc-ng;yaml=6.0=pypi_0", "yaml==6.0"},
        {"ffmpeg=4.3;gxx_linux-64", "these conda packages are left out, since pip does not install "
                                    "them: ffmpeg, gxx_linux-64"},
        {"cpuonly", "the conda package cpuonly asks for a build without CUDA"},
        {"--pre", "refused"},
        {"a;b/c", "refused"},
    };
    for (size_t i = 0; i < CE_COUNT(cases); i++)
        assert_string_equal(describe(*state, cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(gives_pip_names_and_cuda_facts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
