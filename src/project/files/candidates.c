#include "project/files/candidates.h"

#include "base/path.h"
#include "machine/machine.h"
#include "platform/file.h"

#include <stdlib.h>

enum { MOST_LISTED = 2000, SHORTEST_NAME = 3 };

static const char files_folders[] =
    "requirements reqs docker dockerfiles env envs environment environments conda";

/* The words of file names, and of the folders that they lie in. */
static const char plain_words[] =
    "requirement requirements req reqs txt in pip env envs environment environments conda yml yaml "
    "dockerfile dockerfiles containerfile base common main core default prod production runtime uv "
    "poetry pixi lock toml pyproject setup py cfg cmakelists";
static const char gpu_words[] = "gpu cuda* cu1* cu9* nvidia";
static const char other_machine_words[] =
    "cpu* nogpu nocuda rocm* amd hip mac macos* osx darwin apple mps m1 metal xpu ipex intel npu "
    "ascend hpu gaudi "
    "tpu neuron directml dml openvino musa mlu jetson* l4t rpi arm arm64 aarch64 colab";
static const char developer_words[] = "dev devel develop development test tests testing doc docs "
                                      "sphinx readthedocs rtd lint* style format* "
                                      "ci circleci typing mypy build release bench* example "
                                      "examples optional notebook* constraints dockerignore";

static bool has_word(const char *patterns, const char *word)
{
    for (const char *at = patterns; *at; at += *at == ' ') {
        char pattern[32] = "";
        size_t length = strcspn(at, " ");
        memcpy(pattern, at, CE_MIN(length, sizeof pattern - 1));
        if (ce_glob(pattern, word))
            return true;
        at += length;
    }
    return false;
}

bool ce_is_files_folder(const char *name)
{
    return has_word(files_folders, name);
}

static void judge_name(ce_arena *arena, ce_candidate *one, const char *platform)
{
    ce_strs words = ce_split(arena, one->name, "/-_. ");
    bool windows = platform && ce_platform_is_windows(platform);
    one->purpose = one->kind->role == CE_ROLE_IMAGE ? CE_FOR_IMAGE : CE_FOR_PROJECT;
    for (size_t i = 0; i < words.len; i++) {
        const char *word = words.at[i];
        ce_file_purpose purpose = CE_FOR_PROJECT;
        if (has_word(gpu_words, word))
            one->for_gpu = true;
        else if (has_word(windows ? "win windows win64" : "linux ubuntu*", word))
            one->for_platform = true;
        else if (has_word(other_machine_words, word) ||
                 has_word("win windows win64 linux ubuntu*", word))
            purpose = CE_FOR_OTHER_MACHINE;
        else if (has_word(developer_words, word))
            purpose = CE_FOR_DEVELOPERS;
        else if (!has_word(plain_words, word) && !ce_is_digit(*word))
            purpose = CE_FOR_SOMETHING;
        one->purpose = CE_MAX(one->purpose, purpose);
    }
}

static const ce_project_kind *kind_in(ce_arena *arena, const char *below, const char *name)
{
    const ce_project_kind *kind = ce_project_kind_of(arena, name);
    bool any_name = has_word("requirements reqs", below) && has_word("*.txt *.in", name);
    if (!kind && any_name)
        return ce_project_kind_of(arena, "requirements.txt");
    if (!kind)
        return NULL;
    /* Many other things are written in YAML. */
    if (kind->role == CE_ROLE_CONDA &&
        !has_word("*environment* env.* env_* env-* *_env.* *-env.* *conda*", name) &&
        !has_word("env envs environment environments conda", below))
        return NULL;
    if (has_word("meta.yaml conda_build_config.* .* *.dockerignore *.md *.jinja *.j2", name))
        return NULL;
    bool only_at_root =
        kind->role == CE_ROLE_LOCK || kind->role == CE_ROLE_PACKAGE || kind->role == CE_ROLE_BUILD;
    return *below && only_at_root ? NULL : kind;
}

static ce_error *find_in(ce_arena *arena, const char *root, const char *below, const char *platform,
                         ce_candidates *out)
{
    ce_strs names;
    CE_TRY(ce_os_list(arena, ce_path(arena, root, below), &names));
    bool has_package = false, is_docker = has_word("docker dockerfiles", below);
    for (size_t i = 0; i < names.len && out->len < MOST_LISTED; i++) {
        ce_candidate one = {.name = ce_path(arena, below, names.at[i]),
                            .kind = kind_in(arena, below, names.at[i])};
        one.path = ce_path(arena, root, one.name);
        if ((is_docker || (!*below && ce_is_files_folder(names.at[i]))) && ce_is_folder(one.path))
            CE_TRY(find_in(arena, root, one.name, platform, out));
        if (!one.kind || !ce_is_file(one.path) ||
            (has_package && one.kind->role == CE_ROLE_PACKAGE))
            continue;
        has_package |= one.kind->role == CE_ROLE_PACKAGE;
        judge_name(arena, &one, platform);
        /* Beside a Dockerfile, other files are for the image or for the script that starts it. */
        if (ce_starts_with_case(below, "docker"))
            one.purpose = CE_MAX(one.purpose, CE_FOR_IMAGE);
        CE_PUSH(arena, *out, one);
    }
    return NULL;
}

static int compare(const void *left, const void *right)
{
    const ce_candidate *a = left, *b = right;
    if (a->purpose != b->purpose)
        return (int)a->purpose - (int)b->purpose;
    if (a->for_gpu != b->for_gpu || a->for_platform != b->for_platform)
        return (b->for_gpu * 2 + b->for_platform) - (a->for_gpu * 2 + a->for_platform);
    if (a->kind->role != b->kind->role)
        return (int)a->kind->role - (int)b->kind->role;
    /* The plainer name goes first; then the later one, so that cu121 beats cu118. */
    size_t length_a = strcspn(a->name, "."), length_b = strcspn(b->name, ".");
    if (length_a != length_b)
        return length_a < length_b ? -1 : 1;
    if (ce_starts_with(a->name, b->name) || ce_starts_with(b->name, a->name))
        return strcmp(a->name, b->name);
    return strcmp(b->name, a->name);
}

ce_error *ce_candidates_find(ce_arena *arena, const char *folder, const char *platform,
                             ce_candidates *out)
{
    *out = (ce_candidates){0};
    CE_TRY(find_in(arena, folder, "", platform, out));
    /* Some repositories keep everything in a folder of the project's name. */
    ce_strs names = {0};
    CE_TRY(out->len ? NULL : ce_os_list(arena, folder, &names));
    for (size_t i = 0; i < names.len; i++)
        if (strlen(names.at[i]) >= SHORTEST_NAME &&
            ce_is_folder(ce_path(arena, folder, names.at[i])) &&
            strstr(ce_package_name(arena, ce_path_name(folder)),
                   ce_package_name(arena, names.at[i])))
            CE_TRY(find_in(arena, folder, names.at[i], platform, out));
    if (out->len)
        qsort(out->at, out->len, sizeof *out->at, compare);
    return NULL;
}

const char *ce_candidates_prose(ce_arena *arena)
{
    ce_project_kinds kinds = ce_project_kinds_all(arena);
    ce_strs titles = {0};
    for (size_t i = 0; i < kinds.len; i++)
        ce_strs_add(arena, &titles, kinds.at[i]->title);
    return ce_join_prose(arena, titles, "and");
}
