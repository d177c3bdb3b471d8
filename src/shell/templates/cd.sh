
_cudaenv_follows=1
# sh has no hook for a change of folder.
cd() {
    command cd "$@" && { _cudaenv_evaluate follow || :; }
}
_cudaenv_evaluate follow || :
