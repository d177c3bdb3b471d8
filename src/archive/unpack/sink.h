/* Where every format's entries go to be checked and written. Links are listed and never made, so
 * nothing can be written through one. Several threads may admit and put at once. */
#pragma once

#include "archive/member.h"
#include "archive/reader.h"
#include "base/str.h"

#define CE_UNPACKED_LIMIT ((int64_t)64 << 30)
enum { CE_ENTRY_LIMIT = 200000, CE_PATH_LIMIT = 1024 };

typedef enum {
    CE_INCOMING_FILE,
    CE_INCOMING_FOLDER,
    CE_INCOMING_LINK,
    CE_INCOMING_HARD_LINK,
    CE_INCOMING_DEVICE,
} ce_incoming_kind;

/* How far a format's entries may stray. None may name a place outside the archive. */
typedef enum {
    CE_RULES_PLAIN,
    CE_RULES_WINDOWS, /* backslashes are separators, and every name must suit Windows */
    CE_RULES_CONDA,   /* absolute links and names that cannot be stored are left out */
    CE_RULES_SYSTEM,  /* so are links that lead out: these are made to be unpacked at "/" */
} ce_rules;

typedef struct {
    const char *within; /* the nested installer that holds it, or "" */
    const char *path, *link;
    ce_incoming_kind kind;
    ce_rules rules;
    int64_t size;
    bool executable;
} ce_incoming;

/* Which members to write. Without `keep`, all of them. It is called from any thread. */
typedef struct {
    bool (*keep)(const void *rules, const char *path);
    const void *rules;
} ce_member_filter;

typedef struct ce_sink ce_sink;

/* The sink lives in the arena, which nothing else may use until ce_sink_finish(). */
ce_sink *ce_sink_new(ce_arena *arena, ce_member_filter filter, const char *folder);

/* Checks and counts an entry, and turns its path into the member's. */
ce_error *ce_sink_admit(ce_sink *sink, ce_arena *scratch, ce_incoming *entry, bool *wanted);
/* Stores an entry that was admitted and wanted. Only a file needs `content`. */
ce_error *ce_sink_put(ce_sink *sink, ce_arena *scratch, const ce_incoming *entry,
                      ce_reader *content);
/* The same for a file whose content has been written elsewhere, and which is moved into place. */
ce_error *ce_sink_adopt(ce_sink *sink, ce_arena *scratch, const ce_incoming *entry,
                        const char *file, const char *checksum);
/* Whether the filter wants a file of this name. It neither counts the entry nor vouches for it. */
bool ce_sink_would_keep(const ce_sink *sink, ce_arena *scratch, const ce_incoming *entry);

/* A hard link may be wanted when its content, which came earlier, was not. Then this empties the
 * folder and sets `*again`: unpack once more, and that content is kept. */
ce_error *ce_sink_rewind(ce_sink *sink, bool *again);
/* Gives the members sorted by path, and the names in the archive's first two levels. */
void ce_sink_finish(ce_sink *sink, ce_members *members, ce_strs *top_names);
