/* The plans of the parts, and what they make of the whole. */
#include "gate/parts/parts.h"

static struct words copy_words(struct arena *a, const struct words *list)
{
    struct words copy = {0};

    EACH (word, list)
        words_add(a, &copy, arena_strdup(a, *word));
    return copy;
}

static bool find_machine(struct call_state *own, struct part *part)
{
    const struct identity *identity = call_identify_host(own, own->host);
    struct arena *a = &part->arena;

    if (!identity)
        return false;
    const struct endpoint *way_in = &identity->endpoint;
    struct words addresses = identity->own_addresses;
    words_sort(&addresses);
    /* So that two names for one machine change it only once. */
    part->plan.machine.id = identity->boot_id ? arena_printf(a, "%s %s %s", identity->boot_id,
                                                             identity->hostname ? identity->hostname : "",
                                                             words_join(own->work.arena, &addresses, " "))
                                              : arena_strdup(a, identity->scope);
    part->plan.machine.address = arena_strdup(
        a, !own->host->ssh ? "" : (way_in->addresses.count ? way_in->addresses : way_in->names).items[0]);
    part->plan.machine.port = way_in->port;
    return true;
}

static json_t *shared(struct arena *a, const json_t *value)
{
    return keep(a, json_incref((json_t *)value));
}

struct part_plan part_plan_of(struct call_state *own, struct arena *a)
{
    const struct plan *plan = &own->plan;
    json_t *basis = shared(a, basis_of(own));
    struct part_plan kept = {
        .verdict = own->verdict,
        .needs_plan = call_needs_plan(own),
        .changes_host = !call_is_read(own),
        .undoable = plan->undo != NULL,
        .on_this_machine = plan->on_this_machine,
        .description = arena_strdup(a, plan->description ? plan->description : own->tool->summary),
        .nothing_to_do = arena_strdup(a, plan->blockers.words.count ? NULL : plan->nothing_to_do),
        .undo_how = arena_strdup(a, plan->undo_how ? plan->undo_how : "It cannot be undone."),
        .hosts = copy_words(a, &plan->hosts.words),
        .warnings = copy_words(a, &plan->warnings.words),
        .blockers = copy_words(a, &plan->blockers.words),
        .locks = locks_from_json(a, get(basis, "locks")),
        .fingerprint = arena_strdup(a, plan->fingerprint),
        .facts_digest = arena_strdup(a, plan->facts_digest),
        .arguments = shared(a, own->arguments),
        .view = shared(a, plan_view(own, false)),
        .basis = basis,
        .hook_input = own->call.config->approval.hook ? shared(a, hook_input(own)) : NULL,
        .changes = shared(a, plan->changes),
        .whole_diffs = shared(a, plan->whole_diffs),
        .shown = shared(a, plan->shown),
    };

    grant_reach_join(a, &kept.reach, &plan->reach);
    return kept;
}

void part_forget_plan(struct part *part)
{
    arena_done(&part->arena);
    part->plan = (struct part_plan){0};
    part->result = NULL;
}

bool part_try_plan(struct call_state *own, struct part *part)
{
    if (own->work.failure.code || !pipeline_resolve(own) || !pipeline_plan(own) ||
        !(call_is_read(own) || !own->host || find_machine(own, part)))
        return false;
    if (own->host && own->host->root && !call_is_read(own) && !own->options.dry_run)
        plan_block(&own->call, "%s is a folder of files, where nothing is changed.", own->host->name);
    return true;
}

void part_keep_plan(struct call_state *own, struct part *part)
{
    struct work kept = {&part->arena};
    struct part_plan plan = {.verdict = own->verdict};

    if (own->work.failure.code)
        work_adopt(&kept, &own->work.failure);
    else
        plan = part_plan_of(own, &part->arena);
    plan.failure = kept.failure;
    plan.machine = part->plan.machine;
    part->plan = plan;
}

/* A failed or dead part may have left its host in any state. That must not hold up the undo of the others. */
void part_leave_out(struct call_state *own, struct part *part)
{
    const char *cause = own->work.failure.code ? own->work.failure.message
                                               : words_join(own->work.arena, &own->plan.blockers.words, " ");

    part->plan = (struct part_plan){
        .nothing_to_do = "It is left as it is.",
        .left_out =
            arena_printf(&part->arena, "It is left as it is, and plan_undo of %s can be tried later. %s",
                         own->undo_of, cause),
    };
}

static bool plan_part(struct call_state *own, const struct call_state *whole, struct part *part)
{
    part_forget_plan(part);
    part_try_plan(own, part);
    part_keep_plan(own, part);
    if (own->call.restores_unfinished && whole->parts->all.count > 1 &&
        (own->work.failure.code || own->plan.blockers.words.count))
        part_leave_out(own, part);
    part->plan.verdict = own->verdict;
    return true;
}

/* As for protection, ports at one address lead to different machines. */
void parts_find_same_machines(struct arena *a, const struct part_list *list)
{
    struct lookup by_machine = {0}, by_port = {0};

    EACH (each, list) {
        struct part *part = *each;
        const char *machine = part->plan.machine.id, *address = part->plan.machine.address;

        part->same_as = NULL;
        if (!machine)
            continue;
        const char *port = arena_printf(a, "%s|%s|%d", machine, address, part->plan.machine.port);
        const struct part *first = lookup_find(&by_machine, machine);
        part->same_as = lookup_find(&by_port, port);
        if (!part->same_as && first && !text_is(first->plan.machine.address, address))
            part->same_as = first;
        if (!part->same_as)
            lookup_add(a, &by_port, port, part);
        lookup_add(a, &by_machine, machine, part);
    }
}

bool parts_need_plan(const struct parts *parts)
{
    return ANY(part, &parts->all, (*part)->plan.needs_plan);
}

static bool fail_as(struct call_state *cs, const struct part *part)
{
    struct work kept = {cs->work.arena};

    work_adopt(&kept, &part->plan.failure);
    cs->verdict.tier = MAX(cs->verdict.tier, part->plan.verdict.tier);
    cs->work.failure = kept.failure;
    cs->work.failure.message = arena_printf(cs->work.arena, "On %s: %s", part->name, kept.failure.message);
    return false;
}

/* Failures that are no refusals become blockers, where there is a plan to show. */
static bool admit_failures(struct call_state *cs)
{
    const struct part *first = NULL, *refused = NULL;
    bool needs_plan = parts_need_plan(cs->parts);
    size_t failed = 0;

    EACH (part, &cs->parts->all) {
        if (!(*part)->plan.failure.code)
            continue;
        failed++;
        first = first ? first : *part;
        if (!refused && (*part)->plan.failure.code == ERR_PERMISSION_DENIED)
            refused = *part;
    }
    if (first && (failed == cs->parts->all.count || cs->stored.id || (refused && needs_plan)))
        return fail_as(cs, refused ? refused : first);
    if (needs_plan && cs->parts->beyond_reach)
        return deny(&cs->work, "hosts", "%s" NEXT "Name the hosts, or ask the admin for a wider token.",
                    cs->parts->beyond_reach);
    if (first && !needs_plan)
        cs->plan.raised_because = arena_printf(cs->work.arena, "It would fail on %zu host%s. On %s: %s", failed,
                                               plural(failed), first->name, first->plan.failure.message);
    return true;
}

bool parts_plan(struct call_state *cs)
{
    struct verdict all = {0};

    if (!parts_fan_out(cs, &cs->parts->all, &(struct fan_out){plan_part, "Planning"}) ||
        work_stopped(&cs->work))
        return work_fail_stopped(&cs->work);
    cs->only_reads = true;
    EACH (part, &cs->parts->all) {
        const struct part_plan *plan = &(*part)->plan;

        cs->only_reads &= !plan->changes_host;
        if (!plan->failure.code)
            all = all.tier ? verdict_stricter(all, plan->verdict) : plan->verdict;
    }
    if (!admit_failures(cs))
        return false;
    cs->verdict = all;
    return true;
}

bool parts_complete_plan(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    json_t *facts = put_array(cs->plan.facts, "hosts");

    EACH (part, &cs->parts->all) {
        json_t *fact = push_object(facts);

        put_text(fact, "name", (*part)->name);
        put_text(fact, "fingerprint", (*part)->plan.facts_digest);
        put_bool(fact, "left_out", (*part)->same_as || (*part)->plan.nothing_to_do);
        cs->plan.on_this_machine |= (*part)->plan.on_this_machine;
        EACH (host, &(*part)->plan.hosts)
            set_add(a, &cs->plan.hosts, arena_strdup(a, *host));
    }
    cs->plan.undo = new_object(a);
    EACH (part, &cs->parts->to_run) {
        EACH_MEMBER (identity, text, (*part)->plan.shown)
            fingerprint_note_shown(cs, arena_printf(a, "%s %s", identity, (*part)->name),
                                   arena_printf(a, "On %s: %s", (*part)->name, json_string_value(text)));
        grant_reach_join(a, &cs->plan.reach, &(*part)->plan.reach);
        if (!(*part)->plan.undoable)
            cs->plan.undo = NULL;
    }
    put_int(cs->plan.facts, "batch", (int64_t)cs->parts->batch);
    return plan_complete(cs);
}

static bool ask_hook_on_part(struct call_state *own, const struct call_state *whole, struct part *part)
{
    struct work w = work_beside(&own->work, &part->arena);

    if (!part->plan.hook_input)
        return true;
    put_text(get(part->plan.hook_input, "plan"), "part_of", whole->stored.id);
    part->hook = hook_ask(&w, own->call.config, &whole->stored, part->plan.hook_input);
    return part->hook.verdict != HOOK_BLOCKS;
}

/* A hook that guards a host by `tool_input.host` must not be passed by naming that host's group. */
struct hook_answer parts_ask_hook(struct call_state *cs)
{
    struct hook_answer strictest = {HOOK_NONE};

    if (!cs->tool->steps && json_is_false(get(get(cs->call.config->settings, "fleet"), "hook_each")))
        return strictest;
    bool asked_all = parts_fan_out(cs, &cs->parts->all, &(struct fan_out){ask_hook_on_part, "Asking the hook"});
    EACH (part, &cs->parts->all) {
        const struct hook_answer *one = &(*part)->hook;

        if (one->verdict > strictest.verdict)
            strictest = (struct hook_answer){one->verdict,
                                             arena_printf(cs->work.arena, "on %s: %s", (*part)->name,
                                                          one->reason ? one->reason : "it gave no reason"),
                                             one->for_record};
    }
    return asked_all || strictest.verdict == HOOK_BLOCKS ? strictest : (struct hook_answer){HOOK_BLOCKS};
}
