#include "project/files/kinds.h"

#include "base/path.h"

/* The first row that matches counts. Of a package's files, the first with dependencies does. */
static const ce_project_kind kinds[] = {
    {"uv.lock", "uv.lock", CE_ROLE_LOCK, ce_read_uv_lock},
    {"poetry.lock", "poetry.lock", CE_ROLE_LOCK, ce_read_poetry_lock},
    {"pixi.toml", "pixi.toml", CE_ROLE_LOCK, ce_read_pixi},
    {"pyproject.toml", "pyproject.toml", CE_ROLE_PACKAGE, ce_read_pyproject},
    {"setup.py", "setup.py", CE_ROLE_PACKAGE, ce_read_setup_py},
    {"setup.cfg", "setup.cfg", CE_ROLE_PACKAGE, ce_read_setup_cfg},
    {"requirements*.txt",
     "*requirement*.txt *requirement*.in *requirement*.pip requirements*.lock req.txt reqs*.txt",
     CE_ROLE_REQUIREMENTS, ce_read_requirements},
    {"environment.yml", "*.yml *.yaml", CE_ROLE_CONDA, ce_read_conda_environment},
    {"Dockerfile", "dockerfile dockerfile?* *?dockerfile containerfile*", CE_ROLE_IMAGE,
     ce_read_dockerfile},
    {"CMakeLists.txt", "CMakeLists.txt", CE_ROLE_BUILD, ce_read_cmake_lists},
};

ce_project_kinds ce_project_kinds_all(ce_arena *arena)
{
    ce_project_kinds all = {0};
    for (size_t i = 0; i < CE_COUNT(kinds); i++)
        CE_PUSH(arena, all, &kinds[i]);
    return all;
}

const ce_project_kind *ce_project_kind_of(ce_arena *arena, const char *path)
{
    for (size_t i = 0; i < CE_COUNT(kinds); i++) {
        ce_strs patterns = ce_split(arena, kinds[i].patterns, " ");
        for (size_t j = 0; j < patterns.len; j++)
            if (ce_glob(patterns.at[j], ce_path_name(path)))
                return &kinds[i];
    }
    return NULL;
}
