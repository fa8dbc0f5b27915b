#include "toolsets/linux/firewall/request.h"
#include "toolsets/linux/linux.h"

/* The revert's script is one argument of a program. */
#define REVERT_LIMIT (96 * KIB)

static bool read_wish(struct call *c, struct firewall_args *a)
{
    const char *ports = a->port ? port_list_normal(c->arena, a->port) : NULL,
               *source = a->from ? network_normal(c->arena, a->from) : NULL;
    bool deletes = text_is(a->action, "delete");

    a->effect = deletes ? EFFECT_NONE : text_is(a->action, "allow") ? EFFECT_ADMITS : EFFECT_STOPS;
    a->traffic = (struct traffic){network_family(source),
                                  !ports        ? NULL
                                  : a->protocol ? a->protocol
                                                : "tcp",
                                  ports, source};
    if (a->port && (!ports || strchr(ports, ',') || *ports == '0'))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "port must be one port or one range, from 1 to 65535." NEXT
                    "Give one such as 443 or 8000-8100.");
    if (a->from && (!source || text_ends(source, "/0")))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "from must be an address or a network, such as 192.0.2.0/24." NEXT
                    "For every sender, leave it out.");
    if (a->protocol && !ports)
        return fail(c->w, ERR_INVALID_ARGUMENT, "protocol goes with port." NEXT "Give both, or from alone.");
    return c->restore || (a->rule ? deletes && !ports && !source : ports || source) ||
           fail(c->w, ERR_INVALID_ARGUMENT,
                "%s needs port, from or both%s." NEXT "firewall_list shows the rules and their ids.", a->action,
                deletes ? ", or else an id as rule" : ", and takes no rule");
}

static bool resolve(struct call *c, void *args)
{
    struct firewall_args *a = args;

    target_add(c, RESOURCE_OTHER, a->host, "the firewall");
    return read_wish(c, a) && firewalls_look(c, a->host, NULL, &a->all);
}

static void add_targets(struct call *c, const struct firewall_args *a)
{
    const struct firewall *f = a->chosen;

    target_add(c, RESOURCE_SERVICE, a->host, f->unit ? f->unit : f->driver->name)->aliases =
        words_of(c->arena, WORDS(f->driver->name));
    if (f->driver->saving == SAVES_AT_ONCE)
        EACH (file, &f->files)
            target_add(c, RESOURCE_PATH, a->host, *file);
    EACH (one, &a->steps)
        if (one->saved && f->driver->saving == SAVES_BY_COMMAND)
            target_add(c, RESOURCE_PATH, a->host,
                       arena_printf(c->arena, "/etc/firewalld/zones/%s.xml", one->chain->name));
}

/* The steps hold places in the text that was surveyed, so the file must still say the same. */
static bool is_as_surveyed(const struct firewall_args *a, const struct file_edit *file)
{
    size_t length = file->before ? strlen(file->before) : 0;

    EACH (one, &a->steps) {
        const struct filter_rule *rule = one->adds ? &one->next : &one->rule;
        size_t at = rule->raw ? rule->at : one->chain->end;

        if (text_is(step_file(one), file->path) &&
            (at + rule->length > length ||
             (rule->raw ? !strchr(rule->raw, '\n') &&
                              !memmem(file->before + at, rule->length, rule->raw, strlen(rule->raw))
                        : !length || !strchr("}C \t", file->before[at]))))
            return false;
    }
    return true;
}

static bool plan_file(struct call *c, struct firewall_args *a, const char *path)
{
    struct file_edit *file = PUSH(c->arena, &a->files);

    if (!file_edit_load(c->w, a->host, path, file))
        return false;
    if (c->restore && !file_edit_take_undo(c->restore, file) && !text_is(file->before, file->after))
        plan_block(c, "%s has changed since that plan was applied. Undo the later change first.", path);
    if (!is_as_surveyed(a, file))
        return file_fail_moved(c->w, a->host, &file->file);
    if (!c->restore)
        file->after = steps_edit_file(c->arena, a->chosen, &a->steps, path, file->before);
    return file_edit_plan_with_undo(c, file);
}

static bool plan_files(struct call *c, struct firewall_args *a)
{
    struct words paths = {0};

    EACH (one, &a->steps)
        if (step_file(one))
            words_add_once(c->arena, &paths, step_file(one));
    EACH_MEMBER (path, saved, get(c->restore, "files"))
        words_add_once(c->arena, &paths, path);
    return ALL(path, &paths, plan_file(c, a, *path));
}

static void put_steps(struct call *c, const struct firewall_args *a)
{
    const struct firewall *f = a->chosen;
    struct firewall_commands commands = f->driver->commands(c->arena, f, &a->steps);
    struct words told = {0};

    EACH (one, &a->steps) {
        const char *chain = chain_label(c->arena, f, one->chain);

        words_addf(c->arena, &told, "%d %d %s %s", one->adds, one->saved, chain, one->rule.raw);
        if (one->saved && ANY(other, &a->steps, !other->saved && text_is(other->rule.key, one->rule.key)))
            continue;
        json_t *change = plan_change(
            c, one->adds ? "create" : "delete", "firewall_rule",
            arena_printf(c->arena, "%s %s%s", f->driver->name, chain, one->saved ? ", as saved" : ""));
        put_text(change, one->adds ? "after" : "before", one->rule.text);
        if (one->adds && !f->driver->ranks)
            put_text(change, "goes_before", one->next.text);
        put_bool(change, "outlasts_reboot", a->outlasts_reboot);
        words_add(c->arena, &told, one->adds && one->next.key ? one->next.key : "");
    }
    plan_rests_on(c, "rules", words_join(c->arena, &told, "\n"));
    if (!commands.count && ANY(one, &a->steps, !one->saved))
        plan_block(c, "opsgate does not understand that rule of %s. Delete it on the host.", f->driver->name);
}

static struct guard guard_for(struct arena *arena, const struct firewall_args *a)
{
    struct guard guard = {a->host, .reverted = "The old rules were put back."};

    EACH (file, &a->files)
        words_add(arena, &guard.files, file->file.path);
    a->chosen->driver->cover(arena, a->chosen, &a->steps, &guard);
    return guard;
}

static bool plan_revert(struct call *c, const struct firewall_args *a)
{
    struct guard guard = guard_for(c->arena, a);
    struct output said;

    guard_announce(c, a->host);
    if (strlen(words_join(c->arena, &guard.then, "\n")) > REVERT_LIMIT)
        plan_block(c, "The chain's rules take more than 96 KiB, which is more than the revert can hold.");
    if (!a->chosen->driver->rehearse)
        return true;
    struct command rehearsal = a->chosen->driver->rehearse(c->arena, &a->steps);
    if (!host_run(c->w, a->host, &rehearsal, &said))
        return false;
    if (said.status != 0)
        plan_block(c, "%s could not load the chain as it is now, so no revert could put it back: %.500s",
                   a->chosen->driver->name, text_trim(c->arena, said.err.data));
    return true;
}

static void describe(struct call *c, const struct firewall_args *a)
{
    const char *name = a->chosen->driver->name;
    json_t *undo =
        plan_undo(c, "firewall_manage", "plan_undo puts the rules back as they were, and leaves later ones.");

    put_text(undo, "action",
             a->effect != EFFECT_NONE                                 ? "delete"
             : ANY(one, &a->steps, one->rule.effect == EFFECT_ADMITS) ? "allow"
                                                                      : "deny");
    put_text(undo, "firewall", name);
    steps_save(a->chosen, &a->steps, put_array(plan_save(c), "steps"));
    if (c->restore)
        plan_describe(c, "Take back a change to %s on %s.", name, a->host->name);
    else if (a->effect == EFFECT_NONE)
        plan_describe(c, "Delete the rule `%s` of %s on %s.", a->steps.items[0].rule.text, name, a->host->name);
    else
        plan_describe(c, "%s %s in %s on %s.", a->effect == EFFECT_ADMITS ? "Allow" : "Deny",
                      traffic_text(c->arena, &a->traffic), name, a->host->name);
}

static bool plan(struct call *c, void *args)
{
    struct firewall_args *a = args;

    if (!firewall_choose_steps(c, a))
        return false;
    firewall_weigh(c, a);
    if (!a->chosen) {
        plan_nothing_to_do(c, "No firewall was seen on %s that filters what comes in, so none shuts %s.",
                           a->host->name, traffic_text(c->arena, &a->traffic));
        return true;
    }
    add_targets(c, a);
    describe(c, a);
    firewall_weigh_boot(c, a);
    put_steps(c, a);
    if (!plan_files(c, a))
        return false;
    if (a->steps.count || ANY(file, &a->files, !text_is(file->before, file->after)))
        return plan_revert(c, a);
    plan_nothing_to_do(c, "The rules of %s on %s are as asked already.", a->chosen->driver->name,
                       a->host->name);
    return true;
}

/* The files come first: a rule that shuts us out leaves no way to write them, and a bad file stops it all. */
static bool apply(struct call *c, const struct firewall_args *a, struct guard *guard)
{
    const struct firewall *f = a->chosen;
    struct firewall_commands commands = f->driver->commands(c->arena, f, &a->steps);

    EACH (file, &a->files) {
        struct command check = f->driver->check(c->arena, f, file->path);

        if (!file_edit_save(c->w, file) || !host_must(c->w, a->host, &check, NULL))
            return false;
    }
    EACH (command, &commands) {
        progress(c, -1, "%s", command->argv[0]);
        if (!guard_step(c->w, guard, *command))
            return false;
    }
    return true;
}

static bool run(struct call *c, void *args)
{
    const struct firewall_args *a = args;
    struct guard guard = guard_for(c->arena, a);

    return guard_arm(c->w, &guard) && guard_settle(c, &guard, apply(c, a, &guard), a->host);
}

/* Other rules, such as bans, may have come or gone meanwhile. */
static bool shows(struct arena *arena, const struct firewall_args *a, const struct firewall *now,
                  const struct rule_step *one)
{
    struct filter_rules meant = steps_outcome(arena, &a->steps, one->chain);
    struct word_set seen = chain_keys(arena, ruleset_find(arena, one->saved ? &now->saved : &now->live,
                                                          one->chain->name, one->chain->families));

    return set_has(&seen, one->rule.key) == ANY(rule, &meant, text_is(rule->key, one->rule.key));
}

static bool verify(struct call *c, void *args)
{
    const struct firewall_args *a = args;
    const char *name = a->chosen->driver->name;
    struct firewalls all;

    if (!firewalls_look(c, a->host, NULL, &all))
        return false;
    const struct firewall *now = firewalls_named(&all, name);
    EACH (one, &a->steps) {
        if (!now || !shows(c->arena, a, now, one))
            return fail(c->w, ERR_FAILED,
                        "%s on %s took the change, but `%s` is %s among its %s rules." NEXT
                        "Look at it with firewall_list.",
                        name, a->host->name, one->rule.text, one->adds ? "not" : "still",
                        one->saved ? "saved" : "live");
        if (one->adds)
            put_text(c->result, "id", rule_id(c->arena, now, one->chain, &one->rule));
        if (one->adds || !get(c->result, "id"))
            put_text(c->result, "rule", one->rule.text);
    }
    put_text(c->result, "firewall", name);
    put_bool(c->result, "outlasts_reboot", a->outlasts_reboot);
    say(c, "The rules of %s on %s are changed%s%s.", name, a->host->name,
        a->outlasts_reboot ? "" : " for now, but maybe not after a reboot",
        a->host->ssh ? ", and a new login got in" : "");
    return true;
}

const struct tool tool_firewall_manage = {
    .name = "firewall_manage",
    .summary = "Add or delete a firewall rule. Reverts on a lock-out.",
    .example = "{\"host\":\"local\",\"action\":\"allow\",\"port\":\"443\"}",
    .tier = TIER_RED,
    .traits = TOOL_JOB,
    PARAMS(
        struct firewall_args, {HOST_FIELD(struct firewall_args)},
        {FIELD(struct firewall_args, action), .required = true, .choices = WORDS("allow", "deny", "delete"),
         .help = "Which."},
        {FIELD(struct firewall_args, port), .operand = true, .narrows = true, .help = "Or a range."},
        {FIELD(struct firewall_args, protocol), .aliases = WORDS("proto"), .choices = WORDS("tcp", "udp"),
         .help = "Default tcp."},
        {FIELD(struct firewall_args, from), .aliases = WORDS("source"), .narrows = true,
         .help = "Address or CIDR."},
        {FIELD(struct firewall_args, rule), .aliases = WORDS("id"), .help = "To delete: its id."},
        {FIELD(struct firewall_args, firewall), .choices = WORDS("ufw", "firewalld", "nftables", "iptables"),
         .help = "If not the one in charge."},
        {FIELD(struct firewall_args, chain), .aliases = WORDS("zone"), .help = "Or zone; default incoming."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
