
if (-not (Test-Path variable:global:CudaenvPlainPrompt)) {
    $global:CudaenvPlainPrompt = $function:prompt
    function global:prompt {
        $text = & $global:CudaenvPlainPrompt
        if ($env:CUDAENV_ACTIVE) { "($env:CUDAENV_ACTIVE) $text" } else { $text }
    }
}
