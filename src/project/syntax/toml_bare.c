/* TOML's values that have no quotes: numbers, booleans, dates and times. */
#include "project/syntax/toml_scan.h"

static const char decimal[] = "0123456789";

static bool take_any(const char **at, const char *characters)
{
    bool there = **at && strchr(characters, **at);
    *at += there;
    return there;
}

/* An underscore may stand between two digits. */
static bool take_digits(const char **at, const char *digits)
{
    do {
        size_t count = strspn(*at, digits);
        if (!count)
            return false;
        *at += count;
    } while (take_any(at, "_"));
    return true;
}

static ce_data_kind number_kind(const char *at)
{
    static const char *const bases[][2] = {
        {"0x", "0123456789abcdefABCDEF"}, {"0o", "01234567"}, {"0b", "01"}};
    for (size_t i = 0; i < CE_COUNT(bases); i++)
        if (ce_starts_with(at, bases[i][0])) {
            at += 2;
            return take_digits(&at, bases[i][1]) && !*at ? CE_DATA_INTEGER : CE_DATA_NULL;
        }
    take_any(&at, "+-");
    if (ce_streq(at, "inf") || ce_streq(at, "nan"))
        return CE_DATA_FLOAT;
    if (!take_any(&at, "0") && !take_digits(&at, decimal))
        return CE_DATA_NULL;
    if (!*at)
        return CE_DATA_INTEGER;
    if (take_any(&at, ".") && !take_digits(&at, decimal))
        return CE_DATA_NULL;
    if (take_any(&at, "eE")) {
        take_any(&at, "+-");
        if (!take_digits(&at, decimal))
            return CE_DATA_NULL;
    }
    return *at ? CE_DATA_NULL : CE_DATA_FLOAT;
}

/* The value of exactly that many digits, or -1. */
static int take_field(const char **at, int digits)
{
    int value = 0;
    for (; digits > 0; digits--) {
        if (!ce_is_digit(**at))
            return -1;
        value = value * 10 + (*(*at)++ - '0');
    }
    return value;
}

static bool take_between(const char **at, int least, int most)
{
    int value = take_field(at, 2);
    return value >= least && value <= most;
}

static bool take_date(const char **at)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int year = take_field(at, 4);
    int month = year >= 0 && take_any(at, "-") ? take_field(at, 2) : -1;
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return month >= 1 && month <= 12 && take_any(at, "-") &&
           take_between(at, 1, days[month - 1] + (month == 2 && leap));
}

static bool take_hour_and_minute(const char **at)
{
    return take_between(at, 0, 23) && take_any(at, ":") && take_between(at, 0, 59);
}

/* The sixtieth second is a leap second. */
static bool take_time(const char **at)
{
    if (!take_hour_and_minute(at) || !take_any(at, ":") || !take_between(at, 0, 60))
        return false;
    if (**at == '.' && ce_is_digit((*at)[1]))
        *at += 1 + strspn(*at + 1, decimal);
    return true;
}

ce_data_kind ce_toml_bare_kind(const char *text)
{
    if (ce_streq(text, "true") || ce_streq(text, "false"))
        return CE_DATA_BOOLEAN;
    const char *at = text;
    if (take_time(&at) && !*at)
        return CE_DATA_TIME;
    at = text;
    if (!take_date(&at))
        return number_kind(text);
    if (!*at)
        return CE_DATA_DATE;
    if (!take_any(&at, "Tt ") || !take_time(&at))
        return CE_DATA_NULL;
    if (!*at)
        return CE_DATA_LOCAL_DATETIME;
    bool zone = take_any(&at, "Zz") || (take_any(&at, "+-") && take_hour_and_minute(&at));
    return zone && !*at ? CE_DATA_DATETIME : CE_DATA_NULL;
}
