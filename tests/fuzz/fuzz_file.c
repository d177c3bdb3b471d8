/* libFuzzer target: files with no hash that someone else may have written. The first byte chooses
 * the kind. */
#include "harness.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"
#include "config/settings_file.h"
#include "doctor/mixing/build_records.h"
#include "features/python/interpreter.h"
#include "machine/description.h"
#include "plan/bundle.h"
#include "plan/lock.h"
#include "platform/os.h"
#include "prefix/env.h"
#include "prefix/pin.h"
#include "project/declared.h"
#include "project/project.h"
#include "requirement/requirement.h"
#include "requirement/specifier.h"
#include "source/installed_wheel.h"
#include "store/listing.h"
#include "store/partial.h"

#include <stdlib.h>
#include <unistd.h>

static fuzz_bytes bytes_of(ce_arena *arena, const char *text)
{
    return fuzz_copy(arena, (const uint8_t *)text, strlen(text));
}

static void check_plan(const ce_plan *plan)
{
    REQUIRE(ce_path_is_contained(plan->name) && !strchr(plan->name, '/'));
    for (size_t i = 0; i < plan->artifacts.len; i++) {
        const ce_artifact *artifact = &plan->artifacts.at[i];
        REQUIRE(ce_path_is_contained(artifact->path));
        REQUIRE(!artifact->folder || ce_path_is_contained(artifact->folder));
    }
}

static void read_lock(ce_ctx *ctx, fuzz_bytes in)
{
    ce_arena *arena = ctx->arena;
    ce_lockfile lock, again;
    if (!ce_ok(ce_lockfile_read(ctx, fuzz_file(arena, CE_LOCK_FILE, in), CE_LOCK_FILE, &lock)))
        return;
    for (size_t i = 0; i < lock.plans.len; i++)
        check_plan(&lock.plans.at[i].plan);
    const char *text = ce_lockfile_text(arena, &lock);
    const char *path = fuzz_file(arena, CE_LOCK_FILE, bytes_of(arena, text));
    REQUIRE(ce_ok(ce_lockfile_read(ctx, path, CE_LOCK_FILE, &again)));
    REQUIRE(ce_streq(text, ce_lockfile_text(arena, &again)));
}

static void read_bundle(ce_ctx *ctx, fuzz_bytes in)
{
    enum { TRAILER_SIZE = sizeof "cudaenv-bundle 001 " + CE_XXH3_DIGITS };
    ce_arena *arena = ctx->arena;
    fuzz_mend_tar(in);
    if (in.size >= TRAILER_SIZE && in.at[in.size - 2] != '!')
        memcpy(in.at + in.size - 1 - CE_XXH3_DIGITS,
               ce_hash_bytes(arena, CE_XXH3, in.at, in.size - TRAILER_SIZE), CE_XXH3_DIGITS);
    const char *path = fuzz_file(arena, "bundle", in);
    const char *copy = ce_format(arena, "%s-member", path);
    ce_bundle bundle;
    if (!ce_bundle_recognise(path) || !ce_ok(ce_bundle_open(arena, path, &bundle)))
        return;
    for (size_t i = 0; i < bundle.members.len; i++) {
        REQUIRE(ce_ok(ce_remove_tree(copy)));
        if (bundle.members.at[i].name &&
            ce_ok(ce_bundle_extract(&bundle, bundle.members.at[i].name, copy)))
            REQUIRE(ce_os_stat(copy).size < (int64_t)in.size);
    }
}

static void read_project(ce_ctx *ctx, fuzz_bytes in)
{
    ce_project project;
    const char *path = fuzz_file(ctx->arena, CE_PROJECT_FILE, in);
    if (ce_ok(ce_project_read(ctx, path, &project)) && project.request.name)
        REQUIRE(ce_path_is_contained(project.request.name));
}

static void read_pin(ce_ctx *ctx, fuzz_bytes in)
{
    ce_pin pin;
    const char *before = ce_os_cwd(ctx->arena);
    REQUIRE(chdir(ce_path_parent(ctx->arena, fuzz_file(ctx->arena, CE_PIN_FILE, in))) == 0);
    ce_error *err = ce_pin_find(ctx, &pin);
    REQUIRE(chdir(before) == 0);
    if (ce_ok(err))
        REQUIRE(ce_path_is_contained(pin.wanted) && !strchr(pin.wanted, '/'));
}

static void read_settings(ce_ctx *ctx, fuzz_bytes in)
{
    ce_settings settings = {0};
    REQUIRE(setenv("CUDAENV_SITE_CONFIG", fuzz_file(ctx->arena, "config", in), 1) == 0);
    ce_error *err = ce_settings_read(ctx->arena, CE_FILE_OF_SITE, &settings);
    REQUIRE(!err || err->hint);
    ce_error_free(err);
}

static void read_machine(ce_ctx *ctx, fuzz_bytes in)
{
    ce_machine machine;
    if (!ce_ok(ce_machine_read(ctx, fuzz_file(ctx->arena, "machine.json", in), &machine)))
        return;
    json_t *json = ce_json_own(ctx->arena, ce_machine_to_json(&machine));
    REQUIRE(ce_ok(ce_machine_from_json(ctx, json, &machine)));
}

static void read_receipt(ce_ctx *ctx, fuzz_bytes in)
{
    ce_arena *arena = ctx->arena;
    const char *path = fuzz_file(arena, "env/" CE_RECEIPT_PATH, in);
    const char *folder = ce_path_parent(arena, ce_path_parent(arena, path));
    ce_env env;
    if (ce_ok(ce_env_read(ctx, folder, &env)))
        check_plan(&env.plan);
    fuzz_file(arena, "env/" CE_ACTIVATION_PATH, in);
    if (ce_ok(ce_env_read_to_activate(ctx, folder, &env)))
        REQUIRE(env.plan.toolkit && env.plan.platform);
}

static void read_listing(ce_ctx *ctx, fuzz_bytes in)
{
    char *rows = NULL;
    const char *path = fuzz_file(ctx->arena, "list", in);
    if (!ce_ok(ce_listing_read(ctx->arena, path, "cudaenv-entry", &rows)))
        return;
    ce_member member;
    for (ce_listing_row row; ce_listing_next(&rows, &row);)
        if (ce_listing_member(&row, &member))
            REQUIRE(ce_path_is_contained(member.path) && member.size >= 0);
}

static void read_ranges(ce_ctx *ctx, fuzz_bytes in)
{
    enum { SIZE = 1000 };
    ce_arena *arena = ctx->arena;
    const char *path =
        fuzz_file(arena, "a.part", (fuzz_bytes){.at = ce_alloc(arena, SIZE), .size = SIZE});
    fuzz_file(arena, "a.part.ranges", in);
    ce_partial partial;
    REQUIRE(ce_ok(ce_partial_open(arena, path, true, &partial)));
    int64_t end = -1;
    for (size_t i = 0; i < partial.held.len; i++) {
        ce_extent extent = partial.held.at[i];
        REQUIRE(extent.start > end && extent.end > extent.start && extent.end <= SIZE);
        end = extent.end;
    }
    REQUIRE(ce_ok(ce_partial_close(&partial)) && ce_os_stat(path).size == CE_MAX(end, 0));
}

static const ce_marker_facts facts = {.python = "3.11.2", .platform = "linux-x86_64"};

static void use_requirement(ce_arena *arena, const ce_requirement *requirement)
{
    REQUIRE(!strpbrk(ce_requirement_text(arena, requirement), "\n/\\"));
    REQUIRE(requirement->name[0] != '-');
    ce_specifiers_allow(requirement->specifiers, "2.7.0rc1+cu128");
    ce_specifiers_meet(arena, requirement->specifiers, "2.4", "2.7");
    ce_specifiers_pinned(arena, requirement->specifiers);
}

static void read_requirements(ce_ctx *ctx, fuzz_bytes in)
{
    ce_declared project;
    const char *path = fuzz_file(ctx->arena, "python/requirements.txt", in);
    if (ce_ok(
            ce_declared_read(ctx->arena, path, &(ce_declared_options){.markers = facts}, &project)))
        for (size_t i = 0; i < project.dependencies.len; i++)
            if (project.dependencies.at[i].requirement.name)
                use_requirement(ctx->arena, &project.dependencies.at[i].requirement);
}

static void check_argument(const char *text)
{
    REQUIRE(!text || (*text && *text != '-' && !strpbrk(text, "\n\r\x1b")));
}

/* The next byte chooses the file's name. */
static void read_script(ce_ctx *ctx, fuzz_bytes in)
{
    static const char *const names[] = {
        "a/setup.py",         "b/setup.cfg",      "c/Dockerfile", "d/CMakeLists.txt",
        "e/requirements.txt", "f/pyproject.toml", "g/uv.lock",    "h/poetry.lock",
        "i/pixi.toml",        "j/environment.yml"};
    ce_arena *arena = ctx->arena;
    if (!in.size)
        return;
    const char *path = fuzz_file(arena, names[in.at[0] % CE_COUNT(names)],
                                 fuzz_copy(arena, in.at + 1, in.size - 1));
    ce_declared_options options = {.markers = facts, .framework_packages = CE_STRS(arena, "torch")};
    ce_declared project;
    if (!ce_ok(ce_declared_read(arena, ce_path_parent(arena, path), &options, &project)))
        return;
    check_argument(project.index.value);
    for (size_t i = 0; i < project.dependencies.len; i++) {
        const ce_required *one = &project.dependencies.at[i];
        REQUIRE(one->requirement.name || one->location);
        check_argument(one->requirement.name);
        check_argument(one->location);
        check_argument(one->index);
    }
}

static void read_metadata(ce_ctx *ctx, fuzz_bytes in)
{
    ce_arena *arena = ctx->arena;
    const char *text = ce_text_decode(arena, in.at, in.size);
    ce_strs needs = ce_metadata_field(arena, text, "Requires-Dist");
    for (size_t i = 0; i < needs.len; i++) {
        ce_requirement requirement;
        ce_wheel_name wheel;
        bool holds = false;
        if (ce_wheel_name_parse(arena, needs.at[i], &wheel))
            ce_wheel_suits(arena, &wheel, "cp311", facts.platform);
        if (ce_ok(ce_requirement_parse(arena, needs.at[i], &requirement)) &&
            ce_ok(ce_marker_holds(arena, requirement.marker, &facts, &holds)))
            use_requirement(arena, &requirement);
    }
}

static void read_record(ce_ctx *ctx, fuzz_bytes in)
{
    const char *path = fuzz_file(ctx->arena, "site/a-1.dist-info/RECORD", in);
    const char *fault = ce_installed_wheel_fault(ctx->arena, ce_path_parent(ctx->arena, path));
    REQUIRE(fault || memchr(in.at, ',', in.size));
}

/* The input serves as Ninja's commands and as its log of dependencies. */
static void read_build(ce_ctx *ctx, fuzz_bytes in)
{
    ce_arena *arena = ctx->arena;
    fuzz_file(arena, "build/a.o", in);
    fuzz_file(arena, "build/.ninja_deps", in);
    const char *folder = ce_path_parent(arena, fuzz_file(arena, "build/build.ninja", in));
    ce_build_records records = ce_build_records_read(arena, folder);
    REQUIRE(records.generated);
    for (size_t i = 0; i < records.headers.len; i++)
        REQUIRE(ce_os_is_absolute(records.headers.at[i]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const kinds[])(ce_ctx *, fuzz_bytes) = {
        read_lock,     read_bundle,  read_project, read_pin,    read_settings,
        read_machine,  read_receipt, read_listing, read_ranges, read_requirements,
        read_metadata, read_record,  read_build,   read_script};
    if (!size)
        return 0;
    ce_arena *arena = ce_arena_new();
    kinds[data[0] % CE_COUNT(kinds)](fuzz_context(arena), fuzz_copy(arena, data + 1, size - 1));
    ce_arena_free(arena);
    return 0;
}
