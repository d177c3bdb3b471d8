/* What a plan will download and occupy, and whether the home's file system can take it. */
#include "base/path.h"
#include "ops/install.h"
#include "platform/os.h"
#include "platform/work_name.h"
#include "prefix/health.h"
#include "resolve/fit.h"

enum { DOWNLOADS_AT_ONCE = 4, ESTIMATE_MARGIN_PERCENT = 80 };

/* Where to read the terms before downloading, by a pattern of the licence's name. */
static const struct {
    const char *license, *address;
} terms[] = {
    {"CUDA Toolkit", "https://docs.nvidia.com/cuda/eula/"},
    {"NVIDIA End User*", "https://docs.nvidia.com/cuda/eula/"},
    {"cudnn*", "https://docs.nvidia.com/deeplearning/cudnn/sla/"},
    {"NCCL", "https://docs.nvidia.com/deeplearning/nccl/sla/"},
    {"TensorRT", "https://docs.nvidia.com/deeplearning/tensorrt/sla/"},
    {"cuTENSOR*", "https://docs.nvidia.com/cuda/cutensor/license.html"},
    {"cuSPARSELt*", "https://docs.nvidia.com/cuda/cusparselt/license.html"},
    {"cuDSS*", "https://docs.nvidia.com/cuda/cudss/license.html"},
};

static void note_download(int64_t largest[DOWNLOADS_AT_ONCE], int64_t size)
{
    size_t smallest = 0;
    for (size_t i = 1; i < DOWNLOADS_AT_ONCE; i++)
        if (largest[i] < largest[smallest])
            smallest = i;
    largest[smallest] = CE_MAX(largest[smallest], size);
}

/* There an installed wheel's libraries are linked, and take no more space. */
static bool is_on_homes_disk(ce_ctx *ctx, const char *path)
{
    const char *home = ce_nearest_existing(ctx->arena, ce_home_path(ctx, "store"));
    return ce_os_stat(home).device == ce_os_stat(path).device;
}

ce_error *ce_plan_cost(ce_ctx *ctx, const ce_plan *plan, ce_cost *out)
{
    *out = (ce_cost){0};
    int64_t largest[DOWNLOADS_AT_ONCE] = {0};
    for (size_t i = 0; i < plan->artifacts.len; i++) {
        const ce_artifact *artifact = &plan->artifacts.at[i];
        ce_item item;
        CE_TRY(ce_artifact_item(ctx, plan, artifact, &item));
        if (artifact->license)
            ce_strs_add(ctx->arena, &out->licenses, artifact->license);
        out->final += artifact->unpacked;
        if (ce_store_seems_to_have(ctx, &item))
            continue;
        if (!artifact->installed || !is_on_homes_disk(ctx, artifact->installed))
            out->added += artifact->unpacked;
        /* It is unpacked from a copy, which no one else can change. */
        if (artifact->local)
            note_download(largest, artifact->size);
        if (artifact->local || artifact->installed)
            continue;
        out->archives++;
        out->unsized += artifact->size == 0;
        out->download += artifact->size;
        note_download(largest, artifact->size ? artifact->size : artifact->unpacked);
    }
    out->peak = out->added;
    for (size_t i = 0; i < DOWNLOADS_AT_ONCE; i++)
        out->peak += largest[i];
    if (ce_streq(ce_setting_value(ctx, CE_SETTING_KEEP_ARCHIVES), "on"))
        out->peak = CE_MAX(out->peak, out->added + out->download);
    return NULL;
}

static bool is_possible(ce_error *err)
{
    bool refused = err && (err->code == CE_UNSUPPORTED || err->code == CE_DENIED);
    ce_error_free(err);
    return !refused;
}

void ce_cost_add_copies(ce_ctx *ctx, const ce_plan *plan, ce_cost *cost)
{
    /* With no symbolic links, a Linux library is there under two or three names in two folders. */
    enum { COPIES_OF_A_LIBRARY = 4 };
    ce_arena *arena = ctx->arena;
    const char *file = ce_work_name(arena, ce_home_path(ctx, "store/" CE_PROBE_NAME));
    const char *link =
        ce_work_name(arena, ce_env_folder(ctx, ce_format(arena, ".%s.new", plan->name)));
    /* Installing reports whatever else is wrong with the home. */
    if (ce_ok(ce_write_file(file, "", 0)))
        cost->copied = !is_possible(ce_os_hardlink(file, link));
    bool repeated = cost->copied && !ce_platform_is_windows(plan->platform) &&
                    !is_possible(ce_os_symlink(file, link));
    ce_error_free(ce_first(ce_os_remove(link), ce_os_remove(file)));
    if (!cost->copied)
        return;
    cost->final *= repeated ? COPIES_OF_A_LIBRARY : 1;
    cost->added += cost->final;
    cost->peak = CE_MAX(cost->peak, cost->added);
}

static ce_strs addresses_of(ce_arena *arena, ce_strs licenses)
{
    ce_strs addresses = {0};
    for (size_t t = 0; t < CE_COUNT(terms); t++)
        for (size_t i = 0; i < licenses.len; i++)
            if (ce_glob(terms[t].license, licenses.at[i]))
                ce_strs_add(arena, &addresses, terms[t].address);
    return addresses;
}

ce_strs ce_cost_lines(ce_arena *arena, const ce_cost *cost)
{
    ce_strs lines = {0};
    if (cost->licenses.len)
        CE_PUSH(arena, lines,
                ce_format(arena, "Licences: %s (downloading or using the files accepts them)",
                          ce_join(arena, cost->licenses, ", ")));
    ce_strs addresses = addresses_of(arena, cost->licenses);
    if (addresses.len)
        CE_PUSH(arena, lines, ce_format(arena, "Terms: %s", ce_join(arena, addresses, " ")));
    const char *plural = cost->archives == 1 ? "" : "s";
    const char *download = ce_format(arena, "%s in %zu archive%s",
                                     ce_human_size(arena, cost->download), cost->archives, plural);
    if (!cost->archives)
        download = "nothing";
    else if (cost->unsized == cost->archives)
        download = ce_format(arena, "%zu archive%s of unknown size", cost->archives, plural);
    else if (cost->unsized)
        download = ce_format(arena, "over %s (%zu of unknown size)", download, cost->unsized);
    CE_PUSH(arena, lines, ce_format(arena, "Download: %s", download));
    const char *final = ce_human_size(arena, cost->final);
    if (cost->copied)
        final = ce_format(arena, "%s, in copies, since this file system has no links to the store",
                          final);
    CE_PUSH(arena, lines,
            cost->added
                ? ce_format(arena, "Disk: about %s more at the peak; final size about %s",
                            ce_human_size(arena, cost->peak), final)
                : ce_format(arena, "Disk: final size about %s, all shared with the store", final));
    return lines;
}

ce_error *ce_check_space(ce_ctx *ctx, const ce_plan *plan, const ce_cost *cost)
{
    const char *home = ce_home_path(ctx, "");
    int64_t available = ce_os_free_space(home);
    if (available < 0 || available >= cost->peak)
        return NULL;
    const char *shortage =
        ce_format(ctx->arena, "%s has %s of free space or quota, and this needs about %s",
                  ce_os_native_path(ctx->arena, home), ce_human_size(ctx->arena, available),
                  ce_human_size(ctx->arena, cost->peak));
    if (plan->request.force || available >= cost->peak / 100 * ESTIMATE_MARGIN_PERCENT) {
        ce_warn(ctx, "%s", shortage);
        return NULL;
    }
    const char *smaller = "take less with `--profile runtime` or `--profile minimal`, ";
    if (ce_streq(plan->profile, "runtime"))
        smaller = "take less with --without or `--profile minimal`, ";
    else if (ce_streq(plan->profile, "minimal"))
        smaller = "";
    return ce_hint(ce_fail(CE_NO_SPACE, "%s", shortage),
                   "%sfree space with `cudaenv gc`, or move to a larger disk with `cudaenv config "
                   "home FOLDER`; --force tries anyway",
                   smaller);
}

ce_error *ce_check_programs_can_run(ce_ctx *ctx, const ce_plan *plan)
{
    const char *envs = ce_home_path(ctx, "envs");
    if (ce_platform_is_windows(plan->platform) != ce_os_is_windows() ||
        !ce_os_forbids_programs(ce_nearest_existing(ctx->arena, envs)))
        return NULL;
    const char *fault =
        ce_format(ctx->arena,
                  "%s lies on a file system that is mounted noexec, so nothing installed there "
                  "can run on this machine",
                  envs);
    if (!plan->request.force && !ctx->dry_run)
        return ce_hint(ce_fail(CE_DENIED, "%s", fault),
                       CE_NOEXEC_CURE "; if other machines will run it, add --force");
    ce_warn(ctx, "%s; " CE_NOEXEC_CURE, fault);
    return NULL;
}
