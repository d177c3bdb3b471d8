#include "prefix/layout.h"

#include "base/path.h"
#include "prefix/bare_libraries.h"
#include "prefix/place.h"
#include "source/source.h"

typedef struct {
    const char *path, *target; /* both below the prefix */
} pending_link;

typedef struct {
    ce_arena *arena;
    ce_tree *tree;
    CE_VEC(pending_link) links;
} arrangement;

static const char *relative_link(ce_arena *arena, const char *path, const char *target)
{
    size_t shared = 0;
    for (size_t i = 0; path[i] && path[i] == target[i]; i++)
        if (path[i] == '/')
            shared = i + 1;
    ce_buf link = {.arena = arena};
    for (const char *c = path + shared; *c; c++)
        if (*c == '/')
            ce_buf_add(&link, "../");
    ce_buf_add(&link, target + shared);
    return ce_buf_text(&link);
}

void ce_layout_link(ce_tree *tree, const char *path, const char *target)
{
    if (!ce_tree_get(tree, path))
        ce_tree_put(
            tree, (ce_node){.path = path, .link = relative_link(tree->index.arena, path, target)});
}

/* A link follows its target to its new place. One whose target has none is dropped. */
static void place_link(arrangement *a, const ce_place_rules *rules, const ce_member *member,
                       const char *path)
{
    ce_place_rules any_part = *rules;
    any_part.parts = (ce_strs){0};
    const char *folder = ce_path_parent(a->arena, member->path);
    const char *target = ce_path_clean(a->arena, ce_path(a->arena, folder, member->link));
    ce_place place;
    if (member->link[0] != '/' && ce_place_member(a->arena, &any_part, target, &place) &&
        !ce_streq(place.path, path))
        CE_PUSH(a->arena, a->links, (pending_link){.path = path, .target = place.path});
}

/* Programs look for CUPTI in extras/CUPTI, and the loader path has only the main library folder. */
static const char *second_place_of_cupti(ce_arena *arena, const ce_place_rules *rules,
                                         const char *path)
{
    const char *libraries = rules->target ? ce_library_folder(arena, rules->target) : "bin";
    const char *rest = ce_path_below(path, ce_include_folder(arena, rules->target));
    if (rest)
        return ce_path(arena, "extras/CUPTI/include", rest);
    /* On Windows the folder has had several names, such as libx64 and lib/arm64. */
    if (!rules->target && ce_glob("extras/CUPTI/lib*.dll", path))
        return ce_path(arena, libraries, ce_path_name(path));
    rest = ce_path_below(path, "extras/CUPTI/lib64");
    if (rest && rules->target)
        return ce_path(arena, libraries, rest);
    return ce_starts_with(path, "extras/")
               ? NULL
               : ce_path(arena, "extras/CUPTI/lib64", ce_path_name(path));
}

/* Its path is NULL for a member that is left out. Only the result is kept in the arena. */
static ce_place place_of(ce_arena *arena, const ce_place_rules *rules, const char *member)
{
    ce_arena *scratch = ce_arena_new();
    ce_place place;
    bool wanted = ce_place_member(scratch, rules, member, &place);
    place.path = wanted ? ce_strdup(arena, place.path) : NULL;
    ce_arena_free(scratch);
    return place;
}

static ce_place *places_of(ce_arena *arena, const ce_place_rules *rules, ce_members members)
{
    ce_place *places = ce_alloc(arena, members.len * sizeof *places);
    ce_strs versioned = {0};
    for (size_t i = 0; i < members.len; i++) {
        places[i] = place_of(arena, rules, members.at[i].path);
        if (places[i].versioned)
            ce_strs_add(arena, &versioned, places[i].component->name);
    }
    for (size_t i = 0; i < members.len; i++)
        if (places[i].wrapper && ce_strs_has(versioned, places[i].component->name))
            places[i].path = NULL;
    return places;
}

static void place_entry(arrangement *a, const ce_place_rules *rules, const ce_entry *entry)
{
    const ce_place *places = places_of(a->arena, rules, entry->members);
    ce_map best = {.arena = a->arena};
    for (size_t i = 0; i < entry->members.len; i++) {
        ce_place place = places[i];
        size_t rival = 0;
        if (place.path &&
            (!ce_map_get(&best, place.path, &rival) || places[rival].priority < place.priority))
            ce_map_put(&best, place.path, i);
    }
    for (size_t i = 0; i < entry->members.len; i++) {
        const ce_member *member = &entry->members.at[i];
        const char *path = places[i].path;
        size_t winner = 0;
        if (!path)
            continue;
        ce_map_get(&best, path, &winner);
        if (member->link)
            place_link(a, rules, member, path);
        else if (winner == i || entry->members.at[winner].link)
            ce_tree_put(a->tree, (ce_node){.path = path, .entry = entry, .member = member});
        const char *second = ce_streq(places[i].component->name, "cupti")
                                 ? second_place_of_cupti(a->arena, rules, path)
                                 : NULL;
        if (second && member->link)
            CE_PUSH(a->arena, a->links, (pending_link){.path = second, .target = path});
        else if (second)
            ce_tree_put(a->tree, (ce_node){.path = second, .entry = entry, .member = member});
    }
}

static void place_as_is(arrangement *a, const char *folder, const ce_entry *entry)
{
    for (size_t i = 0; i < entry->members.len; i++) {
        const ce_member *member = &entry->members.at[i];
        ce_tree_put(a->tree, (ce_node){.path = ce_path(a->arena, folder, member->path),
                                       .entry = entry,
                                       .member = member});
    }
}

/* Links may lead to links, so this repeats until a pass adds none. */
static void add_links(arrangement *a)
{
    for (size_t before = 0; before != a->tree->nodes.len;) {
        before = a->tree->nodes.len;
        for (size_t i = 0; i < a->links.len; i++)
            if (ce_tree_get(a->tree, a->links.at[i].target))
                ce_layout_link(a->tree, a->links.at[i].path, a->links.at[i].target);
    }
}

static bool holds(const ce_tree *tree, const ce_entry *entry, const char *pattern)
{
    for (size_t i = 0; i < tree->nodes.len; i++)
        if (tree->nodes.at[i].entry == entry && ce_glob(pattern, tree->nodes.at[i].path))
            return true;
    return false;
}

static ce_strs missing_key_files(ce_arena *arena, const ce_tree *tree, const ce_artifact *artifact,
                                 const ce_place_rules *rules, const ce_entry *entry)
{
    static const struct {
        const char *part, *name, *pattern, *windows_pattern;
    } keys[] = {
        {"nvcc:bin", "nvcc", "bin/nvcc", "bin/nvcc.exe"},
        {"cudart:lib", "the cudart library", "*/lib/libcudart.so*", "bin*/cudart*.dll"},
        {"cudart:dev", "CUDA's headers", "*/include/cuda*.h", "include/cuda*.h"},
    };
    ce_strs missing = {0};
    for (size_t i = 0; !rules->component && i < CE_COUNT(keys); i++)
        if (ce_strs_has(artifact->parts, keys[i].part) &&
            !holds(tree, entry, rules->target ? keys[i].pattern : keys[i].windows_pattern))
            CE_PUSH(arena, missing, keys[i].name);
    const ce_component *library = rules->component;
    if (library && library->files.len &&
        !holds(tree, entry,
               ce_format(arena, rules->target ? "*/lib/lib%s.so*" : "bin*/%s.dll",
                         library->files.at[0])))
        CE_PUSH(arena, missing, ce_format(arena, "a %s library for this platform", library->title));
    return missing;
}

static ce_error *check_key_files(ce_arena *arena, const ce_tree *tree, const ce_artifact *artifact,
                                 const ce_place_rules *rules, const ce_item *item)
{
    enum { MOST_NAMES = 20 };
    ce_strs missing = missing_key_files(arena, tree, artifact, rules, item->entry);
    if (!missing.len)
        return NULL;
    ce_strs found = item->entry->top_names;
    found.len = CE_MIN(found.len, MOST_NAMES);
    ce_error *err = ce_fail(CE_BAD_ARCHIVE, "%s lacks %s; it holds %s%s",
                            ce_path_name(artifact->path), ce_join_prose(arena, missing, "and"),
                            found.len ? ce_join(arena, found, ", ") : "nothing",
                            item->entry->top_names.len > MOST_NAMES ? " and more" : "");
    if (item->held && !artifact->local)
        return ce_hint(err,
                       "the download is kept at %s; please report this message, or try another "
                       "release or `--source conda`",
                       item->held);
    return ce_hint(err, "check that it is NVIDIA's local installer or archive for this platform");
}

ce_error *ce_layout_archives(ce_ctx *ctx, const ce_plan *plan, const ce_item *items, ce_tree *tree)
{
    arrangement a = {.arena = ctx->arena, .tree = tree};
    for (size_t i = 0; i < plan->artifacts.len; i++) {
        const ce_artifact *artifact = &plan->artifacts.at[i];
        if (artifact->folder) {
            place_as_is(&a, artifact->folder, items[i].entry);
            continue;
        }
        ce_place_rules rules;
        CE_TRY(ce_place_rules_for(ctx, plan, artifact, &rules));
        place_entry(&a, &rules, items[i].entry);
        if (!rules.component || ce_source_of(artifact) == &ce_source_file)
            CE_TRY(check_key_files(ctx->arena, tree, artifact, &rules, &items[i]));
    }
    add_links(&a);
    for (size_t i = 0; i < plan->artifacts.len; i++) {
        const ce_artifact *artifact = &plan->artifacts.at[i];
        if (artifact->folder || !ce_source_of(artifact)->bare_libraries)
            continue;
        ce_place_rules rules;
        CE_TRY(ce_place_rules_for(ctx, plan, artifact, &rules));
        CE_TRY(ce_complete_libraries(ctx->arena, &rules, artifact, items[i].entry, tree));
    }
    return NULL;
}
