#include "base/embedded.h"
#include "base/path.h"
#include "context.h"
#include "manifest/database.h"
#include "manifest/import.h"
#include "resolve/parts.h"

static void every_statement_prepares(void **state)
{
    /* These ran when the manifest was opened, and cannot run twice. */
    ce_strs scripts = CE_STRS(*state, "manifest/sql/overlay_1.sql",
                              "manifest/sql/overlay_no_site.sql", "manifest/sql/views.sql");
    sqlite3 *db = NULL;
    size_t count = 0;
    assert_ok(ce_manifest_open(unit_context(*state), &db));
    for (const ce_embedded_file *file = ce_embedded_files; file->name; file++) {
        if (!ce_ends_with(file->name, ".sql") || ce_strs_has(scripts, file->name))
            continue;
        sqlite3_stmt *statement = NULL;
        if (sqlite3_prepare_v2(db, file->text, -1, &statement, NULL) != SQLITE_OK)
            fail_msg("%s: %s", file->name, sqlite3_errmsg(db));
        sqlite3_finalize(statement);
        count++;
    }
    assert_true(count > 10);
}

static void assert_selectors_select(ce_arena *arena, const ce_inventory *inventory,
                                    ce_strs selectors)
{
    for (size_t i = 0; i < selectors.len; i++) {
        /* Not every component has static libraries. */
        const char *selector = ce_replace(arena, selectors.at[i], ":static", "");
        if (!ce_parts_expand(arena, inventory, CE_STRS(arena, selector)).len)
            fail_msg("%s selects nothing", selectors.at[i]);
    }
}

static void every_selector_names_something(void **state)
{
    const ce_inventory *inventory = NULL;
    assert_ok(ce_inventory_load(unit_context(*state), &inventory));
    for (size_t i = 0; i < inventory->components.len; i++)
        assert_selectors_select(*state, inventory, inventory->components.at[i].needs);
    for (size_t i = 0; i < inventory->packages.len; i++)
        assert_selectors_select(*state, inventory, inventory->packages.at[i].offers);
    for (size_t i = 0; i < inventory->profiles.len; i++)
        assert_selectors_select(*state, inventory, inventory->profiles.at[i].selectors);
}

static void a_mutated_index_is_refused_or_stays_in_the_mirror(void **state)
{
    static const char index[] =
        "{\"release_label\": \"9.1.0\", \"cudnn\": {\"version\": \"9.1.0.70\", \"linux-x86_64\": "
        "{\"cuda12\": {\"relative_path\": \"a/b.c/d.e/f.tar.xz\", \"size\": \"12\", "
        "\"md5\": \"0123456789abcdef0123456789abcdef\"}}}}";
    enum { PATH_COLUMN = 7 };
    ce_ctx *ctx = unit_context(*state);
    uint64_t seed = 3;
    size_t accepted = 0;
    for (int round = 0; round < 1500; round++) {
        ce_import import;
        if (!ce_ok(ce_import_redist(ctx, unit_mutate(*state, index, &seed), NULL, NULL, &import)))
            continue;
        for (size_t i = 0; i < import.archives.len; i++, accepted++) {
            assert_true(ce_path_is_contained(import.archives.at[i].at[PATH_COLUMN]));
            assert_null(strpbrk(ce_join(*state, import.archives.at[i], ""), "\t\n"));
        }
    }
    assert_true(accepted > 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(every_statement_prepares),
        UNIT(every_selector_names_something),
        UNIT(a_mutated_index_is_refused_or_stays_in_the_mirror),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
