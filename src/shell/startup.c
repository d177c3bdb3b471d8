#include "shell/startup.h"

#include "base/embedded.h"
#include "config/command_word.h"
#include "platform/os.h"
#include "shell/startup_file.h"

#define FIRST_LINE "# >>> cudaenv >>>"
#define LAST_LINE "# <<< cudaenv <<<"
/* The first line says what else was added, so that taking the block out leaves no trace. */
#define MADE_FILE " (it made this file)"
#define ENDED_LINE " (it ended the line above)"

/* Places are in the file's text. */
typedef struct {
    size_t start, end;
    const char *note; /* what follows FIRST_LINE */
    ce_strs lines;    /* those that cudaenv wrote */
} block;

typedef struct {
    CE_VEC(block) blocks;
    size_t own_line;
    const char *own_text;
} survey;

static bool loads(const char *line, const char *command)
{
    static const char *const evaluators[] = {"*eval*", "*source*", "*Invoke-Expression*", "*iex*",
                                             "*<(*"};
    const char *at = strstr(line, command);
    bool evaluates = false;
    for (size_t i = 0; i < CE_COUNT(evaluators); i++)
        evaluates |= ce_glob(evaluators[i], line);
    return line[0] != '#' && at && evaluates;
}

static bool is_ours(const char *line)
{
    return loads(line, " init ") || loads(line, " completions ");
}

static ce_error *not_whole(ce_arena *arena, const ce_startup_file *file, size_t line,
                           const char *fault)
{
    return ce_hint(ce_fail(CE_BAD_INPUT, "%s, line %zu: %s", ce_os_native_path(arena, file->path),
                           line, fault),
                   "leave only cudaenv's own lines between `" FIRST_LINE "` and `" LAST_LINE
                   "`, or delete the block");
}

static ce_error *look_through(ce_arena *arena, const ce_startup_file *file, survey *out)
{
    *out = (survey){0};
    block open = {0};
    size_t opened_at = 0, number = 1;
    for (size_t at = 0, next; file->text[at]; at = next, number++) {
        size_t length = strcspn(file->text + at, "\n");
        const char *line = ce_trim(arena, ce_strndup(arena, file->text + at, length));
        next = at + length + (file->text[at + length] != '\0');
        if (!opened_at && ce_starts_with(line, FIRST_LINE)) {
            open = (block){.start = at, .note = line + strlen(FIRST_LINE)};
            opened_at = number;
        } else if (!opened_at) {
            if (!out->own_line && ce_glob("*cudaenv* init*", line) && loads(line, " init")) {
                out->own_line = number;
                out->own_text = line;
            }
        } else if (ce_streq(line, LAST_LINE)) {
            open.end = next;
            CE_PUSH(arena, out->blocks, open);
            opened_at = 0;
        } else if (is_ours(line)) {
            CE_PUSH(arena, open.lines, line);
        } else if (*line && !is_ours(ce_trim(arena, line + (line[0] == '#')))) {
            return not_whole(arena, file, number, "a line of yours is inside cudaenv's block");
        }
    }
    return opened_at ? not_whole(arena, file, opened_at, "cudaenv's block has no end") : NULL;
}

/* A link on the PATH outlasts an upgrade, where the file that it leads to may not. */
static const char *lasting_path(ce_arena *arena)
{
    const char *self = ce_os_self_path(arena), *found = ce_os_which(arena, "cudaenv", NULL);
    if (found && ce_streq(ce_os_realpath(arena, found), ce_os_realpath(arena, self)))
        return ce_os_absolute(arena, found);
    return self;
}

static const char *word_for(ce_arena *arena, const ce_dialect *dialect, const char *path)
{
    bool plain = dialect != &ce_powershell && !strchr(path, '\\') &&
                 ce_streq(ce_command_word(arena, path), path);
    return plain ? path : dialect->quote(arena, path);
}

const char *ce_startup_source_line(ce_arena *arena, const ce_shell *shell, const char *file)
{
    bool has_dot = shell->dialect == &ce_sh || shell->dialect == &ce_powershell;
    return ce_format(arena, "%s %s", has_dot ? "." : "source",
                     word_for(arena, shell->dialect, file));
}

static const char *line_for(ce_arena *arena, const ce_dialect *dialect, const char *path,
                            const char *words)
{
    const char *text =
        ce_embedded(ce_format(arena, "shell/templates/startup.%s", dialect->extension));
    text = ce_replace(arena, ce_trim(arena, text), "@WORDS@", words);
    return ce_replace(arena, text, "@PROGRAM@", word_for(arena, dialect, path));
}

static ce_error *lines_for(ce_arena *arena, const ce_shell *shell, ce_strs options, ce_strs *out)
{
    const char *path = lasting_path(arena);
    if (strpbrk(path, "\r\n"))
        return ce_fail(CE_BAD_INPUT, "the path of cudaenv itself holds a line end");
    const char *init = ce_format(arena, "init %s %s", shell->name, ce_join(arena, options, " "));
    *out = CE_STRS(arena, line_for(arena, shell->dialect, path, ce_trim(arena, init)));
    if (shell->completes)
        CE_PUSH(
            arena, *out,
            line_for(arena, shell->dialect, path, ce_format(arena, "completions %s", shell->name)));
    return NULL;
}

/* Any other shell would take a carriage return for part of the line's last word. */
static const char *line_end_for(const ce_shell *shell, const ce_startup_file *file)
{
    bool crlf = strchr(file->text, '\n') ? strstr(file->text, "\r\n") != NULL : ce_os_is_windows();
    return crlf && shell->dialect == &ce_powershell ? "\r\n" : "\n";
}

static const char *block_text(ce_arena *arena, ce_strs lines, const char *note, const char *end)
{
    return ce_format(arena, FIRST_LINE "%s%s%s%s" LAST_LINE "%s", note, end,
                     ce_join(arena, lines, end), end, end);
}

static void take_out(ce_arena *arena, ce_startup_file *file, block gone)
{
    if (ce_streq(gone.note, ENDED_LINE) && gone.start && !file->text[gone.end]) {
        bool crlf = file->text[gone.start + strcspn(file->text + gone.start, "\r\n")] == '\r';
        gone.start -= crlf && gone.start > 1 && file->text[gone.start - 2] == '\r' ? 2 : 1;
    }
    ce_startup_file_splice(arena, file, gone.start, gone.end, "");
}

static void append(ce_arena *arena, ce_startup_file *file, ce_strs lines, const char *end)
{
    size_t length = strlen(file->text);
    bool unended = length && file->text[length - 1] != '\n';
    const char *note = unended ? ENDED_LINE : "";
    const char *text = block_text(arena, lines, file->exists ? note : MADE_FILE, end);
    ce_startup_file_splice(arena, file, length, length,
                           ce_format(arena, "%s%s", unended ? end : "", text));
}

static ce_error *start(ce_arena *arena, const ce_shell *shell, const char *program,
                       ce_startup_file *file, survey *found, ce_startup_change *out)
{
    CE_TRY(ce_startup_file_read(arena, shell, program, file));
    CE_TRY(look_through(arena, file, found));
    *out = (ce_startup_change){.file = ce_os_native_path(arena, file->path),
                               .own_line = found->own_line};
    if (found->blocks.len)
        out->old_block = found->blocks.at[0].lines;
    return NULL;
}

static bool has_all(const char *line, ce_strs options)
{
    for (size_t i = 0; i < options.len; i++)
        if (!strstr(line, options.at[i]))
            return false;
    return true;
}

/* The given options, after those that the block's first line has already. */
static ce_strs with_earlier(ce_arena *arena, ce_strs block_lines, ce_strs options)
{
    const char *words = block_lines.len ? block_lines.at[0] : "";
    /* cudaenv's path comes first, and may hold anything. */
    for (const char *later; (later = strstr(words, " init ")) != NULL;)
        words = later + strlen(" init");
    ce_strs all = {0}, earlier = ce_split(arena, words, " )`");
    for (size_t i = 0; i < earlier.len; i++)
        if (ce_starts_with(earlier.at[i], "--"))
            ce_strs_add(arena, &all, earlier.at[i]);
    for (size_t i = 0; i < options.len; i++)
        ce_strs_add(arena, &all, options.at[i]);
    return all;
}

ce_error *ce_startup_install(ce_ctx *ctx, const ce_shell *shell, const char *program,
                             ce_strs options, ce_startup_change *out)
{
    ce_arena *arena = ctx->arena;
    ce_startup_file file;
    survey found;
    CE_TRY(start(arena, shell, program, &file, &found, out));
    if (!found.blocks.len && found.own_line && has_all(found.own_text, options))
        return NULL;
    CE_TRY(lines_for(arena, shell, with_earlier(arena, out->old_block, options), &out->block));
    if (ce_streq(shell->name, "bash"))
        out->login_file = ce_login_file_without(arena, file.path);
    const char *before = file.text, *end = line_end_for(shell, &file);
    for (size_t i = found.blocks.len; i-- > 1;)
        take_out(arena, &file, found.blocks.at[i]);
    const block *first = found.blocks.len ? &found.blocks.at[0] : NULL;
    if (first)
        ce_startup_file_splice(arena, &file, first->start, first->end,
                               block_text(arena, out->block, first->note, end));
    else
        append(arena, &file, out->block, end);
    out->changed = !ce_streq(before, file.text);
    CE_TRY(out->changed ? ce_startup_file_check(arena, &file) : NULL);
    return out->changed && !ctx->dry_run ? ce_startup_file_write(arena, &file) : NULL;
}

ce_error *ce_startup_uninstall(ce_ctx *ctx, const ce_shell *shell, const char *program,
                               ce_startup_change *out)
{
    ce_arena *arena = ctx->arena;
    ce_startup_file file;
    survey found, left;
    CE_TRY(start(arena, shell, program, &file, &found, out));
    out->changed = found.blocks.len > 0;
    if (!out->changed)
        return NULL;
    CE_TRY(ce_startup_file_check(arena, &file));
    if (ctx->dry_run)
        return NULL;
    for (size_t i = found.blocks.len; i-- > 0;)
        take_out(arena, &file, found.blocks.at[i]);
    CE_TRY(look_through(arena, &file, &left));
    out->own_line = left.own_line;
    if (!file.size && ce_streq(found.blocks.at[0].note, MADE_FILE) &&
        ce_os_lstat(file.path).kind == CE_FILE_REGULAR)
        return ce_os_remove(file.path);
    return ce_startup_file_write(arena, &file);
}
