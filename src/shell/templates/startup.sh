if [ -x @PROGRAM@ ]; then eval "$(@PROGRAM@ @WORDS@)"; fi
