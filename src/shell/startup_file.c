#include "shell/startup_file.h"

#include "base/path.h"
#include "platform/desktop.h"
#include "platform/os.h"
#include "platform/owner.h"
#include "platform/work_name.h"

#define PROFILE "Microsoft.PowerShell_profile.ps1"

enum { LARGEST_FILE = 4 * 1024 * 1024 };

static const char *folder_from(ce_arena *arena, const char *variable, const char *otherwise)
{
    const char *folder = ce_os_getenv(arena, variable);
    return ce_is_empty(folder) ? otherwise : ce_os_absolute(arena, folder);
}

/* Documents is often moved, as OneDrive does. Each of the two PowerShells has its own folder. */
static ce_error *windows_profile(ce_arena *arena, const char *home, const char *program,
                                 const char **out)
{
    ce_stored_text moved;
    CE_TRY(ce_os_registry_read(
        arena, CE_SCOPE_USER,
        "Software\\Microsoft\\Windows\\CurrentVersion\\Explorer\\User Shell Folders", "Personal",
        &moved));
    const char *documents = moved.text ? ce_os_absolute(arena, ce_os_expand(arena, moved))
                                       : ce_path(arena, home, "Documents");
    bool core = ce_glob("*pwsh*", program);
    *out = ce_path(arena, documents, core ? "PowerShell" : "WindowsPowerShell", PROFILE);
    return NULL;
}

static ce_error *find(ce_arena *arena, const ce_shell *shell, const char *program, const char **out)
{
    const char *home = ce_os_folder(arena, CE_FOLDER_USER);
    if (!home)
        return ce_fail(CE_NOT_FOUND, "your home folder is not known, since HOME is not set");
    if (shell->dialect == &ce_powershell && ce_os_is_windows())
        return windows_profile(arena, home, program, out);
    /* Git Bash takes HOME before the user's profile folder. */
    home = folder_from(arena, "HOME", home);
    const char *config = folder_from(arena, "XDG_CONFIG_HOME", ce_path(arena, home, ".config"));
    if (shell->dialect == &ce_powershell)
        *out = ce_path(arena, config, "powershell", PROFILE);
    else if (shell->dialect == &ce_fish)
        *out = ce_path(arena, config, "fish/config.fish");
    else if (ce_streq(shell->name, "zsh"))
        *out = ce_path(arena, folder_from(arena, "ZDOTDIR", home), ".zshrc");
    else
        *out = ce_path(arena, home, ce_path_name(shell->startup_file));
    /* tcsh reads .cshrc only while there is no .tcshrc, so making one would hide it. */
    if (shell->dialect == &ce_csh && !ce_exists(*out) && ce_exists(ce_path(arena, home, ".cshrc")))
        *out = ce_path(arena, home, ".cshrc");
    return NULL;
}

const char *ce_login_file_without(ce_arena *arena, const char *bashrc)
{
    static const char *const names[] = {".bash_profile", ".bash_login", ".profile"};
    const char *home = ce_path_parent(arena, bashrc);
    for (size_t i = 0; i < CE_COUNT(names); i++) {
        const char *path = ce_path(arena, home, names[i]);
        char *text = NULL;
        if (ce_is_file(path) && ce_ok(ce_read_file(arena, path, LARGEST_FILE, &text, NULL)))
            return strstr(text, "bashrc") ? NULL : path;
    }
    /* Git Bash writes one that reads .bashrc when it finds none. */
    return ce_os_is_windows() ? NULL : ce_path(arena, home, names[0]);
}

static size_t unit_size(const ce_startup_file *file)
{
    return file->encoding == CE_UTF8 ? 1 : 2;
}

static size_t length_of(const ce_startup_file *file)
{
    return (file->size - file->mark_size) / unit_size(file);
}

static void make_text(ce_arena *arena, ce_startup_file *file)
{
    char *text = ce_alloc(arena, length_of(file) + 1);
    size_t low = file->encoding == CE_UTF16_BE;
    for (size_t i = 0; i < length_of(file); i++) {
        const char *unit = file->bytes + file->mark_size + i * unit_size(file);
        text[i] = unit[low];
        if (file->encoding != CE_UTF8 && (unit[!low] || (unit[low] & 0x80)))
            text[i] = '?';
    }
    file->text = text;
}

ce_error *ce_startup_file_read(ce_arena *arena, const ce_shell *shell, const char *program,
                               ce_startup_file *out)
{
    static const char utf8_mark[] = "\xEF\xBB\xBF";
    *out = (ce_startup_file){.bytes = "", .text = ""};
    ce_file_info info;
    CE_TRY(find(arena, shell, program, &out->path));
    CE_TRY(ce_os_examine(out->path, true, &info));
    if (info.kind == CE_FILE_NONE)
        return ce_check_no_broken_link(out->path);
    const char *shown = ce_os_native_path(arena, out->path);
    if (info.kind != CE_FILE_REGULAR)
        return ce_fail(CE_BAD_INPUT, "%s is not a plain file", shown);
    char *bytes = NULL;
    CE_TRY(ce_read_file(arena, out->path, LARGEST_FILE, &bytes, &out->size));
    out->exists = true;
    out->bytes = bytes;
    out->encoding = ce_declared_encoding(bytes, out->size);
    if (out->encoding != CE_UTF8)
        out->mark_size = unit_size(out);
    else if (ce_starts_with(bytes, utf8_mark))
        out->mark_size = strlen(utf8_mark);
    make_text(arena, out);
    if (strlen(out->text) != length_of(out) || out->size % unit_size(out) ||
        (out->encoding != CE_UTF8 && shell->dialect != &ce_powershell))
        return ce_hint(ce_fail(CE_BAD_INPUT, "%s is not text that %s can read", shown, shell->name),
                       "save it as UTF-8");
    return NULL;
}

void ce_startup_file_splice(ce_arena *arena, ce_startup_file *file, size_t start, size_t end,
                            const char *text)
{
    size_t rest = file->mark_size + end * unit_size(file);
    ce_buf bytes = {.arena = arena};
    ce_buf_add_bytes(&bytes, file->bytes, file->mark_size + start * unit_size(file));
    for (; *text; text++) {
        if (file->encoding == CE_UTF16_BE)
            ce_buf_add_char(&bytes, '\0');
        ce_buf_add_char(&bytes, *text);
        if (file->encoding == CE_UTF16_LE)
            ce_buf_add_char(&bytes, '\0');
    }
    ce_buf_add_bytes(&bytes, file->bytes + rest, file->size - rest);
    file->bytes = ce_buf_text(&bytes);
    file->size = bytes.len;
    make_text(arena, file);
}

ce_error *ce_startup_file_check(ce_arena *arena, const ce_startup_file *file)
{
    enum { OWNER_MAY_WRITE = 0200 };
    const char *shown = ce_os_native_path(arena, file->path);
    ce_owner owner = ce_os_owner(arena, ce_nearest_existing(arena, file->path));
    if (owner.kind == CE_OWNER_OTHER && (file->exists || ce_os_getenv(arena, "SUDO_USER")))
        return ce_fail(CE_DENIED, "%s belongs to %s", shown, owner.name);
    if (!file->exists)
        return NULL;
    ce_file_info info = ce_os_stat(file->path);
    if (!ce_os_can_write(file->path) || !(info.mode & OWNER_MAY_WRITE))
        return ce_fail(CE_DENIED, "%s is read-only", shown);
    if (info.links > 1)
        return ce_fail(CE_UNSUPPORTED, "%s has a hard link, which replacing it would break", shown);
    if (strstr(file->text, "# SIG # Begin signature block"))
        return ce_fail(CE_UNSUPPORTED, "%s is signed, and a change would break that", shown);
    return NULL;
}

ce_error *ce_startup_file_write(ce_arena *arena, const ce_startup_file *file)
{
    const char *real = ce_os_realpath(arena, file->path);
    if (!real) {
        CE_TRY(ce_make_folders(ce_path_parent(arena, file->path)));
        return ce_replace_file(file->path, file->bytes, file->size);
    }
    /* The mode is set before anything is written, since such files often hold secrets. */
    const char *staged = ce_work_name(arena, ce_format(arena, "%s.new-", real));
    ce_file *out = NULL;
    CE_TRY(ce_os_open(&out, staged, CE_OPEN_NEW));
    ce_error *err = ce_os_chmod(staged, ce_os_stat(real).mode);
    if (!err)
        err = ce_os_write(out, file->bytes, file->size);
    if (!err)
        err = ce_os_sync(out);
    err = ce_first(err, ce_os_close(out));
    if (!err)
        err = ce_os_rename(staged, real);
    if (!err)
        return ce_os_sync_paths(CE_STRS(arena, ce_path_parent(arena, real)));
    ce_error_free(ce_os_remove(staged));
    return err;
}
