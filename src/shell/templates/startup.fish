if test -x @PROGRAM@; @PROGRAM@ @WORDS@ | source; end
