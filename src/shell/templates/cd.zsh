
_cudaenv_follows=1
_cudaenv_follow() {
    _cudaenv_evaluate follow || :
}
autoload -Uz add-zsh-hook
add-zsh-hook chpwd _cudaenv_follow
_cudaenv_follow
