/* Facts about the running system, its clock and its terminal. */
#pragma once

#include "base/error.h"
#include "base/str.h"

/* Call first. Prepares the console and the signals, and returns the arguments as UTF-8, without the
 * program. */
ce_strs ce_os_start(ce_arena *arena, int argc, char **argv);

/* The platform that this binary was built for. 64-bit Arm is "linux-sbsa", Jetson included. */
const char *ce_os_platform(void);
bool ce_os_is_windows(void);
char ce_os_list_separator(void);      /* of PATH */
const char *ce_os_default_path(void); /* what is searched when PATH is unset; NULL on Windows */

char *ce_os_self_path(ce_arena *arena); /* this executable */
char *ce_os_cwd(ce_arena *arena);       /* NULL when it was deleted */
int64_t ce_os_pid(void);
char *ce_os_parent_name(ce_arena *arena); /* the parent process's program, or NULL */
char *ce_os_user_name(ce_arena *arena);   /* NULL when unknown */
char *ce_os_host_name(ce_arena *arena);   /* NULL when unknown */
const char *ce_os_glibc_version(void);    /* NULL without glibc */

typedef enum {
    CE_FOLDER_USER,        /* the user's home */
    CE_FOLDER_DATA,        /* $XDG_DATA_HOME; %LOCALAPPDATA% */
    CE_FOLDER_CONFIG,      /* $XDG_CONFIG_HOME; %APPDATA% */
    CE_FOLDER_SITE_CONFIG, /* /etc; %ProgramData% */
    CE_FOLDER_TEMP,
} ce_known_folder;
char *ce_os_folder(ce_arena *arena, ce_known_folder which); /* NULL when unknown */

/* The cores that this process may use, by its affinity and its container's limit. */
int ce_os_cores(void);
/* The bytes of address space that this process may use, as `ulimit -v` and `-d` set them; INT64_MAX
 * without a limit. */
int64_t ce_os_memory_limit(void);
/* The bytes that new processes can take without swapping, within the container's limit; -1 when
 * unknown. */
int64_t ce_os_available_memory(void);

int64_t ce_os_now_ms(void); /* monotonic */
void ce_os_sleep_ms(int milliseconds);

/* From this call on, the first Ctrl+C or termination request only sets a flag; a second one ends
 * the process. */
void ce_os_catch_interrupts(void);
bool ce_os_interrupted(void);

typedef enum { CE_STDIN, CE_STDOUT, CE_STDERR } ce_stream;
/* Writes UTF-8 unbuffered and with no change to line ends. False when it could not. A reader that
 * has gone, as `head` does, wants no more, so that is no failure. */
bool ce_os_print(ce_stream stream, const char *text, size_t length);
bool ce_os_is_terminal(ce_stream stream);
bool ce_os_understands_escapes(ce_stream stream); /* colours and cursor movement */
int ce_os_terminal_width(ce_stream stream);       /* 80 when unknown */
