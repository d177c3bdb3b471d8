if ([IO.File]::Exists(@PROGRAM@)) { & @PROGRAM@ @WORDS@ | Out-String | Invoke-Expression }
