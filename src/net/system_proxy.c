#include "net/system_proxy.h"

#include "platform/desktop.h"
#include "platform/os.h"

#define LIST_SEPARATORS "; \t\r\n"

static const char *host_of(ce_arena *arena, const char *authority)
{
    const char *host = ce_strndup(arena, authority, strcspn(authority, "/?#"));
    const char *at = strrchr(host, '@');
    host = at ? at + 1 : host;
    const char *bracket = strchr(host, ']');
    return ce_strndup(arena, host, bracket ? (size_t)(bracket - host) + 1 : strcspn(host, ":"));
}

static bool is_this_machine(const char *host)
{
    return ce_streq_case(host, "localhost") || ce_streq(host, "[::1]") ||
           (ce_starts_with(host, "127.") && !host[strspn(host, "0123456789.")]);
}

/* "<local>" stands for every name without a dot. */
static bool is_exempt(ce_arena *arena, const char *bypass, const char *host)
{
    ce_strs patterns = ce_split(arena, bypass, LIST_SEPARATORS);
    for (size_t i = 0; i < patterns.len; i++) {
        const char *pattern = patterns.at[i], *scheme_end = strstr(pattern, "://");
        if (ce_streq_case(pattern, "<local>") && !strpbrk(host, ".:"))
            return true;
        if (ce_glob(scheme_end ? scheme_end + strlen("://") : pattern, host))
            return true;
    }
    return false;
}

/* An entry is "host:port" for every scheme, or "scheme=host:port". SOCKS serves what is left. */
static const char *server_for(ce_arena *arena, const char *servers, const char *scheme)
{
    ce_strs entries = ce_split(arena, servers, LIST_SEPARATORS);
    const char *label = ce_format(arena, "%s=", scheme), *general = NULL, *socks = NULL;
    for (size_t i = 0; i < entries.len; i++) {
        const char *entry = entries.at[i];
        if (ce_starts_with_case(entry, label))
            return entry + strlen(label);
        if (ce_starts_with_case(entry, "socks="))
            socks = ce_format(arena, "socks4a://%s", entry + strlen("socks="));
        else if (!general && !strchr(entry, '='))
            general = entry;
    }
    return general ? general : socks;
}

const char *ce_system_proxy(ce_arena *arena, const char *url)
{
    const char *scheme_end = strstr(url, "://");
    if (!scheme_end)
        return NULL;
    const char *scheme = ce_lower(arena, ce_strndup(arena, url, (size_t)(scheme_end - url)));
    const char *host = host_of(arena, scheme_end + strlen("://"));
    if (ce_streq(scheme, "file") || is_this_machine(host) ||
        !ce_is_empty(ce_os_getenv(arena, ce_format(arena, "%s_proxy", scheme))) ||
        !ce_is_empty(ce_os_getenv(arena, "all_proxy")))
        return NULL;
    ce_proxy_settings settings = ce_os_proxy_settings(arena, url);
    return is_exempt(arena, settings.bypass, host) ? NULL
                                                   : server_for(arena, settings.servers, scheme);
}
