#!/bin/sh
# Written by `cudaenv ship`: starts the program in lib with the libraries beside it.
case $0 in /*) _shipped=$0 ;; *) _shipped=./$0 ;; esac
if [ -L "$_shipped" ]; then _shipped=$(command -p readlink -f "$_shipped") || exit 127; fi
# The loader reads $ORIGIN as the program's folder, so other programs that it starts are unaffected.
export LD_LIBRARY_PATH="\$ORIGIN${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
# Without /proc, the loader has to be told where that folder is.
[ -e /proc/self/exe ] || export LD_ORIGIN_PATH="${_shipped%/*}/lib"
exec "${_shipped%/*}"/@PROGRAM@ "$@"
