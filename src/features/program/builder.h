/* Which toolkit built a program or a library. */
#pragma once

#include "binfmt/binary.h"
#include "manifest/toolkit.h"

/* That of the runtime that is linked into the file, else the oldest that writes its PTX's version.
 * NULL when it has neither, or that toolkit is not known. */
const ce_toolkit *ce_builder_of(ce_arena *arena, ce_toolkits toolkits, const ce_binary *binary);
