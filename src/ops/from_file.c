/* What a file given with --from is: known by its hash, else by its name. */
#include "base/path.h"
#include "base/version.h"
#include "manifest/archives.h"
#include "manifest/inventory.h"
#include "ops/install.h"
#include "platform/digest.h"
#include "platform/os.h"

typedef struct {
    const char *version;
    bool is_cuda; /* it follows the word "cuda" */
} mention;

typedef CE_VEC(mention) mentions;

/* The dotted numbers in a file's name, and plain ones after "cuda". */
static mentions versions_in(ce_arena *arena, const char *name)
{
    mentions found = {0};
    for (const char *at = name; *at;) {
        if (!ce_is_digit(*at)) {
            at++;
            continue;
        }
        const char *version = ce_version_head(arena, at, 6),
                   *before = ce_strndup(arena, name, (size_t)(at - name));
        bool is_cuda = ce_glob("*cuda", before) || ce_glob("*cuda-", before);
        if (ce_version_valid(version) && (is_cuda || strchr(version, '.')))
            CE_PUSH(arena, found, (mention){.version = version, .is_cuda = is_cuda});
        at += strlen(version);
    }
    return found;
}

static const char *library_named(const ce_inventory *inventory, const char *name)
{
    for (size_t i = 0; i < inventory->components.len; i++)
        if (ce_streq(inventory->components.at[i].group, "addons") &&
            strstr(name, inventory->components.at[i].name))
            return inventory->components.at[i].name;
    return NULL;
}

static void read_name(ce_arena *arena, const ce_inventory *inventory, const ce_request *request,
                      ce_local_file *file)
{
    const char *name = ce_replace(arena, ce_lower(arena, ce_path_name(file->path)), "_lt", "lt");
    mentions found = versions_in(arena, name);
    file->component = library_named(inventory, name);
    /* A renamed archive is the library that --with names; installers are never tar or zip files. */
    bool is_archive = strstr(name, ".tar") || ce_glob("*.t?z", name) || ce_glob("*.zip", name);
    for (size_t i = 0; is_archive && !file->component && i < request->with.len; i++)
        file->component = library_named(inventory, request->with.at[i].name);
    if (!file->component) {
        const char *typed = request->version ? ce_version_typed(arena, request->version) : NULL;
        file->component = "toolkit";
        file->version = found.len && strstr(name, "cuda") ? found.at[0].version : typed;
        return;
    }
    /* cudnn-11.0-linux-x64-v8.0.5.39.tgz, cudnn-linux-x86_64-8.9.7.29_cuda12-archive.tar.xz */
    for (size_t i = 0; i < found.len; i++) {
        bool leads = i == 0 && found.len > 1 && strstr(name, "-v") && !found.at[1].is_cuda;
        if (found.at[i].is_cuda || leads)
            file->built = found.at[i].version;
        else if (!file->version)
            file->version = found.at[i].version;
    }
    if (!file->version)
        ce_request_wants(request, file->component, &file->version);
}

static ce_error *identify(ce_ctx *ctx, const ce_request *request, ce_local_file *file)
{
    const char *name = ce_path_name(file->path);
    const ce_inventory *inventory = NULL;
    ce_archive known;
    CE_TRY(ce_inventory_load(ctx, &inventory));
    CE_TRY(ce_archive_by_file(ctx, file->sha256, name, &known));
    const ce_packaging *package = known.path ? ce_packaging_find(inventory, &known) : NULL;
    if (package && ce_streq(known.product, CE_TOOLKIT_PRODUCT) &&
        !ce_streq(package->component, "toolkit"))
        return ce_hint(
            ce_fail(CE_BAD_INPUT, "%s is one component of a toolkit, not an installer", name),
            "put components in a folder under NVIDIA's paths and name it in CUDAENV_MIRROR");
    if (package) {
        file->component = package->component;
        file->version = known.version;
        file->built = known.built;
    } else {
        read_name(ctx->arena, inventory, request, file);
    }
    if (!package || !known.sha256)
        file->warning =
            ce_format(ctx->arena, "no SHA-256 is known for %s, so it is taken on your word", name);
    else if (!ce_streq(known.sha256, file->sha256))
        file->warning = ce_format(ctx->arena,
                                  "%s differs from NVIDIA's file of that name (its SHA-256 is %s), "
                                  "so it is taken on your word",
                                  name, file->sha256);
    bool toolkit = ce_streq(file->component, "toolkit");
    if (ce_version_valid(file->version) && (!toolkit || ce_version_parts(file->version) > 1))
        return NULL;
    return ce_hint(
        ce_fail(CE_BAD_INPUT, "cannot tell from its hash or its name what %s is", name),
        "name the version: `cudaenv install MAJOR.MINOR --from FILE` for an installer, or add "
        "`--with cudnn=VERSION` for a cuDNN archive");
}

ce_error *ce_identify_files(ce_ctx *ctx, ce_plan_input *input)
{
    const ce_request *request = &input->request;
    for (size_t i = 0; i < request->from.len; i++) {
        ce_local_file file = {.path = ce_os_absolute(ctx->arena, request->from.at[i])};
        bool known = false;
        for (size_t n = 0; n < input->files.len; n++)
            known |= ce_streq(input->files.at[n].path, file.path);
        if (known)
            continue;
        CE_TRY(ce_check_visible(file.path));
        ce_file_info info = ce_os_stat(file.path);
        if (info.kind != CE_FILE_REGULAR)
            return ce_hint(ce_fail(CE_NOT_FOUND, "%s is not a file", request->from.at[i]),
                           info.kind == CE_FILE_FOLDER
                               ? "for a toolkit that is already unpacked, use `cudaenv adopt`"
                               : "--from takes an installer or a cuDNN archive");
        file.size = info.size;
        CE_TRY(ce_file_digest(ctx->arena, file.path, CE_SHA256, -1, &file.sha256));
        CE_TRY(identify(ctx, request, &file));
        CE_PUSH(ctx->arena, input->files, file);
    }
    return NULL;
}
