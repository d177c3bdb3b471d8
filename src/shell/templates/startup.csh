set _cudaenv_program = @PROGRAM@; if (-x $_cudaenv_program:q) eval "`"'$_cudaenv_program:q'" @WORDS@`"
