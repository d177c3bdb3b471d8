#!/usr/bin/env bash
# Fuzzes the parsers of binaries and logs with libFuzzer, from a fixed seed. Only their own sources
# are instrumented; the rest comes from the native build. FUZZ_TIMES=100 runs 100 times as long.
set -euo pipefail
build=${CUDAENV_BUILD:-build}
folder=$build/fuzz
rm -rf "$folder"
PYTHONPATH=tests python3 tests/fuzz/seeds.py "$folder"

# fuzz NAME RUNS SOURCE...
fuzz() {
    local name=$1 runs=$2
    shift 2
    clang -g -O0 -std=gnu11 -Isrc -DCE_SANITIZE -fsanitize=fuzzer,address,undefined \
        -fno-sanitize-recover=all -fno-sanitize-coverage=trace-cmp,stack-depth \
        "tests/fuzz/fuzz_$name.c" "$@" src/base/arena.c \
        "$build/libcudaenv_core.a" -l{archive,sqlite3,pcre2-8,jansson,nettle,xxhash,lzma,zstd,lz4,z} \
        -o "$folder/fuzz_$name"
    "$folder/fuzz_$name" -seed=1 -runs=$((runs * ${FUZZ_TIMES:-1})) -timeout=10 -max_len=16384 \
        -artifact_prefix="$folder/" "$folder/$name" >"$folder/$name.out" 2>&1 || {
        tail -n 40 "$folder/$name.out"
        return 1
    }
    echo "$name: $(tail -n 1 "$folder/$name.out")"
}

fuzz binary 50000 src/binfmt/*.c &
binary=$!
fuzz log 300 src/doctor/explain/{clues,explain,facts,weigh_builds,weigh_libraries,log_text}.c \
    src/doctor/symbol_owner.c src/manifest/library_names.c
wait $binary
