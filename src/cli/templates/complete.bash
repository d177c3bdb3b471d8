# shellcheck shell=bash disable=SC2207
# Tab completion for cudaenv's commands: @COMMANDS@
_cudaenv_complete() {
    local typed=${COMP_WORDS[COMP_CWORD]} IFS=$'\n' found
    found=($(cudaenv complete -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" ".$typed" 2>/dev/null))
    COMPREPLY=()
    case ${found[0]-} in
    :files)
        # bash falls back on files only when there is no word, so with words they are listed here.
        compopt -o default 2>/dev/null
        ((${#found[@]} > 1)) && COMPREPLY=($(compgen -f -- "$typed")) && compopt -o filenames 2>/dev/null
        ;;
    :folders) compopt -o dirnames 2>/dev/null ;;
    :commands) COMPREPLY=($(compgen -c -- "$typed")); compopt -o default 2>/dev/null ;;
    esac
    for typed in ${found[@]+"${found[@]}"}; do
        [[ $typed == :* ]] || COMPREPLY+=("${typed%%$'\t'*}")
    done
    return 0
}
complete -F _cudaenv_complete cudaenv
