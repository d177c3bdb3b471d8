"""Writes the fuzzers' first inputs: seeds.py FOLDER."""

import json
import lzma
import struct
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path
from unittest import mock

from support import archives
from support.archives import HardLink, Link, Program
from support.binaries import X86, elf, fatbin, pe

STORED = Path(__file__).parents[1] / "stored"

LOG = """\x1b[31m2026-01-02 03:04:05 W dlerror: libcudart.so.11.0: cannot open shared object file
Successfully opened dynamic library cublas64_11.dll on GeForce GTX 1080, Driver Version: 470.57
Loaded runtime CuDNN library: 8.0.5 but source was compiled with: 8100
a.so: undefined symbol: __nvJitLinkCreate_12_4, version libnvJitLink.so.12
Unsupported gpu architecture 'compute_86'; Unsupported .version 8.4; current version is '8.2'
no kernel image; compute capability 3.0; supports CUDA capabilities sm_50 sm_60; 2.1+cu118
[WinError 126] Не найден указанный модуль. Error loading "C:\\lib\\cudnn_cnn_infer64_8.dll"
unsupported GNU version! The detected CUDA version (12.1) mismatches the version that was used to
compile PyTorch (11.7); driver on your system is too old (found version 11040)
"""


def binaries(scratch):
    code = fatbin("sm_80", "sm_90a", "compute_90")
    (scratch / "versions").write_text("V1 { global: *; };")
    for style in ("gnu", "sysv"):
        flags = [f"-Wl,--hash-style={style},-z,noseparate-code,-z,norelro,-s,-rpath,$ORIGIN"]
        versioned = [*flags, f"-Wl,--version-script={scratch}/versions"]
        runtime = elf(scratch / "libcudart.so.12", ["cudaMalloc"], flags=versioned)
        yield runtime.read_bytes()
        yield elf(scratch / "ext.so", ["f"], ["cudaMalloc"], [runtime], flags, code).read_bytes()
    imports = {"cudart64_12.dll": ["cudaMalloc", 3]}
    yield pe(imports, ["cudaMalloc", "g"], {"cudnn64_9.dll": ["h"]}, code=code)
    yield pe(imports, ["g"], machine=X86)
    yield code
    yield b"glibc-ld.so.cache1.1" + struct.pack("<I24x3I12x", 1, 0x303, 77, 72) + b"/lib/liba.so\0"


def logs(_):
    yield from (line.encode() for line in LOG.splitlines())
    yield from (LOG.encode(encoding) for encoding in ("utf-8", "utf-16", "cp1251"))


def piped(data, *command):
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def codecs(_):
    text = b"the quick brown fox " * 9 + bytes(range(0, 256, 5)) + b"a" * 300
    # bzip2 cuts its input at 100,000 bytes, and works in stretches from 32 KiB on.
    long = bytes(range(7)) * 15000
    # The map of the bytes that this block uses spells a block's magic number.
    decoy = bytes(byte for byte in range(48) if 0x314159265359 >> (47 - byte) & 1)
    streams = [archives.compress(data, "bzip2") for data in (b"", text, long, decoy, bytes(10**6))]
    streams += [archives.compress(text, codec) for codec in ("gzip", "zstd", "xz")]
    for check in ("none", "crc32", "sha256"):
        streams.append(piped(text, "xz", "-0", "-T2", "--block-size=100", f"--check={check}"))
    filters = [{"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "dict_size": 4096}]
    streams.append(lzma.compress(text, check=lzma.CHECK_NONE, filters=filters))
    streams.append(b"\x50\x2a\x4d\x18\1\0\0\0x" + piped(text, "zstd", "--no-check"))
    for stream in streams:
        yield b"\4\xff" + stream
        yield b"\x0d\2" + stream + stream
        yield b"\7\x10" + stream + bytes(8)
    yield b"\x10\x40" + text
    yield b"\x11\x40many\x0f\x20 blocks\x0f\x30 of\x0f\x17 text\x0e\x41"


FILES = {"bin/tool": Program(b"#!"), "lib/a.so": "a" * 40, "lib/b.so": Link("../lib/a.so")}
ESCAPES = ["../../x", "a/../../../x", "a\\..\\..\\..\\x", "/x", "C:x"]


def short_tar(files, **options):
    """Without the zeros that fill the last record."""
    data = archives.tar(files, None, **options).rstrip(b"\0")
    return data + bytes(-len(data) % 512 + 1024)


def runfile(header, *payloads):
    sizes = " ".join(str(len(payload)) for payload in payloads)
    return f'#!/bin/sh\n# Makeself\nfilesizes="{sizes}"\n{header}\n'.encode() + b"".join(payloads)


def containers(_):
    plain, small = short_tar(FILES), short_tar({"a": "b"})
    folder, sparse = tarfile.TarInfo(), tarfile.TarInfo()
    folder.type = tarfile.DIRTYPE
    sparse.pax_headers = {"GNU.sparse.size": "5000", "GNU.sparse.map": "100,0"}
    outward = short_tar({"out": Link("/etc"), "up": Link("../x"), "a:b": "c", "out2/x": "y"})
    seeds = [
        plain,
        outward,
        short_tar({"d": folder, "skip/a": "b", "c": HardLink("skip/a"), "e": HardLink("c")}),
        short_tar([("a", "1"), ("a", "2"), ("a/b", "3")]),
        short_tar({"long/" * 30 + "é": "a", "n" * 255: "b"}),
        short_tar({"long/" * 30 + "é": "a", "holes": sparse}, format=tarfile.PAX_FORMAT),
        archives.deb(FILES),
        b"!<arch>\n%-48s%-10d`\n2.0\n" % (b"debian-binary", 4)
        + b"%-48s%-10d`\n" % (b"data.tar", len(outward))
        + outward,
        archives.conda(FILES),
        archives.conda(FILES, streamed=True),
        archives.zip_archive({"metadata.json": "{}", "pkg-a.tar.zst": plain}, zipfile.ZIP_STORED),
        runfile('skip="4"', small, outward),
        runfile("skip=5", short_tar({"in.run": runfile('skip="4"', small)})),
        runfile('offset=`head -n 4 "$0" | wc -c`', archives.compress(plain, "gzip")),
        archives.seven_zip(FILES, options=("-m0=Copy", "-mhc=off", "-mtm=off", "-snl")),
        archives.seven_zip(FILES, stub_size=200, options=("-mx1", "-mtm=off")),
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
        piped(plain, "lz4", "-B4"),
        piped(plain, "compress", "-c"),
    ]
    seeds += [archives.compress(plain, codec) for codec in ("gzip", "bzip2", "xz", "zstd")]
    for name in ESCAPES:
        seeds += [short_tar({name: ""}), short_tar({"a": HardLink(name)})]
        seeds.append(runfile('skip="4"', short_tar({"a": Link(name), "a/b": ""})))
    skipped = short_tar({"skip": bytes(3000), "a": "b"})
    seeds.append(piped(skipped, "xz", "-0", "-T2", "--block-size=1000", "--check=none"))
    yield from (b"\0" + seed for seed in seeds)
    yield b"\1" + outward


def zips(_):
    wheel = {**FILES, "dir/": "", "skip/x": "x" * 30, "a-1.dist-info/METADATA": "Name: a\n"}
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        for streamed in (False, True):
            for zip64 in (False, True):
                for members in (wheel, {"a": "b", "c\\d": "", "./a": "e"}):
                    yield archives.zip_archive(members, method, streamed, zip64)
    yield from (archives.zip_archive({name: ""}) for name in ESCAPES)
    yield archives.conda({"a": "b"}, streamed=True)
    # Below these limits, zipfile writes neither zip64's end records nor its central fields.
    with mock.patch.multiple(zipfile, ZIP64_LIMIT=1, ZIP_FILECOUNT_LIMIT=1):
        yield archives.zip_archive(FILES, zip64=True)


WHOLE = 'HTTP/1.1 200 OK\nContent-Length: 20000\nAccept-Ranges: bytes\nETag: "a"\n'
PART = 'HTTP/1.1 206 Partial\nContent-Range: bytes {}-19999/{}\nETag: "a"\n'
ANSWERS = [
    f"{WHOLE}+20000\n!0",
    f"{WHOLE}+9000\n!18\n{PART.format(4904, 20000)}+15096\n!0",
    f"{WHOLE}+9000\n!18\n{PART.format(9000, 20000)}+11000\n!0",
    f"{PART.format(0, 40000000)}+20000\n!0\n{PART.format(20000, 40000000)}+100\n!56",
    f"HTTP/1.1 416 No\nContent-Range: bytes */5000\n!0\n{WHOLE}+20000\n!0",
    "HTTP/1.1 503 Busy\nRetry-After: 3\n+10\n!0\nHTTP/1.1 429 Busy\n"
    "Retry-After: Wed, 21 Oct 2015 07:28:00 GMT\n!0\nHTTP/1.1 403 No\n!0",
    ">https://user:word@other.invalid/file?key=1\nHTTP/1.1 302 Found\n!0\n"
    "HTTP/1.0 200 OK\nLast-Modified: now\n+500\n!0",
]


def servers(_):
    stanza = "Package: cuda-nvcc-10-2\nVersion: 10.2.{0}-1\nFilename: ./nvcc_{0}.deb\nSize: 12\n"
    stanza += f"SHA256: {'ab' * 32}\nDescription: one\n two\n\n"
    index = (stanza.format(88) + stanza.format(89)).encode()
    yield from (b"\0" + index, b"\0" + archives.compress(index, "gzip"))
    record = {"relative_path": "a/b.tar.xz", "sha256": "ab" * 32, "md5": "cd" * 16, "size": "12"}
    package = {"version": "12.6.1", "license": "CUDA Toolkit", "linux-x86_64": record}
    for redist in (
        {"release_label": "12.6.1", "release_product": "cuda", "cuda_nvcc": package},
        {"cudnn": {"version": "9.1.0", "windows-x86_64": {"cuda12": {**record, "size": 5}}}},
        {"release_label": "2.3-cuda12.9", "nvidia_driver": {"version": "560.35"}, "a": package},
        {"fabric": {"450.80": {"linux-x86_64": "a.tar.gz"}}},
    ):
        yield b"\1" + json.dumps(redist).encode()
    yield b"\2<a href='redistrib_12.6.3.json'>redistrib_2.3-cuda12.9.json</a> redistrib_x.json"
    for answers in ANSWERS:
        yield from (bytes([3, options]) + answers.encode() for options in (32, 3, 7, 9, 16))


PROJECT = r"""format = 1
cuda = "12.6" # a comment
name = 'work'
profile = "\u0066ull"
source = "conda"
python = '''venv'''
with = ["cudnn=9", "nccl",]
without = "npp, nvjpeg"
for = ["torch==2.4"]
arch = [8.6, "9.0"]
machines = ['a\b.json']
allow-unverified = true
bindings = {cupy = "*"}
[libraries]
"tensorrt" = false
"""
REQUIREMENTS = r"""-i https://index.invalid/whl/cu118
--extra-index-url="https://index.invalid/cu121" # a comment
-c requirements.txt
torch[opt]==2.7.0+cu128 \
    --hash=sha256:ab
jax[cuda12]>=0.4.1rc1,!=0.4.*,<1!2.post1.dev3 ; python_version >= "3.9" and os_name != 'nt'
cupy ~= 13.1; (sys_platform == "linux" or "x86" in platform_machine) and extra not in "a"
numba=0.60
a @ https://index.invalid/a-1.0-py3-none-any.whl
./torch-2.4.0+cu121-1-cp311-abi3-manylinux_2_17_x86_64.win_amd64.whl
"""
# In the order of the names in read_script().
SCRIPTS = [
    r"""import os, torch
from setuptools import setup
def lines(name="r.txt", *a, **b):
    with open(os.path.join(here, name)) as f:
        for line in f: yield line
    return [x.strip() for x in f if x]
v, w = "1", f"b=={v}{{"
more = {"gpu": ["c"], ":os_name == 'posix'": ("d%s" % v,)}
if not os.getenv("A", "0") == "1" and "--x" not in sys.argv or v is None: more["e"] = [w]
elif v in ["1"]: more.update(dict(f=[])); w += ".0"
else: pass
setup(name="a", install_requires=lines() + ["torch>=2"] if v else [], extras_require=more,
      ext_modules=[CUDAExtension("k", ["k.cu"])], python_requires=">=3", **more)
""",
    "[metadata]\nname = a\n[options]\nsetup_requires = a; b\ninstall_requires =\n  torch\n",
    r"""ARG V=12.1.0
FROM --platform=x nvidia/cuda:${V:-1}-cudnn8-devel AS a
ENV A=${V%.*} B="${V//./-} ${V:0:2}"
COPY ["r.txt", "/s.txt"]
FROM a
WORKDIR /w
RUN --mount=from=a if [ "$A" = 1 ]; then pip install -r /s.txt -e .[a]; else cd $(pwd); fi \
  && git clone https://a.invalid/b && sudo apt install cuda-nvcc-12-1 || conda install pytorch=2
RUN <<END
bash -c 'python -m pip install torch==2 -i https://a.invalid/cu$A' `a` > log
END
""",
    r"""project(a LANGUAGES CUDA) #[=[ a ]=]
option(B "" ON)
set(A "70;${${B}}" CACHE BOOL [[a]])
if(NOT (B AND WIN32) OR A LESS 1)
  find_package(CUDAToolkit 11...12 EXACT)
  list(APPEND CUDA_NVCC_FLAGS -arch=sm_70)
elseif(B)
  return()
endif()
include(CMakeLists.txt)
set_property(TARGET a PROPERTY CUDA_ARCHITECTURES 86-real)
target_link_libraries(a $<1:CUDA::cublas> ${CUDA_cufft_LIBRARY} -lnccl)
""",
    "-e git+https://a.invalid/b#egg=c[d]\ne @ file:///f%20g/work ; os_name=='a'\n.[h]\na=1=b\n",
    """project = {name = "a", requires-python = ">=3", optional-dependencies.gpu = ["a[b]"]}
dependency-groups.dev = ["c", {include-group = "dev"}]
tool.uv = {sources.torch = [{index = "i", extra = "gpu"}], index = [{name = "i", url = "i"}]}
[tool.poetry.dependencies]
python = "^3.9 || ~2"
d = [{version = "1.*", python = "<4", source = "s"}, {git = "g://a/b", rev = "c"}]
""",
    """version = 1
[[package]]
name = "a"
source = {editable = "."}
dependencies = [{name = "b", version = "1", extra = ["c"], marker = "os_name != 'a'"}]
[[package]]
name = "b"
version = "1"
source = {registry = "https://a.invalid/cu128"}
wheels = [{url = "b-1-cp311-cp311-linux_x86_64.whl", hash = "sha256:00"}]
""",
    """[[package]]
name = "a"
version = "1"
files = [{file = "a-1.tar.gz", hash = "sha256:00"}]
source = {type = "git", url = "https://a.invalid/a", resolved_reference = "b"}
dependencies.a = [{version = ">=1", markers = "extra == 'c'", optional = true}]
extras.c = ["a (>=1)"]
""",
    """dependencies = {pytorch = {version = "2.*", build = "*cuda12*"}}
environments.gpu = {features = ["a"]}
[feature.a]
system-requirements.cuda = "12"
target.linux.pypi-dependencies.b = {path = ".", editable = true}
""",
    "channels: [&a nvidia/label/cuda-12.1.0, *a]\ndependencies:\n- a::b=1=c\n- pip: [-e ., d]\n",
]
# In the order of the table in fuzz_file.c.
FILE_KINDS = """lock bundle project pin settings machine receipt listing ranges requirements
metadata record build script"""


def stored_files():
    """Some small files of each kind that earlier releases wrote."""
    patterns = {
        "lock": "work/*.lock",
        "project": "*.toml",
        "settings": "cudaenv/config",
        "machine": "work/*.json",
        "receipt": "receipt.json",
    }
    found = {kind: [] for kind in patterns}
    for path in sorted(STORED.rglob("*.tar.gz")):
        with tarfile.open(path) as archive:
            for member in archive:
                for kind, pattern in patterns.items():
                    if member.isfile() and Path(member.name).match(pattern):
                        found[kind].append(archive.extractfile(member).read())
    for kind, contents in found.items():
        if kind in ("lock", "machine", "receipt"):
            contents = [json.dumps(json.loads(data)).encode() for data in contents]
        yield from ((kind, data) for data in sorted(contents, key=len)[:8])


def ninja_log():
    paths = [b"a.o\0", b"/cuda/include/cuda.h"]
    log = b"# ninjadeps\n" + struct.pack("<I", 4)
    for number, path in enumerate(paths):
        log += struct.pack("<I", len(path) + 4) + path + struct.pack("<i", ~number)
    return log + struct.pack("<IIQI", 1 << 31 | 16, 0, 0, 1)


def files(_):
    metadata = "".join(f"Requires-Dist: {line}\n" for line in REQUIREMENTS.splitlines()[3:])
    bundle = short_tar({"cudaenv.lock": "{}", "long/" * 30 + "a": "b"})
    seeds = [
        ("bundle", bundle + b"cudaenv-bundle 001 " + b"0" * 16 + b"\n"),
        ("project", PROJECT),
        ("project", PROJECT.encode("utf-16")),
        ("project", 'cuda = """\n12.\\\n  6"""\n'),
        ("pin", '# a comment\n"12.6"\r\n'),
        ("settings", "format = 1\njobs = 4\nhome = /a\nmirror = 'https://a.invalid'\n"),
        ("listing", "cudaenv-entry\t1\nfile\ta\t1\tab\nlink\tb\t0\ta\nend\n"),
        ("ranges", "cudaenv-ranges 1\n0 10\n500 1000\n20 30\nend\n"),
        ("requirements", REQUIREMENTS),
        *(("requirements", line) for line in REQUIREMENTS.splitlines()),
        ("metadata", f"Name: a\n{metadata}Requires-Dist: a-1-cp311-cp311-linux_x86_64.whl\n\nText"),
        ("record", "a-1.dist-info/RECORD,,\na/__init__.py,sha256=47DEQpj8HBSa-_TImW,0\n../b,,1\n"),
        ("build", ninja_log()),
        ("build", 'build a: link "/my\\ cuda/libcublas.so" C:\\cuda\\cudart.lib\n'),
        *(("script", chr(number) + text) for number, text in enumerate(SCRIPTS)),
        *stored_files(),
    ]
    for kind, data in seeds:
        number = FILE_KINDS.split().index(kind)
        yield bytes([number]) + (data.encode() if isinstance(data, str) else data)


TARGETS = {
    "binary": binaries,
    "log": logs,
    "codec": codecs,
    "archive": containers,
    "zip": zips,
    "server": servers,
    "file": files,
}

if __name__ == "__main__":
    root = Path(sys.argv[1])
    for name, make in TARGETS.items():
        (root / name).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(make(root)):
            (root / name / f"seed-{number}").write_bytes(data)
