# Written by cudaenv, and works without it. Load it with `source`.

# Undo the active environment, keeping what was changed since. csh cannot cut a list that holds
# spaces, so awk does.
if (! $?_CUDAENV_UNDO) setenv _CUDAENV_UNDO
foreach _cudaenv_step (`printenv _CUDAENV_UNDO | tr ' ' '\n' | grep -E '^[A-Za-z0-9_]+\.[a-z]+$' || true`)
    set _cudaenv_name = $_cudaenv_step:r
    if ("`printenv $_cudaenv_name`" != "") then
        set _cudaenv_gap = 58
        if ($_cudaenv_step:e == flags) set _cudaenv_gap = 32
        if ($_cudaenv_step:e == set || $_cudaenv_step:e == default) set _cudaenv_gap = 1
        set _cudaenv_now = "`awk -v name=$_cudaenv_name -v new=_CUDAENV_NEW_ -v code=$_cudaenv_gap -v c=%c 'BEGIN { gap = sprintf(c, code + 0); now = gap ENVIRON[name] gap; n = 1; ours[1] = ENVIRON[new name]; if (code == 58) n = split(ENVIRON[new name], ours, gap); for (i = 1; i <= n; i++) if (at = index(now, gap ours[i] gap)) now = substr(now, 1, at) substr(now, at + length(ours[i]) + 2); print substr(now, 2, length(now) - 2) }'`"
        eval 'set _cudaenv_saved = $?'_CUDAENV_OLD_$_cudaenv_name
        if ($%_cudaenv_now) then
            setenv $_cudaenv_name $_cudaenv_now:q
        else if ($_cudaenv_saved) then
            eval 'setenv $_cudaenv_name ${'_CUDAENV_OLD_$_cudaenv_name':q}'
        else
            unsetenv $_cudaenv_name
        endif
    endif
    unsetenv _CUDAENV_NEW_$_cudaenv_name _CUDAENV_OLD_$_cudaenv_name
end
unsetenv _CUDAENV_UNDO
@APPLY@
unset _cudaenv_step _cudaenv_name _cudaenv_now _cudaenv_ours _cudaenv_gap _cudaenv_saved
