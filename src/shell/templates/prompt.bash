
# The shell expands the marker for each prompt, so it is right in any saved copy of PS1 too. It is
# put back after a theme has written PS1 anew.
_cudaenv_mark_prompt() {
    local status=$?
    if [[ ${PS1-} && $PS1 != *CUDAENV_ACTIVE* ]] && shopt -q promptvars; then
        # shellcheck disable=SC2016
        PS1='${CUDAENV_ACTIVE:+($CUDAENV_ACTIVE) }'$PS1
    fi
    return "$status"
}
case ${PROMPT_COMMAND[*]-} in
*_cudaenv_mark_prompt*) ;;
*) PROMPT_COMMAND=${PROMPT_COMMAND:+$PROMPT_COMMAND$'\n'}_cudaenv_mark_prompt ;;
esac
_cudaenv_mark_prompt || :
