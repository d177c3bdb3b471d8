set _cudaenv_program = @PROGRAM@;
complete cudaenv 'p@1@(@COMMANDS@)@' 'C@*/*@f@' @RULES@ 'n@--@c@';
