#include "base/hash.h"
#include "base/path.h"
#include "source/apt_index.h"
#include "unit.h"

#include <stdlib.h>

#define REST "Size: 9\nSHA256: 00112233445566778899aabbccddeeff00112233445566778899AABBCCDDEEFF\n"

static const char sample[] = "Package: nvcc-11-0\nVersion: 11.0.221-1\nFilename: ./a.deb\n" REST
                             "Description: one\n two\n .\n Size: 1\n\n\n"
                             "Package: nvcc-11-0\nVersion: 11.0.99-1\nFilename: ./b.deb\n" REST
                             "\nPackage: nvcc-11-1\nVersion: 11.1.105-1\nFilename: c.deb\n" REST
                             "\nPackage: blas-11-0\nVersion: 11.2.0.252-2\nFilename: d.deb\n" REST
                             "\nPackage: blas-11-0\nVersion: 11.2.0.252-10\nFilename: e.deb\n" REST;

static void takes_the_newest_of_one_toolkit(void **state)
{
    ce_apt_packages all, again;
    assert_ok(ce_apt_index_parse(*state, sample, "-11-0", &all));
    assert_int_equal(all.len, 4);
    const char *text = ce_apt_index_text(*state, ce_apt_newest(*state, all));
    assert_ok(ce_apt_index_parse(*state, text, "-11-0", &again));
    assert_int_equal(again.len, 2);
    assert_string_equal(again.at[0].file, "a.deb");
    assert_int_equal(again.at[0].size, 9);
    assert_string_equal(again.at[1].version, "11.2.0.252-10");
}

/* The text ends its heap block, so a sanitizer sees any read past it. */
static bool accepts_mutation(uint64_t *seed)
{
    static const char alphabet[] = "./\\:-~ \t\n\n0aS%?\xC2";
    size_t length = strlen(sample) - unit_random(seed, 2) * unit_random(seed, sizeof sample - 1);
    char *text = memcpy(ce_calloc(length + 1), sample, length);
    for (uint32_t edits = unit_random(seed, 3); edits > 0; edits--)
        text[unit_random(seed, (uint32_t)length)] =
            alphabet[unit_random(seed, sizeof alphabet - 1)];
    ce_arena *arena = ce_arena_new();
    ce_apt_packages found;
    bool accepted = ce_ok(ce_apt_index_parse(arena, text, "-11-0", &found));
    for (size_t i = 0; accepted && i < found.len; i++) {
        assert_true(ce_path_is_contained(found.at[i].file) && !strpbrk(found.at[i].file, "%? "));
        assert_true(ce_is_hex(found.at[i].sha256, CE_SHA256_DIGITS) && found.at[i].size > 0);
    }
    assert_true(!accepted || text[length - 1] == '\n');
    ce_arena_free(arena);
    free(text);
    return accepted;
}

static void survives_mutations(void **state)
{
    (void)state;
    uint64_t seed = 12;
    size_t accepted = 0;
    for (int round = 0; round < 20000; round++)
        accepted += accepts_mutation(&seed);
    assert_in_range(accepted, 1000, 19000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(takes_the_newest_of_one_toolkit),
                                       UNIT(survives_mutations)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
