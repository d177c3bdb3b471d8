import json

import pytest

from support import driver
from support.driver import A100, GTX_770, RTX_3090, V100

on_linux = pytest.mark.linux("it reads Linux's /proc and /sys")


def gpus(machine):
    return [(g["name"], g["compute_capability"], g.get("hidden", False)) for g in machine["gpus"]]


def fault(machine):
    (finding,) = machine["findings"]
    return finding["cause"], " ".join([finding["summary"], *finding["advice"]])


@pytest.fixture
def bare(cudaenv):
    """A machine on which the real one's driver and GPUs do not show."""
    driver.system_file(cudaenv, "/proc/version")
    return cudaenv


def test_names_the_driver_and_every_gpu(cudaenv):
    driver.install(cudaenv, "550.54.14", "12.4", [RTX_3090, V100])
    machine = cudaenv.json("detect")
    assert machine["platform"] == cudaenv.target.platform
    assert machine["driver"] == {"version": "550.54.14", "cuda": "12.4"}
    assert gpus(machine) == [(RTX_3090.name, "8.6", False), (V100.name, "7.0", False)]
    assert "findings" not in machine
    text = cudaenv("detect").text
    assert "550.54.14, supports CUDA up to 12.4" in text
    assert f"GPU 1 {V100.name}, compute capability 7.0, 8192 MiB" in text


def test_verbose_lists_properties(cudaenv):
    driver.install(cudaenv)
    assert "multiprocessors 13" in cudaenv("detect", "--verbose").text
    assert cudaenv.json("detect", "--verbose")["gpus"][0]["properties"]["warp_size"] == 32


def test_what_it_prints_reads_back_the_same(cudaenv):
    driver.install(cudaenv, gpus=[RTX_3090, A100])
    printed = cudaenv("detect", "--json").out
    (cudaenv.cwd / "node.json").write_text(printed)
    again = cudaenv("detect", "--json", "--machine", "node.json", env={"FAKE_CUDA": "hang"})
    assert (again.out, again.err) == (printed, "")


@pytest.mark.parametrize(
    ("visible", "hidden"), [("1", [True, False, True]), ("-1", [True] * 3), ("2,1,0", [False] * 3)]
)
def test_hidden_gpus_are_still_named(cudaenv, visible, hidden):
    driver.install(cudaenv, gpus=[A100, A100, V100])
    machine = cudaenv.json("detect", env={"CUDA_VISIBLE_DEVICES": visible})
    assert [gpu[2] for gpu in gpus(machine)] == hidden
    assert [gpu[1] for gpu in gpus(machine)] == ["8.0", "8.0", "7.0"]
    assert not any(hidden) or "CUDA_VISIBLE_DEVICES" in fault(machine)[1]


def test_no_driver_and_no_gpu(bare):
    machine = bare.json("detect")
    assert (machine["driver"], machine["gpus"]) == (None, [])
    assert fault(machine)[0] == "no-driver"


@on_linux
def test_a_gpu_without_a_driver_is_named_by_its_pci_id(bare):
    driver.plug_in(bare, GTX_770)
    driver.system_file(bare, "/sys/module/nouveau/refcnt")
    machine = bare.json("detect")
    assert machine["driver"] is None
    assert gpus(machine) == [("GeForce GTX 770", "3.0", False)]
    assert "branch 470" in fault(machine)[1]
    assert "nouveau" in fault(machine)[1]


@on_linux
def test_a_gpu_that_the_driver_dropped(cudaenv):
    driver.install(cudaenv, gpus=[])
    driver.plug_in(cudaenv, GTX_770)
    assert fault(cudaenv.json("detect"))[0] == "gpu-too-old"


@on_linux
def test_the_kernel_module_alone_gives_the_version(bare):
    driver.load_module(bare, "470.82.01")
    driver.plug_in(bare, V100)
    machine = bare.json("detect")
    assert machine["driver"] == {"version": "470.82.01", "cuda": "11.4"}
    assert "its CUDA library is not" in fault(machine)[1]


@pytest.mark.parametrize(
    ("cuda", "cause", "words"),
    [
        ("hang", "no-driver", "did not answer"),
        ("crash", "no-driver", "crashed"),
        (driver.STUB, "stub-driver", "stub"),
        (802, "no-driver", "Fabric Manager"),
        (None, "no-driver", "CUDA library"),
    ],
)
def test_nvml_answers_when_cuda_cannot(cudaenv, cuda, cause, words):
    driver.install(cudaenv, "536.25", "12.2", cuda=cuda)
    limit = {"CUDAENV_PROBE_TIMEOUT": 2 if cuda == "hang" else None}
    machine = cudaenv.json("detect", env=limit)
    assert machine["driver"] == {"version": "536.25", "cuda": "12.2"}
    assert gpus(machine) == [(RTX_3090.name, "8.6", False)]
    assert fault(machine)[0] == cause
    assert words in fault(machine)[1]


@pytest.mark.parametrize("nvml", [None, "crash"])
def test_cuda_answers_when_nvml_cannot(cudaenv, nvml):
    driver.install(cudaenv, nvml=nvml)
    machine = cudaenv.json("detect")
    assert machine["driver"]["cuda"] == "13.0"
    assert gpus(machine) == [(RTX_3090.name, "8.6", False)]
    assert "findings" not in machine


@on_linux
def test_a_stub_is_not_a_driver(cudaenv):
    driver.install(cudaenv, cuda=driver.STUB, nvml=None)
    driver.system_file(cudaenv, "/proc/driver/nvidia/version").unlink()
    assert cudaenv.json("detect")["driver"] is None


@on_linux
def test_an_update_that_waits_for_a_reboot(cudaenv):
    driver.install(cudaenv, "550.54.14", "12.4", cuda=803, nvml=18)
    driver.load_module(cudaenv, "535.54.03")
    machine = cudaenv.json("detect")
    assert machine["driver"] == {"version": "535.54.03", "cuda": "12.2"}
    cause, words = fault(machine)
    assert cause == "driver-mismatch"
    assert "is 550.54.14, but its kernel module is 535.54.03" in words
    assert "reboot" in words


@on_linux
def test_a_device_that_the_user_may_not_open(cudaenv):
    driver.install(cudaenv, cuda=100)
    driver.system_file(cudaenv, "/dev/nvidiactl").chmod(0o444)
    cudaenv.drop_root()
    assert "may not open /dev/nvidiactl" in fault(cudaenv.json("detect"))[1]


@on_linux
def test_wsl(cudaenv):
    driver.system_file(cudaenv, "/proc/sys/kernel/osrelease", "5.15.1-microsoft-standard-WSL2\n")
    machine = cudaenv.json("detect")
    assert machine["wsl"]
    assert "in Windows, never inside WSL" in fault(machine)[1]


@on_linux
@pytest.mark.parametrize(
    ("release", "chip", "platform", "level", "cc"),
    [
        ("R35 (release), REVISION: 4.1", "194", "linux-aarch64", "11.4", "7.2"),
        ("R36 (release), REVISION: 4.3", "234", "linux-aarch64", "12.6", "8.7"),
        ("R38 (release), REVISION: 2.0", "264", "linux-sbsa", "13.0", "11.0"),
    ],
)
def test_jetson(cudaenv, release, chip, platform, level, cc):
    driver.system_file(cudaenv, "/etc/nv_tegra_release", f"# {release}, GCID: 1, BOARD: generic\n")
    driver.system_file(cudaenv, "/proc/device-tree/compatible", f"nvidia,p3\0nvidia,tegra{chip}\0")
    machine = cudaenv.json("detect")
    assert (machine["platform"], machine["driver"]) == (platform, {"cuda": level})
    assert gpus(machine)[0][1] == cc


def test_a_time_limit_that_is_no_number(cudaenv):
    error = cudaenv.error("detect", status=1, env={"CUDAENV_PROBE_TIMEOUT": "soon"})
    assert "seconds" in error["hint"]


def described(cudaenv, content, **options):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    (cudaenv.cwd / "m.json").write_bytes(data)
    return cudaenv("detect", "--json", "--machine", "m.json", **options)


@pytest.mark.parametrize(
    ("more", "level"),
    [
        ({"platform": "linux-x86_64"}, "12.1"),
        ({"platform": "Windows-x86_64"}, "12.0"),
        ({"platform": "linux-x86_64", "wsl": True}, "12.0"),
    ],
)
def test_the_level_follows_from_the_version(cudaenv, more, level):
    machine = described(cudaenv, {"driver": {"version": "531.0"}, **more}).json
    assert machine["driver"]["cuda"] == level


def test_null_is_none_and_missing_is_unknown(cudaenv):
    assert "driver" not in described(cudaenv, {"platform": "linux-sbsa"}).json
    assert described(cudaenv, {"platform": "linux-sbsa", "driver": None}).json["driver"] is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_files_as_people_save_them(cudaenv, encoding):
    text = '\r\n{"platform": "linux-x86_64",\r\n"gpus": [{"name": "NVIDIA GeForce GTX 770"}]}\r\n'
    assert gpus(described(cudaenv, f"\ufeff{text}".encode(encoding)).json)[0][1] == "3.0"


def test_a_mistyped_key_is_pointed_out(cudaenv):
    assert 'did you mean "gpus"' in described(cudaenv, {"platform": "linux-sbsa", "gpu": []}).err


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not valid JSON"),
        (b'{"platform":\n linux}', "line 2"),
        pytest.param(b" " * 2**21, "m.json", id="huge"),
        (b"[]", "one JSON object"),
        (b"{}", 'no "platform"'),
        ({"platform": "macos"}, "not a platform"),
        ({"driver": "550"}, '"driver" must be'),
        ({"driver": {"version": 450.80}}, "in quotes"),
        ({"driver": {"version": "latest"}}, "no version"),
        ({"gpus": {}}, "must be a list"),
        ({"gpus": [{}, {"compute_capability": "86"}]}, "GPU 2"),
        ({"format": 2}, "format 2"),
    ],
)
def test_a_bad_description_is_refused(cudaenv, content, words):
    if isinstance(content, dict):
        content = {"platform": "linux-x86_64", **content}
    error = described(cudaenv, content, status=1).json["error"]
    assert words in error["message"]
    assert "m.json" in error["message"]
    assert error["hint"]


def test_a_missing_description(cudaenv):
    assert cudaenv.error("detect", "--machine", "absent.json", status=1)["code"] == "not-found"
