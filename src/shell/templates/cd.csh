set _cudaenv_follows;
if ("`alias cwdcmd | grep -c _cudaenv_wrapper || true`" == 0) alias cwdcmd 'source $_cudaenv_wrapper:q cudaenv follow;' "`alias cwdcmd`";
source $_cudaenv_wrapper:q cudaenv follow;
