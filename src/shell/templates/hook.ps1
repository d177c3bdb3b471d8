# Lets `cudaenv activate` and `cudaenv deactivate` change this shell.
function global:Invoke-CudaenvHook([object[]] $Words) {
    $env:CUDAENV_HOOK = 'powershell'
    try { $lines = @(& @PROGRAM@ @Words) } finally { $env:CUDAENV_HOOK = $null }
    if ($lines.Count -and $lines[0] -eq '# cudaenv code') { Invoke-Expression ($lines -join "`n") }
    else { $lines }
}

function global:cudaenv {
    # PowerShell gives a function a,b as an array and swallows the first `--`. Put both back.
    $words = [Collections.ArrayList]@($args)
    for ($i = 0; $i -lt $words.Count; $i++) {
        if ($words[$i] -is [array]) { $words[$i] = $words[$i] -join ',' }
    }
    $typed = $MyInvocation.Line.Substring([Math]::Max($MyInvocation.OffsetInLine - 1, 0))
    $call = [Management.Automation.Language.Parser]::ParseInput($typed, [ref]$null, [ref]$null).Find(
        { $args[0] -is [Management.Automation.Language.CommandAst] }, $true)
    $at = if ($call) { @($call.CommandElements | ForEach-Object { $_.Extent.Text }).IndexOf('--') - 1 } else { -1 }
    if ($at -ge 0 -and $at -le $words.Count) { $words.Insert($at, '--') }
    $words = $words.ToArray()

    $command = @(@($words) -notlike '-*') + '' | Select-Object -First 1
    if ($command -in -split '@EVALUATED@') {
        Invoke-CudaenvHook $words
        return
    }
    if ($MyInvocation.ExpectingInput) { $input | & @PROGRAM@ @words }
    else { & @PROGRAM@ @words }
    if ($command -in -split '@REPINNING@' -and (Test-Path variable:global:CudaenvFolder) -and -not $LASTEXITCODE) {
        Invoke-CudaenvHook follow
        $global:LASTEXITCODE = 0
    }
}
