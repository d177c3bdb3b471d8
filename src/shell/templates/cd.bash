
_cudaenv_follows=1
_cudaenv_follow() {
    local status=$?
    if [ "$PWD" != "${_cudaenv_folder-}" ]; then
        _cudaenv_folder=$PWD
        _cudaenv_evaluate follow || :
    fi
    return "$status"
}
case ${PROMPT_COMMAND[*]-} in
*_cudaenv_follow*) ;;
*) PROMPT_COMMAND="_cudaenv_follow${PROMPT_COMMAND:+;$PROMPT_COMMAND}" ;;
esac
_cudaenv_follow || :
