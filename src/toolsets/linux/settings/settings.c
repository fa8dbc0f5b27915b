/* system_configure, with the two settings that systemd keeps: the time zone and the host's name. */
#include "toolsets/linux/settings/settings.h"

#include "host/units/units.h"
#include "toolsets/linux/linux.h"

#define SYSTEMD_MS 120000
#define HOSTS_FILE "/etc/hosts"

static bool is_zone(const struct setting_args *a)
{
    return text_is(a->action, "timezone");
}

static const char *subject(const struct setting_args *a)
{
    return is_zone(a) ? "the time zone" : "the host name";
}

json_t *setting_describe(struct call *c, const struct setting_args *a, const char *what)
{
    json_t *change = plan_change(c, "modify", "setting", what),
           *undo = plan_undo(c, "system_configure", "plan_undo sets the old value.");

    plan_describe(c, "Set %s on %s to %s.", what, a->host->name, a->value);
    put_text(change, "before", a->before);
    put_text(change, "after", a->value);
    plan_rests_on(c, "value", a->before);
    put_text(undo, "action", a->action);
    put_text(undo, "value", a->before);
    put_bool(plan_save(c), "undoes", true);
    return undo;
}

bool setting_confirm(struct call *c, const struct setting_args *a, const char *what, const char *now)
{
    put_text(c->result, "value", now);
    say(c, "On %s, %s is now %s.", a->host->name, what, now ? now : "unknown");
    return text_is(now, a->value) || fail(c->w, ERR_FAILED,
                                          "On %s, %s reads %s, and not %s." NEXT
                                          "Give the value as the host spells it, or find what sets it back.",
                                          a->host->name, what, now ? now : "as nothing", a->value);
}

static bool ask_systemd(struct call *c, const struct setting_args *a, const char *const argv[], bool changes,
                        const char **ret)
{
    struct output said;

    if (!host_run(c->w, a->host, &(struct command){argv, .changes = changes, .timeout_ms = SYSTEMD_MS}, &said))
        return false;
    *ret = text_trim(c->arena, said.out.data);
    return said.status == 0 || (said.status == 127 || strstr(said.err.data, "booted with systemd")
                                    ? systemctl_fail(c, a->host, &said)
                                    : host_fail(c->w, a->host, *argv, &said));
}

static bool look(struct call *c, const struct setting_args *a, const char **ret)
{
    return ask_systemd(c, a,
                       is_zone(a) ? WORDS("timedatectl", "show", "--property=Timezone", "--value")
                                  : WORDS("hostnamectl", "--static"),
                       false, ret);
}

static bool systemd_resolve(struct call *c, void *args)
{
    struct setting_args *a = args;

    if (a->name)
        return fail(c->w, ERR_INVALID_ARGUMENT, "%s does not take name." NEXT "Give the new setting as value.",
                    a->action);
    if (!isalnum((unsigned char)*a->value) || strlen(a->value) > 64 ||
        !text_made_of(a->value, is_zone(a) ? "/_+-" : ".-") ||
        (!is_zone(a) && text_matches_any(a->value, WORDS("*[.-]", "*..*"))))
        return fail(c->w, ERR_INVALID_ARGUMENT, "%s cannot be %s." NEXT "Give one such as %s.", a->value,
                    subject(a), is_zone(a) ? "Europe/Berlin" : "web1.example.org");
    target_add(c, RESOURCE_PATH, a->host, is_zone(a) ? "/etc/localtime" : "/etc/hostname");
    return true;
}

static bool plan_zone(struct call *c, const struct setting_args *a)
{
    const char *listed;

    if (!ask_systemd(c, a, WORDS("timedatectl", "list-timezones"), false, &listed))
        return false;
    struct words zones = text_split(c->arena, listed, "\n");
    const char *nearest = text_nearest(a->value, &zones);
    plan_warn(c, "Cron jobs and timers then follow the new zone. Programs that are running may keep the old "
                 "one until they restart.");
    return c->restore || words_have(&zones, a->value) ||
           fail(c->w, ERR_NOT_FOUND, "%s knows no time zone %s." NEXT "%s", a->host->name, a->value,
                nearest ? arena_printf(c->arena, "Did you mean %s?", nearest)
                        : "`timedatectl list-timezones` lists them.");
}

static const char *short_name(struct arena *a, const char *name)
{
    return arena_strndup(a, name, strcspn(name, "."));
}

/* sudo and mail servers look the host's own name up. Debian gives it the address 127.0.1.1. */
static const char *hosts_after(struct arena *a, const char *text, const char *old, const char *new)
{
    struct words lines = bytes_split(a, bytes_of(text), '\n');
    bool changes = false;

    EACH (line, &lines) {
        struct words fields = text_split(a, *line, " \t\r");

        if (!fields.count || !text_is(fields.items[0], "127.0.1.1") || !words_have(&fields, old))
            continue;
        struct words kept = words_of(a, WORDS(new));
        words_add_once(a, &kept, short_name(a, new));
        EACH (field, &fields)
            if (field != fields.items && !text_is(*field, old) && !text_is(*field, short_name(a, old)))
                words_add_once(a, &kept, *field);
        *line = arena_printf(a, "127.0.1.1\t%s", words_join(a, &kept, " "));
        changes = true;
    }
    return changes ? arena_printf(a, "%s\n", words_join(a, &lines, "\n")) : text;
}

static bool plan_name(struct call *c, struct setting_args *a)
{
    struct survey *s = survey_new(c->w, a->host);

    survey_want_names(s, WORDS("/etc/pve", "/etc/cloud/cloud.cfg"));
    if (!survey_take(s, 0) || !file_edit_admit(c, a->host, HOSTS_FILE, &a->file))
        return false;
    if (a->file.before)
        a->file.after = hosts_after(c->arena, a->file.before, a->before, a->value);
    file_edit_plan(c, &a->file);
    plan_rests_on(c, "hosts", a->file.before);
    if (!*a->before)
        plan_no_undo(c, "It had no name of its own.");
    if (survey_has(s, "/etc/pve"))
        plan_block(c, "Proxmox finds a node's guests by its name, and would lose them. Follow its own guide "
                      "for renaming a node.");
    if (text_is(a->file.before, a->file.after))
        plan_warn(
            c, HOSTS_FILE
            " has no line 127.0.1.1 for the old name, and stays as it is. Check that the new name resolves.");
    if (survey_has(s, "/etc/cloud/cloud.cfg"))
        plan_warn(c,
                  "cloud-init may set the name back at the next boot, unless it has preserve_hostname: true.");
    plan_warn(c, "Certificates, clusters and queues that go by the old name are not changed.");
    return true;
}

static bool systemd_plan(struct call *c, void *args)
{
    struct setting_args *a = args;

    if (!look(c, a, &a->before))
        return false;
    setting_describe(c, a, subject(a));
    if (!text_is(a->before, a->value))
        return is_zone(a) ? plan_zone(c, a) : plan_name(c, a);
    plan_nothing_to_do(c, "On %s, %s is %s already.", a->host->name, subject(a), a->value);
    return true;
}

static bool systemd_run(struct call *c, void *args)
{
    const struct setting_args *a = args;
    const char *unused;

    if (is_zone(a))
        return ask_systemd(c, a, WORDS("timedatectl", "set-timezone", a->value), true, &unused);
    return ask_systemd(c, a, WORDS("hostnamectl", "--static", "--transient", "set-hostname", a->value), true,
                       &unused) &&
           file_edit_save(c->w, &a->file);
}

static bool systemd_verify(struct call *c, void *args)
{
    const struct setting_args *a = args;
    const char *now;

    return look(c, a, &now) && setting_confirm(c, a, subject(a), now);
}

static const struct setting_kind {
    const char *action;
    step *resolve, *plan, *run, *verify;
} kinds[] = {
    {"sysctl", sysctl_resolve, sysctl_plan, sysctl_run, sysctl_verify},
    {"timezone", systemd_resolve, systemd_plan, systemd_run, systemd_verify},
    {"hostname", systemd_resolve, systemd_plan, systemd_run, systemd_verify},
    {"swap", swap_resolve, swap_plan, swap_run, swap_verify},
    {"selinux_boolean", boolean_resolve, boolean_plan, boolean_run, boolean_verify},
    {"selinux_port", port_resolve, port_plan, port_run, port_verify},
    {"selinux_relabel", labels_resolve, labels_plan, labels_run, labels_verify},
};

static const struct setting_kind *kind_of(const struct setting_args *a)
{
    const struct setting_kind *kind = kinds;

    while (kind < kinds + COUNT(kinds) - 1 && !text_is(kind->action, a->action))
        kind++;
    return kind;
}

static bool resolve(struct call *c, void *args)
{
    return kind_of(args)->resolve(c, args);
}

static bool plan(struct call *c, void *args)
{
    return kind_of(args)->plan(c, args);
}

static bool run(struct call *c, void *args)
{
    return kind_of(args)->run(c, args);
}

static bool verify(struct call *c, void *args)
{
    return kind_of(args)->verify(c, args);
}

const struct tool tool_system_configure = {
    .name = "system_configure",
    .summary = "Change a system setting, for good.",
    .example = "{\"host\":\"local\",\"action\":\"sysctl\",\"name\":\"vm.swappiness\",\"value\":\"10\"}",
    .tier = TIER_RED,
    .traits = TOOL_JOB,
    PARAMS(struct setting_args, {HOST_FIELD(struct setting_args)},
           {FIELD(struct setting_args, action), .required = true,
            .choices = WORDS("sysctl", "timezone", "hostname", "swap", "selinux_boolean", "selinux_port",
                             "selinux_relabel"),
            .help = "What to set."},
           {FIELD(struct setting_args, name), .aliases = WORDS("key", "path"),
            .help = "Of the sysctl, swap file, boolean or port type."},
           {FIELD(struct setting_args, value), .aliases = WORDS("timezone", "hostname", "port"),
            .required = true, .max_bytes = 1000,
            .help = "For swap: 2G, on, off, 0. Or 81/tcp, or the path to relabel."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
