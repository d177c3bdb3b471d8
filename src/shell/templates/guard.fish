if not test -d @PREFIX@
    echo '@MESSAGE@' >&2
    exit 1
end
