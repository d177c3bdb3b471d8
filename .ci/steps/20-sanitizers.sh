#!/usr/bin/env bash
# The tests again under the address and undefined-behaviour sanitizers, and those that exercise
# threads under ThreadSanitizer.
set -euo pipefail
CUDAENV_BUILD=build-asan CUDAENV_SANITIZE=address,undefined tests/run \
    -m 'not real and not slow and not packages and not exhaustive'
# gcc's ThreadSanitizer cannot start under the wide address randomisation of recent kernels.
CUDAENV_BUILD=build-tsan CUDAENV_SANITIZE=thread setarch -R tests/run -m 'threads and not real and not slow'
