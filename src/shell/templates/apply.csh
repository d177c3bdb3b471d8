foreach _cudaenv_step ($_CUDAENV_UNDO)
    set _cudaenv_name = $_cudaenv_step:r
    set _cudaenv_now = ""
    eval 'set _cudaenv_ours = ${'_CUDAENV_NEW_$_cudaenv_name':q} _cudaenv_saved = $?'$_cudaenv_name
    if ($_cudaenv_saved) eval 'set _cudaenv_now = ${'$_cudaenv_name':q}'
    if ($%_cudaenv_now && $_cudaenv_step:e == list) then
        setenv $_cudaenv_name ${_cudaenv_ours:q}:${_cudaenv_now:q}
    else if ($%_cudaenv_now && $_cudaenv_step:e == flags) then
        # XLA takes a value that starts with no flag for the name of a file.
        if ($_cudaenv_name != XLA_FLAGS || x${_cudaenv_now:q} =~ x-* || x${_cudaenv_now:q} =~ "x "*) then
            setenv $_cudaenv_name ${_cudaenv_ours:q}" "${_cudaenv_now:q}
        endif
    else
        if ($_cudaenv_saved) setenv _CUDAENV_OLD_$_cudaenv_name $_cudaenv_now:q
        if ($_cudaenv_step:e != default || $%_cudaenv_now == 0) setenv $_cudaenv_name $_cudaenv_ours:q
    endif
end
