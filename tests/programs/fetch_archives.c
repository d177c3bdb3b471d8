/* Drives the store alone, for archives that no manifest names.
 *
 * Reads {"items": [...], "build": NAME} on standard input, with the fields of ce_item and a list
 * of patterns to "keep", and prints the entries or the error. With "build" it also publishes their
 * members as the environment NAME. */
#include "base/json.h"
#include "base/path.h"
#include "platform/os.h"
#include "prefix/transaction.h"
#include "prefix/tree.h"

static bool keep(const void *rules, const char *path)
{
    const ce_strs *patterns = rules;
    for (size_t i = 0; i < patterns->len; i++)
        if (ce_glob(patterns->at[i], path))
            return true;
    return !patterns->len;
}

static void read_item(ce_arena *arena, const json_t *json, ce_item *item)
{
    *item = (ce_item){.label = "archive",
                      .location = ce_json_get(json, "location"),
                      .for_system_root = ce_json_get_bool(json, "for_system_root"),
                      .sha256 = ce_json_get(json, "sha256"),
                      .md5 = ce_json_get(json, "md5"),
                      .alias = ce_json_get(json, "alias"),
                      .size = ce_json_get_int(json, "size"),
                      .parts = ce_json_get_strs(arena, json, "keep"),
                      .keep = keep,
                      .rules = &item->parts};
}

static void describe(json_t *json, const ce_entry *entry)
{
    ce_json_set(json, "name", entry->name);
    ce_json_set(json, "folder", entry->folder);
    ce_json_set(json, "sha256", entry->sha256);
    ce_json_set_strs(json, "top_names", entry->top_names);
    json_t *members = ce_json_set_object(json, "members");
    for (size_t i = 0; i < entry->members.len; i++)
        ce_json_set(members, entry->members.at[i].path, entry->members.at[i].link);
}

static ce_error *build(ce_ctx *ctx, const char *name, const ce_item *items, size_t count)
{
    ce_tree tree = {.index.arena = ctx->arena};
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < items[i].entry->members.len; j++) {
            const ce_member *member = &items[i].entry->members.at[j];
            ce_tree_put(&tree, (ce_node){member->path, items[i].entry, member});
        }
    ce_transaction *slot = NULL;
    ce_error *err = ce_transaction_open(ctx, name, &slot);
    if (!err)
        err = ce_transaction_publish(slot, &tree, NULL);
    ce_transaction_close(slot);
    return err;
}

static ce_error *read_request(ce_arena *arena, json_t **request)
{
    enum { LIMIT = 1024 * 1024 };
    ce_file *input = NULL;
    char *text = ce_alloc(arena, LIMIT + 1);
    size_t size = 0;
    CE_TRY(ce_os_open_stdin(&input));
    ce_error *err = ce_os_read(input, text, LIMIT, &size);
    CE_TRY(ce_first(err, ce_os_close(input)));
    return ce_json_parse(arena, text, request);
}

static ce_error *run(ce_ctx *ctx, json_t *result)
{
    json_t *request = NULL;
    CE_TRY(read_request(ctx->arena, &request));
    CE_TRY(ce_settings_load(ctx->arena, &ctx->settings));
    ctx->offline = ce_json_get_bool(request, "offline");
    const json_t *list = json_object_get(request, "items");
    size_t count = json_array_size(list);
    ce_item *items = ce_alloc(ctx->arena, count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        read_item(ctx->arena, json_array_get(list, i), &items[i]);
    ce_store *store = NULL;
    CE_TRY(ce_store_open(ctx, CE_LOCK_SHARED, &store));
    ce_error *err = ce_store_fetch(store, items, count);
    if (!err && ce_json_get(request, "build"))
        err = build(ctx, ce_json_get(request, "build"), items, count);
    ce_store_close(store);
    json_t *entries = ce_json_set_array(result, "entries");
    for (size_t i = 0; !err && i < count; i++)
        describe(ce_json_add_object(entries), items[i].entry);
    return err;
}

static void collect_note(void *notes, const ce_event *event)
{
    if (event->kind == CE_EVENT_NOTE)
        json_array_append_new(notes, ce_json_string(event->text));
}

int main(int argc, char **argv)
{
    ce_ctx ctx = {.arena = ce_arena_new(), .listener = collect_note};
    ce_os_start(ctx.arena, argc, argv);
    ce_os_catch_interrupts();
    json_t *result = ce_json_own(ctx.arena, json_object());
    ctx.listener_state = ce_json_set_array(result, "notes");
    ce_error *err = run(&ctx, result);
    if (err) {
        ce_json_set(result, "code", ce_code_name(err->code));
        ce_json_set(result, "message", err->message);
        ce_json_set(result, "hint", err->hint);
    }
    const char *text = ce_json_text(ctx.arena, result);
    ce_os_print(CE_STDOUT, text, strlen(text));
    int status = ce_ok(err) ? 0 : 1;
    ce_arena_free(ctx.arena);
    return status;
}
