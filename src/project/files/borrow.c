/* What the files that did not win still add. */
#include "base/map.h"
#include "base/path.h"
#include "base/version.h"
#include "platform/file.h"
#include "project/files/candidates.h"
#include "project/files/merge.h"
#include "project/files/reading.h"
#include "requirement/specifier.h"

enum { MOST_FRAMEWORKS = 256 };

typedef struct {
    ce_arena *arena;
    const ce_declared_options *options;
    const ce_candidate *loser;
    ce_declared *out;
    ce_required_list held, offered; /* the frameworks of each */
} borrower;

static ce_required_list frameworks_of(const borrower *b, const ce_declared *declared)
{
    ce_required_list list = {0};
    for (size_t i = 0; i < declared->dependencies.len && list.len < MOST_FRAMEWORKS; i++)
        if (ce_is_framework_package(b->options, declared->dependencies.at[i].requirement.name))
            CE_PUSH(b->arena, list, declared->dependencies.at[i]);
    return list;
}

/* tensorflow and tensorflow-gpu are two builds of one thing. */
static bool is_same_package(const char *a, const char *b)
{
    size_t length_a = strlen(a) - (ce_ends_with(a, "-gpu") ? 4 : 0);
    size_t length_b = strlen(b) - (ce_ends_with(b, "-gpu") ? 4 : 0);
    return length_a == length_b && !strncmp(a, b, length_a);
}

/* A file whose pins the winner rules out is of another age, and so is all else that it says. */
static bool agrees(const borrower *b)
{
    for (size_t i = 0; i < b->offered.len; i++)
        for (size_t j = 0; j < b->held.len; j++) {
            const ce_requirement *offered = &b->offered.at[i].requirement,
                                 *held = &b->held.at[j].requirement;
            if (!is_same_package(offered->name, held->name))
                continue;
            ce_strs both = {0};
            ce_strs_append(b->arena, &both, offered->specifiers);
            ce_strs_append(b->arena, &both, held->specifiers);
            if (!ce_specifiers_meet(b->arena, both, "0", NULL))
                return false;
        }
    return true;
}

/* `extends` says that the loser installs the winner's file too, so the two go together. Otherwise a
 * package is taken only if nothing that the winner says of a framework bears on it. */
static bool adds_to_winner(const borrower *b, const ce_required *offered, bool extends)
{
    size_t rank = ce_framework_rank(b->options, offered->requirement.name);
    bool named = false, outranked = false, outranked_by_pin = false;
    for (size_t i = 0; i < b->held.len; i++) {
        const ce_required *held = &b->held.at[i];
        bool same = is_same_package(held->requirement.name, offered->requirement.name);
        bool pinned = ce_required_is_pinned(b->arena, held);
        bool ahead = !same && ce_framework_rank(b->options, held->requirement.name) < rank;
        if (same && pinned)
            return offered->requirement.local && !held->requirement.local && !held->location;
        named |= same;
        outranked |= ahead;
        outranked_by_pin |= ahead && pinned;
    }
    bool pins = ce_required_is_pinned(b->arena, offered);
    if (!named)
        return !outranked || (pins && extends) || offered->requirement.local;
    return pins && !offered->location && (extends || !outranked_by_pin);
}

static void borrow_frameworks(const borrower *b, bool extends)
{
    ce_strs taken = {0};
    for (size_t i = 0; i < b->offered.len; i++) {
        ce_required one = b->offered.at[i];
        if (!adds_to_winner(b, &one, extends))
            continue;
        one.borrowed = true;
        one.hashes = (ce_strs){0};
        one.index = one.index ? one.index : b->loser->declared.index.value;
        CE_PUSH(b->arena, b->out->dependencies, one);
        if (taken.len < 4)
            ce_strs_add(b->arena, &taken, ce_requirement_text(b->arena, &one.requirement));
    }
    if (!taken.len)
        return;
    ce_merge_indexes(b->arena, b->out, &b->loser->declared);
    CE_PUSH(b->arena, b->out->reasons,
            ce_format(b->arena, "%s adds %s", ce_os_native_path(b->arena, b->loser->name),
                      ce_join_prose(b->arena, taken, "and")));
}

/* requirements-gpu.txt or environment.yml often holds only what requirements.txt leaves out. And
 * where no file is the main one, the Dockerfile says which belong together. */
static void borrow_the_rest(const borrower *b)
{
    ce_map named = {.arena = b->arena};
    for (size_t i = 0; i < b->out->dependencies.len; i++) {
        const char *name = b->out->dependencies.at[i].requirement.name;
        if (name)
            ce_map_put(&named, name, 0);
    }
    ce_required_list rest = {0};
    for (size_t i = 0; i < b->loser->declared.dependencies.len; i++) {
        const ce_required *one = &b->loser->declared.dependencies.at[i];
        const char *name = one->requirement.name;
        if (!name || (!ce_map_get(&named, name, NULL) &&
                      !ce_map_get(&named, ce_format(b->arena, "%s-gpu", name), NULL) &&
                      !ce_ends_with(name, "-cpu")))
            CE_PUSH(b->arena, rest, *one);
    }
    size_t before = b->out->dependencies.len;
    ce_merge_dependencies(b->arena, b->out, rest);
    if (b->out->dependencies.len == before)
        return;
    ce_merge_indexes(b->arena, b->out, &b->loser->declared);
    ce_merge_notes(b->arena, b->out, &b->loser->declared);
    CE_PUSH(b->arena, b->out->reasons,
            ce_format(b->arena, "%s adds the packages that only it names",
                      ce_os_native_path(b->arena, b->loser->name)));
}

/* A loser's Python is one that the project is known to work with, and no limit. */
static void borrow_python(const borrower *b)
{
    const ce_declared *more = &b->loser->declared;
    ce_stated version = more->python_preferred;
    for (size_t i = 0; i < more->python.len; i++) {
        const char *pinned =
            ce_specifiers_pinned(b->arena, ce_split(b->arena, more->python.at[i].value, ", "));
        if (pinned && ce_version_parts(pinned) > 1)
            version = (ce_stated){.value = ce_version_head(b->arena, pinned, 2),
                                  .origin = more->python.at[i].origin};
    }
    for (size_t i = 0; version.value && i < b->out->python.len; i++)
        if (!ce_specifiers_meet(b->arena, ce_split(b->arena, b->out->python.at[i].value, ", "),
                                version.value, version.value))
            return;
    ce_merge_fact(&b->out->python_preferred, version);
}

void ce_borrow(ce_arena *arena, const ce_declared_options *options, const ce_candidate *winner,
               const ce_candidate *loser, ce_declared *out)
{
    borrower b = {.arena = arena, .options = options, .loser = loser, .out = out};
    const ce_declared *more = &loser->declared;
    b.held = frameworks_of(&b, out);
    b.offered = frameworks_of(&b, more);
    /* A pyproject.toml that is no package still limits the Python. */
    if (loser->kind->role == CE_ROLE_PACKAGE)
        ce_merge_list(arena, &out->python, more->python);
    if (!agrees(&b))
        return;
    bool is_base = loser->kind->role == CE_ROLE_REQUIREMENTS && loser->purpose == CE_FOR_PROJECT &&
                   !loser->for_gpu && !loser->for_platform &&
                   !ce_ends_with_case(loser->name, ".in");
    bool is_part = loser->kind->role == CE_ROLE_REQUIREMENTS && loser->purpose == CE_FOR_SOMETHING;
    bool extends = winner && ce_strs_has(more->files, winner->path);
    if (winner && !out->closed) {
        if (is_base ? winner->for_gpu || winner->for_platform || !loser->names_framework
                    : extends && winner->purpose == CE_FOR_SOMETHING)
            borrow_the_rest(&b);
        else if (!is_part || !b.held.len)
            borrow_frameworks(&b, extends);
    }
    borrow_python(&b);
    if (!out->cuda.value || ce_streq(out->cuda.value, more->cuda.value))
        ce_merge_fact(&out->cudnn, more->cudnn);
    ce_merge_fact(&out->cuda, more->cuda);
    if (!winner)
        ce_merge_build(arena, out, more);
    ce_strs_add(arena, &out->files, loser->path);
}
