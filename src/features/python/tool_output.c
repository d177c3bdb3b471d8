#include "features/python/tool_output.h"

#include "features/python/installer.h"

bool ce_tool_line_is_news(const char *line)
{
    static const char *const patterns[] = {"Downloading * (*iB)",  "Downloading * (??*.? MB)",
                                           "Downloading * (* GB)", "Building *==*",
                                           "Building * @ *",       "Building wheel for *started"};
    for (size_t i = 0; i < CE_COUNT(patterns); i++)
        if (ce_glob(patterns[i], line))
            return true;
    return false;
}

static size_t find_line(ce_strs lines, const char *pattern)
{
    size_t i = 0;
    while (i < lines.len && !ce_glob(pattern, lines.at[i]))
        i++;
    return i;
}

/* Without the marks and labels that the tools put first. */
static const char *bare(ce_arena *arena, const char *line)
{
    while (*line && (ce_is_space(*line) || (unsigned char)*line > 127))
        line++;
    static const char *const labels[] = {"error:", "cause:", "Caused by:"};
    for (size_t i = 0; i < CE_COUNT(labels); i++)
        if (ce_starts_with_case(line, labels[i]))
            line += strlen(labels[i]);
    return ce_trim(arena, line);
}

/* `count` lines from the first that matches, as one; they end at an empty line. */
static const char *passage(ce_arena *arena, ce_strs lines, const char *pattern, size_t count)
{
    ce_strs kept = {0};
    for (size_t i = find_line(lines, pattern); i < lines.len && kept.len < count; i++) {
        const char *text = bare(arena, lines.at[i]);
        if (!*text)
            break;
        CE_PUSH(arena, kept, text);
    }
    return kept.len ? ce_join(arena, kept, " ") : NULL;
}

const char *ce_tool_network_fault(ce_arena *arena, const char *output)
{
    static const char *const patterns[] = {"*connection broken*", "*Could not fetch URL*",
                                           "*Failed to fetch*"};
    ce_strs lines = ce_split(arena, output, "\n");
    const char *found = NULL;
    for (size_t i = 0; !found && i < CE_COUNT(patterns); i++)
        found = passage(arena, lines, patterns[i], 1);
    return found;
}

/* A failed build's own last error, which lies above the tool's remarks on it. */
static const char *build_error(ce_arena *arena, ce_strs lines)
{
    const char *found = NULL;
    for (size_t i = 0; i < lines.len; i++) {
        const char *line = lines.at[i];
        if (ce_glob("*: *error: *", line) && !strstr(line, "Error: "))
            return ce_trim(arena, line);
        if (strstr(line, "Error: ") || (ce_is_space(*line) && strstr(line, " error: ") &&
                                        !strstr(line, "subprocess-exited-with-error")))
            found = ce_trim(arena, line);
    }
    return found;
}

ce_tool_failure ce_tool_failure_of(ce_arena *arena, const char *output)
{
    static const struct {
        const char *pattern;
        size_t lines;
        ce_code code;
    } signs[] = {
        {"*No space left on device*", 1, CE_NO_SPACE},
        {"*Hash mismatch for*", 1, CE_WRONG_HASH},
        {"*DO NOT MATCH THE HASHES*", 2, CE_WRONG_HASH},
        {"*Because * was not found in the*", 6, CE_UNAVAILABLE},
        {"*Because there is no version of*", 6, CE_UNAVAILABLE},
        {"*Because only * available and you require*", 6, CE_UNAVAILABLE},
        {"*Because * has no wheels with a matching*", 6, CE_UNAVAILABLE},
        {"*Because *", 8, CE_CONFLICT},
        {"The conflict is caused by*", 6, CE_CONFLICT},
        {"*No matching distribution found for*", 1, CE_UNAVAILABLE},
    };
    ce_strs lines = ce_split_all(arena, output, '\n');
    bool built = strstr(output, "Failed to build") || strstr(output, "subprocess-exited-with") ||
                 strstr(output, "Command errored out");
    /* pip also retries a connection that then works, and ends with "no matching distribution" when
     * none did. */
    const char *network = built ? NULL : ce_tool_network_fault(arena, output);
    for (size_t i = 0; i < CE_COUNT(signs); i++) {
        const char *cause = passage(arena, lines, signs[i].pattern, signs[i].lines);
        if (cause && (signs[i].code == CE_NO_SPACE || !built) &&
            !(network && signs[i].code == CE_UNAVAILABLE))
            return (ce_tool_failure){.code = signs[i].code, .cause = cause};
    }
    if (network)
        return (ce_tool_failure){.code = CE_DOWNLOAD, .cause = network};
    const char *cause = built ? build_error(arena, lines) : passage(arena, lines, "error:*", 3);
    const char *package = passage(arena, lines, "*Failed to build ?*", 1);
    if (built && cause && package)
        cause = ce_format(arena, "%s: %s", package, cause);
    return (ce_tool_failure){.code = built ? CE_BUILD_FAILED : CE_FAILED,
                             .cause = cause ? cause : ce_last_line(arena, output)};
}

const char *ce_tool_build_without_torch(ce_arena *arena, const char *output)
{
    static const char *const leads[] = {"Failed to build `", "Failed to download and build `",
                                        "Collecting ", "Processing ", "Obtaining "};
    ce_strs lines = ce_split(arena, output, "\n");
    size_t end = find_line(lines, "*No module named 'torch'*");
    for (size_t i = end < lines.len ? end : 0; i-- > 0;) {
        const char *line = bare(arena, lines.at[i]);
        for (size_t j = 0; j < CE_COUNT(leads); j++) {
            if (!ce_starts_with(line, leads[j]))
                continue;
            const char *name = line + strlen(leads[j]), *from = strstr(name, " (from ");
            return ce_strndup(arena, name, from ? (size_t)(from - name) : strcspn(name, "`"));
        }
    }
    return NULL;
}
