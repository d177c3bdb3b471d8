/* The libraries that a binary may open by name, as far as its bytes show. */
#pragma once

#include "binfmt/binary.h"

/* Each text such as "libnvrtc.so.12" or "cudnn64_9.dll", once and without its folder. The file's
 * own name and its dependencies are left out. It reads all of the file but its GPU code. */
ce_strs ce_binary_named_libraries(ce_arena *arena, const ce_binary *binary);
