#include "prefix/pin.h"

#include "base/path.h"
#include "plan/request.h"
#include "platform/os.h"
#include "platform/presence.h"

enum { LARGEST_PIN = 64 * 1024 };

ce_error *ce_find_upward(ce_arena *arena, const char *name, const char **found)
{
    *found = NULL;
    for (const char *folder = ce_os_cwd(arena); folder;) {
        const char *path = ce_path(arena, folder, name);
        bool there = false;
        CE_TRY(ce_look_for(path, &there));
        /* A link that leads nowhere counts, so that reading it says what is wrong. */
        if (there && (ce_is_file(path) || ce_os_stat(path).kind == CE_FILE_NONE)) {
            *found = path;
            break;
        }
        const char *parent = ce_path_parent(arena, folder);
        folder = strlen(parent) < strlen(folder) && !ce_streq(parent, ".") ? parent : NULL;
    }
    return NULL;
}

/* `echo "12.6" > .cuda-version` keeps the quotes in cmd. */
static const char *unquoted(ce_arena *arena, const char *word)
{
    size_t length = strlen(word);
    bool quoted = length > 2 && strchr("\"'", word[0]) && word[length - 1] == word[0];
    return quoted ? ce_strndup(arena, word + 1, length - 2) : word;
}

static ce_error *parse_pin(ce_arena *arena, const char *text, const char **wanted)
{
    ce_strs lines = ce_split_all(arena, text, '\n');
    for (size_t i = 0; i < lines.len; i++) {
        const char *line = lines.at[i];
        const char *word =
            unquoted(arena, ce_trim(arena, ce_strndup(arena, line, strcspn(line, "#"))));
        if (!*word)
            continue;
        if (ce_starts_with(word, "<<<<<<<"))
            return ce_fail(CE_BAD_INPUT, "line %zu: an unresolved merge conflict", i + 1);
        if (*wanted)
            return ce_fail(CE_BAD_INPUT, "line %zu: a second version", i + 1);
        *wanted = ce_ok(ce_check_name(word)) ? word : ce_version_typed(arena, word);
        if (!*wanted)
            return ce_fail(CE_BAD_INPUT, "line %zu: \"%.100s\" is neither a version nor a name",
                           i + 1, word);
    }
    return *wanted ? NULL : ce_fail(CE_BAD_INPUT, "it holds no version");
}

ce_error *ce_pin_find(ce_ctx *ctx, ce_pin *out)
{
    *out = (ce_pin){0};
    ce_error *err = ce_find_upward(ctx->arena, CE_PIN_FILE, &out->file);
    /* `sudo -u USER` often starts in a folder that is closed to that user. */
    if (err && err->code == CE_DENIED) {
        ce_warn(ctx, "%s; going on without a pin", err->message);
        ce_error_free(err);
        return NULL;
    }
    if (err || !out->file)
        return ce_hint(err, "name the environment, or work in a folder that can be read");
    return ce_pin_read(ctx, out->file, out);
}

ce_error *ce_pin_read(ce_ctx *ctx, const char *file, ce_pin *out)
{
    *out = (ce_pin){.file = file};
    char *text = NULL;
    ce_error *err = ce_read_text(ctx->arena, out->file, LARGEST_PIN, &text);
    if (!err)
        err = ce_context(parse_pin(ctx->arena, text, &out->wanted), "%s",
                         ce_os_native_path(ctx->arena, out->file));
    return ce_hint(err, "run `cudaenv pin VERSION` in its folder to write it anew");
}
