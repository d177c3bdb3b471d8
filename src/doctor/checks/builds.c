/* The CMake build folders at and just below the current folder. */
#include "doctor/checks/checks.h"

#include "base/path.h"
#include "doctor/mixing/cmake_folder.h"
#include "doctor/mixing/mixing.h"
#include "doctor/why/steps.h"
#include "platform/os.h"

/* Past this, reading the programs would make a check of the machine slow. */
enum { MOST_FOLDERS = 16 };

static ce_error *check_folder(ce_checkup *c, const char *folder)
{
    ce_why why;
    CE_TRY(ce_why_start(c->d, &why));
    /* A folder with too many programs is still judged by what CMake recorded. */
    ce_error_free(ce_why_list_binaries(&why, folder, &why.files));
    for (size_t i = 0; i < why.files.len; i++)
        CE_PUSH(c->arena, why.processes,
                ce_loader_load(&why.loader, ce_loader_read(&why.loader, why.files.at[i])));
    return ce_check_mixing(c->d, folder, why.processes.at, why.processes.len, true);
}

/* Presets usually put their folders one level further down, as in build/release. */
static void find_folders(ce_checkup *c, const char *folder, bool enter, ce_strs *found)
{
    if (ce_is_cmake_folder(c->arena, folder)) {
        CE_PUSH(c->arena, *found, folder);
        return;
    }
    ce_strs names = enter ? ce_loader_list(&c->loader, folder) : (ce_strs){0};
    for (size_t i = 0; i < names.len; i++) {
        const char *path = ce_path(c->arena, folder, names.at[i]);
        bool holds_builds = ce_streq(names.at[i], "build") || ce_streq(names.at[i], "out");
        find_folders(c, path, holds_builds && ce_os_lstat(path).kind == CE_FILE_FOLDER, found);
    }
}

void ce_check_builds(ce_checkup *c)
{
    ce_strs folders = {0};
    find_folders(c, ce_os_absolute(c->arena, "."), true, &folders);
    for (size_t i = 0; i < folders.len; i++) {
        const char *shown = ce_shown_path(c->arena, folders.at[i]);
        if (i == MOST_FOLDERS) {
            ce_observe(c, "build", "%zu more were not checked; `cudaenv why FOLDER` checks one",
                       folders.len - i);
            return;
        }
        ce_error *err = check_folder(c, folders.at[i]);
        if (err)
            ce_observe(c, "build", "%s was not checked: %s", shown, err->message);
        else
            ce_observe(c, "build", "%s, configured by CMake", shown);
        ce_error_free(err);
    }
}
