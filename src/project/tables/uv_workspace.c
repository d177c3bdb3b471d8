#include "project/tables/uv_workspace.h"

#include "base/path.h"
#include "platform/file.h"
#include "platform/owner.h"

enum { MOST_FOLDERS = 2000, MOST_PATTERNS = 200, HIGHEST_ROOT = 4 };

static ce_strs children_matching(ce_arena *arena, ce_strs folders, const char *pattern,
                                 size_t *budget)
{
    ce_strs found = {0};
    for (size_t i = 0; i < folders.len && *budget; i++) {
        ce_strs names = CE_STRS(arena, pattern);
        bool wild = strpbrk(pattern, "*?") != NULL;
        if (wild && !ce_ok(ce_os_list(arena, folders.at[i], &names)))
            continue;
        for (size_t j = 0; j < names.len && *budget; j++) {
            if (wild && (!ce_glob(pattern, names.at[j]) || *names.at[j] == '.'))
                continue;
            const char *path = ce_path_clean(arena, ce_path(arena, folders.at[i], names.at[j]));
            if (ce_is_folder(path)) {
                CE_PUSH(arena, found, path);
                --*budget;
            }
        }
    }
    return found;
}

static ce_error *expand(const ce_table_file *root, const char *keys, ce_strs *out)
{
    const ce_data *node = ce_table_at(root, keys);
    ce_strs patterns = ce_data_texts(root->arena, node);
    size_t budget = patterns.len > MOST_PATTERNS ? 0 : MOST_FOLDERS;
    for (size_t i = 0; i < patterns.len; i++) {
        ce_strs pieces = ce_split(root->arena, patterns.at[i], "/\\");
        ce_strs folders = CE_STRS(root->arena, root->folder);
        for (size_t j = 0; j < pieces.len; j++)
            folders = children_matching(root->arena, folders, pieces.at[j], &budget);
        for (size_t j = 0; j < folders.len; j++)
            ce_strs_add(root->arena, out, folders.at[j]);
    }
    if (budget)
        return NULL;
    return ce_table_error(root, node,
                          ce_fail(CE_BAD_INPUT,
                                  "the workspace has more than %d patterns or %d folders",
                                  MOST_PATTERNS, MOST_FOLDERS));
}

static ce_error *member_folders(const ce_table_file *root, ce_strs *out)
{
    ce_strs members = CE_STRS(root->arena, root->folder), excluded = {0};
    CE_TRY(expand(root, "tool.uv.workspace.members", &members));
    CE_TRY(expand(root, "tool.uv.workspace.exclude", &excluded));
    for (size_t i = 0; i < members.len; i++)
        if (!ce_strs_has(excluded, members.at[i]))
            CE_PUSH(root->arena, *out, members.at[i]);
    return NULL;
}

/* Leaves `root` NULL where the folder has no such file. */
static ce_error *open_in(const ce_table_file *project, const char *folder, ce_declared *out,
                         ce_table_file *file)
{
    const char *path = ce_path(project->arena, folder, "pyproject.toml");
    *file = (ce_table_file){0};
    return ce_is_file(path)
               ? ce_table_open(project->arena, path, CE_FILE_TOML, &project->options, out, file)
               : NULL;
}

/* Another user could plant a workspace in a shared folder above the project. */
static bool is_own(ce_arena *arena, const char *folder)
{
    ce_owned_file file = {0};
    return ce_ok(ce_os_read_owned(arena, ce_path(arena, folder, "pyproject.toml"), 0, &file)) &&
           !file.stranger;
}

/* A file outside the repository is not the project's, so the search ends at the repository's top.
 */
static ce_error *find_root(const ce_table_file *project, ce_table_file *root)
{
    ce_arena *arena = project->arena;
    const char *folder = project->folder;
    *root = *project;
    if (ce_table_at(project, "tool.uv.workspace"))
        return NULL;
    for (int level = 0; level < HIGHEST_ROOT && !ce_exists(ce_path(arena, folder, ".git"));
         level++) {
        folder = ce_path_parent(arena, folder);
        ce_declared *unlisted = CE_NEW(arena, ce_declared);
        ce_table_file above;
        ce_strs members = {0};
        if (!is_own(arena, folder) || !ce_ok(open_in(project, folder, unlisted, &above)) ||
            !above.root)
            continue;
        CE_TRY(member_folders(&above, &members));
        if (ce_strs_has(members, project->folder)) {
            *root = above;
            root->out = project->out;
            ce_strs_add(arena, &project->out->files, above.path);
            break;
        }
    }
    return NULL;
}

ce_error *ce_uv_workspace_find(const ce_table_file *project, ce_uv_workspace *out)
{
    *out = (ce_uv_workspace){0};
    CE_TRY(find_root(project, &out->file));
    ce_strs folders = {0};
    if (ce_table_at(&out->file, "tool.uv.workspace"))
        CE_TRY(member_folders(&out->file, &folders));
    for (size_t i = 0; i < folders.len; i++) {
        ce_table_file file;
        CE_TRY(open_in(project, folders.at[i], project->out, &file));
        const ce_data *name = file.root ? ce_table_at(&file, "project.name") : NULL;
        if (!name)
            continue;
        ce_required member;
        CE_TRY(ce_table_named(&file, name, name->text, NULL, "", &member));
        CE_TRY(ce_table_place(&file, name, folders.at[i], &member.location));
        member.editable = true;
        CE_PUSH(project->arena, out->members, member);
    }
    return NULL;
}
