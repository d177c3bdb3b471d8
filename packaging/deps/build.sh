#!/usr/bin/env bash
# Builds the static libraries of a release target once, and prints the folder that holds them.
# Usage: build.sh windows-x86_64|linux-x86_64|linux-aarch64
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=packaging/common.sh
. "$here/../common.sh"

target=${1:?usage: build.sh windows-x86_64|linux-x86_64|linux-aarch64}
tools=$(tool_prefix "$target")

has_hash() {
    [ -f "$1" ] && [ "$(sha256sum <"$1" | cut -d' ' -f1)" = "$2" ]
}

# The Debian archives that this machine's apt is set up for; none on other systems.
apt_mirrors() {
    local label
    command -v apt-get >/dev/null || return 0
    for label in Debian Debian-Security; do
        # shellcheck disable=SC2016 # apt expands the field
        apt-get indextargets --format '$(REPO_URI)' "Label: $label" | sort -u
    done
}

# from_pool FILE POOL_PATH SHA256. A security update lies in pool/updates until the next point release.
from_pool() {
    local file=$1 path mirror
    has_hash "$file" "$3" && return
    for path in "$2" "pool/updates/${2#pool/}"; do
        for mirror in $(apt_mirrors); do
            rm -f "$file"
            /usr/lib/apt/apt-helper -qq download-file "$mirror$path" "$file" >/dev/null 2>&1 || true
            has_hash "$file" "$3" && return
        done
        for mirror in ${CUDAENV_DEBIAN_ARCHIVES-}; do
            curl -fsL --retry 3 -o "$file" "${mirror%/}/$path" && has_hash "$file" "$3" && return
        done
    done
    return 1
}

# die_without FILE POOL_PATH TABLE
die_without() {
    die "no Debian archive that is known here has $2, and Debian drops a file once it is superseded.
Move its row in packaging/deps/$3 to the newer one, or name an archive that keeps old files in
CUDAENV_DEBIAN_ARCHIVES, or save the file as $1"
}

# download FILE URL SHA256 POOL_PATH POOL_SHA256. The distribution repacks a few tarballs, hence two hashes.
download() {
    local file=$1 url=$2 sha256=$3 pool_path=$4 pool_sha256=$5
    has_hash "$file" "$sha256" || from_pool "$file" "$pool_path" "$pool_sha256" && return
    curl -fsSL --retry 3 -o "$file" "$url" || die_without "$file" "$pool_path" sources.tsv
    has_hash "$file" "$sha256" || die "$url does not have the SHA-256 in sources.tsv"
}

# Applies a library's rows of patches.tsv, and names them. The patch "-" is the whole of a .diff.gz.
apply_patches() {
    local name patch pool_path sha256 file
    while IFS=$'\t' read -r name patch pool_path sha256; do
        [ "$name" = "$1" ] || continue
        file=$cache/sources/${pool_path##*/}
        from_pool "$file" "$pool_path" "$sha256" </dev/null || die_without "$file" "$pool_path" patches.tsv
        if [ "$patch" = - ]; then gzip -dc "$file"; else tar -xOf "$file" "debian/patches/$patch"; fi |
            patch --silent --force --fuzz=0 -p1 -d "$work/$name" >&2 ||
            die "${file##*/} does not fit lib$name; remove its row from patches.tsv if this release has the fix"
        echo "Patched from Debian's ${file##*/}"
    done <"$here/patches.tsv"
}

unpack_sources() {
    local name version licence licence_files url sha256 pool_path pool_sha256 tarball file
    mkdir -p "$cache/sources" "$prefix/licences"
    while IFS=$'\t' read -r name version licence licence_files url sha256 pool_path pool_sha256; do
        case $target:$name in windows-*:ssl) continue ;; esac
        tarball=$cache/sources/$name-$version
        download "$tarball" "$url" "$sha256" "$pool_path" "$pool_sha256" </dev/null
        mkdir -p "$work/$name"
        tar -xf "$tarball" -C "$work/$name" --strip-components=1 --no-same-owner
        {
            printf '%s %s (%s)\nSource: %s\n' "lib$name" "$version" "$licence" "$url"
            apply_patches "$name"
            echo
            for file in ${licence_files//,/ }; do
                [ "$file" = - ] || cat "$work/$name/$file"
            done
        } >"$prefix/licences/lib$name.txt"
    done < <(tail -n +2 "$here/sources.tsv")
}

key=$({ cat "$here"/* && "${tools}gcc" --version; } | sha256sum | cut -c1-12)
prefix=$cache/$target-$key
mkdir -p "$cache"
exec 9>"$cache/$target.lock"
flock 9
if [ ! -e "$prefix/complete" ]; then
    require make m4 cmake curl patch perl
    case $target in *-x86_64) require nasm ;; esac
    note "Building the libraries for $target in $prefix"
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    rm -rf "$prefix"
    unpack_sources
    cp "$here"/{Makefile,*.h} "$work"
    PATH=$(dirname "$(command -v "${tools}gcc")"):$PATH make -C "$work" -j "$(nproc)" \
        TARGET="$target" TOOLS="$(basename "$tools")" >"$prefix/build.log" 2>&1 9>&- ||
        die "the build failed: $(tail -n 30 "$prefix/build.log")"
    cp -R "$work/out/." "$prefix"
    touch "$prefix/complete"
fi
echo "$prefix"
