if (! -d @PREFIX@) then
    /bin/sh -c 'echo "@MESSAGE@" >&2'
    exit 1
endif
