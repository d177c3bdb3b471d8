#include "project/tables/pixi.h"

#include "base/version.h"
#include "project/files/readers.h"
#include "project/tables/conda_environment.h"

typedef CE_VEC(const ce_data *) table_list;

static ce_strs feature_names(ce_arena *arena, const ce_data *environment)
{
    const ce_data *list =
        ce_data_is(environment, CE_DATA_TABLE) ? ce_data_get(environment, "features") : environment;
    return ce_data_texts(arena, list);
}

/* The CUDA that the driver must have. conda's builds run on any driver of their major version. */
static const ce_data *required_cuda(const ce_data *feature)
{
    const ce_data *cuda = ce_data_get(ce_data_get(feature, "system-requirements"), "cuda");
    return cuda && cuda->text && ce_version_valid(cuda->text) ? cuda : NULL;
}

ce_error *ce_pixi_offer(const ce_table_file *file, const ce_data *pixi, ce_optionals *optionals)
{
    const ce_data *environments = ce_data_get(pixi, "environments");
    CE_TRY(ce_table_expect(file, environments, CE_DATA_TABLE));
    CE_EACH_CHILD (environment, environments) {
        ce_strs features = feature_names(file->arena, environment);
        const char *cuda = NULL;
        for (size_t i = 0; !cuda && i < features.len; i++) {
            const ce_data *required =
                required_cuda(ce_data_get(ce_data_get(pixi, "feature"), features.at[i]));
            cuda = ce_cuda_of_variant(file->arena, features.at[i]);
            if (!cuda && required)
                cuda = ce_version_head(file->arena, required->text, 1);
        }
        ce_optional *optional = NULL;
        if (cuda || !ce_streq(environment->key, "default"))
            CE_TRY(ce_optionals_add(file, environment, environment->key, optionals, &optional));
        if (optional && cuda && !ce_cuda_of_variant(file->arena, optional->name))
            optional->cuda = cuda;
    }
    return NULL;
}

static ce_error *add_conda(const ce_table_file *file, const ce_data *entry)
{
    const char *version = entry->text ? entry->text : ce_data_text(entry, "version");
    const char *channel = ce_data_text(entry, "channel"), *build = ce_data_text(entry, "build");
    if (ce_data_get(entry, "path") || ce_data_get(entry, "git")) {
        ce_declared_warn(file->arena, file->out, ce_table_origin(file, entry),
                         "%.100s is built by pixi, so it is passed over", entry->key);
        return NULL;
    }
    const char *spec = ce_format(file->arena, "%s::%s %s %s", channel ? channel : "", entry->key,
                                 version ? version : "*", build ? build : "");
    return ce_conda_add(file, entry, channel ? spec : spec + strlen("::"));
}

static ce_error *add_pypi(const ce_table_file *file, const ce_data *entry)
{
    const char *version = entry->text ? entry->text : ce_data_text(entry, "version");
    const char *index = ce_data_text(entry, "index");
    if (!version || ce_streq(version, "*"))
        version = "";
    ce_required required;
    CE_TRY(ce_table_named(
        file, entry, entry->key, ce_data_get(entry, "extras"),
        ce_format(file->arena, "%s%s", ce_is_digit(*version) ? "==" : "", version), &required));
    required.requirement.marker = ce_data_text(entry, "env-markers");
    if (index)
        CE_TRY(ce_table_place(file, entry, index, &required.index));
    CE_TRY(ce_table_location(file, entry, &required));
    return ce_table_add(file, &required, &file->out->dependencies);
}

/* A target's entry replaces that of the same name in a wider target or in the feature itself. */
static ce_error *add_tables(const ce_table_file *file, const ce_data *feature, const char *key)
{
    ce_strs targets = ce_conda_platform_names(file);
    table_list tables = {0};
    CE_PUSH(file->arena, tables, ce_data_get(feature, key));
    for (size_t i = 0; i < targets.len; i++)
        CE_PUSH(file->arena, tables,
                ce_data_get(ce_data_get(ce_data_get(feature, "target"), targets.at[i]), key));
    for (size_t i = 0; i < tables.len; i++) {
        CE_TRY(ce_table_expect(file, tables.at[i], CE_DATA_TABLE));
        CE_EACH_CHILD (entry, tables.at[i]) {
            bool replaced = false;
            for (size_t j = i + 1; j < tables.len; j++)
                replaced |= ce_data_get(tables.at[j], entry->key) != NULL;
            if (!replaced)
                CE_TRY(ce_starts_with(key, "pypi") ? add_pypi(file, entry)
                                                   : add_conda(file, entry));
        }
    }
    return NULL;
}

static ce_error *add_feature(const ce_table_file *file, const ce_data *feature)
{
    static const char *const keys[] = {"dependencies", "host-dependencies", "build-dependencies",
                                       "pypi-dependencies"};
    for (size_t i = 0; i < CE_COUNT(keys); i++)
        CE_TRY(add_tables(file, feature, keys[i]));
    return NULL;
}

/* These stand in a feature, or in the table that describes the workspace. */
static ce_error *add_settings(const ce_table_file *file, const ce_data *table)
{
    ce_declared *out = file->out;
    const ce_data *options = ce_data_get(table, "pypi-options"), *cuda = required_cuda(table);
    ce_stated_list index = {0};
    CE_TRY(ce_table_add_places(file, ce_data_get(options, "index-url"), &index));
    if (index.len)
        ce_state(&out->index, index.at[0].value, index.at[0].origin);
    ce_conda_take_channels(file, ce_data_get(table, "channels"));
    if (cuda)
        ce_state(&out->cuda, ce_version_head(file->arena, cuda->text, 1),
                 ce_table_origin(file, cuda));
    CE_TRY(
        ce_table_add_places(file, ce_data_get(options, "extra-index-urls"), &out->extra_indexes));
    return ce_table_add_places(file, ce_data_get(options, "find-links"), &out->find_links);
}

static table_list chosen_environments(const ce_table_file *file, const ce_data *pixi,
                                      const ce_optionals *optionals)
{
    const ce_data *environments = ce_data_get(pixi, "environments");
    table_list chosen = {0};
    CE_EACH_CHILD (environment, environments)
        if (ce_optionals_taken(optionals, ce_package_name(file->arena, environment->key)))
            CE_PUSH(file->arena, chosen, environment);
    if (!chosen.len)
        CE_PUSH(file->arena, chosen, ce_data_get(environments, "default"));
    return chosen;
}

ce_error *ce_pixi_add(const ce_table_file *file, const ce_data *pixi, ce_optionals *optionals)
{
    if (!pixi)
        return NULL;
    ce_arena *arena = file->arena;
    table_list environments = chosen_environments(file, pixi, optionals), features = {0};
    ce_map seen = {.arena = arena};
    bool with_default = false;
    for (size_t i = 0; i < environments.len; i++) {
        ce_strs names = feature_names(arena, environments.at[i]);
        with_default |= !ce_table_is_true(environments.at[i], "no-default-feature");
        for (size_t j = 0; j < names.len; j++) {
            if (ce_map_get(&seen, names.at[j], NULL))
                continue;
            ce_map_put(&seen, names.at[j], 0);
            CE_PUSH(arena, features, ce_data_get(ce_data_get(pixi, "feature"), names.at[j]));
            ce_optionals_take(arena, optionals, ce_package_name(arena, names.at[j]));
        }
    }
    if (with_default)
        CE_TRY(add_feature(file, pixi));
    for (size_t i = 0; i < features.len; i++)
        CE_TRY(add_feature(file, features.at[i]));
    CE_PUSH(arena, features, ce_data_get(pixi, "workspace"));
    CE_PUSH(arena, features, ce_data_get(pixi, "project"));
    CE_PUSH(arena, features, with_default ? pixi : NULL);
    for (size_t i = 0; i < features.len; i++)
        CE_TRY(add_settings(file, features.at[i]));
    ce_conda_drop_replaced(file);
    return NULL;
}

ce_error *ce_read_pixi(ce_arena *arena, const char *path, const ce_declared_options *options,
                       ce_declared *out)
{
    ce_table_file file;
    ce_optionals optionals = {0};
    CE_TRY(ce_table_open(arena, path, CE_FILE_TOML, options, out, &file));
    optionals.may_lack_some = ce_table_has_beside(&file, "pyproject.toml");
    CE_TRY(ce_pixi_offer(&file, file.root, &optionals));
    CE_TRY(ce_optionals_choose(&file, &optionals));
    return ce_pixi_add(&file, file.root, &optionals);
}
