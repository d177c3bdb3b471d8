#include "features/program/feature.h"

#include "base/path.h"
#include "base/version.h"
#include "features/program/builder.h"
#include "features/program/files.h"
#include "manifest/library_stems.h"
#include "platform/os.h"
#include "resolve/fit.h"
#include "resolve/parts.h"

enum { LONGEST_STEM = 40 };

typedef struct {
    ce_arena *arena;
    const ce_library_names *names;
    ce_need need;
    const char *decider; /* the library that last narrowed the toolkits */
} reading;

static bool is_of_toolkit(const ce_library_name *name)
{
    return ce_streq(name->product, CE_TOOLKIT_PRODUCT);
}

/* False, and no change, when that would leave no toolkit. */
static bool narrow(reading *r, ce_strs toolkits)
{
    ce_strs both =
        r->need.toolkits.len ? ce_parts_common(r->arena, r->need.toolkits, toolkits) : toolkits;
    if (both.len)
        r->need.toolkits = both;
    return both.len;
}

static ce_library_need *library_need(reading *r, const char *component)
{
    for (size_t i = 0; i < r->need.libraries.len; i++)
        if (ce_streq(r->need.libraries.at[i].name, component))
            return &r->need.libraries.at[i];
    return NULL;
}

static void add_part(reading *r, const ce_library_name *name)
{
    const char *kind = ce_streq(name->component, "nvcc") ? "jit" : "lib";
    ce_strs_add(r->arena, &r->need.parts, ce_format(r->arena, "%s:%s", name->component, kind));
    if (!is_of_toolkit(name) && !library_need(r, name->component))
        CE_PUSH(r->arena, r->need.libraries,
                (ce_library_need){.name = name->component, .series = name->series});
}

static ce_error *add_linked(reading *r, const char *file)
{
    ce_library_name name;
    if (!ce_library_identify(r->arena, r->names, file, &name) || !name.component)
        return NULL;
    add_part(r, &name);
    if (!is_of_toolkit(&name) || !name.suffix)
        return NULL;
    if (!name.toolkits.len)
        return ce_hint(ce_fail(CE_UNKNOWN_VERSION, "%s needs %s, which no known toolkit has",
                               r->need.who, file),
                       "run `cudaenv update`, or upgrade cudaenv");
    size_t before = r->need.toolkits.len;
    if (!narrow(r, name.toolkits))
        return ce_hint(ce_fail(CE_CONFLICT, "%s needs %s and %s, which no one toolkit has",
                               r->need.who, r->decider, file),
                       "build it again inside one environment");
    if (r->need.toolkits.len != before)
        r->decider = file;
    if (name.usual)
        r->need.preferred = name.usual;
    return NULL;
}

/* A program that supports several releases names a library of each, and any of them will do. */
static void add_opened(reading *r, ce_strs files, ce_strs optional)
{
    ce_strs linked = r->need.toolkits, done = {0};
    for (size_t i = 0; i < files.len; i++) {
        ce_library_name name, other;
        if (!ce_library_identify(r->arena, r->names, files.at[i], &name) || !name.component ||
            ce_strs_has(optional, name.component) || ce_strs_has(done, name.stem))
            continue;
        CE_PUSH(r->arena, done, name.stem);
        ce_strs toolkits = {0}, series = {0};
        for (size_t k = i; k < files.len; k++) {
            if (!ce_library_identify(r->arena, r->names, files.at[k], &other) ||
                !ce_streq(other.stem, name.stem))
                continue;
            for (size_t t = 0; t < other.toolkits.len; t++)
                ce_strs_add(r->arena, &toolkits, other.toolkits.at[t]);
            if (other.series)
                ce_strs_add(r->arena, &series, other.series);
        }
        name.series = series.len == 1 ? series.at[0] : NULL;
        if (!toolkits.len || narrow(r, toolkits) || !linked.len)
            add_part(r, &name);
    }
}

/* Libraries may be newer than the toolkit that built the program, but not older. */
static void follow_builder(reading *r, const ce_binary *file)
{
    const ce_toolkit *builder = ce_builder_of(r->arena, r->names->toolkits, file);
    ce_strs since = {0};
    for (size_t i = 0; builder && i < r->names->toolkits.len; i++) {
        const char *cuda = r->names->toolkits.at[i].cuda;
        if (ce_version_compare(cuda, builder->cuda) >= 0 &&
            ce_version_part(cuda, 0) == ce_version_part(builder->cuda, 0))
            CE_PUSH(r->arena, since, cuda);
    }
    narrow(r, since);
}

static ce_error *check_platform(const char *who, const ce_binary *program, const char *platform)
{
    bool windows = program->kind == CE_BINARY_PE;
    const char *arch = ce_ends_with(platform, "x86_64") ? "x86_64" : "aarch64";
    if (ce_ends_with(platform, "ppc64le"))
        arch = "ppc64le";
    if (program->kind == CE_BINARY_DEVICE ||
        (windows == ce_platform_is_windows(platform) && ce_streq(program->arch, arch)))
        return NULL;
    return ce_hint(ce_fail(CE_UNAVAILABLE, "%s is for %s on %s, and the machine is %s", who,
                           windows ? "Windows" : "Linux", program->arch, platform),
                   "plan for its machine with --machine");
}

static ce_error *read_program(ce_ctx *ctx, const ce_plan_input *input, const char *path,
                              ce_need *out)
{
    ce_library_names names;
    ce_binaries files;
    ce_strs opened, optional;
    CE_TRY(ce_library_names_load(ctx, &names));
    CE_TRY(ce_optional_components(ctx, &optional));
    CE_TRY(ce_program_files(ctx->arena, &names, path, &files, &opened));
    reading r = {.arena = ctx->arena, .names = &names, .need.who = ce_path_name(path)};
    if (!input->request.force)
        CE_TRY(check_platform(r.need.who, &files.at[0], input->machines.at[0].platform));
    for (size_t i = 0; i < files.len; i++)
        for (size_t k = 0; k < files.at[i].needed.len; k++)
            CE_TRY(add_linked(&r, files.at[i].needed.at[k].name));
    add_opened(&r, opened, optional);
    if (!r.need.parts.len)
        return ce_hint(ce_fail(CE_UNAVAILABLE, "%s needs none of CUDA's shared libraries",
                               ce_os_native_path(ctx->arena, path)),
                       "with the runtime linked in, it needs only the driver, which `cudaenv why` "
                       "checks; if a plugin uses CUDA, give --for that file");
    for (size_t i = 0; i < files.len; i++)
        follow_builder(&r, &files.at[i]);
    if (r.need.preferred && !ce_strs_has(r.need.toolkits, r.need.preferred))
        r.need.preferred = NULL;
    *out = r.need;
    return NULL;
}

/* "whisper-cli-cuda". The ending keeps it apart from the names that people choose. */
static const char *default_name(ce_arena *arena, const char *file)
{
    ce_buf name = {.arena = arena};
    for (const char *c = file; *c && *c != '.' && name.len < LONGEST_STEM; c++)
        if (ce_is_alpha(*c) || ce_is_digit(*c) || (name.len && strchr("_-+", *c)))
            ce_buf_add_char(&name, *c);
    return ce_format(arena, "%s-cuda", name.len ? ce_buf_text(&name) : "program");
}

static ce_error *require(ce_ctx *ctx, ce_planning *planning)
{
    ce_plan_input *input = &planning->input;
    for (size_t i = 0; i < input->request.targets.len; i++) {
        const char *target = input->request.targets.at[i];
        if (!ce_target_is_program(target))
            continue;
        ce_need need;
        CE_TRY(read_program(ctx, input, target, &need));
        CE_PUSH(ctx->arena, input->needs, need);
        if (!input->default_name)
            input->default_name = default_name(ctx->arena, need.who);
    }
    return NULL;
}

const ce_feature ce_program_feature = {.require = require};
