#include "setup/record.h"

#include "base/hash.h"
#include "base/json.h"
#include "base/path.h"
#include "platform/os.h"

enum { FORMAT = 1, LARGEST_RECORD = 4 * 1024 * 1024 };

const char *ce_setup_file(ce_arena *arena, const char *venv, const char *name)
{
    return ce_path(arena, venv, "cudaenv-setup", name);
}

ce_error *ce_setup_record_read(ce_arena *arena, const char *venv, ce_setup_record *out)
{
    *out = (ce_setup_record){0};
    const char *path = ce_setup_file(arena, venv, "record.json");
    char *text;
    json_t *json;
    if (!ce_ok(ce_read_text(arena, path, LARGEST_RECORD, &text)) ||
        !ce_ok(ce_json_parse(arena, text, &json)))
        return NULL;
    ce_error *err = ce_json_check_format(json, FORMAT);
    if (err && err->code == CE_NEWER_FORMAT)
        return ce_context(err, "%s", ce_os_native_path(arena, path));
    if (ce_ok(err))
        *out = (ce_setup_record){.made = ce_json_get_bool(json, "made"),
                                 .finished = ce_json_get_bool(json, "finished"),
                                 .packages = ce_json_get(json, "packages"),
                                 .held = ce_json_get_strs(arena, json, "held"),
                                 .proof = ce_json_get(json, "proof")};
    return NULL;
}

ce_error *ce_setup_record_write(ce_arena *arena, const char *venv, const ce_setup_record *record)
{
    json_t *json = ce_json_own(arena, json_object());
    ce_json_set_int(json, "format", FORMAT);
    ce_json_set_bool(json, "made", record->made);
    ce_json_set_bool(json, "finished", record->finished);
    ce_json_set(json, "packages", record->packages);
    ce_json_set_strs(json, "held", record->held);
    ce_json_set(json, "proof", record->proof);
    const char *text = ce_json_text(arena, json);
    CE_TRY(ce_make_folders(ce_setup_file(arena, venv, "")));
    return ce_replace_file(ce_setup_file(arena, venv, "record.json"), text, strlen(text));
}

ce_strs ce_packages_held(ce_arena *arena, const ce_python *python)
{
    ce_packages packages = ce_python_packages(arena, python);
    ce_strs held = {0};
    for (size_t i = 0; i < packages.len; i++)
        CE_PUSH(arena, held,
                ce_format(arena, "%s==%s", packages.at[i].name, packages.at[i].version));
    ce_strs_sort(held);
    return held;
}

const char *ce_setup_hash(ce_arena *arena, ce_strs facts)
{
    const char *text = ce_join(arena, facts, "\n");
    return ce_hash_bytes(arena, CE_XXH3, text, strlen(text));
}
