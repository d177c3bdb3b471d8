/* A Dockerfile's instructions and stages. */
#include "base/path.h"
#include "platform/file.h"
#include "project/files/docker_build.h"
#include "project/files/readers.h"
#include "project/files/reading.h"
#include "requirement/specifier.h"

enum { LARGEST_DOCKERFILE = 256 * 1024, DEEPEST_IN_CHECKOUT = 4 };

typedef struct {
    const char *name; /* in lower case */
    const char *text, *heredoc;
    size_t line, heredoc_line;
    size_t stage; /* from 1, and 0 before the first FROM */
} instruction;

typedef struct {
    const char *image;
    CE_VEC(size_t) uses;
    bool is_derived, wanted;
} stage;

typedef struct {
    ce_docker_build build;
    ce_arena *arena;
    CE_VEC(instruction) instructions;
    CE_VEC(stage) stages;
    ce_map stage_names;
    ce_shell_variables globals;
} reader;

/* Joins the lines of the instruction at `*at`, and leaves `*at` at its last line. */
static const char *join_lines(ce_arena *arena, ce_strs lines, size_t *at, char escape)
{
    ce_buf text = {.arena = arena};
    for (bool continued = true; continued && *at < lines.len; *at += continued) {
        const char *line = lines.at[*at], *start = line + strspn(line, " \t");
        size_t length = *start && *start != '#' ? strlen(line) : 0;
        while (length && ce_is_space(line[length - 1]))
            length--;
        continued = !length || line[length - 1] == escape;
        ce_buf_add_bytes(&text, line, length - (length && continued));
        if (continued)
            ce_buf_add_char(&text, CE_CONTINUED);
    }
    return ce_buf_text(&text);
}

static ce_error *read_heredoc(reader *r, ce_strs lines, size_t *at, instruction *one)
{
    const char *mark = strstr(one->text, "<<");
    if (!mark || mark[2] == '<' || !(ce_streq(one->name, "run") || ce_streq(one->name, "copy")))
        return NULL;
    mark += 2 + strspn(mark + 2, "-\"'");
    if (!ce_is_alpha(*mark))
        return NULL;
    mark = ce_strndup(r->arena, mark, strcspn(mark, "\"' \t\r>|&;"));
    ce_buf body = {.arena = r->arena};
    size_t end = *at + 1;
    for (; end < lines.len && !ce_streq(ce_trim(r->arena, lines.at[end]), mark); end++)
        ce_buf_format(&body, "%s\n", lines.at[end]);
    /* The shell's own kind lies within the instruction's continued lines. */
    if (end >= lines.len && strchr(one->text, CE_CONTINUED))
        return NULL;
    if (end >= lines.len)
        return ce_hint(ce_fail(CE_BAD_INPUT, "no line ends the text after <<%.40s", mark),
                       "end it with that word on a line of its own");
    one->heredoc = ce_buf_text(&body);
    one->heredoc_line = *at + 2;
    *at = end;
    return NULL;
}

static void set_variables(reader *r, const instruction *one, ce_shell_variables *variables)
{
    ce_shell_words words = ce_shell_split(variables, one->text, one->line);
    bool is_arg = ce_streq(one->name, "arg");
    for (size_t i = 0; i < words.len; i++) {
        const char *text = words.at[i].text, *equals = strchr(text, '=');
        const char *name = ce_strndup(r->arena, text, strcspn(text, "="));
        if (!equals && !is_arg) {
            ce_strs rest = {0};
            while (++i < words.len)
                CE_PUSH(r->arena, rest, words.at[i].text);
            ce_shell_variable_set(variables, name, ce_join(r->arena, rest, " "));
        } else if (equals || ce_shell_variable(&r->globals, name)) {
            ce_shell_variable_set(variables, name,
                                  equals ? equals + 1 : ce_shell_variable(&r->globals, name));
        }
    }
}

static bool use_stage(reader *r, const char *name)
{
    size_t used;
    bool found = ce_map_get(&r->stage_names, ce_lower(r->arena, name), &used);
    if (found)
        CE_PUSH(r->arena, r->stages.at[r->stages.len - 1].uses, used);
    return found;
}

static void note_stages(reader *r, const instruction *one)
{
    ce_shell_words words = ce_shell_split(&r->globals, one->text, one->line);
    size_t at = 0, index = r->stages.len;
    if (!ce_streq(one->name, "from")) {
        for (const char *from; index && at < words.len && *words.at[at].text == '-'; at++)
            if ((from = strstr(words.at[at].text, "from=")))
                use_stage(r, ce_strndup(r->arena, from + 5, strcspn(from + 5, ",")));
        return;
    }
    while (at < words.len && *words.at[at].text == '-')
        at++;
    CE_PUSH(r->arena, r->stages, (stage){.image = at < words.len ? words.at[at].text : ""});
    r->stages.at[index].is_derived = use_stage(r, r->stages.at[index].image);
    ce_map_put(&r->stage_names, ce_format(r->arena, "%zu", index), index);
    if (at + 2 < words.len)
        ce_map_put(&r->stage_names, ce_lower(r->arena, words.at[at + 2].text), index);
}

static ce_error *read_instructions(reader *r, const char *text)
{
    ce_strs lines = ce_split_all(r->arena, text, '\n');
    char escape = '\\';
    for (size_t i = 0; i < lines.len; i++) {
        const char *line = ce_trim(r->arena, lines.at[i]);
        if (!r->instructions.len && ce_glob("#*escape*=*`", line))
            escape = '`';
        if (!*line || *line == '#')
            continue;
        instruction one = {.line = i + 1};
        line = join_lines(r->arena, lines, &i, escape);
        line += strspn(line, " \t");
        size_t length = strcspn(line, " \t\r");
        one.name = ce_lower(r->arena, ce_strndup(r->arena, line, length));
        one.text = line + length;
        CE_TRY(ce_error_at(r->arena, read_heredoc(r, lines, &i, &one),
                           (ce_origin){.file = r->build.path, .line = one.line}));
        if (!r->stages.len && ce_streq(one.name, "arg"))
            set_variables(r, &one, &r->globals);
        else
            note_stages(r, &one);
        one.stage = r->stages.len;
        CE_PUSH(r->arena, r->instructions, one);
    }
    return NULL;
}

static bool is_for_gpu(const char *image)
{
    return ce_glob("*cuda*", image) || ce_glob("*nvidia*", image) || ce_glob("*gpu*", image);
}

/* Docker builds the last stage and those that it uses. When none of these is for a GPU and another
 * is, the stages are alternatives, and that one is wanted. */
static void choose_stages(reader *r)
{
    size_t target = r->stages.len - 1;
    bool *gpu = ce_alloc(r->arena, r->stages.len * sizeof *gpu);
    for (size_t i = 0; i < r->stages.len; i++) {
        const stage *one = &r->stages.at[i];
        gpu[i] = !one->is_derived && is_for_gpu(one->image);
        for (size_t j = 0; j < one->uses.len; j++)
            gpu[i] |= gpu[one->uses.at[j]];
        target = gpu[i] ? i : target;
    }
    r->stages.at[target].wanted = true;
    for (size_t i = target + 1; i-- > 0;)
        for (size_t j = 0; r->stages.at[i].wanted && j < r->stages.at[i].uses.len; j++)
            r->stages.at[r->stages.at[i].uses.at[j]].wanted = true;
}

/* An instruction in the form ["a", "b"] becomes the words "a" "b". */
static const char *without_list(ce_arena *arena, const char *text)
{
    const char *start = text + strspn(text, " \t\r");
    if (*start != '[' || start[1 + strspn(start + 1, " \t\r")] != '"')
        return text;
    char *words = ce_strdup(arena, start + 1);
    bool quoted = false;
    for (char *at = words; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted && (*at == ',' || *at == ']'))
            *at = ' ';
    }
    return words;
}

static void note_copy(reader *r, const instruction *one)
{
    ce_docker_build *b = &r->build;
    ce_shell_words words = ce_shell_split(&b->variables, without_list(r->arena, one->text), 0);
    if (words.len < 2 || strstr(one->text, "--from"))
        return;
    const char *target = words.at[words.len - 1].text;
    for (size_t i = 0; i + 1 < words.len; i++) {
        const char *source = words.at[i].text;
        bool renames = i + 2 == words.len && strrchr(target, '.') &&
                       ce_streq(strrchr(target, '.'), strrchr(source, '.'));
        ce_shell_variable_set(&b->copies, ce_path_name(renames ? target : source), source);
    }
}

static ce_error *follow(reader *r, const instruction *one)
{
    ce_docker_build *b = &r->build;
    const stage *in = &r->stages.at[one->stage - 1];
    if (ce_streq(one->name, "from") && !in->is_derived) {
        b->folder = "/";
        return ce_docker_base_image(b, in->image, one->line);
    }
    if (ce_streq(one->name, "arg") || ce_streq(one->name, "env"))
        set_variables(r, one, &b->variables);
    if (ce_streq(one->name, "copy") || ce_streq(one->name, "add"))
        note_copy(r, one);
    if (ce_streq(one->name, "workdir")) {
        ce_shell_words words = ce_shell_split(&b->variables, one->text, one->line);
        b->folder = words.len ? ce_docker_path(b, words.at[0].text) : b->folder;
    }
    if (!ce_streq(one->name, "run"))
        return NULL;
    CE_TRY(ce_docker_run(b, without_list(r->arena, one->text), one->line));
    bool is_script =
        one->heredoc && !ce_glob("*python*<<*", one->text) && !ce_glob("*cat *<<*", one->text);
    return is_script ? ce_docker_run(b, one->heredoc, one->heredoc_line) : NULL;
}

/* Each command replaces the release that an earlier one left, unless that release will do. */
static void drop_replaced(ce_arena *arena, ce_required_list *list, size_t first)
{
    ce_map held = {.arena = arena};
    size_t kept = first;
    for (size_t i = first, earlier; i < list->len; i++) {
        ce_required later = list->at[i];
        const char *name = later.requirement.name;
        if (name && ce_map_get(&held, name, &earlier)) {
            ce_requirement *old = &list->at[earlier].requirement;
            const char *pin = ce_specifiers_pinned(arena, old->specifiers);
            if (later.location || ce_specifiers_pinned(arena, later.requirement.specifiers) ||
                (pin && !ce_specifiers_allow(later.requirement.specifiers, pin))) {
                /* ==2.1.0 is met by 2.1.0+cu118, which stays. */
                if (later.location || later.requirement.local || !pin ||
                    !(old->local || list->at[earlier].index) ||
                    !ce_specifiers_allow(later.requirement.specifiers, pin))
                    list->at[earlier] = later;
                continue;
            }
        } else if (name) {
            ce_map_put(&held, name, kept);
        }
        list->at[kept++] = later;
    }
    list->len = kept;
}

/* An image is most often built from there, wherever its Dockerfile lies. */
static const char *find_checkout(ce_arena *arena, const char *path)
{
    for (int i = 0; i < DEEPEST_IN_CHECKOUT; i++) {
        path = ce_path_parent(arena, path);
        if (ce_exists(ce_path(arena, path, ".git")))
            return path;
    }
    return NULL;
}

ce_error *ce_read_dockerfile(ce_arena *arena, const char *path, const ce_declared_options *options,
                             ce_declared *out)
{
    reader r = {.arena = arena,
                .build = {.arena = arena,
                          .path = path,
                          .options = options,
                          .out = out,
                          .variables.arena = arena,
                          .copies.arena = arena,
                          .checkout = find_checkout(arena, path),
                          .folder = "/"},
                .stage_names.arena = arena,
                .globals.arena = arena};
    char *text;
    CE_TRY(ce_read_text(arena, path, LARGEST_DOCKERFILE, &text));
    ce_strs_add(arena, &out->files, path);
    CE_TRY(read_instructions(&r, text));
    if (!r.stages.len)
        return ce_error_at(
            arena,
            ce_hint(ce_fail(CE_BAD_INPUT, "it has no FROM instruction"),
                    "a Dockerfile starts with FROM and an image"),
            (ce_origin){.file = path, .line = r.instructions.len ? r.instructions.at[0].line : 1});
    choose_stages(&r);
    size_t first = out->dependencies.len;
    for (size_t i = 0; i < r.instructions.len; i++) {
        const instruction *one = &r.instructions.at[i];
        if (one->stage && r.stages.at[one->stage - 1].wanted)
            CE_TRY(follow(&r, one));
    }
    drop_replaced(arena, &out->dependencies, first);
    return NULL;
}
