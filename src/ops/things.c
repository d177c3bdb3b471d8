#include "ops/things.h"

#include "base/version.h"
#include "features/feature.h"
#include "manifest/inventory.h"

typedef struct {
    ce_ctx *ctx;
    ce_arena *arena;
    const ce_inventory *inventory;
    ce_strs known;
} checker;

ce_error *ce_part_names(ce_ctx *ctx, ce_strs *names)
{
    *names = (ce_strs){0};
    const ce_inventory *inventory = NULL;
    CE_TRY(ce_inventory_load(ctx, &inventory));
    for (size_t i = 0; i < inventory->components.len; i++) {
        const ce_component *component = &inventory->components.at[i];
        if (ce_streq(component->group, "skipped"))
            continue;
        CE_PUSH(ctx->arena, *names, component->name);
        if (ce_strs_has(component->kinds, "static"))
            CE_PUSH(ctx->arena, *names, ce_format(ctx->arena, "%s-static", component->name));
    }
    for (const ce_feature *const *feature = ce_features; *feature; feature++)
        if ((*feature)->names)
            CE_TRY((*feature)->names(ctx, names));
    return NULL;
}

/* The thing that holds a file or a program of this name, such as cublasLt or ncu. */
static const char *holder_of(const checker *c, const char *name)
{
    for (size_t i = 0; i < c->inventory->components.len; i++) {
        const ce_component *component = &c->inventory->components.at[i];
        const char *statics = ce_format(c->arena, "%s-static", component->name);
        if (!ce_streq(component->group, "skipped") && ce_matches_any(component->files, name))
            return strstr(name, "static") && ce_strs_has(c->known, statics) ? statics
                                                                            : component->name;
    }
    return NULL;
}

static ce_strs nearest_names(const checker *c, const char *typed)
{
    enum { MOST = 3 };
    const char *name = ce_starts_with(typed, "lib") ? typed + strlen("lib") : typed;
    const char *holder = holder_of(c, name);
    ce_strs nearest = CE_STRS(c->arena, holder), rest = c->known;
    name = ce_starts_with(name, "cuda-") && !holder ? name + strlen("cuda-") : name;
    while (nearest.len < MOST) {
        ce_strs others = {0};
        for (size_t i = 0; i < rest.len; i++)
            if (!ce_strs_has(nearest, rest.at[i]) &&
                ce_thing_is_static(rest.at[i]) == (strstr(name, "stat") != NULL))
                CE_PUSH(c->arena, others, rest.at[i]);
        const char *guess = ce_suggest(typed, others);
        guess = guess ? guess : ce_suggest(name, others);
        if (!guess)
            break;
        CE_PUSH(c->arena, nearest, guess);
    }
    return nearest;
}

static ce_strs known_names(const checker *c, bool is_static)
{
    ce_strs names = {0};
    for (size_t i = 0; i < c->known.len; i++)
        if (ce_thing_is_static(c->known.at[i]) == is_static)
            CE_PUSH(c->arena, names, c->known.at[i]);
    return names;
}

static ce_error *check_known(const checker *c, const char *word, const char *name)
{
    if (ce_strs_has(c->known, name))
        return NULL;
    ce_error *err = ce_fail(CE_USAGE, "%s knows no \"%.100s\"", word, name);
    ce_catalog catalog;
    if (ce_version_typed(c->arena, name))
        return ce_hint(err, "that is a version of CUDA, which `cudaenv install %s` takes",
                       ce_version_typed(c->arena, name));
    if (ce_ok(ce_catalog_load(c->ctx, &catalog)) && ce_framework_of(&catalog, name))
        return ce_hint(err, "for what a framework needs, use `cudaenv install --for %s`", name);
    ce_strs nearest = nearest_names(c, name);
    if (nearest.len)
        return ce_hint(err, "did you mean %s?", ce_join_prose(c->arena, nearest, "or"));
    if (strstr(name, "static"))
        return ce_hint(err, "static libraries come one at a time: %s",
                       ce_join(c->arena, known_names(c, true), ", "));
    return ce_hint(err, "choose from %s, and COMPONENT-static; for a framework, use --for",
                   ce_join(c->arena, known_names(c, false), ", "));
}

ce_error *ce_resembles_thing(ce_ctx *ctx, const char *name, bool *resembles)
{
    checker c = {.ctx = ctx, .arena = ctx->arena};
    ce_catalog catalog;
    CE_TRY(ce_inventory_load(ctx, &c.inventory));
    CE_TRY(ce_part_names(ctx, &c.known));
    CE_TRY(ce_catalog_load(ctx, &catalog));
    *resembles = ce_strs_has(c.known, name) || ce_version_typed(c.arena, name) ||
                 ce_framework_of(&catalog, name) || nearest_names(&c, name).len ||
                 ce_streq(name, "static") || ce_thing_is_static(name);
    return NULL;
}

static ce_error *takes_no_version(const char *word, const char *name)
{
    return ce_hint(ce_fail(CE_USAGE, "%s %s takes no version", word, name),
                   "leave it out; a toolkit's own components come in the toolkit's version");
}

static ce_error *check_addition(const checker *c, const char *word, ce_addition addition)
{
    CE_TRY(check_known(c, word, addition.name));
    const ce_component *component = ce_component_find(c->inventory, addition.name);
    if (!addition.version)
        return NULL;
    if (ce_thing_is_static(addition.name) || (component && !ce_streq(component->group, "addons") &&
                                              !ce_streq(component->group, "skipped")))
        return takes_no_version(word, addition.name);
    if (ce_version_valid(addition.version))
        return NULL;
    return ce_hint(
        ce_fail(CE_USAGE, "\"%.100s\" is not a version of %s", addition.version, addition.name),
        "type it like `%s cudnn=8.9`", word);
}

ce_error *ce_check_things(ce_ctx *ctx, const ce_request *request, const char *with,
                          const char *without)
{
    checker c = {.ctx = ctx, .arena = ctx->arena};
    CE_TRY(ce_inventory_load(ctx, &c.inventory));
    CE_TRY(ce_part_names(ctx, &c.known));
    for (size_t i = 0; i < request->without.len; i++) {
        const char *typed = request->without.at[i];
        const char *name = ce_strndup(c.arena, typed, strcspn(typed, "="));
        CE_TRY(check_known(&c, without, name));
        if (!ce_streq(name, typed))
            return takes_no_version(without, name);
    }
    for (size_t i = 0; i < request->with.len; i++) {
        const char *name = request->with.at[i].name;
        CE_TRY(check_addition(&c, with, request->with.at[i]));
        if (ce_strs_has(request->without, name) ||
            ce_strs_has(request->without, ce_thing_component(c.arena, name)))
            return ce_hint(ce_fail(CE_USAGE, "%s is in both %s and %s", name, with, without),
                           "keep one of them");
    }
    return NULL;
}
