/* What is read from requirements files, setup.py, setup.cfg, Dockerfiles, CMake and folders. */
#include "projects.h"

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
                   "requirements.txt tqdm:1 torch:2 ext@./models/ops+cuda+torch:2 nvcc");
    assert_has(notes, "though no other file names it");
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
