#include "project/project.h"

#include "base/path.h"
#include "config/source_list.h"
#include "config/trust.h"
#include "plan/tracked_file.h"
#include "platform/os.h"
#include "platform/presence.h"
#include "project/entries.h"

enum { PROJECT_FORMAT = 1, LARGEST_PROJECT = 256 * 1024 };

static const char *const keys = "format cuda name profile source python with without libraries "
                                "bindings for arch machines allow-unverified";

typedef struct {
    ce_arena *arena;
    const char *folder;
    const ce_settings *trust; /* NULL unless the file was found above the current folder */
    ce_project project;
} reading;

static ce_error *take_one(const ce_project_entry *entry, const char *choices, ce_arena *arena,
                          const char **out)
{
    if (entry->is_array || !*entry->values.at[0])
        return ce_fail(CE_BAD_INPUT, "%s takes one value", entry->key);
    *out = choices ? ce_lower(arena, entry->values.at[0]) : entry->values.at[0];
    ce_strs allowed = ce_split(arena, choices, "|");
    if (choices && !ce_strs_has(allowed, *out))
        return ce_hint(ce_fail(CE_BAD_INPUT, "%s cannot be \"%.60s\"", entry->key, *out),
                       "choose %s", ce_join_prose(arena, allowed, "or"));
    return NULL;
}

static void take_words(ce_arena *arena, const ce_project_entry *entry, bool lower, ce_strs *list)
{
    const char *all = ce_join(arena, entry->values, ",");
    ce_strs words = ce_split(arena, lower ? ce_lower(arena, all) : all, ",; ");
    for (size_t i = 0; i < words.len; i++)
        ce_strs_add(arena, list, words.at[i]);
}

/* Either separator serves, since one file is read on both systems. */
static const char *path_in_project(const reading *r, const char *value)
{
    value = ce_replace(r->arena, value, "\\", "/");
    return ce_os_absolute(r->arena,
                          ce_os_is_absolute(value) ? value : ce_path(r->arena, r->folder, value));
}

/* For what may be a path or else a name: a requirement, a program. A stranger's file in a shared
 * folder must not turn a name into a path. */
static ce_error *take_path_or_name(const reading *r, const char *value, const char **out)
{
    const char *path = path_in_project(r, value);
    bool there = false;
    CE_TRY(ce_look_for(path, &there));
    *out = there ? path : value;
    if (!there || !r->trust || strpbrk(value, "/\\") || value[0] == '.')
        return NULL;
    return ce_trust_check(r->arena, r->trust, path);
}

static ce_error *take_targets(reading *r, const ce_project_entry *entry)
{
    for (size_t i = 0; i < entry->values.len; i++) {
        const char *target = NULL;
        CE_TRY(take_path_or_name(r, entry->values.at[i], &target));
        CE_PUSH(r->arena, r->project.request.targets, target);
    }
    return NULL;
}

/* In [libraries] and [bindings]: a version, "*" or true for any, false for none. */
static ce_error *take_addition(reading *r, const ce_project_entry *entry, const char *name)
{
    const char *value = "";
    CE_TRY(take_one(entry, NULL, r->arena, &value));
    ce_request *request = &r->project.request;
    if (ce_streq(value, "false"))
        ce_strs_add(r->arena, &request->without, name);
    else if (ce_streq(value, "true") || ce_streq(value, "*"))
        CE_PUSH(r->arena, request->with, (ce_addition){.name = name});
    else
        CE_PUSH(r->arena, request->with, (ce_addition){.name = name, .version = value});
    return NULL;
}

static bool take_list(reading *r, const char *key, const ce_project_entry *entry)
{
    ce_request *request = &r->project.request;
    if (ce_streq(key, "with") || ce_streq(key, "libraries") || ce_streq(key, "bindings"))
        ce_additions_read(r->arena, entry->values, &request->with);
    else if (ce_streq(key, "without"))
        take_words(r->arena, entry, true, &request->without);
    else if (ce_streq(key, "arch"))
        take_words(r->arena, entry, false, &request->arch);
    else if (ce_streq(key, "machines"))
        for (size_t i = 0; i < entry->values.len; i++)
            CE_PUSH(r->arena, r->project.machines, path_in_project(r, entry->values.at[i]));
    else
        return false;
    return true;
}

static ce_error *unknown_key(ce_arena *arena, const char *key)
{
    ce_error *err = ce_fail(CE_BAD_INPUT, "unknown key \"%s\"", key);
    ce_strs known = ce_split(arena, keys, " ");
    const char *guess = ce_streq(key, "version") ? "cuda" : ce_suggest(key, known);
    return guess ? ce_hint(err, "did you mean %s?", guess)
                 : ce_hint(err, "the keys are %s", ce_join_prose(arena, known, "and"));
}

static ce_error *take_single(reading *r, const char *key, const ce_project_entry *entry)
{
    ce_request *request = &r->project.request;
    const char *value = "";
    if (ce_streq(key, "profile"))
        return take_one(entry, "minimal|runtime|default|full", r->arena, &request->profile);
    if (ce_streq(key, "source"))
        return take_one(entry, CE_TOOLKIT_SOURCE_NAMES, r->arena, &request->source);
    if (ce_streq(key, "name")) {
        CE_TRY(take_one(entry, NULL, r->arena, &request->name));
        return ce_recode(ce_check_name(request->name), CE_BAD_INPUT);
    }
    if (ce_streq(key, "cuda")) {
        CE_TRY(take_one(entry, NULL, r->arena, &request->version));
        return ce_version_typed(r->arena, request->version)
                   ? NULL
                   : ce_fail(CE_BAD_INPUT, "\"%.60s\" is not a CUDA version", request->version);
    }
    if (ce_streq(key, "python")) {
        CE_TRY(take_one(entry, NULL, r->arena, &value));
        return take_path_or_name(r, value, &request->python);
    }
    if (!ce_streq(key, "allow-unverified"))
        return unknown_key(r->arena, key);
    CE_TRY(take_one(entry, "true|false", r->arena, &value));
    request->allow_unverified = ce_streq(value, "true");
    return NULL;
}

static ce_error *take_entry(reading *r, const ce_project_entry *entry)
{
    const char *key = ce_replace(r->arena, ce_lower(r->arena, entry->key), "_", "-");
    if (ce_starts_with(key, "libraries.") || ce_starts_with(key, "bindings.")) {
        const char *name = strchr(key, '.') + 1;
        int length = (int)strcspn(name, ".");
        if (name[length])
            return ce_hint(ce_fail(CE_BAD_INPUT, "%.*s takes a version, not a table", length, name),
                           "write it as %.*s = \"VERSION\"", length, name);
        if (!ce_strs_has(ce_split(r->arena, keys, " "), name))
            return take_addition(r, entry, name);
        return ce_hint(ce_fail(CE_BAD_INPUT, "%s lies inside a table", name),
                       "move it above the first [table]");
    }
    if (ce_streq(key, "for"))
        return take_targets(r, entry);
    return ce_streq(key, "format") || take_list(r, key, entry) ? NULL : take_single(r, key, entry);
}

static ce_error *check_format(const ce_project_entry *entry)
{
    int64_t format = 0;
    if (!ce_streq_case(entry->key, "format"))
        return NULL;
    if (entry->is_array || !ce_parse_count(entry->values.at[0], &format) || !format)
        return ce_fail(CE_BAD_INPUT, "the format must be a number, such as %d", PROJECT_FORMAT);
    if (format <= PROJECT_FORMAT)
        return NULL;
    return ce_hint(
        ce_fail(CE_NEWER_FORMAT, "format %s is newer than this cudaenv reads", entry->values.at[0]),
        "update cudaenv");
}

static ce_error *take_text(reading *r, const char *text)
{
    ce_project_entries toml = {0};
    CE_TRY(ce_project_entries_parse(r->arena, text, &toml));
    /* A newer format explains its own unknown keys, wherever it stands. */
    for (size_t i = 0; i < toml.len; i++)
        CE_TRY(ce_context(check_format(&toml.at[i]), "line %zu", toml.at[i].line));
    for (size_t i = 0; i < toml.len; i++)
        CE_TRY(ce_context(take_entry(r, &toml.at[i]), "line %zu", toml.at[i].line));
    return NULL;
}

ce_error *ce_project_read(ce_ctx *ctx, const char *path, ce_project *out)
{
    ce_arena *arena = ctx->arena;
    reading r = {.arena = arena,
                 .folder = ce_path_parent(arena, ce_os_absolute(arena, path)),
                 .trust = ce_strs_has(ctx->found_above, path) ? &ctx->settings : NULL};
    char *text = NULL;
    CE_TRY(ce_read_merged(ctx, path, LARGEST_PROJECT, &text));
    ce_error *err = take_text(&r, text);
    if (err && !err->hint)
        ce_hint(err, "fix that line; `cudaenv help lock` lists the keys");
    *out = r.project;
    return ce_context(err, "%s", ce_os_native_path(arena, path));
}
