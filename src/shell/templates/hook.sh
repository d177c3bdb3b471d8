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
    # shellcheck disable=SC2194
    case ' @EVALUATED@ ' in *" ${1-} "*) ;; *) return 1 ;; esac
}

_cudaenv_may_repin() {
    while [ "${1+set}" ] && [ "${1#-}" != "$1" ]; do shift; done
    # shellcheck disable=SC2194
    case ' @REPINNING@ ' in *" ${1-} "*) ;; *) return 1 ;; esac
}

cudaenv() {
    if _cudaenv_changes_shell "$@"; then
        _cudaenv_evaluate "$@"
    elif [ "${_cudaenv_follows-}" ] && _cudaenv_may_repin "$@"; then
        @PROGRAM@ "$@" && { _cudaenv_evaluate follow || :; }
    else
        @PROGRAM@ "$@"
    fi
}
