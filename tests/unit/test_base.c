#include "base/hash.h"
#include "base/json.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "platform/encoding.h"
#include "unit.h"

static void versions_compare_as_numbers(void **state)
{
    assert_true(ce_version_compare("9.10", "9.9") > 0);
    assert_true(ce_version_compare("450.80.02", "450.80.2") == 0);
    assert_true(ce_version_compare("11", "11.0.1") < 0);
    assert_true(ce_version_compare("9.0a", "9.0") == 0);
    assert_true(ce_version_in("11.0.3", "11.0") && !ce_version_in("11.10", "11.1"));
    assert_true(ce_version_between("13.4", "6", "13") && !ce_version_between("14", NULL, "13"));
    assert_string_equal(ce_version_head(*state, "8.0.5.39", 3), "8.0.5");
    assert_string_equal(ce_version_head(*state, "8", 3), "8");
    assert_false(ce_version_valid("11.") || ce_version_valid("") || ce_version_valid("1..2"));
    assert_false(ce_version_valid("12345678901"));
}

static void version_order_is_transitive(void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        const char *v[3];
        for (size_t i = 0; i < CE_COUNT(v); i++) {
            uint32_t major = unit_random(&seed, 3), minor = unit_random(&seed, 12);
            const char *whole = ce_format(*state, "%u.%u.%u", major, minor, unit_random(&seed, 2));
            v[i] = ce_version_head(*state, whole, 1 + (int)unit_random(&seed, 3));
        }
        assert_int_equal(ce_version_compare(v[0], v[1]), -ce_version_compare(v[1], v[0]));
        if (ce_version_compare(v[0], v[1]) <= 0 && ce_version_compare(v[1], v[2]) <= 0)
            assert_true(ce_version_compare(v[0], v[2]) <= 0);
    }
}

#define DECODE(literal) ce_text_decode(*state, literal, sizeof(literal) - 1)

static void saved_text_reads_like_clean_text(void **state)
{
    assert_string_equal(DECODE("\xEF\xBB\xBFk\xC3\xA9\r\n\r\n"), "k\xC3\xA9\n\n");
    assert_string_equal(DECODE("k\xE9\r\xEF\xBB"), "k\xE9\n\xEF\xBB");
}

/* NULL when the bytes are refused. */
static const char *convert(ce_arena *arena, ce_encoding from, const char *bytes, size_t size)
{
    ce_buf out = {.arena = arena};
    if (ce_ok(ce_os_to_utf8(from, bytes, size, &out)))
        return ce_buf_text(&out);
    assert_int_equal(out.len, 0);
    return NULL;
}

#define CONVERT(from, literal) convert(*state, from, literal, sizeof(literal) - 1)

static void only_a_declared_encoding_is_converted(void **state)
{
    assert_int_equal(ce_declared_encoding("\xFF\xFEk", 3), CE_UTF16_LE);
    assert_int_equal(ce_declared_encoding("\xFE\xFF", 2), CE_UTF16_BE);
    assert_int_equal(ce_declared_encoding("k\0e\0y\0", 6), CE_UTF8);
    assert_string_equal(CONVERT(CE_UTF16_LE, "k\0\x3D\xD8\x00\xDE"), "k\xF0\x9F\x98\x80");
    assert_string_equal(CONVERT(CE_UTF16_BE, "\0k\0\xE9"), "k\xC3\xA9");
    assert_string_equal(CONVERT(CE_WINDOWS_1252, "\x80\x80"), "\xE2\x82\xAC\xE2\x82\xAC");
    assert_string_equal(CONVERT(CE_UTF16_LE, ""), "");
    assert_null(CONVERT(CE_UTF16_LE, "k\0\x3D\xD8k\0"));
    assert_null(CONVERT(CE_UTF16_LE, "k\0k"));
}

static void json_keeps_any_bytes_and_prints_them_validly(void **state)
{
    uint64_t seed = 2;
    for (int round = 0; round < 3000; round++) {
        char text[6] = "";
        size_t length = unit_random(&seed, sizeof text);
        for (size_t i = 0; i < length && i + 1 < sizeof text; i++)
            text[i] = (char)(1 + unit_random(&seed, 255));
        json_t *json = ce_json_own(*state, json_object()), *back = NULL;
        ce_json_set_strs(ce_json_set_object(json, text), "list", CE_STRS(*state, text));
        assert_string_equal(ce_json_get_strs(*state, json_object_get(json, text), "list").at[0],
                            text);
        assert_ok(ce_json_parse(*state, ce_json_text(*state, json), &back));
        assert_int_equal(ce_ok(ce_json_check_storable(json)), json_equal(json, back));
    }
    json_t *path = ce_json_own(*state, ce_json_string("caf\xE9 \xC3\xA9"));
    assert_string_equal(ce_json_line(*state, path), "\"caf\\\\xe9 \xC3\xA9\"\n");
    assert_fails(ce_json_check_storable(path), CE_BAD_INPUT);
}

static void shown_text_hides_escapes_and_passwords(void **state)
{
    assert_string_equal(ce_printable(*state, "a\033[1m\n\xFF", true), "a\\x1b[1m\n\\xff");
    assert_string_equal(ce_redact(*state, "via http://me:p@ss@host/a@b now"),
                        "via http://***@host/a@b now");
}

static void paths_stay_inside(void **state)
{
    static const char *const escaping[] = {"", "/a", "a/../b", "..", "a//b", "c:x", "a\\b", "a/"};
    for (size_t i = 0; i < CE_COUNT(escaping); i++)
        assert_false(ce_path_is_contained(escaping[i]));
    assert_true(ce_path_is_contained("a/.b/..c"));
    assert_string_equal(ce_path_clean(*state, "a/./b/../../../c"), "../c");
    assert_string_equal(ce_path_clean(*state, "/../a//b/"), "/a/b");
    assert_string_equal(ce_path(*state, "/a/", "", "/b"), "/a/b");
    assert_null(ce_path_below("/a/bc", "/a/b"));
    assert_false(ce_path_name_fits_windows("NUL.txt") || ce_path_name_fits_windows("com1"));
    assert_true(ce_path_name_fits_windows("console.h"));
}

static void strings_match_and_suggest(void **state)
{
    assert_true(ce_glob("lib*.so.?*", "libcudart.SO.11.0") && !ce_glob("*.a", "x.ab"));
    assert_true(ce_glob("*?b", "aab") && ce_glob("a**b*", "ab") && ce_glob("*ab", "aaB"));
    assert_true(ce_glob("*", "") && !ce_glob("*?", "") && !ce_glob("*ab", "ba"));
    ce_strs commands = CE_STRS(*state, "install", "list", "init");
    assert_string_equal(ce_suggest("isntall", commands), "install");
    assert_null(ce_suggest("frobnicate", commands));
    assert_string_equal(ce_human_size(*state, 1610612736), "1.5 GiB");
    assert_string_equal(ce_join_prose(*state, commands, "or"), "install, list or init");
}

static void hashes_match_published_vectors(void **state)
{
    assert_string_equal(ce_hash_bytes(*state, CE_SHA256, "abc", 3),
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_string_equal(ce_hash_bytes(*state, CE_MD5, "abc", 3),
                        "900150983cd24fb0d6963f7d28e17f72");
    assert_string_equal(ce_hash_bytes(*state, CE_XXH3, "", 0), "2d06800538d394c2");
}

static void map_keeps_every_key(void **state)
{
    ce_map map = {.arena = *state};
    for (size_t i = 0; i < 1000; i++)
        ce_map_put(&map, ce_format(*state, "%zu", i % 700), i);
    size_t value = 0;
    assert_int_equal(map.len, 700);
    assert_true(ce_map_get(&map, "5", &value) && value == 705);
    assert_false(ce_map_get(&map, "700", NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(versions_compare_as_numbers),
        UNIT(version_order_is_transitive),
        UNIT(saved_text_reads_like_clean_text),
        UNIT(only_a_declared_encoding_is_converted),
        UNIT(json_keeps_any_bytes_and_prints_them_validly),
        UNIT(shown_text_hides_escapes_and_passwords),
        UNIT(paths_stay_inside),
        UNIT(strings_match_and_suggest),
        UNIT(hashes_match_published_vectors),
        UNIT(map_keeps_every_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
