/* What awk and sed share, and the two languages that need only their names checked. */
#include "host/shell/scripts.h"

/* The `]` that closes the bracket at `at`. awks disagree on escapes and slashes in there; seds do not. */
static const char *bracket_end(const char *at, bool in_awk)
{
    bool has_class = false;

    at += at[1] == '^' ? 2 : 1;
    for (at += *at == ']'; *at != ']'; at++) {
        if (!*at || *at == '\n' || (in_awk && *at == '/'))
            return NULL;
        if (text_starts(at, "[:")) {
            at += 2 + text_name_length(at + 2);
            if (!text_starts(at++, ":]"))
                return NULL;
            has_class = true;
        } else if (*at == '[' && (in_awk || has_class || at[1] == '.' || at[1] == '=')) {
            return NULL;
        } else if (in_awk && *at == '\\') {
            if (strchr("[]\n", *++at))
                return NULL;
        }
    }
    return at;
}

const char *regex_end(const char *at, char delimiter, bool in_awk)
{
    for (; *at != delimiter; at++) {
        if (*at == '[')
            at = bracket_end(at, in_awk);
        else
            at += *at == '\\';
        if (!at || !*at || *at == '\n')
            return NULL;
    }
    return at;
}

/* Strings are searched too, since they can hold code. Only a field, or a string of the bare name, is data. */
const char *jq_fault(struct arena *a, const char *filter)
{
    for (const char *at = filter; *at; at += MAX(text_name_length(at), 1)) {
        const char *name = arena_strndup(a, at, text_name_length(at));
        bool is_data = at > filter && (at[-1] == '.' || (at[-1] == '"' && at[strlen(name)] == '"'));

        if (!is_data && text_in(name, WORDS("env", "ENV", "import", "include", "modulemeta")))
            return arena_printf(a, "`%s` in the jq filter reads the environment or other files", name);
    }
    return NULL;
}

static bool field_is_safe(const char *field, bool in_block)
{
    static const char *const holders[] = {".", ".Config", ".ContainerConfig", ".Spec", ".PreviousSpec", NULL};

    if (strcasestr(field, "env") || strcasestr(field, "CreateCommand") || text_ends(field, "Spec") ||
        text_ends(field, "Template"))
        return false;
    return !text_in(field, holders) || (in_block && text_is(field, "."));
}

/* A dot is the whole object, but within the first `range` or `with` it is a field that was judged. */
const char *template_fault(struct arena *a, const char *template)
{
    bool in_action = false, opens_block = false, in_block = false;

    if (!strstr(template, "{{"))
        return arena_printf(a, "the format `%s` prints everything, the environment included", template);
    for (const char *at = template; *at;) {
        size_t length = 1;

        if (text_starts(at, in_action ? "}}" : "{{")) {
            in_block |= opens_block;
            opens_block = false;
            in_action = !in_action;
            length = 2;
        } else if (in_action && *at == '"') {
            while (at[length] && at[length] != '"')
                length += at[length] == '\\' && at[length + 1] ? 2 : 1;
            length += at[length] != '\0';
        } else if (in_action && (strchr("`'/", *at) || (*at == '$' && !text_name_length(at + 1)))) {
            return arena_printf(a, "`%c` in the format could reach the environment", *at);
        } else if (in_action && (*at == '.' || text_name_length(at))) {
            for (length = 0; at[length] == '.' || text_name_length(at + length);)
                length += MAX(text_name_length(at + length), 1);
            const char *name = arena_strndup(a, at, length);
            if (!field_is_safe(name, in_block) || text_in(name, WORDS("define", "template", "block")))
                return arena_printf(a, "`%s` in the format holds the environment", name);
            opens_block |= at[-1] != '$' && text_in(name, WORDS("range", "with"));
            in_block &= !text_in(name, WORDS("end", "else"));
        }
        at += length;
    }
    return format_fault(a, template, false);
}

static bool names_arguments(const char *format)
{
    return text_matches_any(format,
                            WORDS("*.Args*", "*.Cmd*", "*.Command*", "*.Entrypoint*", "*.Healthcheck*"));
}

/* Only such actions as {{.Names}}, {{json .}} and {{.Label "a"}}. */
static bool only_prints_fields(struct arena *a, const char *format)
{
    for (const char *at = format, *end; (at = strstr(at, "{{")); at = end) {
        if (!(end = strstr(at, "}}")))
            return false;
        const char *action = text_trim(a, arena_strndup(a, at + 2, (size_t)(end - at - 2)));
        const char *in_json = text_after(action, "json "), *field = in_json ? in_json : action;
        const char *label = text_matches(action, ".Label \"*\"") ? action + strlen(".Label \"") : NULL;

        if (label ? strcspn(label, "\"\\") + 1 != strlen(label)
                  : !text_starts(field, ".") || !text_made_of(field, "._"))
            return false;
    }
    return true;
}

const char *format_fault(struct arena *a, const char *format, bool dot_has_arguments)
{
    bool has_arguments =
        names_arguments(format) ||
        (dot_has_arguments && text_matches_any(format, WORDS("*[!A-Za-z0-9].[!A-Za-z]*", "*$*")));

    return !has_arguments || only_prints_fields(a, format)
               ? NULL
               : "the format could take a container's arguments apart (print whole fields, as in {{.Command}})";
}
