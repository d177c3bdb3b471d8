#include "doctor/symbol_owner.h"

#include "base/version.h"
#include "manifest/library_stems.h"

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

/* A C name without its underscores in front, or the outermost name of a mangled C++ one. */
static const char *leading_name(const char *symbol)
{
    if (!ce_starts_with(symbol, "_Z"))
        return symbol + strspn(symbol, "_");
    symbol += 2 + strspn(symbol + 2, "NKTIVS");
    return symbol + strspn(symbol, "0123456789");
}

static const char *release_in(ce_arena *arena, const char *symbol)
{
    ce_strs pieces = ce_split(arena, symbol, "_");
    if (pieces.len < 3)
        return NULL;
    const char *release =
        ce_format(arena, "%s.%s", pieces.at[pieces.len - 2], pieces.at[pieces.len - 1]);
    return ce_version_valid(release) ? release : NULL;
}

/* A library's functions start with its name, except for the driver's and the runtime's. */
static const char *stem_of(const ce_library_names *names, const char *symbol)
{
    const char *name = leading_name(symbol);
    /* cuFile is the one library that names its functions as the driver does. cuTensorMapEncode,
     * for example, is the driver's and not cuTENSOR's. */
    if (!ce_starts_with(symbol, "_Z") && !ce_starts_with(name, "cuFile")) {
        if (ce_starts_with(name, "cu") && is_upper(name[2]))
            return "cuda";
        if (ce_starts_with(name, "cuda") && is_upper(name[4]))
            return "cudart";
    }
    const char *stem = ce_library_stem_starting(names, name);
    return ce_streq(stem, "cuda") ? NULL : stem;
}

bool ce_symbol_owner(const ce_diagnosis *d, const char *symbol, ce_library_name *out,
                     const char **since)
{
    const char *stem = stem_of(&d->names, symbol);
    *since = release_in(d->arena, symbol);
    return stem &&
           ce_library_identify(d->arena, &d->names, ce_format(d->arena, "lib%s.so", stem), out);
}
