#!/bin/sh
# Written by cudaenv: runs nvcc with a host compiler that it accepts.
case $0 in */*) here=${0%/*} ;; *) here=. ;; esac
here=$(cd -- "$here" >/dev/null && pwd) || exit
PATH=$here/../host/bin:$PATH exec "$here/nvcc.real" "$@"
