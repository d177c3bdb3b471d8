/* What is read from requirements files, setup.py, setup.cfg, Dockerfiles, CMake and folders. */
#include "unit.h"

#include "base/path.h"
#include "platform/file.h"
#include "project/declared.h"

static void remove_folder(void *path)
{
    assert_ok(ce_remove_tree(path));
}

/* Writes the files of "== NAME\nTEXT== NAME\nTEXT". A name that ends with "/" is a folder. */
static const char *make_project(ce_arena *arena, const char *files)
{
    char *folder;
    assert_ok(ce_make_temp_folder(arena, ce_os_absolute(arena, "."), "project", &folder));
    ce_arena_defer(arena, remove_folder, folder);
    ce_strs parts =
        ce_split(arena, ce_replace(arena, ce_format(arena, "\n%s", files), "\n== ", "\n\f"), "\f");
    for (size_t i = 1; i < parts.len; i++) {
        const char *text = strchr(parts.at[i], '\n') + 1;
        const char *name = ce_strndup(arena, parts.at[i], strcspn(parts.at[i], "\n"));
        const char *path = ce_path(arena, folder, name);
        assert_ok(ce_make_folders(ce_ends_with(name, "/") ? path : ce_path_parent(arena, path)));
        if (!ce_ends_with(name, "/"))
            assert_ok(ce_write_file(path, text, strlen(text)));
    }
    return folder;
}

static void add_package(ce_buf *text, const ce_declared *project, const ce_required *one)
{
    const char *below = one->location ? ce_path_below(one->location, project->folder) : NULL;
    ce_buf_format(text, " %s",
                  one->requirement.name ? ce_requirement_text(text->arena, &one->requirement)
                                        : "?");
    if (one->location)
        ce_buf_format(text, "@%s%s", below ? "./" : "", below ? below : one->location);
    if (one->index)
        ce_buf_format(text, "(%s)", one->index);
    ce_buf_format(text, "%s%s%s%s", one->editable ? "+e" : "", one->compiles_cuda ? "+cuda" : "",
                  one->builds_on_torch ? "+torch" : "", one->borrowed ? "+borrowed" : "");
    if (one->build_requires.len)
        ce_buf_format(text, "{%s}", ce_join(text->arena, one->build_requires, " "));
    ce_buf_format(text, ":%zu", one->origin.line);
}

static void add_facts(ce_buf *text, const char *name, const ce_stated *facts, size_t count)
{
    for (size_t i = 0; i < count && facts[i].value; i++)
        ce_buf_format(text, "%s%s", i ? "," : ce_format(text->arena, " %s=", name), facts[i].value);
}

static const char *outline(ce_arena *arena, const ce_declared *project)
{
    ce_buf text = {.arena = arena};
    ce_buf_add(&text, project->winner ? ce_path_below(project->winner, project->folder) : "-");
    for (size_t i = 0; i < project->dependencies.len; i++)
        add_package(&text, project, &project->dependencies.at[i]);
    if (project->itself.location) {
        ce_buf_add(&text, " itself");
        add_package(&text, project, &project->itself);
    }
    ce_buf_add(&text, project->closed ? " closed" : "");
    add_facts(&text, "index", &project->index, 1);
    add_facts(&text, "links", project->find_links.at, project->find_links.len);
    add_facts(&text, "python", project->python.at, project->python.len);
    add_facts(&text, "prefers", &project->python_preferred, 1);
    add_facts(&text, "cuda", &project->cuda, 1);
    add_facts(&text, "least", &project->cuda_at_least, 1);
    add_facts(&text, "cudnn", &project->cudnn, 1);
    ce_buf_add(&text, project->compiler.value ? " nvcc" : "");
    add_facts(&text, "for", project->architectures.at, project->architectures.len);
    add_facts(&text, "targets", project->cuda_targets.at, project->cuda_targets.len);
    return ce_buf_text(&text);
}

static ce_error *read_project(ce_arena *arena, const char *name, const char *files,
                              ce_declared *out)
{
    ce_declared_options options = {.markers = {.python = "3.11", .platform = "linux-x86_64"},
                                   .framework_packages = CE_STRS(arena, "torch", "tensorflow*",
                                                                 "jax", "jaxlib", "transformers")};
    CE_PUSH(arena, options.images,
            (ce_image){.pattern = "*pytorch/pytorch:*",
                       .packages = CE_STRS(arena, "torch=", "torchvision")});
    return ce_declared_read(arena, ce_path(arena, make_project(arena, files), name), &options, out);
}

/* Gives the reasons and the warnings. */
static const char *expect(ce_arena *arena, const char *name, const char *files, const char *wanted)
{
    ce_declared project;
    assert_ok(read_project(arena, name, files, &project));
    assert_string_equal(outline(arena, &project), wanted);
    ce_strs_append(arena, &project.reasons, project.warnings);
    return ce_join(arena, project.reasons, "\n");
}

static void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text);
}

static void expect_error(ce_arena *arena, const char *name, const char *files, const char *part)
{
    ce_declared project;
    ce_error *err = read_project(arena, name, files, &project);
    const char *text =
        err ? ce_format(arena, "%s; %s", err->message, err->hint ? err->hint : "") : "";
    ce_error_free(err);
    assert_has(text, part);
}

static const char *repeated(ce_arena *arena, const char *start, const char *piece, size_t count)
{
    ce_buf text = {.arena = arena};
    ce_buf_add(&text, start);
    while (count--)
        ce_buf_add(&text, piece);
    return ce_buf_text(&text);
}

static void requirements_keep_locations_and_indexes(void **state)
{
    const char *notes = expect(
        *state, "needs.txt",
        "== needs.txt\n-i https://${TOKEN}@a.test/simple --pre\n-f https://a.test/links\n"
        "git+https://a.test/x.git@v1#egg=X_y[fast]&subdirectory=p\n"
        "z @ git+ssh://git@a.test/z.git ; sys_platform == 'linux'\n"
        "https://a.test/torch-2.1.0%2Bcu118-cp311-cp311-linux_x86_64.whl\n"
        "numpy @ file:///croot/numpy_1/work\npkg-resources==0.0.0\n"
        "jax --index-url https://b.test/cu\nwin @ https://a.test/w.zip ; os_name == 'nt'\n",
        "needs.txt x-y[fast]@git+https://a.test/x.git@v1#egg=X_y[fast]&subdirectory=p:3 "
        "z@git+ssh://git@a.test/z.git:4 "
        "torch==2.1.0+cu118@https://a.test/torch-2.1.0%2Bcu118-cp311-cp311-linux_x86_64.whl:5 "
        "numpy:6 jax(https://b.test/cu):8 index=https://${TOKEN}@a.test/simple "
        "links=https://a.test/links");
    assert_has(notes, "needs.txt, line 1: the option --pre is passed over");
    expect(*state, "r.txt", "== r.txt\na==1 \\\n --hash=sha256:ab\nb==2 --hash sha256:CD\n",
           "r.txt a==1:1 b==2:3 closed");
    expect(*state, "r.txt", "== r.txt\na==1 --hash=sha256:ab\nb==2\n", "r.txt a==1:1 b==2:2");
    expect(*state, "r.txt",
           "== r.txt\npython=3.8.5=h1_0\ncudatoolkit=11.3.1=h2_2\npytorch=1.11.0=py3.8_0\n"
           "einops=0.3.0=pypi_0\n",
           "r.txt torch==1.11.0:3 einops==0.3.0:4 python===3.8.* cuda=11.3");
}

static void text_never_becomes_an_option(void **state)
{
    expect_error(*state, "r.txt", "== r.txt\na@--target=x\n", "line 1: \"--target=x\" is not a");
    expect_error(*state, "r.txt", "== r.txt\n\n--index-url=-x\n", "line 2: \"-x\" is not a");
    expect_error(*state, "r.txt", "== r.txt\n-f file:///a%0Ab\n", "control character");
    expect(*state, "r.txt", "== r.txt\nhttps://a.test/\x1b[2J.zip\n", "r.txt");
}

static void setup_py_is_followed_without_running(void **state)
{
    const char *notes =
        expect(*state, "setup.py",
               "== setup.py\nimport os, sys, setuptools\nNAME = 'My_Pkg'\nV = '2.1'\n"
               "def lines(name='base.txt'):\n"
               "    with open(os.path.join(os.path.dirname(__file__), 'reqs', name)) as f:\n"
               "        return [l.strip() for l in f if l]\n"
               "needs = lines() + [f'torch=={V}',  # ]\n  'a' '>=1']\n"
               "if sys.platform == 'win32':\n    needs.append('pywin32')\n"
               "else:\n    needs += ['b==' + guess()]\n"
               "if probe(): needs.append('enum34')\n"
               "more = dict(python_requires='>=3.8, <4', setup_requires=['cython'])\n"
               "setuptools.setup(name=NAME, install_requires=needs,\n"
               "    extras_require={':os_name==\"posix\"': ['c'], 'dev': ['d']}, **more)\n"
               "== reqs/base.txt\nnumpy\n",
               "setup.py numpy:1 torch==2.1:7 a>=1:8 b:12 c:16 itself my-pkg@./+e{cython}:15 "
               "python=>=3.8,<4");
    assert_has(notes, "some requirements are computed");
    expect(*state, "",
           "== setup.py\nfrom setuptools import setup\nsetup()\n"
           "== setup.cfg\n[flake8]\nx: 1\n[metadata]\nname = p\n[options]\n"
           "python_requires = >=3.9\ninstall_requires =\n    jax>=0.4\n    # no\n"
           "    old; python_version < \"3\"\n",
           "setup.cfg jax>=0.4:8 itself p@./+e:2 python=>=3.9");
    expect(*state, "", "== setup.py\ndef setup(): pass\nsetup()\n== requirements.txt\na\n",
           "requirements.txt a:1");
    expect_error(*state, "", "== setup.py\nimport setuptools\nsetup(\n[1,\n", "line 3: a bracket");
    expect_error(*state, "setup.cfg", "== setup.cfg\n[options]\ntorch\n", "setup.cfg, line 2");
}

static void only_a_build_that_runs_needs_nvcc(void **state)
{
    const char *script = "== setup.py\nfrom setuptools import setup\nimport os\n"
                         "def extensions():\n"
                         "    from torch.utils.cpp_extension import CUDAExtension\n"
                         "    return [CUDAExtension('k', ['k.cu'])]\n"
                         "found = []\nif os.getenv('%s', '0') == '1':\n    found = extensions()\n"
                         "setup(name='k', ext_modules=found)\n";
    expect(*state, "", ce_format(*state, script, "CUDAENV_TEST_UNSET"), "setup.py itself k@./+e:9");
    expect(*state, "", ce_format(*state, script, "FORCE_CUDA"),
           "setup.py torch:4 itself k@./+e+cuda+torch:4 nvcc");
}

#define EXTENSION                                                                                  \
    "from setuptools import setup\nfrom torch.utils.cpp_extension import CUDAExtension\n"          \
    "setup(name='ext', install_requires=['ninja'], ext_modules=[CUDAExtension('e', [])])\n"

static void local_folders_are_read_too(void **state)
{
    const char *notes = expect(
        *state, "requirements/all.txt",
        "== requirements/all.txt\n-e .[gpu]\nsub/ext\nsub/absent\n./sub/empty\n== sub/empty/\n"
        "== sub/ext/setup.py\n" EXTENSION "== setup.py\nfrom setuptools import setup\n"
        "setup(name='top', extras_require={'gpu': ['torch<3', 'top']})\n",
        "requirements/all.txt ext@./sub/ext+cuda+torch:2 ?@./requirements/sub/absent:3 "
        "?@./sub/empty:4 torch<3:2 ninja:3 itself top[gpu]@./+e:1 nvcc");
    assert_has(notes, "line 4: sub/empty is empty; if it is a submodule, run `git submodule update "
                      "--init --recursive`");
    notes = expect(*state, "", "== requirements.txt\ntqdm\n== models/ops/setup.py\n" EXTENSION,
                   "requirements.txt tqdm:1 torch:2 nvcc");
    assert_has(notes, "`cudaenv add ./models/ops` builds it");
}

static void dockerfiles_are_followed(void **state)
{
    expect(
        *state, "docker/Dockerfile",
        "== docker/Dockerfile\nARG V=11.8.0\nFROM nvidia/cuda:${V}-cudnn8-devel AS build\nARG V\n"
        "ENV SHORT=${V%.*} MORE=\"a b\"\nCOPY needs/gpu.txt /tmp/requirements.txt\n"
        "RUN apt-get install -y python3.10 && \\\n  # a comment\n"
        "  python3 -m pip install -U pip torch==2.1.0 \\\n"
        "    -i https://a.test/cu${SHORT/./} > log\n"
        "RUN <<END\nif [ \"$V\" = 12 ]; then pip install no; else uv pip install $MORE; fi\n"
        "pip install -r /tmp/requirements.txt || pip install fallback\nEND\n"
        "FROM python:3.9 AS cpu\nRUN pip install jax\n== needs/gpu.txt\ntorch==2.1.0\nc\n",
        "docker/Dockerfile torch==2.1.0(https://a.test/cu118):8 a:11 b:11 c:2 prefers=3.10 "
        "cuda=11.8 cudnn=8 nvcc");
    expect(*state, "gpu.dockerfile", "== gpu.dockerfile\nfrom pytorch/pytorch:1.4-py3\n",
           "gpu.dockerfile torch==1.4.*:1 torchvision:1");
    expect(*state, "Containerfile",
           "== Containerfile\nFROM pytorch/pytorch:1.13.1-cuda11.6-cudnn8-runtime\n"
           "RUN [\"conda\", \"install\", \"-c\", \"x\", \"pytorch=2.0.1\"]\n"
           "RUN git clone https://a.test/other && cd other && pip install -r requirements.txt\n"
           "== requirements.txt\nours\n",
           "Containerfile torch==2.0.1:2 torchvision:1 cuda=11.6 cudnn=8");
    const char *notes = expect(*state, "Dockerfile", "== Dockerfile\nFROM pytorch/pytorch\n",
                               "Dockerfile torch:1 torchvision:1");
    assert_has(notes, "does not say which release of torch");
    expect_error(*state, "Dockerfile", "== Dockerfile\nFROM a\nRUN <<X\n", "Dockerfile, line 2");
}

static void cmake_gives_only_hard_needs(void **state)
{
    expect(
        *state, "",
        "== CMakeLists.txt\nproject(p CXX)\noption(WITH_CUDA \"\" OFF)\noption(WITH_FFT \"\" OFF)\n"
        "set(OLDEST 11.4) #[[ set(OLDEST 13) ]]\nif(WITH_CUDA)\n  enable_language(CUDA)\n"
        "  find_package(CUDAToolkit ${OLDEST})\n  find_package(CUDNN REQUIRED)\n"
        "  add_subdirectory(src)\nendif()\n"
        "== src/CMakeLists.txt\nset(CMAKE_CUDA_ARCHITECTURES 75-real)\n"
        "if(CUDAToolkit_VERSION VERSION_LESS 12)\n  list(APPEND CMAKE_CUDA_ARCHITECTURES 35)\n"
        "endif()\nset(A \"86;90a\")\nset_target_properties(k PROPERTIES CUDA_ARCHITECTURES ${A})\n"
        "target_compile_options(k PRIVATE -gencode=arch=compute_120,code=sm_120)\n"
        "target_link_libraries(k CUDA::cublas ${CUDA_curand_LIBRARY} cublas_helper)\n"
        "if(WITH_FFT)\n  target_link_libraries(k CUDA::cufft)\nendif()\n",
        "- least=11.4 nvcc for=8.6,9.0,12.0,7.5 targets=cudnn,cublas,curand");
    expect(*state, "",
           "== CMakeLists.txt\nif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)\n"
           "  set(CMAKE_CUDA_ARCHITECTURES 52)\nendif()\nPROJECT(p LANGUAGES CUDA)\n"
           "set(SM 35 CACHE STRING \"\")\nset(CMAKE_CUDA_FLAGS \"-arch=sm_${SM}\")\n"
           "if(WIN32)\n  add_compile_options(-arch=sm_30)\nendif()\n",
           "- nvcc");
    expect(*state, "", "== CMakeLists.txt\nproject(p C)\nlink_libraries(cublas)\n", "-");
    expect_error(*state, "", "== CMakeLists.txt\nproject(p)\nset(A \"b)\n", "line 2: a string");
}

static void a_folder_has_one_winner(void **state)
{
    const char *notes = expect(
        *state, "",
        "== Requirements.TXT\ntqdm\ntensorflow\n== requirements-gpu.txt\ntensorflow-gpu==2.4.1\n"
        "== requirements-cpu.txt\ntensorflow-cpu\n== requirements-dev.txt\ntorch==1.0\n"
        "== requirements-extra.txt\n=\n== .python-version\n3.8.18\n",
        "requirements-gpu.txt tensorflow-gpu==2.4.1:1 tqdm:1 prefers=3.8");
    assert_has(notes, "come from requirements-gpu.txt, which wins over Requirements.TXT (its name");
    assert_has(notes, "requirements-extra.txt, line 1");
    expect_error(*state, "",
                 "== requirements.txt\na\ntorch=>2\n== Dockerfile\nFROM pytorch/pytorch\n",
                 "requirements.txt, line 2");
    expect_error(*state, "", "== README.md\npip install torch\n", "setup.py, setup.cfg");
}

static void losers_add_what_the_winner_lacks(void **state)
{
    const char *image = "== Dockerfile\nFROM pytorch/pytorch:2.1.2-cuda12.1-cudnn8-devel\n";
    expect(*state, "", ce_format(*state, "%s== requirements.txt\ntransformers==4.40.0\n", image),
           "requirements.txt transformers==4.40.0:1 torch==2.1.2+borrowed:1 cuda=12.1 cudnn=8");
    expect(*state, "", ce_format(*state, "%s== requirements.txt\ntorch>=2.4\n", image),
           "requirements.txt torch>=2.4:1");
    expect(*state, "",
           "== setup.py\n" EXTENSION "== CMakeLists.txt\nproject(p CUDA)\n"
           "set(CMAKE_CUDA_ARCHITECTURES 70)\n",
           "setup.py ninja:3 torch:2 itself ext@./+e+cuda+torch:2 nvcc");
}

static void work_is_bounded(void **state)
{
    const char *head = "== setup.py\nfrom setuptools import setup\nsetup()\na = ['x']\n";
    expect_error(*state, "", repeated(*state, head, "a = a + a\n", 80), "too involved");
    expect_error(*state, "", repeated(*state, head, "# 456789\n", 120000), "setup.py");
    expect(*state, "", repeated(*state, "== Dockerfile\nFROM a\nENV A=x\n", "ENV A=$A$A\n", 80),
           "-");
    expect(*state, "",
           repeated(*state, "== CMakeLists.txt\nadd_subdirectory(.)\nset(A x)\n",
                    "set(A ${A}${A})\n", 80),
           "-");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(requirements_keep_locations_and_indexes),
        UNIT(text_never_becomes_an_option),
        UNIT(setup_py_is_followed_without_running),
        UNIT(only_a_build_that_runs_needs_nvcc),
        UNIT(local_folders_are_read_too),
        UNIT(dockerfiles_are_followed),
        UNIT(cmake_gives_only_hard_needs),
        UNIT(a_folder_has_one_winner),
        UNIT(losers_add_what_the_winner_lacks),
        UNIT(work_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
