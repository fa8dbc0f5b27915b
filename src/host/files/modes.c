#include "host/files/modes.h"

#include "transport/files/files.h"

#define SET_ID ((mode_t)(S_ISUID | S_ISGID))

const char *syntax_octal_mode(const char *text)
{
    return text_matches_any(text, WORDS("[0-7][0-7][0-7]", "[0-7][0-7][0-7][0-7]", "0[0-7][0-7][0-7][0-7]"))
               ? NULL
               : "octal, such as 0640";
}

/* The bits of the letters at `*at`, which it moves past them. */
static mode_t take_letters(const char **at, const char *letters, const mode_t bits[])
{
    mode_t all = 0;

    for (; **at && strchr(letters, **at); ++*at)
        all |= bits[strchr(letters, **at) - letters];
    return all;
}

static bool apply_clauses(const char *at, mode_t *mode)
{
    for (;; at++) {
        mode_t whom = take_letters(&at, "ugoa", (const mode_t[]){04700, 02070, 01007, 07777});

        if (!*at || !strchr("+-=", *at))
            return false;
        while (*at && strchr("+-=", *at)) {
            char sign = *at++;
            mode_t searchable = S_ISDIR(*mode) || (*mode & 0111) ? 0111 : 0;
            mode_t bits =
                take_letters(&at, "rwxXst", (const mode_t[]){0444, 0222, 0111, searchable, SET_ID, S_ISVTX}) &
                (whom ? whom : 07755);

            if (sign == '=')
                *mode &= ~((whom ? whom : 07777) & ~(S_ISDIR(*mode) ? SET_ID : 0));
            *mode = sign == '-' ? *mode & ~bits : *mode | bits;
        }
        if (*at != ',')
            return !*at;
    }
}

const char *syntax_mode(const char *text)
{
    mode_t unused = 0;

    return !syntax_octal_mode(text) || apply_clauses(text, &unused) ? NULL : "a mode, such as 0640 or u+x,go-w";
}

mode_t mode_after(const char *text, mode_t old)
{
    if (!syntax_octal_mode(text))
        return (old & (S_IFMT | (S_ISDIR(old) && strlen(text) < 5 ? SET_ID : 0))) |
               (mode_t)strtoul(text, NULL, 8);
    apply_clauses(text, &old);
    return old;
}

void mode_warn(struct call *c, mode_t before, mode_t after)
{
    const char *mode = file_mode_text(c->arena, after);
    mode_t gained = after & ~before;

    if (gained & S_IWOTH)
        plan_warn(c, "With mode %s it is world-writable: any account can change it.", mode);
    if ((gained & SET_ID) && !S_ISDIR(after))
        plan_warn(c, "Mode %s is setuid or setgid: whoever runs the file gets its owner's or group's rights.",
                  mode);
}
