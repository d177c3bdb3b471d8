/* Which Python a project gets. */
#include "base/version.h"
#include "manifest/python_wheels.h"
#include "platform/os.h"
#include "requirement/specifier.h"
#include "setup/parts.h"

typedef struct {
    ce_interpreter interpreter; /* with no program, one to be downloaded */
    ce_setup_reading reading;
    bool departs;   /* it lacks the framework build that the project's files point to */
    size_t unbuilt; /* how many of the pins have no wheel for it */
} candidate;

typedef struct {
    ce_ctx *ctx;
    ce_arena *arena;
    ce_setup *setup;
    ce_python_wheels wheels;
    ce_setup_reading open; /* with Python left open */
} chooser;

static ce_error *check_allowed(const chooser *c, const ce_declared *project, const char *version)
{
    if (ce_version_compare(version, CE_OLDEST_PYTHON) < 0)
        return ce_fail(CE_UNAVAILABLE, "`setup` needs Python " CE_OLDEST_PYTHON " or later");
    for (size_t i = 0; i < project->python.len; i++) {
        const ce_stated *stated = &project->python.at[i];
        if (!ce_specifiers_meet(c->arena, ce_split(c->arena, stated->value, ","), version, version))
            return ce_fail(CE_UNAVAILABLE, "%s asks for Python %s",
                           ce_origin_text(c->arena, project->folder, stated->origin),
                           stated->value);
    }
    return NULL;
}

static size_t count_unbuilt(const chooser *c, const ce_declared *project, const char *series)
{
    size_t count = 0;
    for (size_t i = 0; i < c->wheels.len; i++) {
        const ce_python_wheel *row = &c->wheels.at[i];
        for (size_t j = 0; ce_streq(row->python, series) && j < project->dependencies.len; j++) {
            const ce_requirement *pin = &project->dependencies.at[j].requirement;
            count += ce_streq(pin->name, row->package) &&
                     !ce_specifiers_meet(c->arena, pin->specifiers, row->first, row->last);
        }
    }
    return count;
}

static bool departs(const ce_wants *open, const ce_wants *wants)
{
    for (size_t i = 0; i < open->wants.len && i < wants->wants.len; i++) {
        const ce_want *meant = &open->wants.at[i], *got = &wants->wants.at[i];
        const char *cuda = meant->cuda.value;
        if (cuda && ce_build_is_for(meant->chosen, cuda) && !ce_build_is_for(got->chosen, cuda))
            return true;
        if (got->gave_way && !meant->gave_way)
            return true;
    }
    return false;
}

static ce_error *try_python(const chooser *c, const char *version, candidate *out)
{
    CE_TRY(check_allowed(c, &c->open.project, version));
    CE_TRY(ce_setup_read(c->ctx, c->setup, version, &out->reading));
    CE_TRY(check_allowed(c, &out->reading.project, version));
    out->departs = departs(&c->open.wants, &out->reading.wants);
    out->unbuilt = count_unbuilt(c, &out->reading.project, ce_version_head(c->arena, version, 2));
    return NULL;
}

static bool builds_code(const ce_declared *project)
{
    bool builds = project->compiler.value || project->itself.compiles_cuda;
    for (size_t i = 0; i < project->dependencies.len; i++)
        builds |= project->dependencies.at[i].compiles_cuda;
    return builds;
}

static const char *framework_release(const candidate *one)
{
    return one->reading.wants.wants.len ? one->reading.wants.wants.at[0].chosen->last : "0";
}

/* Positive when the first is the better. A tie goes to the one that was found first. */
static int compare(const chooser *c, const candidate *a, const candidate *b)
{
    const char *preferred = c->open.project.python_preferred.value;
    const ce_interpreter *x = &a->interpreter, *y = &b->interpreter;
    bool builds = builds_code(&c->open.project);
    int orders[] = {
        builds ? x->has_headers - y->has_headers : 0,
        preferred ? ce_version_in(preferred, x->series) - ce_version_in(preferred, y->series) : 0,
        b->departs - a->departs,
        (int)b->unbuilt - (int)a->unbuilt,
        (x->program != NULL) - (y->program != NULL),
        ce_version_compare(framework_release(a), framework_release(b)),
        x->has_headers - y->has_headers,
    };
    for (size_t i = 0; i < CE_COUNT(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

/* The known versions, the newest first. */
static ce_strs known_series(const chooser *c)
{
    ce_strs all = {0};
    for (size_t i = 0; i < c->wheels.len; i++)
        ce_strs_add(c->arena, &all, c->wheels.at[i].python);
    return all;
}

/* Files tell no patch release, and a launcher may have nothing to start. */
static bool starts(const chooser *c, candidate *one)
{
    ce_python python;
    if (!one->interpreter.program)
        return true;
    if (!ce_ok(ce_python_open(c->ctx, one->interpreter.program, CE_PYTHON_MAY_RUN, &python)) ||
        !python.program || !ce_version_in(python.version, one->interpreter.series))
        return false;
    one->interpreter = ce_interpreter_of(c->arena, &python);
    return ce_ok(check_allowed(c, &one->reading.project, python.version));
}

typedef CE_VEC(candidate) candidates;

static candidates gather(const chooser *c, ce_interpreters interpreters)
{
    candidates all = {0};
    ce_strs refused = {0};
    for (size_t i = 0; i < interpreters.len; i++) {
        const char *series = interpreters.at[i].series;
        size_t twin = 0;
        while (twin < all.len && !ce_streq(all.at[twin].interpreter.series, series))
            twin++;
        candidate one = twin < all.len ? all.at[twin] : (candidate){0};
        one.interpreter = interpreters.at[i];
        if (twin < all.len || (!ce_strs_has(refused, series) && ce_ok(try_python(c, series, &one))))
            CE_PUSH(c->arena, all, one);
        else
            ce_strs_add(c->arena, &refused, series);
    }
    return all;
}

static ce_error *refuse(const chooser *c, candidates all, const char *only)
{
    ce_strs fitting = {0};
    for (size_t i = 0; i < all.len; i++)
        ce_strs_add(c->arena, &fitting, all.at[i].interpreter.series);
    if (fitting.len)
        return ce_hint(ce_fail(CE_NOT_FOUND, "the project needs Python %s, and none was found",
                               ce_join_prose(c->arena, fitting, "or")),
                       "name one with --python PATH, or install uv or micromamba, which get one");
    /* The clash that matters is the one for a Python that the project itself allows. */
    ce_strs series = only ? CE_STRS(c->arena, only) : known_series(c);
    size_t at = 0;
    while (at + 1 < series.len && !ce_ok(check_allowed(c, &c->open.project, series.at[at])))
        at++;
    candidate one;
    if (!series.len)
        return ce_fail(CE_UNAVAILABLE, "the manifest lists no Python");
    return ce_context(try_python(c, series.at[at], &one), "%s",
                      only ? ce_format(c->arena, "Python %s does not suit the project", only)
                           : "no Python suits the project");
}

static ce_error *search(const chooser *c, const char *only, candidate *out)
{
    const ce_machine *machine = &c->setup->machines.at[0];
    bool is_here = ce_platform_is_windows(machine->platform) == ce_os_is_windows();
    ce_interpreters found = is_here ? ce_interpreters_find(c->ctx) : (ce_interpreters){0};
    ce_interpreters wanted = {0};
    ce_strs series = only ? CE_STRS(c->arena, only) : known_series(c);
    for (size_t i = 0; i < series.len; i++)
        CE_PUSH(c->arena, found, (ce_interpreter){.series = series.at[i], .has_headers = true});
    for (size_t i = 0; i < found.len; i++)
        if (!only || ce_streq(found.at[i].series, only))
            CE_PUSH(c->arena, wanted, found.at[i]);
    candidates all = gather(c, wanted);
    bool can_get = !is_here || ce_venv_can_get_python(c->ctx);
    bool *passed = ce_alloc(c->arena, all.len + 1);
    for (;;) {
        candidate *best = NULL;
        for (size_t i = 0; i < all.len; i++)
            if (!passed[i] && (can_get || all.at[i].interpreter.program) &&
                (!best || compare(c, &all.at[i], best) > 0))
                best = &all.at[i];
        if (!best)
            return refuse(c, all, only);
        passed[best - all.at] = true;
        if (starts(c, best)) {
            *out = *best;
            return NULL;
        }
    }
}

static bool is_version(const char *text)
{
    return ce_version_valid(text) && ce_version_parts(text) > 1;
}

static ce_error *take_named(const chooser *c, const ce_python *named, candidate *out)
{
    if (!named->program)
        return search(c, ce_version_head(c->arena, named->version, 2), out);
    out->interpreter = ce_interpreter_of(c->arena, named);
    return ce_context(try_python(c, named->version, out), "Python %s does not suit the project",
                      out->interpreter.series);
}

static ce_error *open_named(const chooser *c, ce_python *out)
{
    const char *named = c->setup->toolkit.request.python;
    *out = (ce_python){.version = named};
    return !named || is_version(named) ? NULL
                                       : ce_python_open(c->ctx, named, CE_PYTHON_MAY_RUN, out);
}

/* Why the virtual environment that is there will not do, or NULL. */
static ce_error *try_existing(const chooser *c, const ce_python *named, candidate *out)
{
    const char *version = c->setup->venv.python.version;
    if (named->version && !ce_version_in(version, ce_version_head(c->arena, named->version, 2)))
        return ce_fail(CE_UNAVAILABLE, "Python %s was asked for",
                       ce_version_head(c->arena, named->version, 2));
    return try_python(c, version, out);
}

static ce_error *give_up_existing(const chooser *c, const char *why)
{
    ce_setup *setup = c->setup;
    const char *series = ce_version_head(c->arena, setup->venv.python.version, 2);
    if (!setup->record.made)
        return ce_hint(ce_fail(CE_CONFLICT, ".venv has Python %s, but %s", series, why),
                       "`setup` did not make it and leaves it alone; move it away and run this "
                       "again");
    CE_PUSH(c->arena, setup->warnings,
            ce_format(c->arena, ".venv has Python %s, but %s; it is emptied and made anew", series,
                      why));
    setup->venv.action = CE_VENV_REMAKE;
    return NULL;
}

static void give_reason(const chooser *c, const candidate *chosen)
{
    const ce_declared *project = &chosen->reading.project;
    const ce_interpreter *base = &chosen->interpreter;
    ce_buf text = {.arena = c->arena};
    ce_buf_format(&text, "Python %s ", base->series);
    if (base->program)
        ce_buf_format(&text, "is at %s", ce_os_native_path(c->arena, base->program));
    else
        ce_buf_add(&text, "is downloaded, since no Python here suits the project as well");
    for (size_t i = 0; i < project->python.len; i++)
        ce_buf_format(&text, "; %s asks for %s",
                      ce_origin_text(c->arena, project->folder, project->python.at[i].origin),
                      project->python.at[i].value);
    CE_PUSH(c->arena, c->setup->reasons, ce_buf_text(&text));
    if (builds_code(project) && !base->has_headers)
        CE_PUSH(c->arena, c->setup->warnings,
                "that Python has no Python.h, which extensions need; install its headers, or name "
                "another with --python");
}

static void take(ce_setup *setup, const candidate *chosen)
{
    setup->project = chosen->reading.project;
    setup->wants = chosen->reading.wants;
    setup->venv.base = chosen->interpreter;
}

ce_error *ce_setup_choose_python(ce_ctx *ctx, ce_setup *setup)
{
    chooser c = {.ctx = ctx, .arena = ctx->arena, .setup = setup};
    ce_python named;
    candidate chosen = {0};
    CE_TRY(ce_python_wheels_load(ctx, &c.wheels));
    CE_TRY(open_named(&c, &named));
    const char *unfit = NULL;
    if (setup->venv.action == CE_VENV_KEEP) {
        ce_error *err = try_existing(&c, &named, &chosen);
        unfit = err ? ce_strdup(c.arena, err->message) : NULL;
        if (ce_ok(err)) {
            take(setup, &chosen);
            return NULL;
        }
    }
    c.open = (ce_setup_reading){.project = setup->project, .wants = setup->wants};
    CE_TRY(unfit ? give_up_existing(&c, unfit) : NULL);
    CE_TRY(named.version ? take_named(&c, &named, &chosen) : search(&c, NULL, &chosen));
    give_reason(&c, &chosen);
    take(setup, &chosen);
    return NULL;
}
