#compdef cudaenv
# Tab completion for cudaenv's commands: @COMMANDS@
_cudaenv() {
    local -a found offered
    found=(${(f)"$(cudaenv complete -- "${(@Q)words[2,CURRENT-1]}" ".$PREFIX" 2>/dev/null)"})
    offered=(${${${found:#:*}%$'\t'}/$'\t'/:})
    local result=1
    (( $#offered )) && _describe cudaenv offered && result=0
    case ${found[1]-} in
    :files) compset -P '--*='; _files && result=0 ;;
    :folders) compset -P '--*='; _files -/ && result=0 ;;
    :commands) _command_names -e && result=0 ;;
    esac
    return result
}

if [[ ${funcstack[1]-} == _cudaenv ]]; then
    _cudaenv "$@"
else
    (( ${+functions[compdef]} )) || { autoload -Uz compinit && compinit -i }
    compdef _cudaenv cudaenv
fi
