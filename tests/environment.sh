# shellcheck shell=bash
# Installs what the tests run, and puts it on PATH. Source it from the repository's root.
# shellcheck source=tools/system.sh
. tools/system.sh

get_build_packages
if have apt-get; then
    apt_install g++ libcmocka-dev python3 python3-venv pkg-config binutils dpkg-dev openssl strace time man-db mandoc \
        dash zsh fish tcsh direnv lmod e2fsprogs xfsprogs \
        makeself bzip2 xz-utils zstd lz4 lzop ncompress zip unzip p7zip-full gcc-mingw-w64-x86-64-win32
fi
python_tools tests 'pytest>=8,<10' 'pytest-xdist>=3,<4' 'ansible-core>=2.15' uv
if ! have pwsh && conda_install "$tools_cache/powershell" powershell; then
    export PATH=$PATH:$tools_cache/powershell/bin
fi
# Debian's Environment Modules cannot be installed beside its Lmod.
if ! have modulecmd && conda_install "$tools_cache/modules" environment-modules; then
    export PATH=$PATH:$tools_cache/modules/bin
fi
