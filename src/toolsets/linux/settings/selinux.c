/* SELinux's booleans, and the types of ports. */
#include "host/revert/guard.h"
#include "toolsets/linux/settings/settings.h"

/* Both rebuild the policy, which takes minutes on a small machine. */
#define POLICY_MS 900000
#define STATUS_OFF 69
#define STATUS_NOT_ROOT 77
#define STATUS_NO_PROGRAM 127

bool selinux_ask(struct call *c, const struct host *host, struct command command, const char **ret)
{
    struct output said;

    command.timeout_ms = POLICY_MS;
    if (!host_run(c->w, host, &command, &said))
        return false;
    *ret = said.out.data;
    if (said.status == STATUS_OFF)
        return fail(c->w, ERR_UNSUPPORTED,
                    "SELinux is off on %s." NEXT "It denies nothing there, so look for another cause.",
                    host->name);
    if (said.status == STATUS_NOT_ROOT)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "SELinux's settings on %s need root." NEXT "The admin can set sudo: true for that host.",
                    host->name);
    if (said.status == STATUS_NO_PROGRAM)
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s lacks SELinux's programs." NEXT "Install policycoreutils-python-utils.", host->name);
    return said.status == 0 || host_fail(c->w, host, "Asking SELinux", &said);
}

struct policy {
    struct words in_force, local;
};

static bool look(struct call *c, const struct setting_args *a, const char *what, struct policy *ret)
{
    const char *printed;

    if (!selinux_ask(c, a->host, (struct command){WORDS(what), selinux_look_sh}, &printed))
        return false;
    struct words lines = text_split(c->arena, printed, "\n"), *part = &ret->in_force;
    *ret = (struct policy){0};
    EACH (line, &lines)
        if (text_is(*line, "local"))
            part = &ret->local;
        else
            words_add(c->arena, part, *line);
    return true;
}

static bool change(struct call *c, const struct setting_args *a, const char *const argv[])
{
    return host_must(c->w, a->host, &(struct command){argv, .changes = true, .timeout_ms = POLICY_MS}, NULL);
}

static bool resolve_name(struct call *c, const struct setting_args *a, const char *example)
{
    if (!a->name || !isalpha((unsigned char)*a->name) || !text_made_of(a->name, "_"))
        return fail(c->w, ERR_INVALID_ARGUMENT, "%s needs a name of the policy's." NEXT "Give one, such as %s.",
                    a->action, example);
    target_add(c, RESOURCE_PATH, a->host, "/var/lib/selinux");
    return true;
}

static bool fail_unknown(struct call *c, const struct setting_args *a, const char *kind,
                         const struct words *lines)
{
    struct words known = {0};

    EACH (line, lines)
        words_add(c->arena, &known, arena_strndup(c->arena, *line, strcspn(*line, " ")));
    const char *nearest = text_nearest(a->name, &known);
    return fail(c->w, ERR_NOT_FOUND, "The policy of %s has no %s %s." NEXT "%s", a->host->name, kind, a->name,
                nearest ? arena_printf(c->arena, "Did you mean %s?", nearest)
                        : "`getsebool -a` and `semanage port -l` list what it has.");
}

bool boolean_resolve(struct call *c, void *args)
{
    struct setting_args *a = args;
    const char *given = text_lower(c->arena, a->value);

    a->value = text_in(given, WORDS("on", "1", "true"))     ? "on"
               : text_in(given, WORDS("off", "0", "false")) ? "off"
                                                            : NULL;
    return a->value ? resolve_name(c, a, "httpd_can_network_connect")
                    : fail(c->w, ERR_INVALID_ARGUMENT,
                           "%.100s is no value of a boolean." NEXT "Give on or off.", given);
}

static const char *boolean_now(struct arena *a, const struct policy *policy, const char *name)
{
    const char *start = arena_printf(a, "%s --> ", name),
               **line = FIND(one, &policy->in_force, text_starts(*one, start));

    return !line ? NULL : text_starts(*line + strlen(start), "on") ? "on" : "off";
}

static bool boolean_is_kept(struct arena *a, const struct policy *policy, const struct setting_args *wanted)
{
    return words_have(&policy->local, arena_printf(a, "%s=%d", wanted->name, text_is(wanted->value, "on")));
}

bool boolean_plan(struct call *c, void *args)
{
    struct setting_args *a = args;
    struct policy policy;

    if (!look(c, a, "booleans", &policy))
        return false;
    if (!(a->before = boolean_now(c->arena, &policy, a->name)))
        return fail_unknown(c, a, "boolean", &policy.in_force);
    put_text(setting_describe(c, a, a->name), "name", a->name);
    if (text_is(a->before, a->value) && boolean_is_kept(c->arena, &policy, a))
        plan_nothing_to_do(c, "%s on %s is %s already, also after a reboot.", a->name, a->host->name, a->value);
    if (text_starts(a->name, "secure_mode") && text_is(a->value, "on"))
        plan_block(c, "It can forbid every later change to the policy, so no revert could take it back.");
    guard_announce(c, a->host);
    return true;
}

static bool set_until_reboot(struct call *c, void *args)
{
    const struct setting_args *a = args;

    return change(c, a, WORDS("setsebool", a->name, a->value));
}

/* It is kept for the next boot only once a new login has got in. */
bool boolean_run(struct call *c, void *args)
{
    const struct setting_args *a = args;
    struct guard guard = {
        a->host,
        .then = words_of(c->arena, WORDS(shell_line(c->arena, WORDS("setsebool", a->name, a->before))))};

    return (!a->host->ssh || guard_run(c, &guard, set_until_reboot, args)) &&
           change(c, a, WORDS("setsebool", "-P", a->name, a->value));
}

bool boolean_verify(struct call *c, void *args)
{
    const struct setting_args *a = args;
    struct policy policy;

    return look(c, a, "booleans", &policy) &&
           setting_confirm(c, a, a->name,
                           boolean_is_kept(c->arena, &policy, a) ? boolean_now(c->arena, &policy, a->name)
                                                                 : NULL);
}

struct port {
    const char *number, *protocol;
};

static struct port port_of(struct arena *a, const char *text)
{
    const char *slash = strchr(text, '/');

    return (struct port){arena_strndup(a, text, strcspn(text, "/")), slash ? slash + 1 : "tcp"};
}

bool port_resolve(struct call *c, void *args)
{
    struct setting_args *a = args;
    struct port port = port_of(c->arena, text_lower(c->arena, a->value));
    int64_t number;

    if (!text_to_int(port.number, &number) || number < 1 || number > 65535 ||
        !text_in(port.protocol, WORDS("tcp", "udp")))
        return fail(c->w, ERR_INVALID_ARGUMENT, "%.100s is no port." NEXT "Give one such as 8081 or 53/udp.",
                    a->value);
    a->value = arena_printf(c->arena, "%" PRId64 "/%s", number, port.protocol);
    return resolve_name(c, a, "http_port_t");
}

/* From a line such as "portcon tcp 8081 system_u:object_r:http_port_t:s0". NULL when nobody has set it. */
static const char *local_type(struct arena *a, const struct policy *policy, struct port port)
{
    const char *start = arena_printf(a, "portcon %s %s ", port.protocol, port.number),
               **line = FIND(one, &policy->local, text_starts(*one, start));
    struct words label = text_split(a, line ? *line : NULL, ":");

    return label.count > 2 ? label.items[2] : NULL;
}

/* From lines such as "http_port_t tcp 80, 8008-8009", where the narrowest range counts. */
static const char *port_type(struct arena *a, const struct policy *policy, struct port port)
{
    const char *type = local_type(a, policy, port);
    int64_t number = text_int(port.number), narrowest = type ? 0 : INT64_MAX;

    EACH (line, &policy->in_force) {
        struct words f = text_split(a, *line, " ,");

        for (size_t i = 2; i < f.count && text_is(f.items[1], port.protocol); i++) {
            const char *dash = strchr(f.items[i], '-');
            int64_t low = text_int(f.items[i]), high = dash ? text_int(dash + 1) : low;

            if (low >= 0 && low <= number && number <= high && high - low < narrowest) {
                narrowest = high - low;
                type = f.items[0];
            }
        }
    }
    return type ? type : "port_t";
}

static bool goes_back_to_policy(const struct call *c)
{
    return c->restore && !get_bool(c->restore, "was_local");
}

bool port_plan(struct call *c, void *args)
{
    struct setting_args *a = args;
    struct port port = port_of(c->arena, a->value);
    struct policy policy;

    if (!look(c, a, "ports", &policy))
        return false;
    if (!c->restore && !ANY(line, &policy.in_force, text_starts(*line, arena_printf(c->arena, "%s ", a->name))))
        return fail_unknown(c, a, "type of port", &policy.in_force);
    a->before = port_type(c->arena, &policy, port);
    json_t *shown = plan_change(c, "modify", "selinux_port", a->value),
           *undo = plan_undo(c, "system_configure", "plan_undo gives the port its old type.");
    plan_describe(c, "Give port %s on %s the SELinux type %s.", a->value, a->host->name, a->name);
    put_text(shown, "before", a->before);
    put_text(shown, "after", a->name);
    plan_rests_on(c, "type", a->before);
    put_text(undo, "action", a->action);
    put_text(undo, "name", a->before);
    put_text(undo, "value", a->value);
    put_bool(plan_save(c), "was_local", local_type(c->arena, &policy, port) != NULL);
    if (text_is(a->before, a->name))
        plan_nothing_to_do(c, "Port %s on %s has the type %s already.", a->value, a->host->name, a->name);
    else if (text_is(a->before, "ssh_port_t") && (!c->restore || a->host->port == text_int(port.number)))
        plan_block(c, "sshd could not listen there after its next restart, which no revert would see.");
    else if (!text_matches_any(a->before, WORDS("*reserved_port_t", "ephemeral_port_t", "port_t")))
        plan_warn(c, "A service that relies on %s can no longer use this port.", a->before);
    return true;
}

bool port_run(struct call *c, void *args)
{
    const struct setting_args *a = args;
    struct port port = port_of(c->arena, a->value);

    if (goes_back_to_policy(c))
        return change(c, a, WORDS("semanage", "port", "-d", "-p", port.protocol, port.number));
    return host_must(c->w, a->host,
                     &(struct command){WORDS(a->name, port.protocol, port.number), selinux_port_sh,
                                       .changes = true, .timeout_ms = POLICY_MS, .name = "semanage"},
                     NULL);
}

bool port_verify(struct call *c, void *args)
{
    const struct setting_args *a = args;
    struct policy policy;

    if (!look(c, a, "ports", &policy))
        return false;
    const char *type = port_type(c->arena, &policy, port_of(c->arena, a->value));
    say(c, "On %s, port %s now has the type %s.", a->host->name, a->value, type);
    return text_is(type, a->name) ||
           fail(c->w, ERR_FAILED,
                "On %s, port %s has the type %s, and not %s." NEXT "`semanage port -l` shows what sets it.",
                a->host->name, a->value, type, a->name);
}
