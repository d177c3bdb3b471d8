
function _cudaenv_follow --on-variable PWD
    _cudaenv_evaluate follow
end
_cudaenv_follow
