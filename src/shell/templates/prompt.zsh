
# The marker reads psvar, which needs no PROMPT_SUBST, so it is right in any saved copy of PS1 too.
# Themes use the first few elements.
_cudaenv_mark_prompt() {
    emulate -L zsh
    psvar[29]=${CUDAENV_ACTIVE-}
    [[ ${PS1-} == *'%29v'* ]] || PS1='%(29V.(%29v) .)'${PS1-}
}
autoload -Uz add-zsh-hook
add-zsh-hook precmd _cudaenv_mark_prompt
_cudaenv_mark_prompt
