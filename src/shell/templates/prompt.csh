set _cudaenv_marker;
source $_cudaenv_wrapper:q cudaenv :prompt;
