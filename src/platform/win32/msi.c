/* An MSI package is a database. Its tables say where each file goes; cabinets hold the bytes. */
#include "platform/msi.h"

#include "base/map.h"
#include "base/path.h"
#include "platform/win32/cabinet.h"
#include "platform/win32/win32.h"

#include <msi.h>

enum { DEEPEST_FOLDER = 64, MOST_ROWS = 1000000, COPY_CHUNK = 1024 * 1024 };

/* A folder, a component (which has no name) or a file. */
typedef struct {
    const char *parent, *name;
} row;

typedef struct {
    UINT(WINAPI *open)(LPCWSTR, LPCWSTR, MSIHANDLE *);
    UINT(WINAPI *open_view)(MSIHANDLE, LPCWSTR, MSIHANDLE *);
    UINT(WINAPI *execute)(MSIHANDLE, MSIHANDLE);
    UINT(WINAPI *fetch)(MSIHANDLE, MSIHANDLE *);
    UINT(WINAPI *get_string)(MSIHANDLE, UINT, LPWSTR, LPDWORD);
    UINT(WINAPI *read_stream)(MSIHANDLE, UINT, char *, LPDWORD);
    UINT(WINAPI *close)(MSIHANDLE);
    ce_arena *arena;
    MSIHANDLE database;
    const char *scratch;
    CE_VEC(row) rows;
    ce_map folders, components, files; /* from each table's keys to `rows` */
    const ce_msi_reader *reader;
    size_t files_seen;
    ce_strs cabinets;
} installer;

typedef ce_error *row_handler(installer *msi, MSIHANDLE record);

static bool load(installer *msi)
{
    const char *library = "msi.dll";
    return ce_win_bind(library, "MsiOpenDatabaseW", &msi->open) &&
           ce_win_bind(library, "MsiDatabaseOpenViewW", &msi->open_view) &&
           ce_win_bind(library, "MsiViewExecute", &msi->execute) &&
           ce_win_bind(library, "MsiViewFetch", &msi->fetch) &&
           ce_win_bind(library, "MsiRecordGetStringW", &msi->get_string) &&
           ce_win_bind(library, "MsiRecordReadStream", &msi->read_stream) &&
           ce_win_bind(library, "MsiCloseHandle", &msi->close);
}

static char *cell(installer *msi, MSIHANDLE record, UINT column)
{
    wchar_t none[1];
    DWORD count = 0;
    msi->get_string(record, column + 1, none, &count);
    wchar_t *text = ce_alloc(msi->arena, ++count * sizeof *text);
    msi->get_string(record, column + 1, text, &count);
    return ce_win_utf8(msi->arena, text);
}

static ce_error *each_row(installer *msi, const char *table, const char *columns, row_handler *take)
{
    const char *query = ce_format(msi->arena, "SELECT %s FROM `%s`", columns, table);
    MSIHANDLE view = 0, record = 0;
    UINT status = msi->open_view(msi->database, ce_win_wide(msi->arena, query), &view);
    if (status == ERROR_SUCCESS)
        status = msi->execute(view, 0);
    ce_error *err = NULL;
    for (int rows = 0; !err && status == ERROR_SUCCESS && rows < MOST_ROWS; rows++) {
        status = msi->fetch(view, &record);
        if (status == ERROR_SUCCESS) {
            err = take(msi, record);
            msi->close(record);
        }
    }
    msi->close(view);
    if (err || status == ERROR_NO_MORE_ITEMS)
        return err;
    return ce_fail(CE_BAD_ARCHIVE, "its %s table cannot be read", table);
}

/* Names are written "SHORT~1|Long name". */
static const char *long_name(const char *name)
{
    const char *bar = strchr(name, '|');
    return bar ? bar + 1 : name;
}

/* Each of the three queries gives the key and the parent's key first. */
static ce_error *add_row(installer *msi, ce_map *table, MSIHANDLE record, const char *name)
{
    ce_map_put(table, cell(msi, record, 0), msi->rows.len);
    CE_PUSH(msi->arena, msi->rows, (row){.parent = cell(msi, record, 1), .name = long_name(name)});
    return NULL;
}

static const row *find_row(const installer *msi, const ce_map *table, const char *key)
{
    size_t index = 0;
    return ce_map_get(table, key, &index) ? &msi->rows.at[index] : NULL;
}

static ce_error *take_folder(installer *msi, MSIHANDLE record)
{
    char *names = cell(msi, record, 2);
    names[strcspn(names, ":")] = '\0'; /* what follows is its name on the installation disc */
    return add_row(msi, &msi->folders, record, names);
}

static ce_error *take_component(installer *msi, MSIHANDLE record)
{
    return add_row(msi, &msi->components, record, "");
}

static ce_error *take_file(installer *msi, MSIHANDLE record)
{
    return add_row(msi, &msi->files, record, cell(msi, record, 2));
}

/* NULL when the folders above it do not lead to a root. */
static const char *path_of(installer *msi, const row *file)
{
    const char *path = file->name;
    const row *component = find_row(msi, &msi->components, file->parent);
    const row *folder = component ? find_row(msi, &msi->folders, component->parent) : NULL;
    for (int depth = 0; folder && depth < DEEPEST_FOLDER; depth++) {
        const row *parent = find_row(msi, &msi->folders, folder->parent);
        if (!*folder->parent || parent == folder)
            return path;
        if (!ce_streq(folder->name, "."))
            path = ce_format(msi->arena, "%s/%s", folder->name, path);
        folder = parent;
    }
    return NULL;
}

/* A cabinet knows its files by their keys. */
static ce_error *begin_file(void *state, const char *key, int64_t size, bool *wanted)
{
    installer *msi = state;
    const row *file = find_row(msi, &msi->files, key);
    if (!file)
        return NULL;
    const char *path = path_of(msi, file);
    if (!path)
        return ce_fail(CE_BAD_ARCHIVE, "its file %s lies in no folder", file->name);
    msi->files_seen++;
    return msi->reader->begin(msi->reader->state, path, size, wanted);
}

static ce_error *write_file(void *state, const void *bytes, size_t size)
{
    const ce_msi_reader *reader = ((installer *)state)->reader;
    return reader->write(reader->state, bytes, size);
}

static ce_error *end_file(void *state)
{
    const ce_msi_reader *reader = ((installer *)state)->reader;
    return reader->end(reader->state);
}

/* A name that starts with "#" is a stream in the package; any other is a file beside it. */
static ce_error *take_medium(installer *msi, MSIHANDLE record)
{
    const char *name = cell(msi, record, 0);
    if (!*name)
        return NULL;
    if (*name != '#' || !ce_path_name_fits_windows(name + 1))
        return ce_fail(CE_BAD_ARCHIVE, "it needs the cabinet %s, which is not inside it", name);
    ce_strs_add(msi->arena, &msi->cabinets, name + 1);
    return NULL;
}

static ce_error *take_stream(installer *msi, MSIHANDLE record)
{
    const char *name = cell(msi, record, 0);
    if (!ce_strs_has(msi->cabinets, name))
        return NULL;
    ce_file *file = NULL;
    char *chunk = ce_alloc(msi->arena, COPY_CHUNK);
    ce_error *err = ce_os_open(&file, ce_path(msi->arena, msi->scratch, name), CE_OPEN_NEW);
    for (DWORD count = 1; !err && count;) {
        count = COPY_CHUNK;
        err = msi->read_stream(record, 2, chunk, &count) == ERROR_SUCCESS
                  ? ce_os_write(file, chunk, count)
                  : ce_fail(CE_BAD_ARCHIVE, "its cabinet %s cannot be read", name);
    }
    return ce_first(err, ce_os_close(file));
}

static ce_error *read_package(installer *msi)
{
    CE_TRY(
        each_row(msi, "Directory", "`Directory`, `Directory_Parent`, `DefaultDir`", take_folder));
    CE_TRY(each_row(msi, "Component", "`Component`, `Directory_`", take_component));
    CE_TRY(each_row(msi, "File", "`File`, `Component_`, `FileName`", take_file));
    CE_TRY(each_row(msi, "Media", "`Cabinet`", take_medium));
    CE_TRY(each_row(msi, "_Streams", "`Name`, `Data`", take_stream));
    ce_msi_reader by_key = {
        .begin = begin_file, .write = write_file, .end = end_file, .state = msi};
    for (size_t i = 0; i < msi->cabinets.len; i++)
        CE_TRY(ce_win_read_cabinet(msi->scratch, msi->cabinets.at[i], &by_key));
    if (msi->files_seen < msi->files.len)
        return ce_fail(CE_BAD_ARCHIVE, "its cabinets hold %zu of its %zu files", msi->files_seen,
                       msi->files.len);
    return NULL;
}

ce_error *ce_os_read_msi(const char *package, const char *scratch, const ce_msi_reader *reader)
{
    installer msi = {.scratch = scratch, .reader = reader};
    if (!load(&msi))
        return ce_fail(CE_UNSUPPORTED, "this Windows has no msi.dll");
    msi.arena = msi.folders.arena = msi.components.arena = msi.files.arena = ce_arena_new();
    ce_error *err;
    /* A NULL mode opens it for reading only. */
    if (msi.open(ce_win_path_in(msi.arena, package), NULL, &msi.database) == ERROR_SUCCESS) {
        err = read_package(&msi);
        msi.close(msi.database);
    } else {
        err = ce_fail(CE_BAD_ARCHIVE, "Windows cannot open it as an MSI package");
    }
    ce_arena_free(msi.arena);
    return err;
}
