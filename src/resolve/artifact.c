/* From a row of the manifest, or a user's file, to an artifact in the plan. */
#include "base/path.h"
#include "base/version.h"
#include "resolve/resolver.h"

/* Unpacked size in percent of the archive's, from the real packages of CUDA 11 and 12. NVIDIA's
 * archives hold each library twice, shared and static. */
enum { SHARED_PERCENT = 130, HEADERS_PERCENT = 2 };

static int64_t estimate(const ce_resolver *r, const ce_artifact *artifact, int64_t size,
                        ce_strs parts, ce_strs offered)
{
    bool whole = ce_streq(artifact->component, "toolkit");
    if (parts.len == offered.len && !whole)
        return size * ce_source_of(artifact)->unpacked_percent / 100;
    int64_t percent = whole ? 0 : HEADERS_PERCENT;
    for (size_t i = 0; i < parts.len; i++) {
        const ce_component *component =
            ce_component_find(r->inventory, ce_part_component(r->arena, parts.at[i]));
        if (!component || ce_ends_with(parts.at[i], ":dev"))
            continue;
        percent = whole ? percent + component->share : SHARED_PERCENT;
    }
    /* The shares are of an installer, which also holds the driver, static libraries and tools. */
    return size * percent / 100 * (whole && !ce_strs_has(offered, "nvcc:bin") ? 3 : 1);
}

static bool add(const ce_resolver *r, ce_artifact *artifact, int64_t size, ce_strs offered,
                ce_strs wanted, ce_plan *plan)
{
    ce_strs parts = ce_parts_common(r->arena, offered, wanted);
    if (!parts.len)
        return false;
    ce_strs_sort(parts);
    /* An installer, and an archive of a partial source, can hold more than they offer. */
    bool all = parts.len == offered.len && !ce_streq(artifact->component, "toolkit") &&
               !ce_source_of(artifact)->partial;
    artifact->parts = all ? (ce_strs){0} : parts;
    artifact->unpacked = estimate(r, artifact, size, parts, offered);
    for (size_t i = 0; i < parts.len; i++)
        ce_strs_add(r->arena, &plan->parts, parts.at[i]);
    CE_PUSH(r->arena, plan->artifacts, *artifact);
    return true;
}

static ce_error *check_assurance(const ce_resolver *r, const ce_artifact *artifact, ce_plan *plan)
{
    const char *file = ce_path_name(artifact->path);
    if (artifact->sha256)
        return NULL;
    if (artifact->md5)
        ce_plan_warn(r->arena, plan,
                     "%s has only an MD5, which catches damage but not a forgery; the receipt "
                     "will record its SHA-256",
                     file);
    else if (r->request->allow_unverified)
        ce_plan_warn(r->arena, plan,
                     "%s has no known hash, so it is unverified; the receipt will "
                     "record its SHA-256",
                     file);
    else
        return ce_hint(
            ce_fail(CE_UNVERIFIED, "no hash is known for %s, so it cannot be checked", file),
            "add --allow-unverified to trust the download, or give a copy that you "
            "trust with --from FILE");
    return NULL;
}

ce_strs ce_archive_parts(const ce_resolver *r, const ce_archive *archive)
{
    const ce_packaging *package = ce_packaging_find(r->inventory, archive);
    return package ? ce_parts_expand(r->arena, r->inventory, package->offers) : (ce_strs){0};
}

static ce_strs all_offered(const ce_resolver *r, const ce_packaging *package)
{
    ce_strs offered = ce_parts_expand(r->arena, r->inventory, package->offers);
    ce_strs partly = ce_parts_expand(r->arena, r->inventory, package->partly);
    for (size_t i = 0; i < partly.len; i++)
        CE_PUSH(r->arena, offered, partly.at[i]);
    return offered;
}

ce_error *ce_add_archive(const ce_resolver *r, const ce_archive *archive, ce_strs wanted,
                         ce_plan *plan)
{
    const ce_packaging *package = ce_packaging_find(r->inventory, archive);
    if (!package)
        return NULL;
    ce_artifact artifact = ce_artifact_of(archive, package->component);
    ce_keep_build(r, &artifact);
    int64_t size = 0;
    CE_TRY(ce_likely_size(r->ctx, archive, &size));
    if (!add(r, &artifact, size, all_offered(r, package), wanted, plan))
        return NULL;
    return check_assurance(r, &artifact, plan);
}

void ce_add_installed(const ce_resolver *r, const ce_installed_wheel *wheel, ce_strs wanted,
                      ce_plan *plan)
{
    ce_artifact artifact = ce_artifact_of(&wheel->archive, wheel->component);
    artifact.installed = wheel->info;
    add(r, &artifact, wheel->archive.size,
        all_offered(r, ce_packaging_find(r->inventory, &wheel->archive)), wanted, plan);
}

void ce_add_file(const ce_resolver *r, const ce_local_file *file, ce_strs wanted, ce_plan *plan)
{
    bool installer = ce_streq(file->component, "toolkit");
    const ce_archive any_installer = {.source = ce_source_nvidia.name, .name = "installer"};
    const char *name = ce_path_name(file->path);
    ce_artifact artifact = {
        .name = installer ? "installer" : file->component,
        .version = file->version,
        .component = file->component,
        .source = ce_source_file.name,
        .path = ce_path_is_contained(name) ? name : file->sha256,
        .sha256 = file->sha256,
        .size = file->size,
        .license = installer ? "CUDA Toolkit" : file->component,
        .local = file->path,
        .users_file = true,
    };
    ce_strs own =
        CE_STRS(r->arena, file->component, ce_format(r->arena, "%s:static", file->component));
    ce_strs offered = installer ? ce_archive_parts(r, &any_installer)
                                : ce_parts_expand(r->arena, r->inventory, own);
    add(r, &artifact, file->size, offered, wanted, plan);
    if (file->warning)
        ce_plan_warn(r->arena, plan, "%s", file->warning);
}

bool ce_glibc_allows(const ce_resolver *r, const char *needed)
{
    for (size_t i = 0; needed && i < r->machines.len; i++)
        if (r->machines.at[i].glibc && ce_version_compare(r->machines.at[i].glibc, needed) < 0)
            return false;
    return true;
}
