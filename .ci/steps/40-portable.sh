#!/usr/bin/env bash
# Builds the Linux program as it is released, and runs the tests that depend on its libraries.
set -euo pipefail
export CUDAENV_BUILD=build-portable
packaging/build.sh linux-x86_64 "$CUDAENV_BUILD" -DCUDAENV_TESTS=ON -DCUDAENV_WERROR=ON -DCMAKE_RULE_MESSAGES=OFF
pytest --quiet --numprocesses "$(($(nproc) + 1))" \
    tests/scenario/test_{network,outages,ranges,tls,proxy_login,unpacking,released_libraries}.py
