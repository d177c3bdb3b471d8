/* The commands in a Dockerfile that install packages. */
#include "base/path.h"
#include "base/version.h"
#include "platform/file.h"
#include "project/files/conda_names.h"
#include "project/files/docker_build.h"
#include "project/files/kinds.h"
#include "project/files/reading.h"

typedef struct {
    ce_docker_build *build;
    ce_arena *arena;
    const ce_shell_word *at, *end;
    ce_origin origin;
} command;

/* The options of each program that take the next word as their value. */
static const char pip_options[] =
    " -r --requirement --requirements -c --constraint --constraints -e --editable -i --index-url "
    "--default-index --index --extra-index-url -f --find-links -t --target --prefix --root --src "
    "--cache-dir --timeout --default-timeout --retries --proxy --trusted-host --no-binary "
    "--only-binary --platform --python -p --python-version --progress-bar --upgrade-strategy "
    "--global-option --install-option --config-settings -C --use-feature --use-deprecated --log "
    "--root-user-action --index-strategy --torch-backend --link-mode --prerelease --extra --group "
    "--cert --exists-action --override --no-build-isolation-package ";
static const char conda_options[] =
    " -c --channel -n --name -p --prefix -f --file -r --root-prefix --solver ";

/* Gives the next word, as an option with its value or as a value alone. */
static bool next(command *c, const char *with_values, const char **option, const char **value)
{
    /* A redirection ends the arguments. */
    if (c->at == c->end || (*c->at->text && strchr("<>", c->at->text[ce_is_digit(*c->at->text)])))
        return false;
    c->origin.line = c->at->line;
    const char *text = c->at++->text, *equals = strchr(text, '=');
    *option = *text == '-' ? ce_strndup(c->arena, text, strcspn(text, "=")) : NULL;
    *value = *option ? NULL : text;
    if (*option && equals)
        *value = equals + 1;
    else if (*option && c->at < c->end && strstr(with_values, ce_format(c->arena, " %s ", text)))
        *value = c->at++->text;
    return true;
}

static bool is_option(const char *option, const char *brief, const char *full)
{
    return option && (ce_streq(option, brief) || ce_starts_with(option, full));
}

static void pass_over(const command *c, const char *what)
{
    ce_declared_warn(c->arena, c->build->out, c->origin,
                     "%.100s is not among the project's files, so it is passed over", what);
}

static bool is_wanted(ce_arena *arena, const char *path, bool folder)
{
    return folder ? ce_is_package_folder(arena, path) || ce_is_submodule_missing(arena, path)
                  : ce_is_file(path);
}

/* Finds in the project what a command names in the image, by the longest end of its path. */
static const char *in_project(const command *c, const char *name, bool folder)
{
    ce_docker_build *b = c->build;
    const char *path = ce_docker_path(b, name), *near = ce_path_parent(c->arena, b->path);
    const char *root = b->out->folder ? b->out->folder : near;
    for (size_t i = 0; i < b->clones.len; i++)
        if (ce_path_below(path, b->clones.at[i]))
            return NULL;
    const char *copied = folder ? NULL : ce_shell_variable(&b->copies, ce_path_name(path));
    if (copied)
        path = ce_path_clean(c->arena, ce_path(c->arena, "/", copied));
    for (const char *end = path; end && end[1]; end = strchr(end + 1, '/')) {
        const char *places[] = {ce_path(c->arena, copied ? near : root, end + 1),
                                ce_path(c->arena, copied ? root : near, end + 1),
                                ce_path(c->arena, b->checkout ? b->checkout : root, end + 1)};
        for (size_t i = 0; i < CE_COUNT(places); i++)
            if (is_wanted(c->arena, places[i], folder))
                return places[i];
    }
    return folder && ce_is_package_folder(c->arena, root) ? root : NULL;
}

static ce_error *add_line(const command *c, const char *option, const char *value)
{
    CE_TRY(ce_error_at(c->arena, ce_check_argument(c->arena, value), c->origin));
    const char *line = option ? ce_format(c->arena, "%s \"%s\"", option, value) : value;
    return ce_read_requirement_line(c->arena, line, c->origin, c->build->options, c->build->out);
}

static ce_error *add_file(const command *c, const char *option, const char *name)
{
    const char *path = strstr(name, "://") ? NULL : in_project(c, name, false);
    if (!path) {
        pass_over(c, name);
        return NULL;
    }
    const ce_project_kind *kind = ce_project_kind_of(c->arena, path);
    if (!kind || kind->role == CE_ROLE_REQUIREMENTS)
        return add_line(c, option, path);
    if (kind->role == CE_ROLE_IMAGE || ce_strs_has(c->build->out->files, path))
        return NULL;
    return kind->read(c->arena, path, c->build->options, c->build->out);
}

static ce_error *add_package(const command *c, const char *text, bool editable)
{
    size_t name = strcspn(text, "<>=!~@;");
    bool is_url = strstr(text, "://") && !ce_starts_with(text, "file:");
    if (!*text || ce_streq(ce_strndup(c->arena, text, name), "pip"))
        return NULL;
    if (is_url)
        return add_line(c, NULL, text);
    if (strcspn(text, "$*{}%") < name || ce_ends_with(text, ".whl") || ce_ends_with(text, ".gz")) {
        pass_over(c, text);
        return NULL;
    }
    if (editable || *text == '.' || strcspn(text, "/") < name) {
        size_t length = strcspn(text, "[");
        const char *folder = in_project(c, ce_strndup(c->arena, text, length), true);
        if (!folder)
            pass_over(c, text);
        return folder ? add_line(c, editable ? "-e" : NULL,
                                 ce_format(c->arena, "%s%s", folder, text + length))
                      : NULL;
    }
    if (strpbrk(text, "${")) {
        ce_declared_warn(c->arena, c->build->out, c->origin, "the version in %.100s is not known",
                         text);
        text = ce_strndup(c->arena, text, name);
    }
    return add_line(c, NULL, text);
}

static ce_error *pip_install(command *c)
{
    ce_declared *out = c->build->out;
    size_t first = out->dependencies.len;
    const char *option, *value, *index = NULL;
    while (next(c, pip_options, &option, &value)) {
        bool is_url = value && strstr(value, "://") && *value != '-';
        if (!value)
            continue;
        if (!option || is_option(option, "-e", "--editable"))
            CE_TRY(add_package(c, value, option != NULL));
        else if (is_option(option, "-r", "--requirement"))
            CE_TRY(add_file(c, "-r", value));
        else if (is_option(option, "-c", "--constraint"))
            CE_TRY(add_file(c, "-c", value));
        else if (is_url && is_option(option, "-f", "--find-links"))
            CE_TRY(add_line(c, "-f", value));
        else if (is_url && is_option(option, "--index", "--extra-index"))
            CE_TRY(add_line(c, "--extra-index-url", value));
        else if (is_url &&
                 (is_option(option, "-i", "--index-url") || ce_streq(option, "--default-index")))
            index = value;
    }
    if (index)
        CE_TRY(ce_error_at(c->arena, ce_check_argument(c->arena, index), c->origin));
    for (size_t i = first; index && i < out->dependencies.len; i++)
        if (!out->dependencies.at[i].location && !out->dependencies.at[i].index)
            out->dependencies.at[i].index = index;
    return NULL;
}

static ce_error *conda_install(command *c)
{
    const char *option, *value;
    while (next(c, conda_options, &option, &value)) {
        if (value && is_option(option, "-f", "--file"))
            CE_TRY(add_file(c, "-r", value));
        if (option || !*value || strcspn(value, "$") < strcspn(value, "<>="))
            continue;
        if (strchr(value, '$'))
            value = ce_strndup(c->arena, value, strcspn(value, "<>="));
        CE_TRY(ce_error_at(c->arena, ce_add_conda_spec(c->arena, value, c->origin, c->build->out),
                           c->origin));
    }
    return NULL;
}

static void system_install(command *c)
{
    static const char *const compilers[] = {"cuda-nvcc-*", "cuda-toolkit-*", "cuda-compiler-*",
                                            "cuda-minimal-build-*", "cuda-command-line-tools-*"};
    ce_declared *out = c->build->out;
    const char *option, *value;
    while (next(c, "", &option, &value)) {
        const char *name = option ? "" : ce_strndup(c->arena, value, strcspn(value, "="));
        const char *digits = ce_replace(c->arena, name + strcspn(name, "0123456789"), "-", ".");
        bool versioned = ce_version_valid(digits) && ce_version_parts(digits) == 2;
        for (size_t i = 0; i < CE_COUNT(compilers); i++)
            if (ce_glob(compilers[i], name))
                ce_state(&out->compiler, "a package of CUDA's build tools", c->origin);
        if (versioned && ce_starts_with(name, "cuda-") && !ce_starts_with(name, "cuda-compat"))
            ce_state(&out->cuda, digits, c->origin);
        if (ce_starts_with(name, "libcudnn") && ce_is_digit(name[strlen("libcudnn")]))
            ce_state(&out->cudnn, ce_version_head(c->arena, digits, 1), c->origin);
        if (versioned && ce_glob("python?.*", name))
            ce_state(&out->python_preferred, digits, c->origin);
    }
}

static bool take(command *c, const char *word)
{
    bool found = c->at < c->end && ce_streq(c->at->text, word);
    c->at += found;
    return found;
}

ce_error *ce_docker_install(ce_docker_build *b, const ce_shell_word *words, size_t count)
{
    command c = {.build = b,
                 .arena = b->arena,
                 .at = words + 1,
                 .end = words + count,
                 .origin = {.file = b->path, .line = words->line}};
    const char *program = ce_path_name(words->text), *option, *verb = NULL;
    while (c.end - c.at > 1 &&
           (ce_streq(c.at->text, "-m") ||
            ce_glob("uv pip", ce_format(c.arena, "%s %s", program, c.at->text)))) {
        take(&c, "-m");
        program = c.at++->text;
    }
    take(&c, "env");
    while (next(&c, pip_options, &option, &verb) && option)
        verb = NULL;
    bool installs = ce_streq(verb, "install");
    if (installs && (ce_glob("pip3*", program) || ce_glob("pip2*", program) ||
                     ce_glob("pip", program) || ce_glob("${*pip*}", program)))
        return pip_install(&c);
    if ((ce_glob("*conda", program) || ce_glob("*mamba", program)) &&
        (installs || ce_streq(verb, "create") ||
         (ce_streq(verb, "update") && ce_streq(words[1].text, "env"))))
        return conda_install(&c);
    if (installs &&
        (ce_glob("apt*", program) || ce_streq(program, "yum") || ce_streq(program, "dnf")))
        system_install(&c);
    bool builds = ce_streq(verb, "setup.py") &&
                  (take(&c, "install") || take(&c, "develop") || take(&c, "build"));
    if (builds || (installs && ce_streq(program, "poetry")) ||
        (ce_streq(verb, "sync") && ce_streq(program, "uv")))
        return add_package(&c, ".", true);
    return NULL;
}
