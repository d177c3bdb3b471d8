#include "doctor/checks/doctor.h"

#include "platform/os.h"

typedef struct {
    ce_arena *arena;
    ce_strs secrets, stand_ins;
} mask;

static bool is_word_character(char c)
{
    return ce_is_alpha(c) || ce_is_digit(c) || (c & 0x80);
}

/* Only whole words are replaced, since a user called "a" would otherwise garble the text. */
static const char *replace_word(ce_arena *arena, const char *text, const char *word, const char *to)
{
    ce_buf out = {.arena = arena};
    size_t length = strlen(word);
    for (const char *at = text; *at;) {
        bool starts = at == text || !is_word_character(at[-1]);
        if (starts && ce_starts_with_case(at, word) && !is_word_character(at[length])) {
            ce_buf_add(&out, to);
            at += length;
        } else {
            ce_buf_add_char(&out, *at++);
        }
    }
    return ce_buf_text(&out);
}

static void hide(const mask *m, const char **text)
{
    for (size_t i = 0; *text && i < m->secrets.len; i++)
        *text = replace_word(m->arena, *text, m->secrets.at[i], m->stand_ins.at[i]);
}

static void hide_each(const mask *m, ce_strs texts)
{
    for (size_t i = 0; i < texts.len; i++)
        hide(m, &texts.at[i]);
}

static void add_secret(mask *m, const char *secret, const char *stand_in)
{
    if (ce_is_empty(secret) || ce_streq(secret, "/") || ce_strs_has(m->secrets, secret))
        return;
    CE_PUSH(m->arena, m->secrets, secret);
    CE_PUSH(m->arena, m->stand_ins, stand_in);
}

static mask make_mask(ce_arena *arena)
{
    mask m = {.arena = arena};
    const char *home = ce_os_folder(arena, CE_FOLDER_USER);
    add_secret(&m, home, "~");
    add_secret(&m, home ? ce_os_native_path(arena, home) : NULL, "~");
    const char *hosts[] = {ce_os_host_name(arena), ce_os_getenv(arena, "HOSTNAME"),
                           ce_os_getenv(arena, "COMPUTERNAME")};
    for (size_t i = 0; i < CE_COUNT(hosts); i++) {
        add_secret(&m, hosts[i], "<host>");
        add_secret(&m, hosts[i] ? ce_strndup(arena, hosts[i], strcspn(hosts[i], ".")) : NULL,
                   "<host>");
    }
    const char *users[] = {ce_os_user_name(arena),
                           ce_os_getenv(arena, "USER"),
                           ce_os_getenv(arena, "LOGNAME"),
                           ce_os_getenv(arena, "USERNAME"),
                           ce_os_getenv(arena, "SUDO_USER"),
                           home && strrchr(home, '/') ? strrchr(home, '/') + 1 : NULL};
    for (size_t i = 0; i < CE_COUNT(users); i++)
        if (!ce_streq_case(users[i], "user"))
            add_secret(&m, users[i], "<user>");
    return m;
}

void ce_checkup_anonymise(ce_checkup *checkup)
{
    mask m = make_mask(checkup->arena);
    for (size_t i = 0; i < checkup->observations.len; i++)
        hide(&m, &checkup->observations.at[i].text);
    for (size_t i = 0; i < checkup->d->findings.len; i++) {
        ce_finding *finding = &checkup->d->findings.at[i];
        hide(&m, &finding->summary);
        hide(&m, &finding->evidence);
        for (size_t k = 0; k < finding->fix.steps.len; k++)
            hide_each(&m, finding->fix.steps.at[k]);
        hide_each(&m, finding->advice);
    }
}
