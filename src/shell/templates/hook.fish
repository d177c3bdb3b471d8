# Lets `cudaenv activate` and `cudaenv deactivate` change this shell.
function _cudaenv_evaluate
    set -l lines (CUDAENV_HOOK=fish @PROGRAM@ $argv)
    set -l result $status
    if test "$lines[1]" = '# cudaenv code'
        printf '%s\n' $lines | source
    else if set -q lines[1]
        printf '%s\n' $lines
    end
    return $result
end

function cudaenv --description 'Install and activate CUDA toolkits'
    set -l words (string match -v -- '-*' $argv '')
    if contains -- "$words[1]" @EVALUATED@
        _cudaenv_evaluate $argv
    else if functions -q _cudaenv_follow; and contains -- "$words[1]" @REPINNING@
        @PROGRAM@ $argv; or return
        _cudaenv_follow
        return 0
    else
        @PROGRAM@ $argv
    end
end
