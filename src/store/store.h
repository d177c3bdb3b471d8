/* Archives, downloaded, checked and unpacked once into HOME/store. */
#pragma once

#include "archive/member.h"
#include "config/context.h"
#include "platform/file.h"

typedef struct {
    const char *name;   /* in the store; receipts refer to it */
    const char *folder; /* members lie below it */
    const char *sha256; /* of the archive */
    bool site;          /* it lies in the site's home */
    ce_members members; /* sorted by path; links are only listed, never made on disk */
    ce_strs top_names;  /* what the archive's first two levels hold, kept or not, for messages */
} ce_entry;

/* One archive to bring into the store. */
typedef struct {
    const char *label;        /* for progress and errors: "cudnn 8.0.5.39" */
    const char *location;     /* a URL or a file's path; NULL when a client has downloaded it */
    const char *path;         /* its name at its source, or NULL for the location's */
    bool for_system_root;     /* absolute links are left out instead of refused */
    const char *sha256, *md5; /* either may be NULL */
    int64_t size;             /* 0 when unknown */
    /* Any text by which to find the entry again without its hash, as for a built wheel. */
    const char *alias;
    /* Names what `keep` selects, empty for everything. An entry with more parts serves too. */
    ce_strs parts;
    /* Whether to write a member, or to open a nested installer. Called from any thread. */
    bool (*keep)(const void *rules, const char *path);
    const void *rules;
    bool hold;     /* keep the download until ce_store_release() */
    bool distrust; /* compare the checksums of an entry that is there */
    bool borrowed; /* it stands for files that were taken from a Python environment */

    const ce_entry *entry; /* the result, owned by the context's arena */
    const char *notice;    /* why an entry that is there did not serve, or NULL */
    const char *held;      /* with `hold`, the download's path if there was one */
    bool unreachable;      /* set when the fetch failed because of its source */
    bool not_understood;   /* set when the archive came and could not be unpacked */
} ce_item;

typedef struct ce_store ce_store;

/* Takes the store's lock, saying so when it has to wait. Installs share it; gc takes it alone. */
ce_error *ce_store_open(ce_ctx *ctx, ce_lock_mode mode, ce_store **out);
ce_store *ce_store_view(ce_ctx *ctx); /* without the lock, for a dry run; it writes nothing */
void ce_store_close(ce_store *store); /* accepts NULL */

/* Takes a lock, and says so when it has to wait for "another cudaenv that is ACTIVITY". */
ce_error *ce_lock_or_wait(ce_ctx *ctx, const char *path, ce_lock_mode mode, const char *activity,
                          ce_file_lock **out);

/* Sets item->entry when this home or the site's has it undamaged. */
ce_error *ce_store_look_up(ce_store *store, ce_item *item);

/* The same for making a plan. It writes nothing, needs no lock, and takes an error for absence,
 * since fetching meets that error again. */
void ce_store_find(ce_ctx *ctx, ce_item *item);

/* The same without looking at each file, which is enough for an estimate. */
bool ce_store_seems_to_have(ce_ctx *ctx, const ce_item *item);

/* Reads an entry by its name, from this home or the site's, without checking its files. */
ce_error *ce_store_entry(ce_ctx *ctx, const char *name, const ce_entry **out);

/* Where an entry of this home has a member, if it still has it. */
const char *ce_store_member_path(ce_arena *arena, const char *home, const char *entry,
                                 const char *member);

/* Whether files that were linked to an entry of this home at that time may be damaged in a way
 * that sizes and times do not show. It reads an entry that awaits its check after a restart. */
bool ce_store_has_doubts(ce_ctx *ctx, const char *name, int64_t linked_ns);

/* Gives every item an entry. CE_UNREACHABLE means that a source cannot be reached or lacks the
 * file, so that another may be tried; with --offline every URL is unreachable. */
ce_error *ce_store_fetch(ce_store *store, ce_item *items, size_t count);

/* Deletes a held download, unless the settings keep archives. */
void ce_store_release(ce_store *store, ce_item *item);

/* Writes the checked archive itself to `path` by rename, and fills in its sha256 and size. */
ce_error *ce_store_download(ce_store *store, ce_item *item, const char *path);

/* Where the store looks for a finished download, so that a client can put one there. */
const char *ce_store_download_path(const ce_store *store, const ce_item *item);
/* Starts the work name of a file in the store that tries what the file system can do. */
#define CE_PROBE_NAME ".probe"
/* Ends the name of a folder in HOME/downloads that a source's client keeps between runs. */
#define CE_CLIENT_ENDING "-client.cudaenv"
/* Lets one cudaenv at a time run the client of a source, saying so when it has to wait. */
ce_error *ce_store_lock_client(ce_store *store, const char *source, ce_file_lock **out);
