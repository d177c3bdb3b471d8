/* The commands of a RUN instruction: which would run, and in which folder. */
#include "base/path.h"
#include "project/files/docker_build.h"
#include "project/files/reading.h"

enum { LONGEST_PATH = 1024, MOST_CLONES = 64, DEEPEST = 16 };

typedef enum { UNDECIDED, FAILS, SUCCEEDS } outcome;

typedef struct {
    ce_docker_build *build;
    /* For each open `if`: whether a branch was taken, and whether this one is passed over. */
    bool taken[DEEPEST], skipping[DEEPEST];
    size_t open;
    outcome last;
    int shells;
} script;

static ce_error *run(ce_docker_build *build, const char *text, size_t line, int shells);

const char *ce_docker_path(const ce_docker_build *b, const char *name)
{
    bool whole = strchr("/~$", *name) && *name;
    const char *path = ce_path_clean(b->arena, ce_path(b->arena, whole ? "/" : b->folder, name));
    return strlen(path) < LONGEST_PATH ? path : "/";
}

/* `[ A = B ]`, `[ A != B ]`, `[ -n A ]` and `[ -z A ]`. */
static outcome test(const ce_shell_word *words, size_t count)
{
    count -= count > 1 && *words[count - 1].text == ']';
    for (size_t i = 1; i < count; i++)
        if (strchr(words[i].text, '$'))
            return UNDECIDED;
    if (count == 4 && strchr(words[2].text, '='))
        return ce_streq(words[1].text, words[3].text) != (*words[2].text == '!') ? SUCCEEDS : FAILS;
    if (count == 3 && (ce_streq(words[1].text, "-n") || ce_streq(words[1].text, "-z")))
        return !*words[2].text == (words[1].text[1] == 'z') ? SUCCEEDS : FAILS;
    return UNDECIDED;
}

static void note_clone(ce_docker_build *b, const ce_shell_word *words, size_t count)
{
    size_t url = 0;
    while (url < count && !strstr(words[url].text, "://") &&
           !ce_starts_with(words[url].text, "git@"))
        url++;
    if (url == count || b->clones.len == MOST_CLONES)
        return;
    const char *name = ce_path_name(ce_path_clean(b->arena, words[url].text));
    name = ce_strndup(b->arena, name, strlen(name) - (ce_ends_with(name, ".git") ? 4 : 0));
    bool placed = url + 1 < count && *words[url + 1].text != '-';
    if (b->out->folder && !ce_streq_case(name, ce_path_name(b->out->folder)))
        CE_PUSH(b->arena, b->clones, ce_docker_path(b, placed ? words[url + 1].text : name));
}

/* Passes over assignments and commands that run another, such as sudo and `conda run -n NAME`. */
static size_t command_start(ce_docker_build *b, const ce_shell_word *words, size_t count)
{
    static const char *const wrappers[] = {"sudo", "env", "export", "exec", "time", "do", "{"};
    size_t at = 0;
    for (; at < count; at++) {
        const char *text = words[at].text, *equals = strchr(text, '=');
        bool wraps = *text == '-';
        for (size_t i = 0; i < CE_COUNT(wrappers); i++)
            wraps |= ce_streq(text, wrappers[i]);
        if (!wraps && equals)
            ce_shell_variable_set(&b->variables,
                                  ce_strndup(b->arena, text, (size_t)(equals - text)), equals + 1);
        else if (at + 1 < count && ce_streq(words[at + 1].text, "run"))
            at++;
        else if (!wraps)
            break;
        else
            at += ce_streq(text, "-n") || ce_streq(text, "--name") || ce_streq(text, "-p");
    }
    return CE_MIN(at, count);
}

static ce_error *run_command(script *s, const ce_shell_word *words, size_t count)
{
    ce_docker_build *b = s->build;
    size_t start = command_start(b, words, count);
    words += start;
    count -= start;
    s->last = UNDECIDED;
    if (count < 2)
        return NULL;
    const char *program = ce_path_name(words[0].text);
    if (*program == '[' || ce_streq(program, "test"))
        s->last = test(words, count);
    else if (ce_streq(program, "cd") || ce_streq(program, "pushd"))
        b->folder = ce_docker_path(b, words[1].text);
    else if (ce_streq(program, "git") && ce_streq(words[1].text, "clone"))
        note_clone(b, words, count);
    else if ((ce_streq(program, "sh") || ce_streq(program, "bash")) && count > 2 &&
             ce_glob("-*c", words[count - 2].text))
        return run(b, words[count - 1].text, words[count - 1].line, s->shells + 1);
    else
        return ce_docker_install(b, words, count);
    return NULL;
}

/* Of branches that cannot be decided, the first is taken. Says whether the word was a keyword. */
static bool follow_keyword(script *s, const char *word)
{
    size_t top = s->open ? s->open - 1 : 0;
    bool outer = top && s->skipping[top - 1];
    if (ce_streq(word, "if") && s->open < DEEPEST) {
        s->taken[s->open] = false;
        s->skipping[s->open] = s->open && s->skipping[top];
        s->open++;
    } else if (s->open && (ce_streq(word, "elif") || ce_streq(word, "else"))) {
        s->skipping[top] = outer || s->taken[top];
    } else if (s->open && ce_streq(word, "then")) {
        s->skipping[top] |= s->last == FAILS;
        s->taken[top] |= !s->skipping[top];
    } else if (s->open && ce_streq(word, "fi")) {
        s->open--;
    } else {
        return false;
    }
    return true;
}

static ce_error *run(ce_docker_build *build, const char *text, size_t line, int shells)
{
    script s = {.build = build, .shells = shells};
    const char *joined_by = ";", *folder = build->folder;
    while (*text && shells < 4) {
        ce_shell_words words = ce_shell_next_command(&build->variables, &text, &line);
        bool ended = words.len && words.at[words.len - 1].separates;
        size_t at = 0, count = words.len - ended;
        while (at < count && follow_keyword(&s, words.at[at].text))
            at++;
        /* What follows "||" is a fallback. */
        bool ruled_out =
            ce_streq(joined_by, "||") ? s.last != FAILS : *joined_by == '&' && s.last == FAILS;
        if (at < count && !ruled_out && !(s.open && s.skipping[s.open - 1]))
            CE_TRY(run_command(&s, words.at + at, count - at));
        if (ended && count)
            joined_by = words.at[count].text;
    }
    build->folder = folder;
    return NULL;
}

ce_error *ce_docker_run(ce_docker_build *build, const char *text, size_t line)
{
    return run(build, text, line, 0);
}
