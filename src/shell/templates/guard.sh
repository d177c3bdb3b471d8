if [ ! -d @PREFIX@ ]; then
    echo '@MESSAGE@' >&2
    return 1
fi
