#include "net/extents.h"
#include "unit.h"

enum { SIZE = 600 };

/* Past the limit bytes may be forgotten, but none may be claimed that were never added. */
static void check(const ce_extents *extents, const bool *added, bool complete)
{
    int64_t count = 0;
    for (int64_t at = 0; at < SIZE; at++) {
        ce_extent gap = ce_extents_gap(extents, at);
        bool held = gap.start > at;
        assert_true(gap.start < gap.end);
        assert_true(complete ? held == added[at] : !held || added[at]);
        count += held;
    }
    assert_int_equal(ce_extents_size(extents), count);
    int64_t prefix = ce_extents_prefix(extents);
    assert_true(!complete || prefix == SIZE || !added[prefix]);
    for (size_t i = 1; i < extents->len; i++)
        assert_true(extents->at[i - 1].end < extents->at[i].start);
}

static void agrees_with_a_bitmap(void **state)
{
    (void)state;
    uint64_t seed = 1;
    int overflows = 0;
    for (uint32_t longest = 2; longest < 40; longest++) {
        ce_extents extents = {0};
        bool added[SIZE] = {0}, complete = true;
        for (int step = 0; step < 200; step++) {
            int64_t start = unit_random(&seed, SIZE), end = start + unit_random(&seed, longest);
            end = CE_MIN(end, SIZE);
            complete &= extents.len < CE_EXTENT_LIMIT;
            ce_extents_add(&extents, (ce_extent){.start = start, .end = end});
            for (int64_t at = start; at < end; at++)
                added[at] = true;
            check(&extents, added, complete);
        }
        overflows += !complete;
    }
    assert_in_range(overflows, 1, 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(agrees_with_a_bitmap)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
