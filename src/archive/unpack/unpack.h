/* Archive formats. Each is a row of unpack.c's table, and is recognised by content. */
#pragma once

#include "archive/libarchive.h"
#include "archive/unpack/sink.h"
#include "platform/thread_pool.h"

/* Raise it when a change alters what is unpacked from some archive. */
enum { CE_UNPACKER_VERSION = 1 };

typedef struct {
    ce_thread_pool *pool;
    ce_spool *spool; /* the outermost archive */
    ce_sink *sink;
    const char *scratch_folder; /* absent, and removed afterwards */
    ce_rules rules;
    const char *within; /* as in ce_incoming */
    int depth;          /* how many runfiles enclose what is being read */
    bool decoding;      /* an enclosing decoder is at work */
} ce_unpacker;

/* Unpacks the spool into the sink. */
ce_error *ce_unpack(ce_unpacker u);

/* The formats. Their input has at least CE_HEAD_SIZE bytes in hand, where there are as many. */
enum { CE_HEAD_SIZE = 4096 };

ce_error *ce_unpack_tar(ce_unpacker u, ce_reader *input); /* compressed or not */
ce_error *ce_unpack_deb(ce_unpacker u, ce_reader *input);
ce_error *ce_unpack_zip(ce_unpacker u, ce_reader *input); /* .conda packages too */
ce_error *ce_unpack_7z(ce_unpacker u, ce_reader *input);  /* self-extractors too */
ce_error *ce_unpack_msi(ce_unpacker u, ce_reader *input);
bool ce_is_runfile(const ce_reader *input);
ce_error *ce_unpack_runfile(ce_unpacker u, ce_reader *input);

/* Hands the sink every entry that libarchive finds. */
ce_error *ce_unpack_entries(ce_unpacker u, ce_libarchive *from, int (*support)(struct archive *));
