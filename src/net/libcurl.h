/* libcurl behind a table. A shared libcurl brings some thirty libraries with it, which would take
 * longer to load than most commands take to run, so it is loaded by the first transfer. */
#pragma once

#include "base/error.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#define CE_CURL_FUNCTIONS(X)                                                                       \
    X(CURLcode, global_init, (long))                                                               \
    X(CURL *, easy_init, (void))                                                                   \
    X(void, easy_cleanup, (CURL *))                                                                \
    X(CURLcode, easy_setopt, (CURL *, CURLoption, ...))                                            \
    X(CURLM *, multi_init, (void))                                                                 \
    X(CURLMcode, multi_cleanup, (CURLM *))                                                         \
    X(CURLMcode, multi_setopt, (CURLM *, CURLMoption, ...))                                        \
    X(CURLMcode, multi_add_handle, (CURLM *, CURL *))                                              \
    X(CURLMcode, multi_remove_handle, (CURLM *, CURL *))                                           \
    X(CURLMcode, multi_perform, (CURLM *, int *))                                                  \
    X(CURLMcode, multi_wait, (CURLM *, struct curl_waitfd *, unsigned, int, int *))                \
    X(CURLMsg *, multi_info_read, (CURLM *, int *))                                                \
    X(const char *, multi_strerror, (CURLMcode))                                                   \
    X(CURLcode, easy_getinfo, (CURL *, CURLINFO, ...))                                             \
    X(const char *, easy_strerror, (CURLcode))                                                     \
    X(struct curl_slist *, slist_append, (struct curl_slist *, const char *))                      \
    X(void, slist_free_all, (struct curl_slist *))                                                 \
    X(time_t, getdate, (const char *, const time_t *))

/* These stay NULL with a libcurl older than 7.68. */
#define CE_CURL_NEWER_FUNCTIONS(X)                                                                 \
    X(CURLMcode, multi_poll, (CURLM *, struct curl_waitfd *, unsigned, int, int *))                \
    X(CURLMcode, multi_wakeup, (CURLM *))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define CE_CURL_MEMBER(result, name, parameters) result(*name) parameters;
typedef struct {
    CE_CURL_FUNCTIONS(CE_CURL_MEMBER)
    CE_CURL_NEWER_FUNCTIONS(CE_CURL_MEMBER)
} ce_curl_table;

extern ce_curl_table ce_curl; /* filled by ce_curl_load() */
ce_error *ce_curl_load(void);
