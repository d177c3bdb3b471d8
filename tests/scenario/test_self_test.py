import json
import shutil

import pytest

from support import archives, binaries, compilers, contents, driver, target
from support.catalog import artifact
from support.driver import A100, GTX_770, RTX_3090

needs_scripts = pytest.mark.linux("the pretend nvcc is a shell script")
FAKE = driver.FAKES / "toolkit" / ("toolkit.dll" if target.WINDOWS else "libtoolkit.so")
LIBRARIES = ("nvrtc", "cublas", "cudnn")

# Its program answers as the CUDA runtime would, from the targets that it was built for.
NVCC = """#!/bin/sh
[ -z "$NVCC_ERROR" ] || { echo "In file included from test.cu"; echo "$NVCC_ERROR"; exit 1; }
echo "#!/bin/sh
case '$*' in *code=sm_$GPU_TARGET*) echo passed;;
*) echo error 209 no kernel image is available for execution on the device; exit 1;; esac" >test.exe
/bin/chmod +x test.exe
"""


def library_path(stem):
    return f"bin/{stem}64_12.dll" if target.WINDOWS else f"lib64/lib{stem}.so.12"


def adopt(cudaenv, version, libraries=LIBRARIES, nvcc=False):
    folder = cudaenv.root / "kit"
    for name in ("bin", "lib64"):
        (folder / name).mkdir(parents=True)
    (folder / "version.json").write_text(json.dumps({"cuda": {"version": version}}))
    for stem in ("cudart", *libraries):
        shutil.copy(FAKE, folder / library_path(stem))
    if nvcc:
        (folder / "bin/nvcc").write_text(NVCC)
        (folder / "bin/nvcc").chmod(0o755)
    cudaenv.env |= {"FAKE_TOOLKIT": "ok", "FAKE_TOOLKIT_LEVEL": version, "GPU_TARGET": "8"}
    cudaenv("adopt", folder, "--name", "kit")
    return folder


def results(report):
    return {(check["check"], check["gpu"]): check["result"] for check in report["checks"]}


def test_every_library_runs_on_every_gpu(cudaenv):
    driver.install(cudaenv, gpus=[RTX_3090, A100])
    adopt(cudaenv, "12.6")
    report = cudaenv.json("test")
    passed = {(name, gpu): "passed" for name in LIBRARIES for gpu in (0, 1)}
    assert results(report) == {("nvcc", None): "skipped", **passed}
    assert report["findings"] == []


@pytest.mark.linux("Windows has no such folder")
def test_the_systems_cudnn_is_tested_with_an_adopted_toolkit(cudaenv):
    driver.install(cudaenv)
    for stem in ("cudnn", "cublas"):
        shutil.copy(FAKE, driver.system_file(cudaenv, f"/usr/lib/x86_64-linux-gnu/lib{stem}.so.9"))
    adopt(cudaenv, "12.6", [])
    outcome = results(cudaenv.json("test"))
    assert (outcome["cudnn", 0], outcome["cublas", None]) == ("passed", "skipped")


def test_what_is_not_installed_is_skipped(cudaenv):
    driver.install(cudaenv)
    adopt(cudaenv, "12.6", libraries=[])
    result = cudaenv("test")
    assert "passed" not in result.out
    assert "skipped cudnn not installed" in result.text
    assert "nothing ran on the GPU" in result.text


@pytest.mark.parametrize(
    ("change", "check", "words"),
    [
        ({"FAKE_KERNEL": "wrong"}, "nvrtc", "wrong result"),
        ({"FAKE_KERNEL": "crash"}, "nvrtc", "crashed"),
        ({"FAKE_CUBLAS": "wrong"}, "cublas", "wrong result"),
        ({"FAKE_CUBLAS": 13}, "cublas", "error 13"),
        ({"FAKE_CUDNN": "wrong"}, "cudnn", "wrong result"),
    ],
)
def test_each_result_is_checked(cudaenv, change, check, words):
    driver.install(cudaenv)
    adopt(cudaenv, "12.6")
    report = cudaenv.json("test", status=1, env=change)
    assert [key for key, result in results(report).items() if result == "failed"] == [(check, 0)]
    assert words in report["findings"][0]["summary"]


def test_a_gpu_that_answers_queries_but_runs_no_kernel(cudaenv):
    driver.install(cudaenv, "472.12", "11.4", [GTX_770])
    adopt(cudaenv, "11.0", ["nvrtc"])
    (finding,) = cudaenv.json("test", status=1)["findings"]
    assert (finding["cause"], finding["cuda"][0]) == ("gpu-too-old", "10.2")
    assert finding["fix"].startswith("cudaenv install 10.2")


def test_ptx_that_the_driver_cannot_compile(cudaenv):
    driver.install(cudaenv, "536.25", "12.2", ["10.0"])
    adopt(cudaenv, "12.6", ["nvrtc"])
    assert cudaenv.json("test", status=1)["findings"][0]["cause"] == "ptx-too-new"


def test_an_older_driver_is_given_machine_code(cudaenv):
    driver.install(cudaenv, "536.25", "12.2")
    adopt(cudaenv, "12.6", ["nvrtc"])
    assert results(cudaenv.json("test"))["nvrtc", 0] == "passed"


def test_with_no_driver_nothing_passes(cudaenv):
    adopt(cudaenv, "12.6")
    report = cudaenv.json("test", status=1)
    assert set(results(report).values()) == {"skipped"}
    assert report["findings"][0]["cause"] == "no-driver"


def test_a_library_that_is_damaged_or_gone_fails(cudaenv):
    driver.install(cudaenv)
    folder = adopt(cudaenv, "12.6")
    (folder / library_path("cublas")).write_text("not a library")
    (folder / library_path("cudnn")).unlink()
    report = cudaenv.json("test", status=1)
    assert (results(report)["cublas", 0], results(report)["cudnn", None]) == ("failed", "failed")
    assert {finding["cause"] for finding in report["findings"]} == {"damaged-file"}


@needs_scripts
def test_nvccs_program_is_run(cudaenv):
    driver.install(cudaenv)
    adopt(cudaenv, "12.6", [], nvcc=True)
    passed = results(cudaenv.json("test"))
    assert (passed["nvcc", None], passed["kernel", 0]) == ("passed", "passed")
    assert not list(cudaenv.home.glob("downloads/*"))


@needs_scripts
def test_a_refused_host_compiler(cudaenv):
    driver.install(cudaenv)
    compilers.have(cudaenv, "13.2.0")
    adopt(cudaenv, "11.8", [], nvcc=True)
    report = cudaenv.json(
        "test", status=1, env={"NVCC_ERROR": "#error -- unsupported GNU version!"}
    )
    (finding,) = report["findings"]
    assert finding["cause"] == "host-compiler"
    assert finding["evidence"] == "#error -- unsupported GNU version!"
    assert finding["fix"] == "cudaenv install 11.8 --name 11.8-own --with gcc"
    assert results(report)["kernel", None] == "skipped"


@needs_scripts
def test_no_compiler_is_offered_when_none_can_be_had(cudaenv):
    driver.install(cudaenv)
    compilers.have(cudaenv, "13.2.0")
    adopt(cudaenv, "9.0", [], nvcc=True)  # conda-forge has no g++ that is old enough.
    changes = {"NVCC_ERROR": "#error -- unsupported GNU version!"}
    (finding,) = cudaenv.json("test", status=1, env=changes)["findings"]
    assert (finding["cause"], finding["fix"]) == ("host-compiler", None)
    assert "would come without a g++" in finding["advice"][0]


@pytest.mark.linux("about Linux's loader")
def test_a_library_that_lacks_a_dependency(cudaenv):
    driver.install(cudaenv)
    folder = adopt(cudaenv, "12.6", ["cublas"])
    gone = binaries.elf(cudaenv.root / "gone/libhelper.so.1", defines=["help"])
    binaries.elf(folder / library_path("cublas"), calls=["help"], links=[gone])
    (finding,) = cudaenv.json("test", status=1)["findings"]
    assert finding["cause"] == "missing-dependency"
    assert "libhelper.so.1" in finding["evidence"]


def stock(cudaenv, catalog, *args):
    plan = catalog.stock("12.6", "--profile", "minimal", *args)
    changes = {"cuda_nvrtc": {library_path("nvrtc").replace("lib64", "lib"): FAKE.read_bytes()}}
    if not target.WINDOWS:
        nvcc = contents.component("nvcc", "12.6.85", False)
        changes["cuda_nvcc"] = nvcc | {"bin/nvcc": archives.Program(NVCC.encode())}
    pack = archives.zip_archive if target.WINDOWS else archives.tar
    for name, files in changes.items():
        catalog.put(artifact(plan, name), pack(contents.below(f"{name}-archive", files)))
    cudaenv.env |= {"FAKE_TOOLKIT": "ok", "FAKE_TOOLKIT_LEVEL": "12.6", "GPU_TARGET": "8"}
    return ("install", "12.6", "--profile", "minimal", *args)


@needs_scripts
@pytest.mark.parametrize(("arch", "cause"), [("7.0", "gpu-too-new"), ("9.0", "gpu-too-old")])
def test_an_environment_made_for_other_gpus(cudaenv, catalog, arch, cause):
    driver.install(cudaenv)
    cudaenv(*stock(cudaenv, catalog, "--arch", arch))
    (finding,) = cudaenv.json("test", status=1)["findings"]
    assert (finding["cause"], finding["fix"]) == (cause, "cudaenv install 12.6 --arch 8.6")
    cudaenv(*finding["fix"].split()[1:])
    cudaenv("test")


def test_install_ends_with_a_kernel_except_for_a_described_machine(cudaenv, catalog):
    driver.install(cudaenv)
    install = stock(cudaenv, catalog)
    assert f"kernel ran on {RTX_3090.name}" in cudaenv(*install).text
    wrong = {"FAKE_KERNEL": "wrong"}
    assert "quick test failed" in cudaenv(*install, "--name", "b", env=wrong).text
    described = cudaenv(*install, "--name", "c", "--machine", cudaenv.machine(), env=wrong)
    assert "quick test" not in described.text
