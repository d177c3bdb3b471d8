#include "net/libcurl.h"

#include "platform/os.h"

ce_curl_table ce_curl;

#ifdef CE_LOAD_CURL
#define LOOK_UP(result, name, parameters)                                                          \
    complete &= look_up(library, "curl_" #name, &ce_curl.name);
#define LOOK_FOR(result, name, parameters) look_up(library, "curl_" #name, &ce_curl.name);

static bool look_up(ce_library *library, const char *name, void *member)
{
    ce_function function = ce_os_symbol(library, name);
    memcpy(member, &function, sizeof function);
    return function != NULL;
}

static ce_error *fill_table(void)
{
    /* CE_LOAD_CURL is the library that the build found, for one outside the loader's path. */
    static const char *const names[] = {"libcurl.so.4", "libcurl-gnutls.so.4", CE_LOAD_CURL};
    ce_error *first = NULL;
    for (size_t i = 0; i < CE_COUNT(names); i++) {
        ce_library *library = NULL;
        ce_error *err = ce_os_load_library(&library, names[i], false);
        if (err) {
            first = ce_first(first, err);
            continue;
        }
        bool complete = true;
        CE_CURL_FUNCTIONS(LOOK_UP)
        CE_CURL_NEWER_FUNCTIONS(LOOK_FOR)
        if (complete) {
            ce_error_free(first);
            return NULL;
        }
        first = ce_first(first, ce_fail(CE_UNSUPPORTED, "%s is too old", names[i]));
    }
    first = ce_context(first, "downloads need libcurl.so.4, which cannot be loaded");
    return ce_hint(ce_recode(first, CE_UNSUPPORTED),
                   "install your distribution's libcurl, or use cudaenv's portable binary");
}
#else
#define TAKE(result, name, parameters) ce_curl.name = curl_##name;

static ce_error *fill_table(void)
{
    CE_CURL_FUNCTIONS(TAKE)
#if LIBCURL_VERSION_NUM >= 0x074400
    CE_CURL_NEWER_FUNCTIONS(TAKE)
#endif
    return NULL;
}
#endif

ce_error *ce_curl_load(void)
{
    static bool loaded;
    if (loaded)
        return NULL;
    CE_TRY(fill_table());
    CURLcode code = ce_curl.global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK)
        return ce_fail(CE_FAILED, "cannot start libcurl: %s", ce_curl.easy_strerror(code));
    loaded = true;
    return NULL;
}
