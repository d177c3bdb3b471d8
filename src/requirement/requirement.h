/* Requirements as pip reads them (PEP 508), their markers, and the names of wheels. */
#pragma once

#include "base/error.h"
#include "base/str.h"

typedef struct {
    const char *name; /* normalised, as are the extras */
    ce_strs extras;
    ce_strs specifiers;
    const char *local;  /* "cu128" of ==2.7.0+cu128, else NULL */
    const char *marker; /* NULL when there is none */
} ce_requirement;

typedef CE_VEC(ce_requirement) ce_requirements;

/* Lower case, with "-" for each run of "-", "_" and ".". */
char *ce_package_name(ce_arena *arena, const char *name);

/* Also takes NAME @ URL, a wheel's path or URL, and conda's NAME=VERSION. */
ce_error *ce_requirement_parse(ce_arena *arena, const char *text, ce_requirement *out);
/* NAME[EXTRAS]SPECIFIERS */
char *ce_requirement_text(ce_arena *arena, const ce_requirement *requirement);

/* What markers ask about. A comparison with something unknown (NULL) holds. */
typedef struct {
    const char *python; /* "3.8" or "3.8.18" */
    const char *platform;
    ce_strs extras;
} ce_marker_facts;

ce_error *ce_marker_holds(ce_arena *arena, const char *marker, const ce_marker_facts *facts,
                          bool *holds);

typedef struct {
    const char *name, *version; /* the version has its local part */
    ce_strs pythons, abis, platforms;
} ce_wheel_name;

/* Reads NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl. */
bool ce_wheel_name_parse(ce_arena *arena, const char *file, ce_wheel_name *out);
/* Whether it suits an interpreter's tag, such as "cp38", on one of cudaenv's platforms. Either may
 * be NULL. */
bool ce_wheel_suits(ce_arena *arena, const ce_wheel_name *wheel, const char *tag,
                    const char *platform);
/* The processor's name in Linux wheels and markers: "x86_64", "aarch64" or "ppc64le". */
const char *ce_wheel_processor(const char *platform);
