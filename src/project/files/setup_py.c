/* setup.py, which is never run. */
#include "base/path.h"
#include "base/version.h"
#include "platform/file.h"
#include "project/files/python_script.h"
#include "project/files/readers.h"
#include "project/files/reading.h"

enum { LARGEST_SCRIPT = 1024 * 1024, DEEPEST_LIST = 8 };

typedef struct {
    ce_arena *arena;
    const char *path;
    const ce_declared_options *options;
    ce_py_script script;
    ce_declared *out;
    bool incomplete;
} reader;

static ce_origin origin_of(const reader *r, size_t line)
{
    return (ce_origin){.file = r->path, .line = line};
}

/* A project that is built on its own may list itself, or files that only its releases have. */
static ce_error *add_file(reader *r, const ce_py_value *lines, ce_declared *into)
{
    const char *path = ce_location_resolve(r->arena, lines->text, origin_of(r, 0), NULL);
    if (ce_is_file(path))
        return ce_read_requirement_line(r->arena, ce_format(r->arena, "-r \"%s\"", path),
                                        origin_of(r, lines->line), r->options, into);
    r->incomplete = true;
    return NULL;
}

static ce_error *add_text(reader *r, const ce_py_item *item, ce_declared *into)
{
    const ce_py_value *value = item->value;
    const char *text = value->text;
    size_t name = strcspn(text, "<>=!~@;");
    if (value->kind == CE_PY_TEXT_START) {
        r->incomplete = true;
        text = text[name] ? ce_strndup(r->arena, text, name) : "";
    }
    /* What only some machines get is left to the installer, but a framework must be chosen now. */
    if (item->doubtful) {
        ce_requirement wanted;
        if (!ce_ok(ce_requirement_parse(r->arena, text, &wanted)) ||
            !ce_is_framework_package(r->options, wanted.name))
            return NULL;
        for (size_t i = 0; i < into->dependencies.len && ce_py_spend(&r->script, 1); i++)
            if (ce_is_framework_package(r->options, into->dependencies.at[i].requirement.name))
                return NULL;
    }
    ce_py_spend(&r->script, 16 + strlen(text));
    ce_strs lines = ce_split_all(r->arena, text, '\n');
    for (size_t i = 0; i < lines.len; i++)
        CE_TRY(ce_read_requirement_line(r->arena, lines.at[i], origin_of(r, value->line + i),
                                        r->options, into));
    return NULL;
}

static ce_error *add_item(reader *r, ce_py_item item, int depth, ce_declared *into)
{
    if (!item.value || depth > DEEPEST_LIST || !ce_py_spend(&r->script, 1))
        return NULL;
    if (item.value->kind == CE_PY_LINES && ce_py_spend(&r->script, 1000))
        return add_file(r, item.value, into);
    if (item.value->kind == CE_PY_TEXT || item.value->kind == CE_PY_TEXT_START)
        return add_text(r, &item, into);
    r->incomplete |= item.value->kind == CE_PY_UNKNOWN && !item.doubtful;
    for (size_t i = 0; i < item.value->items.len; i++) {
        ce_py_item inner = item.value->items.at[i];
        inner.doubtful |= item.doubtful;
        CE_TRY(add_item(r, inner, depth + 1, into));
    }
    return NULL;
}

static ce_py_item argument(reader *r, const char *name)
{
    return (ce_py_item){.value = ce_py_item_of(&r->script, r->script.setup, name)};
}

/* A key is an extra's name, with a marker after a colon in old projects. */
static ce_error *add_extras(reader *r)
{
    const ce_py_value *extras = argument(r, "extras_require").value;
    for (size_t i = 0; extras && i < extras->items.len; i++) {
        const char *key = extras->items.at[i].key, *colon = key ? strchr(key, ':') : NULL;
        if (!key)
            continue;
        const char *name = ce_package_name(r->arena, ce_strndup(r->arena, key, strcspn(key, ":")));
        bool holds = !*name || ce_strs_has(r->options->markers.extras, name);
        if (holds && colon)
            CE_TRY(ce_error_at(r->arena,
                               ce_marker_holds(r->arena, colon + 1, &r->options->markers, &holds),
                               origin_of(r, extras->items.at[i].value->line)));
        if (holds && *name)
            ce_strs_add(r->arena, &r->out->extras_taken, name);
        if (holds)
            CE_TRY(add_item(r, (ce_py_item){.value = extras->items.at[i].value}, 0, r->out));
    }
    return NULL;
}

/* Hugging Face's projects list the framework that they go with, and leave it to an extra. */
static void borrow_listed_frameworks(reader *r)
{
    const ce_py_value *list = ce_py_variable(&r->script, "_deps");
    for (size_t i = 0; list && i < list->items.len && ce_py_spend(&r->script, 1); i++) {
        const ce_py_value *text = list->items.at[i].value;
        ce_required pin = {.borrowed = true, .origin = origin_of(r, text->line)};
        if (text->kind == CE_PY_TEXT &&
            ce_ok(ce_requirement_parse(r->arena, text->text, &pin.requirement)) &&
            ce_streq(pin.requirement.name, "torch"))
            CE_PUSH(r->arena, r->out->constraints, pin);
    }
}

static ce_error *read_arguments(reader *r)
{
    ce_declared *out = r->out, build = {.folder = out->folder};
    const ce_py_value *name = argument(r, "name").value;
    const ce_py_value *python = argument(r, "python_requires").value;
    if (name && name->kind == CE_PY_TEXT)
        ce_name_itself(r->arena, out, name->text);
    if (python && python->kind == CE_PY_TEXT)
        ce_add_python_limits(r->arena, out, python->text, origin_of(r, python->line));
    CE_TRY(add_item(r, argument(r, "setup_requires"), 0, &build));
    ce_add_build_requires(r->arena, &out->itself, build.dependencies);
    r->incomplete = false;
    CE_TRY(add_item(r, argument(r, "install_requires"), 0, out));
    CE_TRY(add_extras(r));
    borrow_listed_frameworks(r);
    if (r->incomplete)
        ce_declared_warn(r->arena, out, out->itself.origin,
                         "some requirements are computed when it runs, so they were not read");
    return NULL;
}

/* os.environ["TORCH_CUDA_ARCH_LIST"] = "6.0;7.0+PTX" overrules what a build is given. */
static void note_fixed_architectures(reader *r, const ce_py_token *name)
{
    if (!ce_py_is(name + 1, "]") || !ce_py_is(name + 2, "=") || name[3].kind != CE_PY_STRING)
        return;
    ce_strs listed = ce_split(r->arena, name[3].text, "; ");
    for (size_t i = 0; i < listed.len; i++) {
        const char *number =
            ce_strndup(r->arena, listed.at[i], strspn(listed.at[i], "0123456789."));
        if (ce_version_valid(number))
            ce_stated_add(r->arena, &r->out->architectures, number, origin_of(r, name->line));
    }
}

static void note_token(reader *r, const ce_py_token *token, const ce_py_token *line)
{
    ce_required *itself = &r->out->itself;
    bool importing = ce_py_is(line, "import") || ce_py_is(line, "from");
    if (importing && ce_py_is(token, "torch") && !ce_py_is(token - 1, ".")) {
        if (!itself->builds_on_torch)
            itself->origin = origin_of(r, token->line);
        itself->builds_on_torch = true;
    }
    bool is_string = token->kind == CE_PY_STRING;
    if ((is_string && ce_streq(token->text, "cmake")) || ce_py_is(token, "skbuild"))
        ce_strs_add(r->arena, &itself->build_requires, "cmake");
    if (is_string && !line->indent && ce_streq(token->text, "TORCH_CUDA_ARCH_LIST"))
        note_fixed_architectures(r, token);
    /* Without PyTorch's builder, "*.cu" is more often a data file that is compiled at run time. */
    bool source = is_string && ce_ends_with(token->text, ".cu") && !strchr(token->text, '*');
    if (source || (!importing && ce_py_is(token, "CUDAExtension"))) {
        itself->compiles_cuda = true;
        ce_state(&r->out->compiler, "a CUDA extension", origin_of(r, token->line));
    }
}

/* Looks at the code that may run: not at branches that are ruled out, or functions never named. */
static void note_build(reader *r)
{
    const ce_py_token *tokens = r->script.tokens.at;
    ce_map named = {.arena = r->arena};
    CE_VEC(ce_py_span) blocks = {0};
    CE_PUSH(r->arena, blocks, (ce_py_span){.end = r->script.tokens.len});
    for (size_t i = 0; i < blocks.len; i++) {
        for (size_t at = blocks.at[i].at; at < blocks.at[i].end && ce_py_spend(&r->script, 1);) {
            const ce_py_token *line = &tokens[at];
            bool uncalled = ce_py_is(line, "def") && !line->indent && at != blocks.at[i].at;
            if (uncalled || (line->failed && !line->entered)) {
                at = line->block_end;
                continue;
            }
            for (size_t def; at <= line->line_end; at++) {
                const char *text = tokens[at].text;
                note_token(r, &tokens[at], line);
                if (tokens[at].kind != CE_PY_NAME || ce_map_get(&named, text, NULL) ||
                    !ce_map_get(&r->script.functions, text, &def))
                    continue;
                ce_map_put(&named, text, def);
                CE_PUSH(r->arena, blocks, (ce_py_span){.at = def, .end = tokens[def].block_end});
            }
        }
    }
}

/* Some projects give the name setup.py to an installer or a menu of their own. */
static size_t line_of_setup(const reader *r)
{
    bool imported = false;
    size_t line = 0;
    for (size_t i = 0; i + 1 < r->script.tokens.len; i++) {
        const ce_py_token *token = &r->script.tokens.at[i];
        imported |= ce_py_is(token, "setuptools") || ce_py_is(token, "distutils") ||
                    ce_py_is(token, "skbuild");
        if (ce_py_is(token, "setup") && ce_py_is(token + 1, "("))
            line = token->line;
    }
    return imported ? line : 0;
}

ce_error *ce_read_setup_py(ce_arena *arena, const char *path, const ce_declared_options *options,
                           ce_declared *out)
{
    reader r = {.arena = arena,
                .path = path,
                .options = options,
                .script = {.arena = arena, .platform = options->markers.platform},
                .out = out};
    char *text;
    CE_TRY(ce_read_text(arena, path, LARGEST_SCRIPT, &text));
    ce_strs_add(arena, &out->files, path);
    CE_TRY(ce_py_tokenize(arena, path, text, &r.script.tokens));
    size_t line = line_of_setup(&r);
    if (!line)
        return NULL;
    ce_set_itself(arena, out, origin_of(&r, line));
    ce_py_follow(&r.script);
    note_build(&r);
    if (r.script.setup)
        CE_TRY(read_arguments(&r));
    if (ce_py_spend(&r.script, 0))
        return NULL;
    return ce_error_at(
        arena,
        ce_hint(ce_fail(CE_BAD_INPUT, "it is too involved to read without running it"),
                "name a requirements file instead"),
        origin_of(&r, 0));
}
