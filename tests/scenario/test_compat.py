import pytest

from support import archives, driver
from support.archives import Link
from support.catalog import artifact
from support.driver import A100, RTX_3090, V100

pytestmark = pytest.mark.linux("forward compatibility exists only there")
INSTALL = ("13.1", "--profile", "minimal", "--with", "compat")


def stock(cudaenv, catalog, args=INSTALL, result="ok"):
    compat = artifact(catalog.stock(*args), "cuda_compat")
    files = {
        "cuda_compat-archive/compat/libcuda.so.590.48.01": (
            driver.FAKES / "compat/libcuda.so.1"
        ).read_bytes(),
        "cuda_compat-archive/compat/libcuda.so.1": Link("libcuda.so.590.48.01"),
    }
    catalog.put(compat, archives.tar(files, "xz"))
    cudaenv.env |= {"FAKE_COMPAT": result, "FAKE_COMPAT_LEVEL": "13.1"}


def is_on(cudaenv):
    return "/compat" in cudaenv("run", "13.1", "--", "printenv", "LD_LIBRARY_PATH").out


@pytest.mark.parametrize(("gpu", "offered"), [(A100, True), (RTX_3090, False)])
def test_it_is_offered_on_a_data_centre_gpu(cudaenv, gpu, offered):
    driver.install(cudaenv, "535.54.03", "12.2", [gpu])
    assert ("--with compat" in cudaenv.error("install", "13.1", status=3)["hint"]) == offered


def test_it_is_turned_on_after_a_probe(cudaenv, catalog):
    driver.install(cudaenv, "535.54.03", "12.2", [A100])
    stock(cudaenv, catalog)
    assert "is turned on." in cudaenv("install", *INSTALL).text
    inside = cudaenv("run", "13.1", "--", *cudaenv.command, "detect", "--verbose").text
    assert "compat/libcuda.so.1" in inside
    assert "up to 12.2" in inside, "other environments do not get this library"
    assert "compat" in (cudaenv.prefix("13.1") / "activate.sh").read_text()


def test_it_stays_on_when_a_machine_that_does_not_need_it_adds_a_part(cudaenv, catalog):
    driver.install(cudaenv, "535.54.03", "12.2", [A100])
    stock(cudaenv, catalog)
    cudaenv("install", *INSTALL)
    driver.install(cudaenv, "590.48.01", "13.1", [RTX_3090])
    catalog.change("add", "curand")
    assert is_on(cudaenv)
    cudaenv("drop", "compat")
    assert not is_on(cudaenv) and not (cudaenv.prefix("13.1") / "compat").exists()


@pytest.mark.parametrize("result", [804, "crash"])
def test_a_failed_probe_installs_nothing_that_cannot_run(cudaenv, catalog, result):
    driver.install(cudaenv, "535.54.03", "12.2", [A100])
    stock(cudaenv, catalog, result=result)
    assert cudaenv.error("install", *INSTALL, status=3)["code"] == "driver-too-old"
    assert not cudaenv.prefix("13.1").exists()


def test_a_failed_probe_leaves_it_off_where_the_toolkit_runs_anyway(cudaenv, catalog):
    driver.install(cudaenv, "580.95.05", "13.0", [A100])
    stock(cudaenv, catalog, result=803)
    assert "stays off" in cudaenv("install", *INSTALL).text
    assert not is_on(cudaenv)


def test_a_login_node_leaves_it_to_a_gpu_node(cudaenv, catalog):
    cudaenv.use_machine("535.54.03", ["8.0"])
    stock(cudaenv, catalog)
    assert "--force` on a GPU node" in cudaenv("install", *INSTALL).text
    assert not is_on(cudaenv)
    driver.install(cudaenv, "535.54.03", "12.2", [A100])
    cudaenv("install", "13.1", "--name", "13.1", "--force")
    assert is_on(cudaenv)


@pytest.mark.parametrize(
    ("gpu", "version", "words"),
    [(RTX_3090, "13.1", "RTX 3090 is not one"), (V100, "12.4", "have none for CUDA 12.4")],
)
def test_what_cannot_work_is_refused_before_downloading(cudaenv, gpu, version, words):
    driver.install(cudaenv, "470.82.01", "11.4", [gpu])
    error = cudaenv.error("install", version, "--with", "compat", "--source", "nvidia", status=3)
    assert words in error["message"]


def test_the_oldest_library_that_serves_is_taken(cudaenv, catalog):
    driver.install(cudaenv, "535.54.03", "12.2", [A100])
    plan = cudaenv.json("install", "12.6", "--with", "compat", "--dry-run")
    assert artifact(plan, "cuda-compat-impl")["version"] == "575.57.08"


def test_it_is_left_out_when_the_driver_is_new_enough(cudaenv):
    driver.install(cudaenv, "595.45.04", "13.2", [A100])
    plan = cudaenv.json("install", *INSTALL, "--dry-run")
    assert "compat" not in {each["component"] for each in plan["artifacts"]}
    assert any("by itself" in warning for warning in plan["warnings"])
