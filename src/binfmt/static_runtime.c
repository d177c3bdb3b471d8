#include "binfmt/static_runtime.h"

static const unsigned char *find(ce_span bytes, const char *text)
{
    for (size_t length = strlen(text); bytes.len >= length;) {
        const unsigned char *at = memchr(bytes.at, *text, bytes.len - length + 1);
        if (!at || memcmp(at, text, length) == 0)
            return at;
        bytes = ce_span_from(bytes, (size_t)(at - bytes.at) + 1);
    }
    return NULL;
}

/* The body of cudaRuntimeGetVersion: if (out) { *out = NUMBER; return 0; } */
static int version_in(ce_span bytes)
{
    static const char store[] = "\x85\xff\x74\x0b\xc7\x07", leave[] = "\x31\xc0\xc3";
    for (const unsigned char *at; (at = find(bytes, store)) != NULL;) {
        bytes = ce_span_from(bytes, (size_t)(at - bytes.at) + strlen(store));
        uint32_t number = ce_span_u32(bytes, 0);
        if (number >= 1000 && number < 100000 && number % 10 == 0 &&
            ce_span_starts_with(ce_span_from(bytes, sizeof number), leave))
            return (int)number;
    }
    return 0;
}

int ce_static_runtime_version(const ce_binary *binary)
{
    if (binary->kind != CE_BINARY_ELF || !ce_streq(binary->arch, "x86_64"))
        return 0;
    /* Linkers put the GPU code, which is most of a large file, after the processor's. */
    ce_span bytes = binary->bytes;
    if (binary->device_sections.len && binary->device_sections.at[0].at > bytes.at)
        bytes.len = (size_t)(binary->device_sections.at[0].at - bytes.at);
    int version = version_in(bytes);
    return version && find(binary->bytes, "cudaRuntimeGetVersion") ? version : 0;
}
