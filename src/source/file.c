/* An installer or a library's archive that the user gave with --from. */
#include "source/source.h"

const ce_source ce_source_file = {
    .name = "file",
    .title = "your file",
    .mirror_folder = "file",
    .beside_lock = true,
    .unpacked_percent = 230,
};
