/* guest_exec: through the guest agent in a VM, and with `pct exec` on its node in a container. */
#include "base/clock.h"
#include "redact/redact.h"
#include "toolsets/linux/shell/running.h"
#include "toolsets/proxmox/change.h"
#include "toolsets/proxmox/exec_policy.h"
#include "toolsets/proxmox/node_hosts.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/tasks.h"

struct exec_args {
    struct subject s;
    const char *command, *script;
    int64_t timeout;
    const struct host *node;
};

static bool resolve(struct call *c, void *args)
{
    struct exec_args *a = args;

    if (!change_resolve(c, &a->s))
        return false;
    /* Without a config it is protected, and the gate refuses it next. */
    if (!a->s.g.config)
        return true;
    if (!get_bool(a->s.p->settings, "guest_exec"))
        return deny(c->w, "guest_exec",
                    "Commands in the guests of %s are switched off." NEXT
                    "The admin can set guest_exec: true for this cluster.",
                    a->s.p->name);
    if (!*text_trim(c->arena, a->command))
        return fail(c->w, ERR_INVALID_ARGUMENT, "The command is empty." NEXT "Give one, such as df -h.");
    return exec_judge(c, a->command, &a->script);
}

static bool plan(struct call *c, void *args)
{
    struct exec_args *a = args;
    const struct guest *g = &a->s.g;
    const char *system_type = get_text(g->config, "ostype");

    plan_describe(c, "Run as root in %s on %s: %s", g->label, g->node, a->command);
    put_text(change_of(&a->s, "modify", NULL, NULL), "command", a->command);
    change_rests_on(&a->s);
    plan_rests_on(c, "script", a->script);
    plan_no_undo(c, "opsgate cannot know what a command changes, so it cannot undo it.");
    if (!text_is(guest_state(g->status), "running"))
        plan_block(c, "%s is %s.", g->label, guest_state(g->status));
    if (guest_is_vm(g) && system_type && *system_type == 'w')
        plan_block(c, "%s runs Windows, and only commands for a POSIX shell can be judged.", g->label);
    return guest_is_vm(g) || node_plan_login(a->s.p, g->node, &a->node);
}

static void put_stream(struct call *c, const char *key, const json_t *status, const char *field, size_t room)
{
    const char *raw = pve_text(c->arena, status, arena_printf(c->arena, "%s-data", field));
    struct bytes text = redact(c->arena, bytes_of(raw ? raw : ""));
    size_t length = json_text_fit(text, room);

    put_bytes(c->result, key, (struct bytes){text.data, length});
    if (length < text.length || pve_flag(status, arena_printf(c->arena, "%s-truncated", field)))
        put_bool(c->result, "truncated", true);
}

static bool report(struct call *c, const struct exec_args *a, const json_t *status)
{
    bool killed = get(status, "signal");
    const char *code = pve_text(c->arena, status, killed ? "signal" : "exitcode");

    copy_int(c->result, "exitCode", status, "exitcode");
    copy_int(c->result, "signal", status, "signal");
    put_stream(c, "stderr", status, "err", result_room(c) / 4);
    put_stream(c, "stdout", status, "out", result_room(c));
    say(c, "It ended in %s with %s %.20s.", a->s.g.label, killed ? "signal" : "status",
        code ? code : "unknown");
    return true;
}

static bool run_in_vm(struct call *c, const struct exec_args *a)
{
    struct words argv = words_of(c->arena, WORDS("/bin/sh", "-c", a->script));
    json_t *fields = new_object(c->arena);

    put_words(fields, "command", &argv);
    const json_t *started =
        pve_send(a->s.p, "POST", arena_printf(c->arena, "%s/agent/exec", a->s.g.path), fields);
    if (!started)
        return false;
    for (struct pace pace = {clock_steady_ms() + a->timeout}; pace_next(c->w, &pace);) {
        const json_t *status =
            pve_get(a->s.p, "%s/agent/exec-status?pid=%" PRId64, a->s.g.path, pve_int(started, "pid"));

        if (pve_flag(status, "exited"))
            return report(c, a, status);
    }
    return fail(c->w, ERR_OUTCOME_UNKNOWN,
                "The command began in %s as process %" PRId64
                ", and its end was not seen. The agent cannot stop it. %s" NEXT
                "Look inside the guest before trying again.",
                a->s.g.label, pve_int(started, "pid"), c->w->failure.code ? c->w->failure.message : "");
}

static bool run(struct call *c, void *args)
{
    const struct exec_args *a = args;

    guest_put(c, &a->s.g);
    if (guest_is_vm(&a->s.g))
        return run_in_vm(c, a);
    return run_script(
        c, &(struct run){
               a->node, shell_line(c->arena, WORDS("pct", "exec", a->s.g.id, "--", "/bin/sh", "-c", a->script)),
               a->timeout, .changes = true, .may_stray = true});
}

const struct tool tool_guest_exec = {
    .name = "guest_exec",
    .summary =
        "Run a command inside a Proxmox guest, under execute_ssh's rules. Off until the admin enables it.",
    .example = "{\"guest\":\"web\",\"command\":\"df -h\"}",
    .tier = TIER_RED,
    .traits = TOOL_FREE_FORM,
    PARAMS(struct exec_args, {SUBJECT_GUEST},
           {FIELD(struct exec_args, command), .required = true, .free_text = true, .help = "For sh."},
           {FIELD(struct exec_args, timeout), .preset = "30000", .min = 100, .max = 600000, .help = "In ms."},
           {SUBJECT_CLUSTER}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
};
