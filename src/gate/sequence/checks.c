/* `expect`: what a step's result must hold. It sees the result as the caller would, masked and bounded. */
#include "gate/sequence/state.h"

#define FIELDS_LIMIT 20
#define EXIT_CODE "exitCode"

static const char *const common_fields[] = {"success", "message", "changed", "code", "error", NULL};

const char *expect_problem(struct arena *a, const json_t *expect)
{
    if (expect && !json_is_object(expect))
        return "expect must map fields of the result to values.";
    if (json_object_size(expect) > FIELDS_LIMIT)
        return "expect names more than 20 fields.";
    EACH_MEMBER (field, wanted, expect) {
        const json_t *part = get(wanted, "contains");

        EACH_MEMBER (key, value, wanted)
            if (!text_is(key, "contains"))
                return arena_printf(
                    a, "expect has %.100s for %.100s, and takes only a value or {\"contains\": text}.", key,
                    field);
        if (json_is_object(wanted) && !json_string_length(part) && !json_is_number(part))
            return arena_printf(a, "expect needs a text that %.100s contains.", field);
    }
    return NULL;
}

const char *expect_unknown_field(struct arena *a, const json_t *expect, const struct tool *tool,
                                 const json_t *sample)
{
    EACH_MEMBER (field, wanted, expect) {
        const char *first = arena_strndup(a, field, strcspn(field, ".["));

        if (!text_in(first, common_fields) && !text_in(first, tool->fields) && !get(sample, first))
            return field;
    }
    return NULL;
}

static const char *wanted_text(struct arena *a, const json_t *wanted)
{
    return json_is_object(wanted) ? arena_printf(a, "contains %s", json_compact(a, get(wanted, "contains")))
                                  : arena_printf(a, "is %s", json_compact(a, wanted));
}

const char *expect_text(struct arena *a, const json_t *expect)
{
    struct words clauses = {0};

    EACH_MEMBER (field, wanted, expect)
        words_addf(a, &clauses, "%s %s", field, wanted_text(a, wanted));
    return words_join(a, &clauses, ", and ");
}

/* checks.0.status, or checks[0].status */
static const json_t *field_of(struct arena *a, const json_t *value, const char *path)
{
    struct words names = text_split(a, path, ".[]");

    EACH (name, &names)
        value = json_is_array(value) && text_is_digits(*name) ? json_array_get(value, (size_t)text_int(*name))
                                                              : get(value, *name);
    return value;
}

/* As for arguments, "200" is 200. A program's output ends in a line break that nobody means. */
static bool holds(struct arena *a, const json_t *found, const json_t *wanted)
{
    if (!found || json_is_null(wanted))
        return json_is_null(wanted) && (!found || json_is_null(found));
    const char *text = json_as_text(a, found);
    if (json_is_object(wanted))
        return strstr(text, json_as_text(a, get(wanted, "contains"))) != NULL;
    if (json_is_number(found) && json_is_number(wanted))
        return json_number_value(found) == json_number_value(wanted);
    return text_is(text_trim(a, text), text_trim(a, json_as_text(a, wanted)));
}

static bool foresees_failure(const json_t *envelope, const json_t *expect)
{
    return envelope_error(envelope) != ERR_OUTCOME_UNKNOWN &&
           (get(expect, "code") || get(expect, "error") ||
            (get(expect, EXIT_CODE) && json_is_integer(get(envelope, EXIT_CODE))));
}

const char *check_fault(struct arena *a, const json_t *envelope, const json_t *expect)
{
    const json_t *status = get(envelope, EXIT_CODE);

    if (envelope_error(envelope) && !foresees_failure(envelope, expect))
        return arena_strdup(a, get_text(envelope, "error"));
    EACH_MEMBER (field, wanted, expect) {
        const json_t *found = field_of(a, envelope, field);

        if (!holds(a, found, wanted))
            return arena_printf(a, "It was expected that %s %s, but it is %.300s.", field,
                                wanted_text(a, wanted), found ? json_compact(a, found) : "absent");
    }
    /* A probe answers with success, and says apart from that what it found. */
    if (!expect && json_is_false(get(envelope, "ok")))
        return arena_strdup(a, get_text(envelope, "message"));
    if (status && !get(expect, EXIT_CODE) && !(json_is_integer(status) && json_integer_value(status) == 0))
        return arena_printf(a, "The command exited with %s.", json_compact(a, status));
    return NULL;
}
