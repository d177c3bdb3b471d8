/* NVIDIA's own installers and archives, whose paths are the same on its host and in a mirror. */
#include "source/source.h"

const ce_source ce_source_nvidia = {
    .name = "nvidia",
    .title = "NVIDIA",
    .host_title = "NVIDIA's host",
    .mirror_folder = "",
    .defines_releases = true,
    .unpacked_percent = 230,
};
