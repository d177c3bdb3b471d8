# Written by cudaenv, and works without it. Load it with `source`.

# Undo the active environment, keeping what was changed since.
for _cudaenv_step in (string split -n ' ' -- "$_CUDAENV_UNDO" | string match -r '^\w+\.\w+$')
    set -l name (string split . -- $_cudaenv_step)
    set -l kind $name[2]
    set name $name[1]
    set -l new _CUDAENV_NEW_$name
    set -l old _CUDAENV_OLD_$name
    set -l now "$$name"
    if test -n "$now"
        set -l gap :
        set -l ours "$$new"
        switch $kind
            case list
                set ours (string split : -- $ours)
            case flags
                set gap ' '
            case '*'
                test "$now" != "$ours"; or set now ''
                set ours
        end
        for _cudaenv_item in $ours
            set now (string replace -- "$gap$_cudaenv_item$gap" $gap "$gap$now$gap" |
                string replace -ra "^$gap|$gap\$" '')
        end
        if test -n "$now"
            set -gx $name "$now"
        else if set -q $old
            set -gx $name "$$old"
        else
            set -ge $name
        end
    end
    set -ge $new
    set -ge $old
end
set -ge _CUDAENV_UNDO
@APPLY@
true
