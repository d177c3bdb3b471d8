/* Prints a line for each file of the folder that it is given: its tree in the JSON form of
 * toml-test, or its error as a string. A file is strict TOML unless its name ends with ".yml". */
#include "base/path.h"
#include "platform/os.h"
#include "project/syntax/toml.h"
#include "project/syntax/yaml_tree.h"

#include <stdlib.h>

enum { LARGEST_FILE = 64 << 20 };

static void add_string(ce_buf *out, const char *text)
{
    ce_buf_add_char(out, '"');
    for (; *text; text++) {
        if (*text == '\xC0' || *text == '"' || *text == '\\' || (unsigned char)*text < ' ')
            ce_buf_format(out, "\\u%04x", *text == '\xC0' ? *++text & 0x3F : *text);
        else
            ce_buf_add_char(out, *text);
    }
    ce_buf_add_char(out, '"');
}

static const char *scalar_text(ce_arena *arena, const ce_data *node)
{
    if (node->kind != CE_DATA_INTEGER && node->kind != CE_DATA_FLOAT)
        return node->text ? node->text : "";
    const char *text = ce_replace(arena, node->text, "_", "");
    int base = ce_starts_with(text, "0x") ? 16 : 0;
    base += 8 * ce_starts_with(text, "0o") + 2 * ce_starts_with(text, "0b");
    return base ? ce_format(arena, "%llu", strtoull(text + 2, NULL, base)) : text;
}

static void add_node(ce_buf *out, const ce_data *node)
{
    static const char *const types[] = {
        [CE_DATA_STRING] = "string",     [CE_DATA_INTEGER] = "integer",
        [CE_DATA_FLOAT] = "float",       [CE_DATA_BOOLEAN] = "bool",
        [CE_DATA_DATETIME] = "datetime", [CE_DATA_LOCAL_DATETIME] = "datetime-local",
        [CE_DATA_DATE] = "date-local",   [CE_DATA_TIME] = "time-local",
        [CE_DATA_NULL] = "null"};
    ce_buf_add(out, node->kind == CE_DATA_ARRAY ? "[" : "{");
    if (types[node->kind]) {
        ce_buf_format(out, "\"type\":\"%s\",\"value\":", types[node->kind]);
        add_string(out, scalar_text(out->arena, node));
    }
    CE_EACH_CHILD (child, node) {
        if (child->key) {
            add_string(out, child->key);
            ce_buf_add(out, ":");
        }
        add_node(out, child);
        ce_buf_add(out, child->next ? "," : "");
    }
    ce_buf_add(out, node->kind == CE_DATA_ARRAY ? "]" : "}");
}

static ce_error *read_tree(ce_arena *arena, const char *path, const ce_data **root)
{
    char *text = NULL;
    size_t size = 0;
    CE_TRY(ce_read_file(arena, path, LARGEST_FILE, &text, &size));
    return ce_ends_with(path, ".yml") ? ce_yaml_parse(arena, text, root)
                                      : ce_toml_parse(arena, text, size, CE_TOML_STRICT, root);
}

int main(int argc, char **argv)
{
    ce_arena *arena = ce_arena_new();
    ce_strs args = ce_os_start(arena, argc, argv), names = {0};
    bool listed = args.len == 1 && ce_ok(ce_os_list(arena, args.at[0], &names));
    ce_buf out = {.arena = arena};
    for (size_t i = 0; i < names.len; i++) {
        const ce_data *root = NULL;
        ce_error *err = read_tree(arena, ce_path(arena, args.at[0], names.at[i]), &root);
        if (err)
            add_string(&out, err->message);
        else
            add_node(&out, root);
        ce_error_free(err);
        ce_buf_add(&out, "\n");
    }
    ce_os_print(CE_STDOUT, ce_buf_text(&out), out.len);
    ce_arena_free(arena);
    return !listed;
}
