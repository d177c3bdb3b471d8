# shellcheck shell=sh
# Lets `cudaenv activate` and `cudaenv deactivate` change this shell.
_cudaenv_evaluate() {
    _cudaenv_code=$(CUDAENV_HOOK=sh @PROGRAM@ "$@") || {
        set -- "$?"
        [ -z "$_cudaenv_code" ] || printf '%s\n' "$_cudaenv_code"
        unset _cudaenv_code
        return "$1"
    }
    set -- "$_cudaenv_code"
    unset _cudaenv_code
    case $1 in
    '# cudaenv code'*) eval "$1" ;;
    ?*) printf '%s\n' "$1" ;;
    esac
}

_cudaenv_changes_shell() {
    while [ "${1+set}" ] && [ "${1#-}" != "$1" ]; do shift; done
    [ "${1-}" = activate ] || [ "${1-}" = deactivate ]
}

cudaenv() {
    if _cudaenv_changes_shell "$@"; then _cudaenv_evaluate "$@"; else @PROGRAM@ "$@"; fi
}
