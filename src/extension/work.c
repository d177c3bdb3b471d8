/* What is known of the virtual environment, and running its tools. */
#include "extension/work.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"
#include "config/command_word.h"
#include "net/net.h"
#include "platform/os.h"
#include "requirement/specifier.h"
#include "shell/activation.h"
#include "source/client.h"
#include "store/store.h"

/* uv splits a constraint file's path at spaces, so the tools run beside it. */
#define PINS_FILE "constraints.txt"

enum { LARGEST_FILE = 4 << 20 };

void ce_work_reason(ce_work *w, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = ce_redact(w->arena, ce_vformat(w->arena, format, args));
    va_end(args);
    CE_PUSH(w->arena, w->out->reasons, text);
    if (!w->ctx->dry_run)
        ce_note(w->ctx, "%s", text);
}

const char *ce_work_users_variable(const ce_work *w, const char *name)
{
    const char *value = ce_changed_value(w->arena, ce_env_changes(w->ctx, NULL, true), name);
    return ce_is_empty(value) ? NULL : value;
}

const char *ce_work_torch_file(const ce_work *w, const char *path)
{
    char *text = NULL;
    bool read = w->torch && ce_ok(ce_read_text(w->arena, ce_path(w->arena, w->torch->site, path),
                                               LARGEST_FILE, &text));
    return read ? text : "";
}

const char *ce_work_torch_abi(const ce_work *w)
{
    const char *config = ce_work_torch_file(w, "torch/share/cmake/Torch/TorchConfig.cmake");
    if (*config)
        return strstr(config, "_GLIBCXX_USE_CXX11_ABI=0") ? "FALSE" : "TRUE";
    return w->rule.old_abi ? "FALSE" : "TRUE";
}

static void find_gpus(ce_work *w)
{
    const ce_machines *machines = &w->job->machines;
    for (size_t m = 0; m < machines->len; m++)
        for (size_t g = 0; g < machines->at[m].gpus.len; g++)
            if (machines->at[m].gpus.at[g].cc)
                ce_strs_add(w->arena, &w->gpus, machines->at[m].gpus.at[g].cc);
    ce_strs_sort(w->gpus);
}

static const char *describe_target(const ce_work *w)
{
    ce_arena *arena = w->arena;
    ce_buf text = {.arena = arena};
    if (w->torch) {
        /* The file names the commit and the CUDA version, which the package's version may not. */
        const char *build = ce_work_torch_file(w, w->torch->framework->build_file);
        ce_buf_format(&text, "torch=%s build=%s ", w->torch->version,
                      ce_hash_bytes(arena, CE_XXH3, build, strlen(build)));
    }
    ce_buf_format(&text, "python=%s platform=%s gpus=%s", w->job->python.tag, ce_os_platform(),
                  ce_join(arena, w->gpus, ","));
    ce_strs names = CE_STRS(arena, "TORCH_CUDA_ARCH_LIST", "CUDAARCHS", w->rule.arch_variable);
    for (size_t i = 0; i < names.len; i++)
        if (ce_work_users_variable(w, names.at[i]))
            ce_buf_format(&text, " %s=%s", names.at[i], ce_work_users_variable(w, names.at[i]));
    return ce_escape_invalid(arena, ce_buf_text(&text));
}

ce_error *ce_rule_for(ce_ctx *ctx, const ce_required *package, const char *torch,
                      ce_extension_rule *out)
{
    const ce_requirement *requirement = &package->requirement;
    const char *name = requirement->name;
    if (!name && ce_location_kind_of(ctx->arena, package) == CE_FROM_GIT)
        CE_TRY(ce_extension_of_repository(ctx, ce_repository_name(ctx->arena, package->location),
                                          &name));
    CE_TRY(ce_extension_rule_load(ctx, name, torch, out));
    if (!out->first || ce_specifiers_meet(ctx->arena, requirement->specifiers, out->first, "9999"))
        return NULL;
    *out = (ce_extension_rule){.job_memory = out->job_memory,
                               .default_targets = out->default_targets,
                               .tools = out->tools};
    return NULL;
}

ce_error *ce_work_start(ce_work *w)
{
    const ce_python *python = &w->job->python;
    if (!python->tag)
        return ce_hint(ce_fail(CE_UNSUPPORTED, "extensions need CPython 3"),
                       "name another virtual environment with --python");
    w->kind = ce_location_kind_of(w->arena, &w->package);
    w->package.editable &= w->kind == CE_FROM_FOLDER;
    w->location = w->package.location;
    w->title = w->package.requirement.name ? w->package.requirement.name
                                           : ce_net_display(w->arena, w->package.location);
    w->installed = ce_python_packages(w->arena, python);
    CE_TRY(ce_catalog_load(w->ctx, &w->catalog));
    CE_TRY(ce_python_frameworks(w->ctx, &w->catalog, python, &w->frameworks));
    for (size_t i = 0; i < w->frameworks.len; i++)
        if (ce_streq(w->frameworks.at[i].framework->name, "torch"))
            w->torch = &w->frameworks.at[i];
    w->torch_release = w->torch ? ce_py_release(w->arena, w->torch->version) : NULL;
    CE_TRY(ce_rule_for(w->ctx, &w->package, w->torch_release, &w->rule));
    find_gpus(w);
    w->target = describe_target(w);
    return ce_source_identify(w);
}

ce_error *ce_work_need_torch(const ce_work *w)
{
    if (w->torch && !w->torch->cpu_only)
        return NULL;
    const char *root = ce_os_native_path(w->arena, w->job->python.root);
    ce_error *err =
        w->torch ? ce_fail(CE_CONFLICT, "%s needs a PyTorch with CUDA, and the %s in %s has none",
                           w->title, w->torch->version, root)
                 : ce_fail(CE_NOT_FOUND, "%s must match PyTorch, and %s has none", w->title, root);
    return ce_hint(err,
                   "install PyTorch first: `cudaenv install --for torch --python %s --dry-run` "
                   "prints the command for this machine, and `cudaenv setup` does it for a project",
                   ce_command_word(w->arena, root));
}

static bool is_pinned(const ce_work *w, const char *name)
{
    for (size_t i = 0; i < w->frameworks.len; i++)
        if (ce_streq(w->frameworks.at[i].package, name) &&
            !w->frameworks.at[i].framework->incidental)
            return true;
    if (!ce_matches_any(w->catalog.cuda_packages, name))
        return false;
    return !ce_streq(name, w->package.requirement.name);
}

static ce_error *write_pins(ce_work *w)
{
    ce_buf text = {.arena = w->arena};
    char *given = "";
    CE_TRY(w->job->constraints ? ce_read_text(w->arena, w->job->constraints, LARGEST_FILE, &given)
                               : NULL);
    ce_buf_format(&text, "%s\n", given);
    for (size_t i = 0; i < w->installed.len; i++) {
        const ce_package *package = &w->installed.at[i];
        if (is_pinned(w, package->name) && ce_package_find(w->installed, package->name) == package)
            ce_buf_format(&text, "%s==%s\n", package->name, package->version);
    }
    return ce_write_file(ce_path(w->arena, w->scratch, PINS_FILE), text.data, text.len);
}

ce_error *ce_work_scratch(ce_work *w)
{
    if (w->scratch)
        return NULL;
    if (w->ctx->dry_run) {
        w->scratch = ce_home_path(w->ctx, "downloads/extension");
        return NULL;
    }
    ce_os_catch_interrupts();
    CE_TRY(ce_store_open(w->ctx, CE_LOCK_SHARED, &w->store));
    CE_TRY(ce_client_folder(w->ctx, "extension", &w->scratch));
    return write_pins(w);
}

ce_strs ce_work_install_command(const ce_work *w)
{
    ce_strs argv = ce_package_tool_command(w->ctx, &w->job->tool, "install");
    ce_strs_append(w->arena, &argv, w->job->index_options);
    ce_strs_append(w->arena, &argv, CE_STRS(w->arena, "-c", PINS_FILE));
    return argv;
}

ce_error *ce_work_run(ce_work *w, ce_step step)
{
    ce_strs shown = {0};
    for (size_t i = 0; i < step.argv.len; i++)
        CE_PUSH(w->arena, shown, ce_redact(w->arena, step.argv.at[i]));
    CE_PUSH(w->arena, w->out->steps, shown);
    if (w->ctx->dry_run)
        return NULL;
    CE_TRY(ce_work_scratch(w));
    const char *name = w->package.requirement.name;
    step.folder = w->scratch;
    step.log = ce_home_path(w->ctx, ce_format(w->arena, "logs/%s-%s.log", name ? name : "extension",
                                              w->job->python.tag));
    ce_error *err = ce_step_run(w->ctx, &step);
    w->installed = ce_python_packages(w->arena, &w->job->python);
    return err;
}

bool ce_work_has(const ce_work *w, const ce_requirement *requirement)
{
    const ce_package *package = ce_package_find(w->installed, requirement->name);
    return package && ce_specifiers_allow(requirement->specifiers, package->version);
}

bool ce_work_applies(const ce_work *w, const char *text, ce_requirement *out)
{
    ce_marker_facts facts = {.python = w->job->python.version,
                             .platform = ce_os_platform(),
                             .extras = w->package.requirement.extras};
    bool holds = true;
    return ce_ok(ce_requirement_parse(w->arena, text, out)) && out->name &&
           (!out->marker || ce_ok(ce_marker_holds(w->arena, out->marker, &facts, &holds))) && holds;
}
