_cudaenv_steps="$_CUDAENV_UNDO "
while [ -n "$_cudaenv_steps" ]; do
    _cudaenv_next || continue
    # XLA takes a value that starts with no flag for a file's name.
    case $_cudaenv_name:$_cudaenv_now in XLA_FLAGS:-* | XLA_FLAGS:\ *) ;; XLA_FLAGS:?*) continue ;; esac
    case $_cudaenv_kind:$_cudaenv_now in
    list:?* | flags:?*) _cudaenv_ours=$_cudaenv_ours$_cudaenv_gap$_cudaenv_now ;;
    *)
        if eval "[ -n \"\${$_cudaenv_name+set}\" ]"; then
            export "_CUDAENV_OLD_$_cudaenv_name=$_cudaenv_now"
        fi
        [ "$_cudaenv_kind" != default ] || _cudaenv_ours=${_cudaenv_now:-$_cudaenv_ours}
        ;;
    esac
    export "$_cudaenv_name=$_cudaenv_ours"
done
