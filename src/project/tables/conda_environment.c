/* conda's environment.yml. */
#include "project/tables/conda_environment.h"

#include "machine/machine.h"
#include "project/files/conda_names.h"
#include "project/files/conda_spec.h"
#include "project/files/readers.h"
#include "requirement/specifier.h"

ce_error *ce_conda_add(const ce_table_file *file, const ce_data *node, const char *spec)
{
    if (file->out->dependencies.len >= CE_MOST_ENTRIES)
        return ce_table_error(
            file, node, ce_fail(CE_BAD_INPUT, "there are more than %d packages", CE_MOST_ENTRIES));
    return ce_table_error(
        file, node, ce_add_conda_spec(file->arena, spec, ce_table_origin(file, node), file->out));
}

void ce_conda_take_channels(const ce_table_file *file, const ce_data *channels)
{
    CE_EACH_CHILD (channel, channels) {
        const char *name = channel->text ? channel->text : ce_data_text(channel, "channel");
        if (name)
            ce_state(&file->out->cuda, ce_conda_cuda_label(file->arena, name),
                     ce_table_origin(file, channel));
    }
}

void ce_conda_drop_replaced(const ce_table_file *file)
{
    ce_required_list *list = &file->out->dependencies, kept = {0};
    ce_map by_pip = {.arena = file->arena};
    for (size_t i = 0; i < list->len; i++)
        if (!list->at[i].from_conda && list->at[i].requirement.name)
            ce_map_put(&by_pip, list->at[i].requirement.name, i);
    for (size_t i = 0; i < list->len; i++) {
        const ce_required *one = &list->at[i];
        size_t at = 0;
        if (one->from_conda && ce_map_get(&by_pip, one->requirement.name, &at)) {
            const ce_requirement *pip = &list->at[at].requirement;
            const char *pinned = ce_specifiers_pinned(file->arena, one->requirement.specifiers);
            bool agrees = !pip->specifiers.len ||
                          (pinned && !ce_specifiers_pinned(file->arena, pip->specifiers) &&
                           ce_specifiers_meet(file->arena, pip->specifiers, pinned, pinned));
            if (list->at[at].location || !agrees)
                continue;
        }
        CE_PUSH(file->arena, kept, *one);
    }
    *list = kept;
}

ce_strs ce_conda_platform_names(const ce_table_file *file)
{
    const char *platform = file->options.markers.platform,
               *processor = ce_wheel_processor(platform);
    if (ce_platform_is_windows(platform))
        return CE_STRS(file->arena, "win", "win-64");
    return CE_STRS(
        file->arena, "unix", "linux",
        ce_format(file->arena, "linux-%s", ce_streq(processor, "x86_64") ? "64" : processor));
}

static ce_error *add_pip_list(const ce_table_file *file, const ce_data *list)
{
    CE_TRY(ce_table_expect(file, list, CE_DATA_ARRAY));
    CE_EACH_CHILD (line, list) {
        CE_TRY(ce_table_expect(file, line, CE_DATA_STRING));
        if (line->text)
            CE_TRY(ce_read_requirement_line(
                file->arena, ce_replace(file->arena, line->text, "\xC0\x80", "\x01"),
                ce_table_origin(file, line), &file->options, file->out));
    }
    return NULL;
}

/* A mapping holds pip's list, or mamba's "sel(linux): package". */
static ce_error *add_mapping(const ce_table_file *file, const ce_data *mapping)
{
    ce_strs names = ce_conda_platform_names(file);
    CE_TRY(ce_table_expect(file, mapping, CE_DATA_TABLE));
    CE_EACH_CHILD (entry, mapping) {
        bool selector = ce_glob("sel(*)", entry->key) && entry->text;
        if (ce_streq_case(entry->key, "pip"))
            CE_TRY(add_pip_list(file, entry));
        else if (!selector)
            ce_declared_warn(file->arena, file->out, ce_table_origin(file, entry),
                             "\"%.80s:\" is passed over", entry->key);
        else if (ce_strs_has(names,
                             ce_strndup(file->arena, entry->key + 4, strlen(entry->key) - 5)))
            CE_TRY(ce_conda_add(file, entry, entry->text));
    }
    return NULL;
}

ce_error *ce_read_conda_environment(ce_arena *arena, const char *path,
                                    const ce_declared_options *options, ce_declared *out)
{
    ce_table_file file;
    CE_TRY(ce_table_open(arena, path, CE_FILE_YAML, options, out, &file));
    const ce_data *dependencies = ce_data_get(file.root, "dependencies");
    /* Many other things are written in YAML, and some have names such as env.yaml. */
    if (!dependencies)
        ce_declared_warn(arena, out, ce_table_origin(&file, NULL),
                         "it has no list of dependencies, as conda's files do");
    CE_TRY(ce_table_expect(&file, dependencies, CE_DATA_ARRAY));
    CE_EACH_CHILD (item, dependencies)
        CE_TRY(item->text ? ce_conda_add(&file, item, item->text) : add_mapping(&file, item));
    ce_conda_take_channels(&file, ce_data_get(file.root, "channels"));
    ce_conda_drop_replaced(&file);
    return NULL;
}
