/* The licences of the environment's libraries that are shipped. */
#include "ship/steps.h"

#include "base/path.h"
#include "platform/os.h"
#include "prefix/tree.h"

static ce_error *add_license(ce_shipping *s, const char *package, const char *source)
{
    const char *path = ce_path(s->arena, "licenses", package, ce_path_name(source));
    if (ce_map_get(&s->by_path, s->out->windows ? ce_lower(s->arena, path) : path, NULL))
        return NULL;
    ce_file_info info = ce_os_stat(source);
    if (info.kind != CE_FILE_REGULAR)
        return ce_hint(
            ce_fail(CE_NOT_FOUND, "the licence %s is missing", ce_os_native_path(s->arena, source)),
            "run `cudaenv verify %s --repair`", s->env->name);
    return ce_ship_add(
        s, (ce_shipped_file){
               .kind = CE_SHIPPED_LICENSE, .path = path, .source = source, .size = info.size});
}

/* The store entry that a file of the environment was made from, or NULL. */
static const char *entry_of(ce_shipping *s, ce_made_files made, const ce_shipped_file *file)
{
    const char *real = ce_os_realpath(s->arena, file->source);
    for (size_t i = 0; real && i < made.len; i++)
        if (made.at[i].entry && made.at[i].size == file->size &&
            ce_streq(real,
                     ce_os_realpath(s->arena, ce_path(s->arena, s->env->prefix, made.at[i].path))))
            return made.at[i].entry;
    return NULL;
}

static const ce_artifact *artifact_of(const ce_plan *plan, const char *entry)
{
    for (size_t i = 0; entry && i < plan->artifacts.len; i++)
        if (ce_streq(plan->artifacts.at[i].entry, entry))
            return &plan->artifacts.at[i];
    return NULL;
}

/* NVIDIA's are gathered in one folder. A compiler's packages lie as they came. */
static bool is_license(const char *path)
{
    return ce_starts_with(path, "licenses/") || strstr(path, "/licenses/") ||
           ce_glob("*/share/doc/*/copyright", path);
}

static ce_error *add_archives_own(ce_shipping *s, ce_made_files made, const ce_artifact *artifact,
                                  bool *found)
{
    for (size_t i = 0; i < made.len; i++) {
        if (!artifact->entry || !ce_streq(made.at[i].entry, artifact->entry) ||
            !is_license(made.at[i].path))
            continue;
        *found = true;
        CE_TRY(add_license(s, artifact->name, ce_path(s->arena, s->env->prefix, made.at[i].path)));
    }
    return NULL;
}

/* Some archives leave their licence out. The toolkit's others have the same one, under that name.
 */
static ce_error *add_siblings(ce_shipping *s, ce_made_files made, const ce_artifact *artifact,
                              bool *found)
{
    const ce_plan *plan = &s->env->plan;
    for (size_t i = 0; !*found && artifact->license && i < plan->artifacts.len; i++) {
        const ce_artifact *other = &plan->artifacts.at[i];
        if (ce_streq(other->license, artifact->license) &&
            ce_streq(ce_artifact_product(plan, other), ce_artifact_product(plan, artifact)) &&
            !other->folder && !artifact->folder)
            CE_TRY(add_archives_own(s, made, other, found));
    }
    return NULL;
}

/* An adopted toolkit has no list of files. NVIDIA's installer leaves the toolkit's licence here. */
static ce_error *add_toolkits_own(ce_shipping *s, bool *found)
{
    static const char *const places[] = {"EULA.txt", "doc/EULA.txt", "LICENSE"};
    for (size_t i = 0; i < CE_COUNT(places); i++) {
        const char *path = ce_path(s->arena, s->env->prefix, places[i]);
        if (!ce_is_file(path))
            continue;
        *found = true;
        CE_TRY(add_license(s, "toolkit", path));
    }
    return NULL;
}

static bool is_add_on(const ce_module *m)
{
    return m->nvidia && !ce_streq(m->library.product, CE_TOOLKIT_PRODUCT);
}

static const char *title_of(ce_shipping *s, const ce_module *m, const ce_artifact *artifact)
{
    const ce_component *component =
        m->nvidia && m->library.component
            ? ce_component_find(s->diagnosis.inventory, m->library.component)
            : NULL;
    const char *title = component ? component->title : m->name;
    return artifact && artifact->license ? ce_format(s->arena, "%s (%s)", title, artifact->license)
                                         : title;
}

ce_error *ce_ship_add_licenses(ce_shipping *s)
{
    ce_made_files made = {0};
    if (!s->env->adopted && s->env->plan.artifacts.len)
        CE_TRY(ce_hint(ce_made_files_read(s->arena, s->env->folder, &made),
                       "run `cudaenv verify %s --repair`", s->env->name));
    for (size_t i = 0; i < s->taken.len; i++) {
        ce_shipped_file *file = &s->out->files.at[s->taken.at[i].file];
        if (file->kind != CE_SHIPPED_ENV_LIBRARY)
            continue;
        const ce_module *module = s->taken.at[i].module;
        const ce_artifact *artifact = artifact_of(&s->env->plan, entry_of(s, made, file));
        file->artifact = artifact;
        bool found = false;
        if (artifact)
            CE_TRY(add_archives_own(s, made, artifact, &found));
        else if (!is_add_on(module))
            CE_TRY(add_toolkits_own(s, &found));
        if (artifact)
            CE_TRY(add_siblings(s, made, artifact, &found));
        if (!found)
            ce_strs_add(s->arena, &s->out->unlicensed, title_of(s, module, artifact));
    }
    if (s->out->unlicensed.len)
        ce_ship_warn(s,
                     "the environment holds no licence file for %s; get the terms from their "
                     "maker before you pass the folder on",
                     ce_join_prose(s->arena, s->out->unlicensed, "and"));
    return NULL;
}
