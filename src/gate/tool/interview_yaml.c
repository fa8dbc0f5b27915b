/* The draft of a first config, as a person would write it. */
#include "gate/tool/interview.h"

static const char opening[] = "# The config of opsgate, first written by `opsgate init`. Edit it freely:\n"
                              "# `opsgate doctor` checks it, and docs/configuration.md has every key.\n";

static const char closing[] = "\n# To use one of these, take away the # before it.\n"
                              "#\n"
                              "# Look, and never change:\n"
                              "#read_only: true\n"
                              "#\n"
                              "# Refuse whatever destroys data or costs money:\n"
                              "#safe_mode: true\n"
                              "#\n"
                              "# Ask first for what would run at once:\n"
                              "#policy:\n"
                              "#  - {tool: restart_service, tier: red}\n"
                              "#\n"
                              "# URLs for endpoint_check, whose certificates the health check watches:\n"
                              "#endpoints:\n"
                              "#  - https://shop.example/health\n"
                              "#\n"
                              "# Where the content of files may be read and written:\n"
                              "#files:\n"
                              "#  readable: [/etc, /var/log, /proc, /sys, /usr, /boot, /srv/app]\n";

/* What JSON quotes, YAML reads alike. */
static const char *scalar(struct arena *a, const json_t *value)
{
    const char *text = json_string_value(value);
    bool is_plain = text && (isalpha((unsigned char)*text) || *text == '/') && text_made_of(text, "._-/@") &&
                    strcasecmp(text, "null") != 0;

    return is_plain ? text : json_compact(a, value);
}

static void write_member(struct buf *out, int depth, const char *key, const json_t *value)
{
    struct arena *a = out->arena;

    buf_printf(out, "%*s%s:", depth * 2, "", scalar(a, keep(a, json_text(key))));
    if (!json_object_size(value) && !json_array_size(value))
        buf_printf(out, " %s", scalar(a, value));
    buf_char(out, '\n');
    EACH_ITEM (item, value)
        buf_printf(out, "%*s  - %s\n", depth * 2, "", scalar(a, item));
    EACH_MEMBER (name, member, value)
        write_member(out, depth + 1, name, member);
}

const char *interview_yaml(const struct interview *i)
{
    struct buf out = {i->arena};

    buf_add(&out, opening);
    EACH_MEMBER (key, value, i->draft) {
        struct words lines = text_split(i->arena, get_text(i->comments, key), "\n");

        buf_char(&out, '\n');
        EACH (line, &lines)
            buf_printf(&out, "# %s\n", *line);
        write_member(&out, 0, key, value);
    }
    buf_add(&out, closing);
    return out.data;
}
