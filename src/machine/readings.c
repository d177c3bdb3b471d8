#include "machine/readings.h"

#include "base/path.h"
#include "base/version.h"
#include "machine/child.h"
#include "platform/os.h"
#include "platform/pci.h"

enum {
    /* Without persistence mode, a node with eight GPUs takes several seconds to wake. */
    PROBE_SECONDS = 20,
    LONGEST_PROBE_SECONDS = 3600,
    /* When one library hangs, the other rarely does better. */
    AFTER_HANG_MS = 3000,
    LARGEST_SYSTEM_FILE = 256 * 1024,
    NVIDIA_VENDOR = 0x10de,
    NVML_VERSION_MISMATCH = 18,
};

const char *ce_system_path(ce_arena *arena, const char *path)
{
    const char *root = ce_os_getenv(arena, "CUDAENV_SYSTEM_ROOT");
    return ce_is_empty(root) ? path : ce_path(arena, root, path + 1);
}

/* A small file's text, or "". The device tree separates its words with NULs. */
static const char *system_text(ce_arena *arena, const char *path)
{
    char *text = NULL;
    size_t size = 0;
    if (!ce_ok(ce_read_file(arena, ce_system_path(arena, path), LARGEST_SYSTEM_FILE, &text, &size)))
        return "";
    for (size_t i = 0; i < size; i++)
        if (!text[i])
            text[i] = ' ';
    return text;
}

/* Driver releases have numbered from 100 up since before CUDA. */
static bool is_driver_version(const char *text)
{
    return ce_version_valid(text) && ce_version_parts(text) > 1 && ce_version_part(text, 0) >= 100;
}

static const char *first_driver_version(ce_strs words)
{
    for (size_t i = 0; i < words.len; i++)
        if (is_driver_version(words.at[i]))
            return words.at[i];
    return NULL;
}

static void add_report(ce_arena *arena, ce_probe *probe, json_t *report)
{
    const struct {
        const char *key, **field;
    } texts[] = {
        {.key = "problem", .field = &probe->problem},
        {.key = "path", .field = &probe->path},
        {.key = "version", .field = &probe->version},
        {.key = "level", .field = &probe->level},
        {.key = "status_name", .field = &probe->status_name},
    };
    for (size_t i = 0; i < CE_COUNT(texts); i++)
        if (ce_json_get(report, texts[i].key))
            *texts[i].field = ce_json_get(report, texts[i].key);
    if (json_object_get(report, "status"))
        probe->status = (int)ce_json_get_int(report, "status");
    probe->stub |= ce_json_get_bool(report, "stub");
    json_t *gpu = json_object_get(report, "gpu");
    if (gpu)
        CE_PUSH(arena, probe->gpus,
                (ce_gpu){.name = ce_json_get(gpu, "name"),
                         .cc = ce_json_get(gpu, "cc"),
                         .id = ce_json_get(gpu, "id"),
                         .uuid = ce_json_get(gpu, "uuid"),
                         .memory = ce_json_get_int(gpu, "memory"),
                         .properties = json_object_get(gpu, "properties")});
}

/* libcuda.so.1 is a link to libcuda.so.VERSION. */
static void read_file_name(ce_arena *arena, ce_probe *probe)
{
    const char *real = probe->path ? ce_os_realpath(arena, probe->path) : NULL;
    if (!real)
        return;
    const char *ending = strstr(ce_path_name(real), ".so.");
    if (!probe->version && ending && is_driver_version(ending + strlen(".so.")))
        probe->version = ending + strlen(".so.");
    probe->stub |= probe->status && ce_streq(ce_path_name(ce_path_parent(arena, real)), "stubs");
}

static ce_error *run_probe(ce_arena *arena, ce_spawn spawn, ce_probe *out)
{
    *out = (ce_probe){0};
    ce_child_result child;
    CE_TRY(ce_context(ce_child_run(arena, spawn, &child), "asking the GPU driver"));
    for (size_t i = 0; i < child.reports.len; i++)
        add_report(arena, out, child.reports.at[i]);
    if (!is_driver_version(out->version))
        out->version = NULL;
    read_file_name(arena, out);
    if (child.finished)
        out->outcome = out->problem ? CE_PROBE_ABSENT : CE_PROBE_ANSWERED;
    else
        out->outcome = child.timed_out ? CE_PROBE_HUNG : CE_PROBE_CRASHED;
    return NULL;
}

static ce_error *time_limit(ce_arena *arena, int *milliseconds)
{
    const char *text = ce_os_getenv(arena, "CUDAENV_PROBE_TIMEOUT");
    int64_t seconds = PROBE_SECONDS;
    if (!ce_is_empty(text) && (!ce_parse_count(ce_trim(arena, text), &seconds) || seconds < 1 ||
                               seconds > LONGEST_PROBE_SECONDS))
        return ce_hint(ce_fail(CE_BAD_INPUT, "CUDAENV_PROBE_TIMEOUT is \"%s\"", text),
                       "set it to a number of seconds from 1 to %d", LONGEST_PROBE_SECONDS);
    *milliseconds = (int)seconds * 1000;
    return NULL;
}

ce_error *ce_probe_cuda(ce_ctx *ctx, ce_strs env, ce_probe *out)
{
    ce_spawn spawn = {.argv = CE_STRS(ctx->arena, "cuda"), .env = env};
    CE_TRY(time_limit(ctx->arena, &spawn.timeout_ms));
    return run_probe(ctx->arena, spawn, out);
}

bool ce_probe_works(const ce_probe *probe)
{
    return probe->outcome == CE_PROBE_ANSWERED && probe->status == 0 && probe->gpus.len > 0;
}

static void read_kernel(ce_arena *arena, ce_readings *out)
{
    const char *text = ce_format(arena, "%s %s", system_text(arena, "/sys/module/nvidia/version"),
                                 system_text(arena, "/proc/driver/nvidia/version"));
    out->kernel_module = first_driver_version(ce_split(arena, text, " \t\n"));
    out->nouveau = ce_exists(ce_system_path(arena, "/sys/module/nouveau"));
    const char *kernel = ce_lower(arena, system_text(arena, "/proc/sys/kernel/osrelease"));
    out->wsl = ce_exists(ce_system_path(arena, "/dev/dxg")) || strstr(kernel, "microsoft");
    ce_strs devices = {0};
    ce_error_free(ce_os_list(arena, ce_system_path(arena, "/dev"), &devices));
    for (size_t i = 0; i < devices.len; i++) {
        const char *name = devices.at[i], *path = ce_path(arena, "/dev", name);
        bool needed = ce_streq(name, "nvidiactl") || ce_streq(name, "nvidia-uvm") ||
                      (ce_starts_with(name, "nvidia") && ce_is_digit(name[strlen("nvidia")]));
        if (needed && !ce_os_can_write(ce_system_path(arena, path)))
            CE_PUSH(arena, out->denied_devices, path);
    }
}

/* The release file starts "# R35 (release), REVISION: 4.1, GCID: ...". */
static void read_jetson(ce_arena *arena, ce_readings *out)
{
    ce_strs words = ce_split(arena, system_text(arena, "/etc/nv_tegra_release"), " ,\n");
    if (words.len > 4 && words.at[1][0] == 'R' && ce_streq(words.at[3], "REVISION:")) {
        const char *release = ce_format(arena, "%s.%s", words.at[1] + 1, words.at[4]);
        out->l4t = ce_version_valid(release) ? release : NULL;
    }
    words = ce_split(arena, system_text(arena, "/proc/device-tree/compatible"), " ,");
    for (size_t i = 0; i < words.len; i++)
        if (ce_glob("tegra???", words.at[i]))
            out->tegra = words.at[i];
}

/* An update replaces the libraries at once, and the kernel module only at the next boot. */
static bool reboot_is_pending(ce_arena *arena, const ce_readings *readings)
{
    const ce_probe *nvml = &readings->nvml;
    if (nvml->status == NVML_VERSION_MISMATCH)
        return !nvml->version || !readings->kernel_module ||
               ce_version_compare(nvml->version, readings->kernel_module) > 0;
    return strstr(system_text(arena, "/run/reboot-required.pkgs"), "nvidia") != NULL;
}

ce_error *ce_readings_take(ce_ctx *ctx, ce_readings *out)
{
    ce_arena *arena = ctx->arena;
    *out = (ce_readings){.visible_devices = ce_os_getenv(arena, "CUDA_VISIBLE_DEVICES")};
    CE_TRY(ce_probe_cuda(ctx, (ce_strs){0}, &out->cuda));
    ce_spawn spawn = {.argv = CE_STRS(arena, "nvml")};
    CE_TRY(time_limit(arena, &spawn.timeout_ms));
    if (out->cuda.outcome == CE_PROBE_HUNG)
        spawn.timeout_ms = CE_MIN(spawn.timeout_ms, AFTER_HANG_MS);
    CE_TRY(run_probe(arena, spawn, &out->nvml));
    out->pci_ids = ce_os_display_devices(arena, ce_system_path(arena, "/sys"), NVIDIA_VENDOR);
    if (ce_os_is_windows())
        return NULL;
    read_kernel(arena, out);
    read_jetson(arena, out);
    out->reboot_pending = reboot_is_pending(arena, out);
    return NULL;
}
