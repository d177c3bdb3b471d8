if (-not [IO.Directory]::Exists(@PREFIX@)) {
    throw '@MESSAGE@'
}
