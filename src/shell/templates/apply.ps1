& {
    foreach ($step in $env:_CUDAENV_UNDO.Split(' ')) {
        $name, $kind = $step.Split('.')
        $now = [Environment]::GetEnvironmentVariable($name)
        $ours = [Environment]::GetEnvironmentVariable("_CUDAENV_NEW_$name")
        # XLA takes a value that starts with no flag for a file's name.
        if ($name -eq 'XLA_FLAGS' -and $now -match '^[^ -]') { continue }
        if ($now -and $kind -eq 'list') { $ours += '@SEPARATOR@' + $now }
        elseif ($now -and $kind -eq 'flags') { $ours += ' ' + $now }
        elseif ($null -ne $now) {
            [Environment]::SetEnvironmentVariable("_CUDAENV_OLD_$name", $now)
            if ($now -and $kind -eq 'default') { continue }
        }
        [Environment]::SetEnvironmentVariable($name, $ours)
    }
}
