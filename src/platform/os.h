/* Everything that differs between operating systems. posix/ and win32/ each implement it.
 * Strings are UTF-8. Paths that come out use "/"; paths that go in may use either separator. */
#pragma once

#include "platform/encoding.h"
#include "platform/file.h"
#include "platform/process.h"
#include "platform/system.h"
#include "platform/thread.h"
