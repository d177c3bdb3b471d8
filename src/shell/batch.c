#include "shell/batch.h"

#include "base/embedded.h"
#include "base/path.h"
#include "platform/os.h"

bool ce_is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

const char *ce_batch_quote(ce_arena *arena, const char *text)
{
    ce_buf out = {.arena = arena};
    for (bool quoted = true; *text; text++) {
        quoted ^= *text == '"';
        if (*text == '%')
            ce_buf_add_char(&out, '%');
        else if (!quoted && strchr("&|<>^()", *text))
            ce_buf_add_char(&out, '^');
        ce_buf_add_bytes(&out, strchr("\r\n", *text) ? " " : text, 1);
    }
    return ce_buf_text(&out);
}

static const char *backward(ce_arena *arena, const char *path)
{
    return ce_batch_quote(arena, ce_replace(arena, path, "/", "\\"));
}

const char *ce_batch_path(ce_arena *arena, const char *path)
{
    static const char *const bases[] = {"_cudaenv_home", "CUDAENV_HOME", "CUDAENV_SITE_HOME",
                                        "LOCALAPPDATA", "USERPROFILE"};
    for (size_t i = 0; i < CE_COUNT(bases) && !ce_is_ascii(path); i++) {
        const char *base = ce_os_getenv(arena, bases[i]);
        bool usable = base && ce_os_is_absolute(base) && !strchr(base, '"');
        const char *rest = usable ? ce_path_below(path, ce_os_absolute(arena, base)) : NULL;
        if (rest && ce_is_ascii(rest))
            return ce_format(arena, "%%%s%%\\%s", bases[i], backward(arena, rest));
    }
    return backward(arena, path);
}

const char *ce_batch_relative(ce_arena *arena, const char *code, ce_batch_folder folder)
{
    code = ce_replace(arena, code, backward(arena, folder.path), "%_cudaenv_folder%");
    code = ce_replace(arena, code, ce_batch_quote(arena, folder.path), "%_cudaenv_folder:\\=/%");
    return ce_format(arena,
                     "for %%%%d in (\"%s\") do set \"_cudaenv_folder=%%%%~fd\"\n"
                     "%sset \"_cudaenv_folder=\"\n",
                     folder.expression, code);
}

const char *ce_batch_lines(ce_arena *arena, const char *lines)
{
    if (ce_is_ascii(lines))
        return lines;
    return ce_replace(arena, ce_embedded("shell/templates/utf8.bat"), "@CODE@\n", lines);
}

char *ce_batch_file(ce_arena *arena, const char *text)
{
    return ce_replace(arena, text, "\n", "\r\n");
}
