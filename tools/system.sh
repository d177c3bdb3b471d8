# shellcheck shell=bash
# Gets programs and libraries for setup, tests/run and .ci/run, which source this file.

tools_cache=${XDG_CACHE_HOME:-$HOME/.cache}/cudaenv-build

say() {
    printf '==> %s\n' "$*" >&2
}

fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null 2>&1
}

# Whether root's rights are at hand. sudo may ask for a password only on a terminal.
can_be_root() {
    [ "$(id -u)" = 0 ] || { have sudo && { sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v; }; }; }
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Prints those of the named Debian packages that are not installed.
apt_missing() {
    local name
    for name in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null)" = installed ] || echo "$name"
    done
}

apt_install() {
    local missing log
    mapfile -t missing < <(apt_missing "$@")
    [ ${#missing[@]} -gt 0 ] || return 0
    can_be_root || fail "these packages are missing; have them installed with apt: ${missing[*]}"
    say "Installing ${missing[*]}"
    # One broken third-party source must not stop the rest.
    as_root apt-get -qq update || true
    log=$(as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install \
        --yes --no-install-recommends "${missing[@]}" 2>&1) || fail "apt failed: $log"
}

# apt_unpack FOLDER NAME...: unpacks the packages and what they lack into a folder, without root.
apt_unpack() {
    local folder=$1 state deb
    shift
    state=$(mktemp -d)
    mkdir -p "$state"/{lists,archives}/partial "$folder/usr/lib"
    ln -sfn usr/lib "$folder/lib"
    local apt=(apt-get -qq -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" -o Debug::NoLocking=1)
    "${apt[@]}" update 2>/dev/null || true
    "${apt[@]}" install --yes --download-only --no-install-recommends "$@" >/dev/null || return 1
    for deb in "$state"/archives/*.deb; do
        [ ! -f "$deb" ] || dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$folder" --keep-directory-symlink
    done
    rm -rf "$state"
}

conda_client() {
    command -v micromamba || command -v mamba || command -v conda
}

# conda_install FOLDER NAME...: makes a conda-forge environment, once.
conda_install() {
    local folder=$1 client
    shift
    [ ! -e "$folder/.complete" ] || return 0
    client=$(conda_client) || return 1
    say "Installing $* from conda-forge in $folder"
    "$client" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" \
        >/dev/null && touch "$folder/.complete"
}

# What cudaenv is built with. ISA-L is optional, and makes gzip and zip faster.
apt_build=(gcc libc6-dev make cmake sqlite3 ca-certificates libcurl4-openssl-dev libarchive-dev
    libsqlite3-dev libjansson-dev libpcre2-dev nettle-dev libxxhash-dev liblzma-dev
    libzstd-dev liblz4-dev libbz2-dev zlib1g-dev libisal-dev libyaml-dev)
dnf_build=(gcc make cmake sqlite libcurl-devel libarchive-devel sqlite-devel jansson-devel pcre2-devel
    nettle-devel xxhash-devel xz-devel libzstd-devel lz4-devel bzip2-devel zlib-devel libyaml-devel)
pacman_build=(gcc make cmake sqlite curl libarchive jansson pcre2 nettle xxhash xz zstd lz4
    bzip2 zlib libyaml)
conda_build=(c-compiler make cmake sqlite libcurl libarchive jansson pcre2 nettle xxhash xz
    zstd lz4-c bzip2 zlib isa-l yaml)

# Puts unpacked Debian packages on the paths of the build.
use_unpacked() {
    local usr=$1/usr lib link name
    lib=$usr/lib/$(uname -m)-linux-gnu
    # A -dev package links to its library, which the system may hold already.
    for link in "$lib"/*.so; do
        name=$(basename "$(readlink "$link" || echo "$link")")
        [ -e "$link" ] || [ ! -e "$lib/$name" ] || ln -sf "$name" "$link"
        [ -e "$link" ] || ln -sf "${lib#"$1"}/$name" "$link"
    done
    export PATH=$usr/bin:$PATH CMAKE_PREFIX_PATH=$usr
    export LD_LIBRARY_PATH=$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

get_build_packages_without_root() {
    # The binary may go on using these libraries, so they are data and not a cache.
    local own=${XDG_DATA_HOME:-$HOME/.local/share}/cudaenv-libraries
    if have apt-get && have cc; then
        say "Unpacking the missing packages in $own"
        [ -e "$own/apt/.complete" ] || { apt_unpack "$own/apt" "${apt_build[@]}" && touch "$own/apt/.complete"; }
        [ ! -e "$own/apt/.complete" ] || { use_unpacked "$own/apt" && return; }
    fi
    conda_install "$own/conda" "${conda_build[@]}" ||
        fail "cannot get the build's packages without root or a conda client; have these installed" \
            "(Debian's names): ${apt_build[*]}"
    export PATH=$own/conda/bin:$PATH CMAKE_PREFIX_PATH=$own/conda
}

get_build_packages() {
    # Any flavour of libcurl's headers serves, and they exclude one another.
    if have curl-config; then apt_build=("${apt_build[@]/libcurl4-openssl-dev/make}"); fi
    if have dpkg-query && [ -z "$(apt_missing "${apt_build[@]}")" ]; then
        return
    elif ! can_be_root; then
        get_build_packages_without_root
    elif have apt-get; then
        apt_install "${apt_build[@]}"
    elif have dnf; then
        as_root dnf install -y "${dnf_build[@]}"
    elif have pacman; then
        as_root pacman -S --needed --noconfirm "${pacman_build[@]}"
    else
        get_build_packages_without_root
    fi
}

# python_tools NAME PACKAGE...: makes a virtual environment once, and puts it first on PATH.
python_tools() {
    local folder
    folder=$tools_cache/$1-$(echo "$*" | cksum | cut -d' ' -f1)
    shift
    if [ ! -e "$folder/.complete" ]; then
        say "Installing $* in $folder"
        python3 -m venv --clear "$folder"
        "$folder/bin/pip" install --quiet --disable-pip-version-check "$@"
        touch "$folder/.complete"
    fi
    export PATH=$folder/bin:$PATH
}
