/* Which of a folder's files gives the Python packages. */
#include "base/path.h"
#include "base/version.h"
#include "platform/file.h"
#include "project/files/candidates.h"
#include "project/files/merge.h"
#include "project/files/package.h"
#include "project/files/reading.h"

enum { MOST_READ = 48, MOST_BYTES = 32 * 1024 * 1024, MOST_NAMED = 4, MOST_PARTS = 3 };

typedef struct {
    ce_arena *arena;
    const char *folder;
    const ce_declared_options *options;
    ce_candidates all;
    ce_declared *out;
} chooser;

static void free_error(void *error)
{
    ce_error_free(error);
}

/* A file that cannot be parsed is judged by its words, so that a slip does not hand the choice to
 * another file. */
static void judge_words(const chooser *c, ce_candidate *one)
{
    char *text = NULL;
    if (!ce_ok(ce_read_text(c->arena, one->path, CE_LARGEST_PROJECT_FILE, &text))) {
        one->names_framework = one->pins_framework = true;
        return;
    }
    ce_strs words = ce_split(c->arena, text, " \t\n\"',<>![]");
    for (size_t i = 0; i < words.len && i < 20000; i++) {
        const char *word = words.at[i];
        bool named =
            ce_is_framework_package(c->options, ce_strndup(c->arena, word, strcspn(word, "=~")));
        one->names_framework |= named;
        one->pins_framework |= named && strchr(word, '=');
    }
}

static void read_candidate(const chooser *c, ce_candidate *one)
{
    ce_declared *found = &one->declared;
    *found = (ce_declared){.folder = c->folder};
    if (one->kind->role == CE_ROLE_PACKAGE)
        one->error = ce_read_package(c->arena, c->folder, NULL, c->options, found);
    else
        one->error = one->kind->read(c->arena, one->path, c->options, found);
    if (found->winner) {
        one->path = found->winner;
        one->name = ce_path_name(one->path);
    }
    if (one->error) {
        ce_arena_defer(c->arena, free_error, one->error);
        judge_words(c, one);
    }
    for (size_t i = 0; i < found->dependencies.len; i++) {
        const ce_required *required = &found->dependencies.at[i];
        if (!ce_is_framework_package(c->options, required->requirement.name))
            continue;
        one->names_framework = true;
        one->pins_framework |= ce_required_is_pinned(c->arena, required);
    }
}

static bool has_packages(const ce_candidate *one)
{
    return one->kind->role != CE_ROLE_BUILD &&
           (one->error || one->declared.dependencies.len || one->declared.itself.location);
}

static bool is_lock(const ce_candidate *one)
{
    return one->kind->role == CE_ROLE_LOCK && (one->error || one->declared.closed);
}

/* Why `a` beats `b`, or NULL when it does not. Candidates that tie are in order already. */
static const char *advantage(const ce_candidate *a, const ce_candidate *b)
{
    static const char *const purposes[] = {
        [CE_FOR_SOMETHING] = "it is the main one",
        [CE_FOR_IMAGE] = "an image's packages come last",
        [CE_FOR_OTHER_MACHINE] = "the other is for another kind of machine",
        [CE_FOR_DEVELOPERS] = "the other is for the project's developers"};
    bool a_lists = a->error || a->declared.dependencies.len,
         b_lists = b->error || b->declared.dependencies.len;
    if (a_lists != b_lists && CE_MAX(a->purpose, b->purpose) < CE_FOR_DEVELOPERS)
        return a_lists ? "it lists dependencies" : NULL;
    if (a->purpose != b->purpose)
        return a->purpose < b->purpose ? purposes[b->purpose] : NULL;
    if (is_lock(a) && b->kind->role == CE_ROLE_PACKAGE)
        return "it is a lock";
    if (is_lock(b) && a->kind->role == CE_ROLE_PACKAGE)
        return NULL;
    if (a->names_framework != b->names_framework)
        return a->names_framework ? "it names a GPU framework" : NULL;
    if (is_lock(a) != is_lock(b))
        return is_lock(a) ? "it is a lock" : NULL;
    if (a->for_gpu != b->for_gpu)
        return a->for_gpu ? "its name says that it is for a GPU" : NULL;
    if (a->pins_framework != b->pins_framework)
        return a->pins_framework ? "it pins the framework" : NULL;
    return NULL;
}

static void explain(const chooser *c, const ce_candidate *winner)
{
    const ce_candidate *second = NULL, *end = c->all.at + c->all.len;
    for (const ce_candidate *one = c->all.at; one < end; one++)
        if (one != winner && has_packages(one) && (!second || advantage(one, second)))
            second = one;
    ce_buf text = {.arena = c->arena};
    ce_buf_format(&text, "the Python packages come from %s",
                  ce_os_native_path(c->arena, winner->name));
    if (second) {
        const char *why = advantage(winner, second);
        ce_buf_format(&text, ", which wins over %s (%s)", ce_os_native_path(c->arena, second->name),
                      why ? why : "it says as much, and comes first");
    }
    ce_strs others = {0};
    for (const ce_candidate *one = c->all.at; one < end; one++)
        if (one != winner && one != second && has_packages(one))
            CE_PUSH(c->arena, others, ce_os_native_path(c->arena, one->name));
    if (others.len > MOST_NAMED) {
        others.at[MOST_NAMED - 1] = ce_format(c->arena, "%zu more", others.len - MOST_NAMED + 1);
        others.len = MOST_NAMED;
    }
    if (others.len)
        ce_buf_format(&text, " and over %s", ce_join_prose(c->arena, others, "and"));
    ce_strs reasons = CE_STRS(c->arena, ce_buf_text(&text));
    ce_strs_append(c->arena, &reasons, c->out->reasons);
    c->out->reasons = reasons;
}

static void read_python_version(const chooser *c)
{
    const char *path = ce_find_any_case(c->arena, c->folder, ".python-version");
    char *text = NULL;
    if (!path || !ce_ok(ce_declared_text(c->arena, path, c->out, &text)))
        return;
    ce_strs lines = ce_split_all(c->arena, text, '\n');
    for (size_t i = 0; i < lines.len && !c->out->python_preferred.value; i++) {
        const char *line = ce_trim(c->arena, lines.at[i]);
        line += ce_starts_with(line, "cpython") ? strlen("cpython-") - !line[strlen("cpython")] : 0;
        if (ce_is_digit(*line) && ce_version_parts(line) > 1)
            ce_state(&c->out->python_preferred, ce_version_head(c->arena, line, 2),
                     (ce_origin){.file = path, .line = i + 1});
    }
}

static ce_error *read_all(chooser *c)
{
    int64_t bytes = 0;
    c->all.len = CE_MIN(c->all.len, MOST_READ);
    for (ce_candidate *one = c->all.at; one < c->all.at + c->all.len; one++) {
        read_candidate(c, one);
        for (size_t i = 0; i < one->declared.files.len; i++)
            bytes += ce_os_stat(one->declared.files.at[i]).size;
        if (bytes > MOST_BYTES)
            return ce_hint(ce_fail(CE_BAD_INPUT, "the project files in %s hold more than %s",
                                   ce_os_native_path(c->arena, c->folder),
                                   ce_human_size(c->arena, MOST_BYTES)),
                           "name the one file to read");
    }
    return NULL;
}

static ce_error *copy_error(const ce_error *error)
{
    ce_error *copy = ce_fail(error->code, "%s", error->message);
    return error->hint ? ce_hint(copy, "%s", error->hint) : copy;
}

/* A package that builds its own CUDA code has no use for a CMakeLists.txt that it does not name. */
static void add_others(const chooser *c, const ce_candidate *winner)
{
    ce_declared *out = c->out;
    size_t parts = 0;
    for (const ce_candidate *one = c->all.at; one < c->all.at + c->all.len; one++) {
        parts += one->purpose == CE_FOR_SOMETHING;
        if (one->error && one->purpose < CE_FOR_OTHER_MACHINE)
            CE_PUSH(c->arena, out->warnings,
                    ce_format(c->arena, "%s; it was passed over", one->error->message));
        if (one != winner && !one->error && one->kind->role == CE_ROLE_PACKAGE)
            ce_adopt_package(c->arena, out, &one->declared);
    }
    for (const ce_candidate *one = c->all.at; one < c->all.at + c->all.len; one++) {
        if (one == winner || one->error || one->purpose >= CE_FOR_OTHER_MACHINE)
            continue;
        /* Many files with names of their own are a menu of optional features. */
        if (one->purpose == CE_FOR_SOMETHING && parts > MOST_PARTS)
            continue;
        if (one->kind->role != CE_ROLE_BUILD) {
            ce_borrow(c->arena, c->options, winner, one, out);
        } else if (one->declared.compiler.value && !out->itself.compiles_cuda) {
            ce_merge_build(c->arena, out, &one->declared);
            ce_merge_notes(c->arena, out, &one->declared);
        }
    }
}

ce_error *ce_read_folder(ce_arena *arena, const char *folder, const ce_declared_options *options,
                         ce_declared *out)
{
    chooser c = {.arena = arena, .folder = folder, .options = options, .out = out};
    CE_TRY(ce_candidates_find(arena, folder, options->markers.platform, &c.all));
    if (!c.all.len)
        return ce_hint(ce_fail(CE_NOT_FOUND, "%s has no file that says what the project needs",
                               ce_os_native_path(arena, folder)),
                       "cudaenv looked for %s, also in requirements/, envs/ and docker/; name a "
                       "file that has another name",
                       ce_candidates_prose(arena));
    CE_TRY(read_all(&c));
    const ce_candidate *winner = NULL, *broken = NULL;
    bool builds_cuda = false;
    for (const ce_candidate *one = c.all.at; one < c.all.at + c.all.len; one++) {
        if (has_packages(one) && (!winner || advantage(one, winner)))
            winner = one;
        if (one->kind->role == CE_ROLE_BUILD) {
            broken = one->error ? one : NULL;
            builds_cuda = one->declared.compiler.value;
        }
    }
    /* What builds the manual or the image of a C++ project does not make it a Python project. */
    if (winner && builds_cuda && winner->purpose >= CE_FOR_IMAGE && !winner->names_framework)
        winner = NULL;
    if (winner ? winner->error != NULL : broken != NULL)
        return copy_error((winner ? winner : broken)->error);
    *out = winner ? winner->declared : (ce_declared){.folder = folder};
    ce_stated preferred = out->python_preferred;
    out->python_preferred = (ce_stated){0};
    read_python_version(&c);
    ce_merge_fact(&out->python_preferred, preferred);
    if (winner) {
        out->winner = winner->path;
        explain(&c, winner);
    }
    add_others(&c, winner);
    return NULL;
}
