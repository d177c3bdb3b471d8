#!/bin/sh
# Written by cudaenv: runs the environment's own compiler.
case $0 in */*) here=${0%/*} ;; *) here=. ;; esac
CUDAENV_GCC=$(cd -P -- "$here/@ROOT@" >/dev/null && pwd) || exit
export CUDAENV_GCC
exec "$CUDAENV_GCC"/@PROGRAM@ @FLAGS@ "$@"
