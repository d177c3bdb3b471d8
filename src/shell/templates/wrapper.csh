# What the `cudaenv` alias runs; `cudaenv init tcsh` writes it. An alias of several commands would
# break in a pipeline, and csh has no functions.
shift
set _cudaenv_word = ""
foreach _cudaenv_word ($argv:q "")
    if (x$_cudaenv_word:q !~ x-*) break
end
if (x$_cudaenv_word:q == xactivate || x$_cudaenv_word:q == xdeactivate || x$_cudaenv_word:q == xfollow) then
    set _cudaenv_code = "`mktemp`"
    (setenv CUDAENV_HOOK tcsh; exec $_cudaenv_program:q $argv:q) >! $_cudaenv_code:q
    set _cudaenv_status = $status
    if (x"`head -n 1 $_cudaenv_code:q`" == "x# cudaenv code") then
        source $_cudaenv_code:q
    else
        \cat $_cudaenv_code:q
    endif
    \rm -f $_cudaenv_code:q
else
    $_cudaenv_program:q $argv:q
    set _cudaenv_status = $status
endif
unset _cudaenv_word _cudaenv_code
exit $_cudaenv_status
