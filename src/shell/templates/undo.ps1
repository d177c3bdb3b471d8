# Written by cudaenv, and works without it, from Windows PowerShell 5.1 on.

# Undo the active environment, keeping what was changed since.
& {
    foreach ($step in "$env:_CUDAENV_UNDO".Split(' ') -match '^\w+\.\w+$') {
        $name, $kind = $step.Split('.')
        $now = [Environment]::GetEnvironmentVariable($name)
        $ours = [Environment]::GetEnvironmentVariable("_CUDAENV_NEW_$name")
        if ($now -and $ours) {
            $gap, $items = '@SEPARATOR@', @()
            if ($kind -eq 'list') { $items = $ours.Split($gap) }
            elseif ($kind -eq 'flags') { $gap, $items = ' ', @($ours) }
            elseif ($now -ceq $ours) { $now = '' }
            foreach ($item in $items) {
                $at = "$gap$now$gap".IndexOf("$gap$item$gap", [StringComparison]::Ordinal)
                if ($at -lt 0) { continue }
                $now = "$gap$now$gap".Remove($at, $item.Length + 1) -replace "^$gap|$gap`$"
            }
            if (-not $now) { $now = [Environment]::GetEnvironmentVariable("_CUDAENV_OLD_$name") }
            if ($null -eq $now) { $now = [NullString]::Value }
            [Environment]::SetEnvironmentVariable($name, $now)
        }
        [Environment]::SetEnvironmentVariable("_CUDAENV_NEW_$name", [NullString]::Value)
        [Environment]::SetEnvironmentVariable("_CUDAENV_OLD_$name", [NullString]::Value)
    }
}
$env:_CUDAENV_UNDO = $null
@APPLY@
