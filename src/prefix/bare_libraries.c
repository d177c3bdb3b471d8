#include "prefix/bare_libraries.h"

#include "base/path.h"
#include "base/version.h"
#include "binfmt/binary.h"
#include "platform/presence.h"
#include "prefix/driver_stubs.h"
#include "prefix/layout.h"

typedef struct {
    const char *path, *folder;
    const char *stem;   /* "cublas" */
    const char *number; /* "12" in libcublas.so.12; NULL when there is none */
} library;

static bool read_name(ce_arena *arena, const char *path, library *out)
{
    const char *name = ce_path_name(path), *ending = strstr(name, ".so");
    if (!ce_glob("lib*.so", name) && !ce_glob("lib*.so.*", name))
        return false;
    name += strlen("lib");
    *out = (library){.path = path,
                     .folder = ce_path_parent(arena, path),
                     .stem = ce_strndup(arena, name, (size_t)(ending - name)),
                     .number = ce_streq(ending, ".so") ? NULL : ending + strlen(".so.")};
    return true;
}

/* libnvvm.so is asked for as libnvvm.so.4 by what was linked with it. */
static ce_error *link_soname(ce_arena *arena, const ce_node *node, const library *l, ce_tree *tree)
{
    ce_binary binary;
    const char *file = ce_path(arena, node->entry->folder, node->member->path);
    ce_error *err = ce_binary_open(arena, file, &binary);
    if (ce_is_read_failure(err))
        return err;
    if (ce_ok(err) && binary.soname && !strchr(binary.soname, '/'))
        ce_layout_link(tree, ce_path(arena, l->folder, binary.soname), l->path);
    return NULL;
}

static void link_versions(ce_arena *arena, const library *l, const char *version, int parts,
                          ce_tree *tree)
{
    const char *plain = ce_format(arena, "%s/lib%s.so", l->folder, l->stem);
    ce_layout_link(tree, plain, l->path);
    if (parts)
        ce_layout_link(tree,
                       ce_format(arena, "%s.%s", plain, ce_version_head(arena, version, parts)),
                       l->path);
}

/* The library itself serves a linker as well as a stub of it does. */
static void link_stub(ce_arena *arena, const ce_place_rules *rules, const library *l, ce_tree *tree)
{
    const ce_component *component = rules->component;
    if (!ce_strs_has(rules->parts, ce_format(arena, "%s:dev", component->name)))
        return;
    for (size_t i = 0; i < component->stubs.len; i++)
        if (ce_glob(component->stubs.at[i], l->stem))
            ce_layout_link(tree, ce_format(arena, "%s/stubs/lib%s.so", l->folder, l->stem),
                           l->path);
}

ce_error *ce_complete_libraries(ce_arena *arena, const ce_place_rules *rules,
                                const ce_artifact *artifact, const ce_entry *entry, ce_tree *tree)
{
    if (!rules->target)
        return NULL;
    for (size_t i = 0, count = tree->nodes.len; i < count; i++) {
        const ce_node node = tree->nodes.at[i];
        library l;
        if (node.entry != entry || !read_name(arena, node.path, &l))
            continue;
        if (l.number)
            link_versions(arena, &l, artifact->version, rules->component->version_parts, tree);
        else
            CE_TRY(link_soname(arena, &node, &l, tree));
        link_stub(arena, rules, &l, tree);
    }
    return ce_add_driver_stub(arena, rules, tree);
}
