#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer, under the address and undefined-behaviour sanitizers. Only their
# own sources are instrumented; the rest comes from the native build.
#
#     bash .ci/steps/30-fuzz.sh [TARGET...]                    a few runs, from a fixed seed
#     FUZZ_SECONDS=600 bash .ci/steps/30-fuzz.sh [TARGET...]   that long for each, one at a time
#
# An input that fails is left in build/fuzz, and `build/fuzz/fuzz_TARGET FILE` runs it again.
set -euo pipefail
build=${CUDAENV_BUILD:-build}
folder=$build/fuzz
seconds=${FUZZ_SECONDS:-}

declare -A quick_runs=([binary]=30000 [log]=200 [codec]=1000 [archive]=1500 [zip]=1500 [server]=4000
    [file]=4000)
targets=("$@")
[ $# -gt 0 ] || targets=(log codec zip binary archive server file) # the slowest first

sources=(
    tests/fuzz/*.c src/archive/*.c src/archive/*/*.c src/binfmt/*.c
    src/base/{arena,json,path,str,text,version}.c
    src/config/{settings,settings_file}.c
    src/doctor/explain/{clues,explain,facts,weigh_builds,weigh_libraries,log_text}.c
    src/doctor/{symbol_owner,mixing/build_records}.c
    src/features/python/packages.c src/requirement/*.c
    src/machine/description.c src/manifest/{import,library_names}.c
    src/net/{extents,failure,host,net,proxy,ranges,request,session}.c
    src/plan/{bundle,lock,lock_read,plan_read,request,tracked_file}.c
    src/prefix/{env,pin}.c src/project/*.c src/project/*/*.c src/source/{apt_index,installed_wheel}.c
    src/store/{listing,partial}.c
)
flags=(-g -std=gnu11 -Isrc -D_GNU_SOURCE -DCE_SANITIZE '-DCE_VERSION="0"' -fno-sanitize-recover=all
    "-fsanitize=fuzzer,address,undefined" -fno-sanitize-coverage=stack-depth)
libraries=(-l{archive,sqlite3,pcre2-8,jansson,yaml,nettle,xxhash,lzma,zstd,lz4,bz2,z})
if grep -q CE_HAVE_ISAL "$build/compile_commands.json"; then
    flags+=(-DCE_HAVE_ISAL)
    libraries+=(-lisal)
fi
if [ -n "$seconds" ]; then
    flags+=(-O1)
    jobs=1
else
    flags+=(-O0 -fno-sanitize-coverage=trace-cmp)
    jobs=$(nproc)
fi

# The targets write many small files.
scratch=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$scratch"' EXIT

compile() {
    local more=()
    # The values that its inner loops compare are no guide, and tracing them is slow.
    [[ $1 != */bzip2_block.c ]] || more=(-fno-sanitize-coverage=trace-cmp)
    clang "${flags[@]}" "${more[@]}" -c "$1" -o "$folder/objects/${1//\//-}.o"
}

fuzz() {
    local name=$1 options=(-seed=1 "-runs=${quick_runs[$1]}")
    [ -z "$seconds" ] || options=("-max_total_time=$seconds")
    [ ! -f "tests/fuzz/$name.dict" ] || options+=("-dict=tests/fuzz/$name.dict")
    local own=("tests-fuzz-fuzz_$name.c.o" tests-fuzz-harness.c.o) wrapped
    mapfile -t wrapped < <(sed -n 's/^FUZZ_WRAP(\(.*\));/-Wl,--wrap=\1/p' \
        "tests/fuzz/fuzz_$name.c" tests/fuzz/harness.c)
    clang "${flags[@]}" "${wrapped[@]}" "${own[@]/#/$folder/objects/}" "$folder"/objects/src-*.o \
        "$build/libcudaenv_core.a" "${libraries[@]}" -o "$folder/fuzz_$name" || return
    TMPDIR=$scratch "$folder/fuzz_$name" "${options[@]}" -timeout=25 -max_len=16384 \
        -artifact_prefix="$folder/" "$folder/$name" >"$folder/$name.out" 2>&1 || {
        tail -n 40 "$folder/$name.out"
        return 1
    }
    echo "$name: $(tail -n 1 "$folder/$name.out")"
}

# each JOBS FUNCTION ARGUMENT... calls it with each argument, and fails if any call did.
each() {
    local most=$1 step=$2 running=0 status=0 argument
    for argument in "${@:3}"; do
        if [ "$running" -lt "$most" ]; then running=$((running + 1)); else wait -n || status=1; fi
        "$step" "$argument" &
    done
    for (( ; running > 0; running--)); do wait -n || status=1; done
    return $status
}

rm -rf "$folder"
mkdir -p "$folder/objects"
PYTHONPATH=tests python3 tests/fuzz/seeds.py "$folder"
each "$(nproc)" compile "${sources[@]}"
each "$jobs" fuzz "${targets[@]}"
