for _cudaenv_step in (string split ' ' -- $_CUDAENV_UNDO)
    set -l name (string split . -- $_cudaenv_step)
    set -l kind $name[2]
    set name $name[1]
    set -l new _CUDAENV_NEW_$name
    if test $name = XLA_FLAGS; and string match -qr -- '^[^ -]' "$$name"
        # XLA takes a value that starts with no flag for a file's name.
        continue
    else if test -n "$$name" -a $kind = list
        set -gx $name "$$new:$$name"
    else if test -n "$$name" -a $kind = flags
        set -gx $name "$$new $$name"
    else
        set -q $name; and set -gx _CUDAENV_OLD_$name "$$name"
        if test $kind != default; or test -z "$$name"
            set -gx $name "$$new"
        end
    end
end
