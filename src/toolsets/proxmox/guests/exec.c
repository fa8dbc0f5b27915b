/* guest_exec: through the guest agent in a VM, and with `pct exec` on its node in a container. */
#include "host/shell/run/running.h"
#include "toolsets/proxmox/guests/change.h"
#include "toolsets/proxmox/guests/exec_agent.h"
#include "toolsets/proxmox/nodes/hosts.h"
#include "toolsets/proxmox/proxmox.h"

struct exec_args {
    struct subject s;
    const char *command;
    int64_t timeout;
    struct judged_command judged;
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
    return command_judge(c, NULL, a->command, &a->judged);
}

static bool plan(struct call *c, void *args)
{
    struct exec_args *a = args;
    const struct guest *g = &a->s.g;
    const char *system_type = get_text(g->config, "ostype");

    plan_describe(c, "Run as root in %s on %s: %s", g->label, g->node, a->command);
    put_text(change_of(&a->s, "modify", NULL, NULL), "command", a->command);
    change_rests_on(&a->s);
    command_plan(c, &a->judged);
    if (!text_is(guest_state(g->status), "running"))
        plan_block(c, "%s is %s.", g->label, guest_state(g->status));
    if (guest_is_vm(g) && system_type && *system_type == 'w')
        plan_block(c, "%s runs Windows, and only commands for a POSIX shell can be judged.", g->label);
    return guest_is_vm(g) || node_plan_login(a->s.p, g->node, &a->node);
}

static bool run(struct call *c, void *args)
{
    struct exec_args *a = args;
    const struct guest *g = &a->s.g;
    struct agent agent = {c, a->s.p, g};
    const char *const *entry = WORDS("pct", "exec", g->id, "--");
    struct place place =
        guest_is_vm(g) ? (struct place){.run = agent_run, .context = &agent, .input_limit = AGENT_INPUT_LIMIT}
                       : (struct place){a->node, entry};

    guest_put(c, g);
    if (!command_inspect(c, place_view(c->w, &place, g->label), &a->judged) ||
        !command_run(c, &place, &a->judged, a->timeout))
        return false;
    put_bool(c->result, "changed", a->judged.changes);
    return true;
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
