#include "config/trust.h"

#include "base/path.h"
#include "config/command_word.h"
#include "platform/os.h"
#include "platform/owner.h"

static bool lies_in(ce_arena *arena, const char *path, const char *folder)
{
    return ce_os_is_windows()
               ? ce_path_below(ce_lower(arena, path), ce_lower(arena, folder)) != NULL
               : ce_path_below(path, folder) != NULL;
}

static ce_strs trusted_folders(ce_arena *arena, const ce_settings *settings)
{
    return ce_folders_split(arena, settings->of[CE_SETTING_TRUSTED_FOLDERS].value);
}

/* Links in the setting are followed. Those in `path` are not, as a stranger may have made them. */
static bool is_covered(ce_arena *arena, const ce_settings *settings, const char *path)
{
    ce_strs trusted = trusted_folders(arena, settings);
    for (size_t i = 0; i < trusted.len; i++) {
        const char *real = ce_os_realpath(arena, trusted.at[i]);
        if (lies_in(arena, path, trusted.at[i]) || (real && lies_in(arena, path, real)))
            return true;
    }
    return false;
}

static ce_error *refuse(ce_arena *arena, const ce_settings *settings, const char *path,
                        const char *stranger)
{
    const ce_setting_info *info = &ce_setting_infos[CE_SETTING_TRUSTED_FOLDERS];
    ce_error *err = ce_fail(CE_DENIED,
                            "%s belongs to another user (%s), and the setting %s does not cover "
                            "its folder",
                            ce_os_native_path(arena, path), stranger, info->key);
    ce_strs folders = trusted_folders(arena, settings);
    CE_PUSH(arena, folders, ce_path_parent(arena, path));
    const char *list = ce_folders_join(arena, folders);
    /* Such a name would read as several folders, and so trust others too. */
    if (ce_folders_split(arena, list).len != folders.len)
        return ce_hint(err, "%s cannot hold that folder's name; rename it, or work in it directly",
                       info->key);
    const char *word = ce_command_word(arena, ce_os_native_path(arena, list));
    const char *risk = "it can choose programs that you run. If you trust everyone who can write "
                       "in that folder";
    if (ce_streq(settings->of[CE_SETTING_TRUSTED_FOLDERS].origin, info->variable))
        return ce_hint(err, "%s, set `%s=%s`", risk, info->variable, word);
    return ce_hint(err, "%s, run `cudaenv config %s %s`", risk, info->key, word);
}

static ce_error *read_owned(ce_arena *arena, const ce_settings *settings, const char *path,
                            size_t most, ce_owned_file *out)
{
    CE_TRY(ce_os_read_owned(arena, path, most, out));
    return out->stranger ? refuse(arena, settings, path, out->stranger) : NULL;
}

ce_error *ce_trust_check(ce_arena *arena, const ce_settings *settings, const char *path)
{
    ce_owned_file file;
    return is_covered(arena, settings, path) ? NULL : read_owned(arena, settings, path, 0, &file);
}

ce_error *ce_trust_read_text(ce_arena *arena, const ce_settings *settings, const char *path,
                             size_t limit, char **text)
{
    if (is_covered(arena, settings, path))
        return ce_read_text(arena, path, limit, text);
    ce_owned_file file;
    CE_TRY(read_owned(arena, settings, path, limit + 1, &file));
    if (file.size > limit)
        return ce_fail(CE_BAD_INPUT, "%s is larger than the limit of %s",
                       ce_os_native_path(arena, path), ce_human_size(arena, (int64_t)limit));
    return ce_decode_text(arena, path, file.bytes, file.size, text);
}
