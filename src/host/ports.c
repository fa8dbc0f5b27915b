#include "host/ports.h"

#include "base/lookup.h"

bool listener_parse(struct arena *a, const char *text, struct listener *ret)
{
    const char *colon = strrchr(text, ':');

    if (!colon || !isdigit((unsigned char)colon[1]))
        return false;
    text += *text == '[';
    size_t length = MIN(strcspn(text, "]%"), (size_t)(colon - text));
    *ret = (struct listener){arena_strndup(a, text, length), colon + 1, "tcp", ""};
    return true;
}

bool listener_is_local(const struct listener *listener)
{
    return text_matches_any(listener->address, WORDS("127.*", "::1", "::ffff:127.*"));
}

bool listener_is_everywhere(const struct listener *listener)
{
    return text_in(listener->address, WORDS("0.0.0.0", "::", "*"));
}

struct listeners listeners_of_ss(struct arena *a, const char *text)
{
    struct words lines = text_split(a, text, "\n");
    struct listeners all = {0};

    EACH (line, &lines) {
        struct words fields = text_split(a, *line, " \t"), quoted = text_split(a, *line, "\"");
        struct listener one;

        if (fields.count < 5 || !listener_parse(a, fields.items[4], &one))
            continue;
        one.protocol = fields.items[0];
        one.owner = quoted.count > 1 ? quoted.items[1] : "";
        *PUSH(a, &all) = one;
    }
    return all;
}

struct listeners listeners_of_docker(struct arena *a, const char *text)
{
    struct words lines = text_split(a, text, "\n");
    struct listeners all = {0};

    EACH (line, &lines) {
        struct words fields = text_split(a, *line, " ,");
        struct word_set seen = {0};

        EACH (field, &fields) {
            const char *arrow = strstr(*field, "->"), *slash = strrchr(*field, '/');
            struct listener one;

            if (!arrow || !slash ||
                !listener_parse(a, arena_strndup(a, *field, (size_t)(arrow - *field)), &one) ||
                listener_is_local(&one))
                continue;
            if (set_add(a, &seen, arena_printf(a, "%s%s", one.port, slash)))
                *PUSH(a, &all) = (struct listener){one.address, one.port, slash + 1, fields.items[0]};
        }
    }
    return all;
}

const struct listener *listener_on(const struct listeners *all, const char *port, const char *protocol)
{
    EACH (one, all)
        if (text_is(one->protocol, protocol) && ports_hold(one->port, port))
            return one;
    return NULL;
}

bool ports_hold(const char *list, const char *port)
{
    int64_t wanted = text_int(port);

    for (char *end; isdigit((unsigned char)*list); list = end + (*end == ',')) {
        int64_t low = strtol(list, &end, 10),
                high = *end == ':' || *end == '-' ? strtol(end + 1, &end, 10) : low;

        if (low <= wanted && wanted <= high)
            return true;
    }
    return false;
}

void ports_put(json_t *object, const char *list)
{
    int64_t number;

    if (text_to_int(list, &number))
        put_int(object, "port", number);
    else
        put_text(object, "port", list);
}
