/* sed that edits the stream: nothing that writes a file, reads another or runs a command. */
#include "host/shell/scripts.h"

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

static bool can_delimit(char byte)
{
    return byte && strchr("/|#,:@!%_~;=+", byte);
}

/* Each of these gives what follows its part, or NULL when the part is malformed. */
static const char *after_address(const char *at)
{
    if (*at == '$')
        return at + 1;
    if (*at != '/' && (*at != '\\' || !can_delimit(at[1])))
        return at + strspn(at, DIGITS "~+");
    at += *at == '\\';
    at = regex_end(at + 1, *at, false);
    return at ? at + 1 + strspn(at + 1, "IM") : NULL;
}

static const char *after_addresses(const char *at)
{
    at = after_address(at);
    if (at && *skip_blanks(at) == ',')
        at = after_address(skip_blanks(skip_blanks(at) + 1));
    return at ? at + strspn(at, " \t!") : NULL;
}

static const char *after_replacement(const char *at, char delimiter)
{
    for (; *at != delimiter; at++) {
        at += *at == '\\';
        if (!*at || *at == '\n')
            return NULL;
    }
    return at + 1;
}

static const char *after_substitution(const char *at)
{
    char delimiter = at[1];
    const char *start = at, *flags = *at == 's' ? "gpiImM" DIGITS : "";

    if (!can_delimit(delimiter) || !(at = regex_end(at + 2, delimiter, false)) ||
        !(at = after_replacement(at + 1, delimiter)))
        return NULL;
    /* y has no brackets, but one sed looks for them. */
    return *start == 'y' && memchr(start, '[', (size_t)(at - start)) ? NULL : at + strspn(at, flags);
}

/* Some seds read a label to the end of the line, which makes the rest of that line harmless. */
static const char *after_command(const char *at)
{
    if (*at == 's' || *at == 'y')
        return after_substitution(at);
    if (strchr(":btT", *at))
        return skip_blanks(at + 1) + text_name_length(skip_blanks(at + 1));
    if (strchr("qQl", *at))
        return skip_blanks(at + 1) + strspn(skip_blanks(at + 1), DIGITS);
    return strchr("pPdDnNgGhHxz={}", *at) ? at + 1 : NULL;
}

const char *sed_fault(struct arena *a, const char *script, bool *reshapes)
{
    for (const char *at = script; *(at += strspn(at, " \t\n;"));) {
        const char *command = after_addresses(at), *end = command && *command ? after_command(command) : NULL;

        if (!end)
            return arena_printf(a, "`%.20s` in the sed script is not a command that only prints",
                                command && *command ? command : at);
        *reshapes |= strchr("syl", *command) != NULL;
        at = skip_blanks(end);
        if (*command != '{' && *at && !strchr(";\n}", *at))
            return arena_printf(a, "`%.20s` in the sed script does more than print", at);
    }
    return NULL;
}
