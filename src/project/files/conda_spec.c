#include "project/files/conda_spec.h"

#include "base/path.h"
#include "base/version.h"
#include "requirement/specifier.h"

enum { LONGEST_SPEC = 1000, WHOLE_VERSION_PARTS = 3 };

static const char signs[] = "<>=!~";

/* One "=" names a series. No sign names one version, unless a "*" follows. */
static const char *pip_specifier(ce_arena *arena, const char *piece, bool has_build)
{
    const char *version = ce_specifier_version(piece);
    const char *sign = ce_strndup(arena, piece, (size_t)(version - piece));
    size_t length = strcspn(version, "*");
    bool series = version[length] == '*';
    length -= length && version[length - 1] == '.';
    version = ce_strndup(arena, version, length);
    if (ce_streq(sign, "=") && !has_build && ce_version_valid(version))
        series |= ce_version_parts(version) < WHOLE_VERSION_PARTS;
    if (!*sign || ce_streq(sign, "="))
        sign = "==";
    series &= ce_streq(sign, "==") || ce_streq(sign, "!=");
    return ce_format(arena, "%s%s%s", sign, version, series ? ".*" : "");
}

/* pip has no "or", so the newest of the alternatives stands for them all. */
static ce_strs pip_specifiers(ce_arena *arena, const char *version, bool has_build)
{
    ce_strs alternatives = ce_split(arena, version, "|"), out = {0};
    const char *newest = "";
    for (size_t i = 0; i < alternatives.len; i++)
        if (ce_version_compare(ce_specifier_version(alternatives.at[i]),
                               ce_specifier_version(newest)) >= 0)
            newest = alternatives.at[i];
    ce_strs pieces = ce_split(arena, newest, ",()");
    for (size_t i = 0; i < pieces.len; i++) {
        const char *specifier = pip_specifier(arena, pieces.at[i], has_build);
        if (ce_specifier_valid(specifier))
            CE_PUSH(arena, out, specifier);
    }
    return out;
}

/* The value of `key` in "[version='>=2,<3', build=cuda*]", or else `otherwise`. */
static const char *bracketed(ce_arena *arena, const char *brackets, const char *key,
                             const char *otherwise)
{
    const char *value = strstr(brackets, key);
    if (!value)
        return otherwise;
    value += strlen(key);
    bool quoted = *value == '"' || *value == '\'';
    return ce_strndup(arena, value + quoted, strcspn(value + quoted, quoted ? "\"'" : ", ]"));
}

/* Drops the spaces around signs and commas, and leaves one "=" or space before a build string. */
static char *pack(ce_arena *arena, const char *text)
{
    ce_strs words = ce_split(arena, text, " \t");
    ce_buf out = {.arena = arena};
    for (size_t i = 0; i < words.len; i++) {
        if (i && !strchr("<>=!~,|", out.data[out.len - 1]) && !strchr(",|=", words.at[i][0]))
            ce_buf_add_char(&out, strchr(signs, words.at[i][0]) ? ',' : ' ');
        ce_buf_add(&out, words.at[i]);
    }
    return ce_buf_text(&out);
}

/* Ends the version where its build string starts, and returns that. */
static const char *cut_build(char *version)
{
    for (char *at = version + strspn(version, signs); *at; at++)
        if (*at == ' ' || (*at == '=' && !strchr("<>=!~,|", at[-1]))) {
            *at++ = '\0';
            return at + strspn(at, "=");
        }
    return "";
}

/* A package's file is NAME-VERSION-BUILD.conda or .tar.bz2. */
static const char *without_place(ce_arena *arena, const char *text)
{
    char *spec = ce_trim(arena, ce_strndup(arena, text, strcspn(text, "#")));
    if (ce_ends_with(spec, ".conda") || ce_ends_with(spec, ".tar.bz2")) {
        *strrchr(spec, '.') = '\0';
        for (int i = 0; i < 2 && strrchr(spec, '-'); i++)
            *strrchr(spec, '-') = '=';
        return ce_path_name(spec);
    }
    const char *channel_end = strstr(spec, "::");
    return channel_end ? channel_end + 2 : spec;
}

const char *ce_conda_cuda_label(ce_arena *arena, const char *channel)
{
    static const char label[] = "/label/cuda-";
    const char *at = strstr(channel, label);
    return at && ce_is_digit(at[strlen(label)]) ? ce_version_head(arena, at + strlen(label), 2)
                                                : NULL;
}

static ce_error *not_a_spec(const char *text)
{
    return ce_hint(ce_fail(CE_BAD_INPUT, "\"%.100s\" is not a conda package", text),
                   "write it as conda takes it, such as pytorch=2.1 or numpy>=1.20");
}

ce_error *ce_conda_spec_parse(ce_arena *arena, const char *text, ce_conda_spec *out)
{
    if (strlen(text) > LONGEST_SPEC)
        return not_a_spec(text);
    const char *spec = without_place(arena, ce_lower(arena, text));
    size_t length = strspn(spec, "abcdefghijklmnopqrstuvwxyz0123456789_-.");
    if (!length || strchr("-.", *spec) || !strchr(" \t<>=!~[(", spec[length]))
        return not_a_spec(text);
    const char *brackets = spec + strcspn(spec, "[");
    char *version =
        pack(arena, ce_strndup(arena, spec + length, (size_t)(brackets - spec) - length));
    out->cuda_label = ce_conda_cuda_label(arena, text);
    out->name = ce_strndup(arena, spec, length);
    out->build = bracketed(arena, brackets, "build=", cut_build(version));
    out->specifiers =
        pip_specifiers(arena, pack(arena, bracketed(arena, brackets, "version=", version)),
                       *out->build && !strchr(out->build, '*'));
    return NULL;
}
