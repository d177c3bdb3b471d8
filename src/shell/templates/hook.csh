set _cudaenv_program = @PROGRAM@;
set _cudaenv_wrapper = @WRAPPER@;
alias cudaenv 'source $_cudaenv_wrapper:q cudaenv';
