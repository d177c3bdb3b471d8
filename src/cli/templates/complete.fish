# Tab completion for cudaenv's commands: @COMMANDS@
function _cudaenv_complete
    set -l before (commandline -opc)
    set -e before[1]
    set -l typed (commandline -ct)
    set -l found (cudaenv complete -- $before ".$typed" 2>/dev/null)
    switch "$found[1]"
        case :files
            __fish_complete_path "$typed"
        case :folders
            __fish_complete_directories "$typed"
        case :commands
            complete -C "$typed"
    end
    string match -r -- '^[^:].*' $found ''
end
complete -c cudaenv -e
complete -c cudaenv -f -a '(_cudaenv_complete)'
