
# The shell expands the marker for each prompt, so it is right in any saved copy of PS1 too.
# shellcheck disable=SC2016
case ${PS1-} in
*CUDAENV_ACTIVE*) ;;
?*) PS1='${CUDAENV_ACTIVE:+($CUDAENV_ACTIVE) }'$PS1 ;;
esac
