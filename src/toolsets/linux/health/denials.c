/* What SELinux has lately kept a program from doing. */
#include "base/lookup.h"
#include "gate/tool/protection.h"
#include "host/causes/diagnosis.h"
#include "host/health.h"
#include "toolsets/linux/linux.h"

#define KINDS_SHOWN 10
#define STATUS_NOT_ROOT 77

/* A domain, and the type of the ports that it may listen on. */
static const char *const port_types[][2] = {
    {"httpd_t", "http_port_t"},
    {"sshd_t", "ssh_port_t"},
    {"postgresql_t", "postgresql_port_t"},
    {"mysqld_t", "mysqld_port_t"},
    {"redis_t", "redis_port_t"},
    {"squid_t", "squid_port_t"},
    {"named_t", "dns_port_t"},
    {"postfix_master_t", "smtp_port_t"},
};

struct denial {
    const char *program, *domain, *access, *class, *type, *object;
};

static void want_denials(struct survey *s)
{
    survey_want_last(s, "denials", &(struct command){.script = denials_sh});
}

/* The kernel writes a value that has a blank or a quote in hex, so no name can pose as a field. */
static const char *field(struct arena *a, const char *line, const char *name)
{
    const char *start = arena_printf(a, " %s=", name), *at = strstr(line, start);

    if (!at)
        return NULL;
    at += strlen(start) + (at[strlen(start)] == '"');
    return arena_strndup(a, at, MIN(strcspn(at, "\" "), 200));
}

static const char *type_in(struct arena *a, const char *label)
{
    struct words parts = text_split(a, label, ":");

    return parts.count > 2 ? parts.items[2] : NULL;
}

static bool parse_denial(struct arena *a, const char *line, struct denial *ret)
{
    const char *brace = strstr(line, "{ ");

    *ret = (struct denial){field(a, line, "comm"), type_in(a, field(a, line, "scontext")),
                           brace ? text_trim(a, arena_strndup(a, brace + 2, strcspn(brace + 2, "}"))) : NULL,
                           field(a, line, "tclass"), type_in(a, field(a, line, "tcontext"))};
    for (const char *const *name = WORDS("path", "name", "src", "dest"); *name && !ret->object; name++)
        ret->object = field(a, line, *name);
    return ret->program && ret->domain && ret->access && ret->class && ret->type;
}

static const char *remedy(struct call *c, const struct denial *d)
{
    for (size_t i = 0; d->object && text_is(d->access, "name_bind") && i < COUNT(port_types); i++)
        if (text_is(d->domain, port_types[i][0]))
            return offered_call(c, "system_configure",
                                WORDS("action", "selinux_port", "name", port_types[i][1], "value",
                                      arena_printf(c->arena, "%s/%.3s", d->object, d->class)));
    if (text_is(d->access, "name_connect") && text_is(d->domain, "httpd_t"))
        return offered_call(
            c, "system_configure",
            WORDS("action", "selinux_boolean", "name", "httpd_can_network_connect", "value", "on"));
    if (d->object && *d->object == '/' && text_in(d->class, WORDS("file", "dir", "lnk_file")))
        return offered_call(c, "system_configure", WORDS("action", "selinux_relabel", "value", d->object));
    return NULL;
}

static void report(struct health_run *k, const char *id, const struct denial *d)
{
    struct arena *a = k->arena;
    const char *call = remedy(k->c, d);

    health_report(
        k, (struct finding){
               id, arena_printf(a, "SELinux and %s", d->program), HEALTH_WARN, "denied in the last hour",
               "no denial", "It may not be doing its work.",
               arena_printf(a, "%s (%s) may not %s the %s %s%s(%s).", d->program, d->domain, d->access,
                            d->class, d->object ? d->object : "", d->object ? " " : "", d->type),
               call ? "If it should be able to, allow it. A denial can also be an attack that was stopped."
                    : "Find the file's path and restore its label, or the boolean that allows this.",
               call ? call
                    : call_line(k->c, "execute_ssh",
                                WORDS("command", "ausearch --input-logs -i -m avc -ts today | tail -n 30"))});
}

static bool judge_denials(struct health_run *k)
{
    const struct output *said = survey_output(k->survey, "denials");
    struct word_set seen = {0};
    struct denial d;

    if (said && said->status == STATUS_NOT_ROOT)
        return health_unreadable(k, "SELinux's log");
    const char *printed = survey_text(k->survey, "denials");
    struct words lines = text_split(k->arena, printed, "\n");
    for (size_t at = lines.count; at-- && k->findings.count < KINDS_SHOWN;) {
        if (!parse_denial(k->arena, lines.items[at], &d) ||
            (d.object && *d.object == '/' && name_is_hidden(k->c, RESOURCE_PATH, d.object)))
            continue;
        const char *id = arena_printf(k->arena, "selinux:%s:%s:%s", d.domain, d.type,
                                      text_swap(k->arena, d.access, " ", '_'));
        if (set_add(k->arena, &seen, id))
            report(k, id, &d);
    }
    if (lines.count && !k->findings.count)
        health_report(k, (struct finding){"selinux", "SELinux", HEALTH_OK, "no denial in the last hour"});
    return printed != NULL;
}

const struct health_family health_denials = {"selinux",    "System",      PROFILE_STANDARD,    NULL,
                                             want_denials, judge_denials, health_runs_programs};
