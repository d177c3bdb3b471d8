#include "manifest/import.h"

#include "base/hash.h"
#include "base/json.h"
#include "base/path.h"
#include "base/version.h"
#include "manifest/inventory.h"

const char ce_archive_columns[] = "source\tproduct\trelease\tplatform\tbuilt\tname\tversion\tpath\t"
                                  "sha256\tmd5\tsize\tglibc\tlicense\tevidence";

#define WORD_CHARACTERS "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._-+"

enum { LONGEST_CELL = 400 };

static const int64_t largest_archive = INT64_C(1) << 38;

typedef struct {
    ce_arena *arena;
    const ce_inventory *inventory;
    const char *folder;
    const char *built; /* from the label */
    ce_import *import;
    size_t records; /* those understood, whether installable or not */
} importer;

static bool made_of(const char *text, const char *characters)
{
    return text && *text && strlen(text) <= LONGEST_CELL && !text[strspn(text, characters)];
}

static bool is_word(const char *text)
{
    return made_of(text, WORD_CHARACTERS) && text[0] != '.' && text[0] != '-';
}

static ce_error *read_size(const json_t *record, int64_t *size)
{
    const json_t *value = json_object_get(record, "size");
    *size = json_integer_value(value);
    bool valid = !value || json_is_integer(value) || ce_parse_count(json_string_value(value), size);
    if (valid && *size >= 0 && *size < largest_archive)
        return NULL;
    return ce_fail(CE_BAD_INPUT, "its size is not a number of bytes");
}

static ce_error *read_hash(ce_arena *arena, const json_t *record, const char *key, size_t digits,
                           const char **out)
{
    const char *text = ce_json_get(record, key);
    *out = text ? ce_lower(arena, text) : "";
    if (!json_object_get(record, key) || ce_is_hex(*out, digits))
        return NULL;
    return ce_fail(CE_BAD_INPUT, "its %s is not %zu hexadecimal digits", key, digits);
}

static ce_error *read_record(importer *in, const char *name, const json_t *package,
                             const char *platform, const char *built, const json_t *record)
{
    const char *path = ce_json_get(record, "relative_path"), *sha256, *md5;
    const char *version = ce_json_get(package, "version");
    const char *license = ce_json_get(package, "license");
    int64_t size = 0;
    if (!path)
        return ce_fail(CE_BAD_INPUT, "it has no relative_path");
    if (!ce_path_is_contained(path) || !made_of(path, WORD_CHARACTERS "/"))
        return ce_fail(CE_BAD_INPUT, "its path \"%.200s\" leaves the mirror or is not plain", path);
    if (!is_word(name) || !is_word(version))
        return ce_fail(CE_BAD_INPUT, "its name or version is missing or not plain");
    CE_TRY(read_hash(in->arena, record, "sha256", CE_SHA256_DIGITS, &sha256));
    CE_TRY(read_hash(in->arena, record, "md5", CE_MD5_DIGITS, &md5));
    CE_TRY(read_size(record, &size));
    in->records++;
    if (!ce_packaging_find(in->inventory, &(ce_archive){.source = "nvidia",
                                                        .name = name,
                                                        .version = version,
                                                        .platform = platform}))
        return NULL;
    CE_PUSH(in->arena, in->import->archives,
            CE_STRS(in->arena, "nvidia", in->import->product, in->import->release, platform, built,
                    name, version, ce_path(in->arena, in->folder, path), sha256, *sha256 ? "" : md5,
                    ce_format(in->arena, "%lld", (long long)size), "",
                    made_of(license, WORD_CHARACTERS " ") ? license : "", "redist"));
    return NULL;
}

/* A platform holds one record, or one for each CUDA variant. Variants win when it has both. */
static ce_error *read_platform(importer *in, const char *name, const json_t *package,
                               const char *platform)
{
    json_t *records = json_object_get(package, platform), *record;
    const char *key;
    bool has_variants = false;
    json_object_foreach (records, key, record) {
        if (!ce_starts_with(key, "cuda") || !ce_version_valid(key + strlen("cuda")))
            continue;
        has_variants = true;
        CE_TRY(read_record(in, name, package, platform, key + strlen("cuda"), record));
    }
    if (!records || has_variants)
        return NULL;
    return read_record(in, name, package, platform, in->built, records);
}

/* Before it shipped toolkits, NVIDIA listed driver tools as {name: {version: {platform: path}}}. */
static bool has_early_shape(json_t *package, const char *platform)
{
    const char *key = json_object_iter_key(json_object_iter(package));
    return ce_version_valid(key) && ce_json_get(json_object_get(package, key), platform);
}

static ce_error *find_product(ce_ctx *ctx, json_t *root, const char *guess, importer *in)
{
    ce_rows products;
    CE_TRY(ce_query(ctx, &products, "manifest/sql/products.sql"));
    const char *stated = ce_json_get(root, "release_product");
    /* What the file states counts first, then what it lists, then where it lay. */
    for (int pass = 0; pass < 3; pass++) {
        for (const ce_row *row = products.at; row < products.at + products.len; row++) {
            bool found = pass != 1 && ce_streq(pass ? guess : stated, ce_cell(row, "name"));
            for (void *at = json_object_iter(root); pass == 1 && at;
                 at = json_object_iter_next(root, at))
                found |= ce_glob(ce_cell(row, "marker"), json_object_iter_key(at));
            if (!found)
                continue;
            in->import->product = ce_cell(row, "name");
            in->folder = ce_cell(row, "folder");
            return NULL;
        }
    }
    return ce_fail(CE_BAD_INPUT, "it lists no toolkit or library that cudaenv knows");
}

static ce_error *read_label(json_t *root, const char *guess, importer *in)
{
    const char *label = ce_json_get(root, "release_label");
    label = label ? label : guess;
    const char *release = label ? ce_strndup(in->arena, label, strcspn(label, "-")) : NULL;
    if (!is_word(label) || !ce_version_valid(release) || ce_version_parts(release) < 2)
        return ce_fail(CE_BAD_INPUT, "neither its release_label nor its name gives a version");
    const char *variant = strstr(label, "-cuda");
    variant = variant ? variant + strlen("-cuda") : NULL;
    in->built = ce_version_valid(variant) ? variant : "";
    in->import->label = label;
    in->import->release = release;
    return NULL;
}

ce_error *ce_import_redist(ce_ctx *ctx, const char *text, const char *product, const char *label,
                           ce_import *out)
{
    *out = (ce_import){0};
    importer in = {.arena = ctx->arena, .import = out};
    json_t *root = NULL, *package;
    CE_TRY(ce_inventory_load(ctx, &in.inventory));
    CE_TRY(ce_json_parse(ctx->arena, text, &root));
    CE_TRY(find_product(ctx, root, product, &in));
    CE_TRY(read_label(root, label, &in));
    const char *name;
    json_object_foreach (root, name, package) {
        for (size_t i = 0; i < in.inventory->platforms.len; i++) {
            const char *platform = in.inventory->platforms.at[i].name;
            in.records += has_early_shape(package, platform);
            CE_TRY(ce_context(read_platform(&in, name, package, platform), "%.100s for %s", name,
                              platform));
        }
    }
    const char *driver = ce_json_get(json_object_get(root, "nvidia_driver"), "version");
    out->driver = ce_version_valid(driver) ? driver : NULL;
    return in.records ? NULL : ce_fail(CE_BAD_INPUT, "it has a shape that cudaenv does not know");
}

ce_strs ce_import_labels(ce_arena *arena, const char *listing)
{
    static const char start[] = "redistrib_", end[] = ".json";
    ce_strs labels = {0};
    for (const char *at = listing; (at = strstr(at, start));) {
        at += strlen(start);
        char *label = ce_strndup(arena, at, strspn(at, WORD_CHARACTERS));
        at += strlen(label);
        if (!ce_is_digit(label[0]) || !ce_ends_with(label, end))
            continue;
        label[strlen(label) - strlen(end)] = '\0';
        ce_strs_add(arena, &labels, label);
    }
    return labels;
}
