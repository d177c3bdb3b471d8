# shellcheck shell=sh disable=SC2154
# Written by cudaenv, and works without it. Load it with `.` or `source`.

# Reads the first step of $_cudaenv_steps: its variable's name, kind and value, and our share.
_cudaenv_next() {
    _cudaenv_step=${_cudaenv_steps%% *}
    _cudaenv_steps=${_cudaenv_steps#* }
    _cudaenv_name=${_cudaenv_step%.*}
    _cudaenv_kind=${_cudaenv_step##*.}
    case $_cudaenv_name in '' | [0-9]* | *[!A-Za-z0-9_]*) return 1 ;; esac
    eval "_cudaenv_now=\${$_cudaenv_name-} _cudaenv_ours=\${_CUDAENV_NEW_$_cudaenv_name-}"
    _cudaenv_gap='@SEPARATOR@'
    if [ "$_cudaenv_kind" = flags ]; then
        _cudaenv_gap=' '
    elif [ "$_cudaenv_name$_cudaenv_gap" = 'PATH;' ]; then
        # Git Bash keeps PATH, and only PATH, in POSIX form.
        _cudaenv_gap=:
        _cudaenv_ours=$(cygpath -up "$_cudaenv_ours")
    fi
}

# Takes the first occurrence of $1 out of $_cudaenv_now.
_cudaenv_cut() {
    set -- "$_cudaenv_gap$1$_cudaenv_gap" "$_cudaenv_gap$_cudaenv_now$_cudaenv_gap"
    case $2 in *"$1"*)
        _cudaenv_now=${2%%"$1"*}$_cudaenv_gap${2#*"$1"}
        _cudaenv_now=${_cudaenv_now#"$_cudaenv_gap"}
        _cudaenv_now=${_cudaenv_now%"$_cudaenv_gap"}
        ;;
    esac
}

_cudaenv_take_back() {
    case $_cudaenv_kind in
    flags) _cudaenv_cut "$_cudaenv_ours" ;;
    list)
        _cudaenv_ours=$_cudaenv_ours$_cudaenv_gap
        while [ -n "$_cudaenv_ours" ]; do
            _cudaenv_cut "${_cudaenv_ours%%"$_cudaenv_gap"*}"
            _cudaenv_ours=${_cudaenv_ours#*"$_cudaenv_gap"}
        done
        ;;
    *) [ "$_cudaenv_now" != "$_cudaenv_ours" ] || _cudaenv_now= ;;
    esac
    if [ -n "$_cudaenv_now" ]; then
        export "$_cudaenv_name=$_cudaenv_now"
    elif eval "[ -n \"\${_CUDAENV_OLD_$_cudaenv_name+set}\" ]"; then
        eval "export \"$_cudaenv_name=\$_CUDAENV_OLD_$_cudaenv_name\""
    else
        unset "$_cudaenv_name"
    fi
}

# Undo the active environment, keeping what was changed since.
_cudaenv_steps="${_CUDAENV_UNDO-} "
while [ -n "$_cudaenv_steps" ]; do
    _cudaenv_next || continue
    [ -z "$_cudaenv_now" ] || _cudaenv_take_back
    unset "_CUDAENV_NEW_$_cudaenv_name" "_CUDAENV_OLD_$_cudaenv_name"
done
unset _CUDAENV_UNDO
@APPLY@
unset -f _cudaenv_next _cudaenv_cut _cudaenv_take_back
unset _cudaenv_steps _cudaenv_step _cudaenv_name _cudaenv_kind _cudaenv_now _cudaenv_ours _cudaenv_gap
