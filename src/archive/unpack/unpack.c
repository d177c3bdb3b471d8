#include "archive/unpack/unpack.h"

#define MAGIC(text) .magic = (text), .size = sizeof(text) - 1

static const struct {
    const char *magic;
    size_t size;
    ce_error *(*unpack)(ce_unpacker u, ce_reader *input);
} formats[] = {
    {MAGIC("PK\x03\x04"), .unpack = ce_unpack_zip},
    {MAGIC("!<arch>\ndebian-binary"), .unpack = ce_unpack_deb},
    {MAGIC("7z\xBC\xAF\x27\x1C"), .unpack = ce_unpack_7z},
    {MAGIC("MZ"), .unpack = ce_unpack_7z},
    {MAGIC("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"), .unpack = ce_unpack_msi},
    {MAGIC("#!"), .unpack = ce_unpack_runfile},
};

static ce_error *unpack_by_content(ce_unpacker u, ce_reader *input)
{
    CE_TRY(ce_reader_peek(input, CE_HEAD_SIZE));
    for (size_t i = 0; i < CE_COUNT(formats); i++)
        if (ce_reader_starts_with(input, formats[i].magic, formats[i].size))
            return formats[i].unpack(u, input);
    return ce_unpack_tar(u, input);
}

ce_error *ce_unpack(ce_unpacker u)
{
    ce_error *err = NULL;
    for (bool again = true; !err && again;) {
        ce_reader *input = ce_reader_of_spool(u.spool, 0, -1);
        err = unpack_by_content(u, input);
        ce_reader_close(input);
        if (!err)
            err = ce_sink_rewind(u.sink, &again);
    }
    return err;
}
