/* Python's versions and version specifiers (PEP 440). */
#pragma once

#include "base/str.h"

/* Negative, zero or positive. Local parts (+cu128) are ignored. */
int ce_py_version_compare(const char *a, const char *b);
bool ce_py_version_valid(const char *text);
/* The release numbers alone: 2.7.0rc1+cu128 gives 2.7.0. */
char *ce_py_release(ce_arena *arena, const char *text);

/* One comparison, such as ">=1.20" or "==2.4.*", with no spaces. */
bool ce_specifier_valid(const char *specifier);
const char *ce_specifier_version(const char *specifier); /* what follows the operator */

/* Whether the version passes every comparison. */
bool ce_specifiers_allow(ce_strs specifiers, const char *text);
/* The release that "==" names, or NULL: both ==2.4.1 and ==2.4.1.* give 2.4.1. */
const char *ce_specifiers_pinned(ce_arena *arena, ce_strs specifiers);
/* Whether some version from `first` to the end of the series `last` passes. */
bool ce_specifiers_meet(ce_arena *arena, ce_strs specifiers, const char *first, const char *last);
/* The comparisons that select exactly that range. */
ce_strs ce_specifiers_range(ce_arena *arena, const char *first, const char *last);
