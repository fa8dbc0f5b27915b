/* A runbook that runs one program, proves it with another, and takes it back with a third. */
#include "base/clock.h"
#include "host/wait.h"
#include "redact/redact.h"
#include "toolsets/builtin/runbooks.h"
#include "transport/shell/host.h"

#define USUAL_TIMEOUT_MS (10 * MINUTE_MS)
#define SHOWN_BYTES 4000

static const char *const *argv_of(struct call *c, const struct runbook_args *a, const char *key)
{
    struct words argv = {0};

    EACH_ITEM (word, get(a->filled, key))
        words_add(c->arena, &argv, json_as_text(c->arena, word));
    return words_argv(c->arena, &argv);
}

static const char *line_of(struct call *c, const struct runbook_args *a, const char *key)
{
    return get(a->filled, key) ? shell_line(c->arena, argv_of(c, a, key)) : NULL;
}

bool runbook_resolve(struct call *c, void *args)
{
    struct runbook_args *a = args;
    const char *own = get_text(call_tool(c)->definition, "host");

    if (own && !host_is_meant(a->host, own))
        return deny(c->w, "hosts", "%s is for %s, and not for %s." NEXT "Leave host out.", call_tool(c)->name,
                    own, a->host->name);
    if (!call_changes_nothing(c))
        target_add(c, RESOURCE_HOST, a->host, a->host->name);
    return (a->filled = runbook_filled(c)) != NULL;
}

bool runbook_plan(struct call *c, void *args)
{
    const struct runbook_args *a = args;
    const struct tool *tool = call_tool(c);
    json_t *change = plan_change(c, "modify", "host", a->host->name);

    if (c->restore && !get(a->filled, "undo"))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "The runbook %s no longer has an undo." NEXT "Ask the admin.", tool->name);
    plan_describe(c, "%s the runbook %s on %s: %s", c->restore ? "Undo" : "Run", tool->name, a->host->name,
                  tool->summary);
    plan_rests_on(c, "the runbook", json_canonical(c->arena, tool->definition));
    plan_reaches_anything(c);
    put_text(change, "command", line_of(c, a, c->restore ? "undo" : "run"));
    put_text(change, "check", c->restore ? NULL : line_of(c, a, "check"));
    if (c->restore || !get(a->filled, "undo")) {
        plan_no_undo(c, c->restore ? "Run the runbook again instead." : "The runbook has no undo.");
        return true;
    }
    const char *how =
        arena_printf(c->arena, "plan_undo runs %s%s.", line_of(c, a, "undo"),
                     text_is(get_text(a->filled, "on_failure"), "stop") ? "" : ", and so does a failure");
    json_object_update(plan_undo(c, tool->name, how), keep(c->arena, json_deep_copy(call_arguments(c))));
    put_bool(plan_save(c), "undoes", true);
    return true;
}

/* On a login of its own, since a deployment may leave a daemon behind. */
static bool run_command(struct call *c, struct work *w, const struct runbook_args *a, const char *key,
                        struct output *ret)
{
    bool changes = !call_changes_nothing(c) && !text_is(key, "check");

    progress(c, -1, "%s", line_of(c, a, key));
    return host_run(w, a->host,
                    &(struct command){argv_of(c, a, key), .changes = changes, .own_connection = changes,
                                      .timeout_ms = get(a->filled, "timeout") ? get_int(a->filled, "timeout")
                                                                              : USUAL_TIMEOUT_MS},
                    ret);
}

/* It is masked whole, since a cut could part a secret from its name. The end says most about a failure. */
static const char *tail_of(struct call *c, struct bytes output, size_t most)
{
    struct bytes masked = redact(c->arena, output);

    return masked.length <= most ? masked.data
                                 : arena_printf(c->arena, "[cut]%s", masked.data + masked.length - most);
}

static void put_output(struct call *c, const struct output *said)
{
    size_t most = call_changes_nothing(c) ? result_room(c) / 2 : SHOWN_BYTES;

    put_int(c->result, "exitCode", said->status);
    put_text(c->result, "stdout", tail_of(c, said->out, most));
    put_text(c->result, "stderr", tail_of(c, said->err, SHOWN_BYTES));
    if (said->truncated)
        note(c, "It printed more than 16 MiB, and the rest is not shown.");
}

/* NULL when it passes. */
static const char *check_fault(struct call *c, const struct runbook_args *a)
{
    const char *fault = NULL;
    struct output said;

    for (struct wait wait = wait_for(get_int(a->filled, "within"), 500, 5000); wait_next(c->w, &wait);) {
        if (!run_command(c, c->w, a, "check", &said))
            fault = arena_printf(c->arena, "Its check could not be made. %s", work_clear_error(c->w));
        else if (said.status == 0)
            return NULL;
        else
            fault = arena_printf(c->arena, "Its check exited with %d. %s", said.status,
                                 text_trim(c->arena, tail_of(c, said.err.length ? said.err : said.out, 500)));
    }
    return fault ? fault : work_clear_error(c->w);
}

static bool roll_back(struct call *c, const struct runbook_args *a, const char *fault)
{
    const char *name = call_tool(c)->name;
    struct work aside = work_for_cleanup(c->w);
    struct output said;

    put_bool(c->result, "rolled_back", false);
    if (c->restore || !get(a->filled, "undo") || text_is(get_text(a->filled, "on_failure"), "stop"))
        return fail(c->w, ERR_FAILED,
                    "%s failed on %s, and was not rolled back. %s" NEXT
                    "Read its output, and look at the host.",
                    name, a->host->name, fault);
    if (!run_command(c, &aside, a, "undo", &said))
        return fail(c->w, ERR_OUTCOME_UNKNOWN,
                    "%s failed on %s. %s Its undo was not seen to end. %s" NEXT "Look at the host.", name,
                    a->host->name, fault, aside.failure.message);
    if (said.status != 0)
        return fail(c->w, ERR_FAILED,
                    "%s failed on %s. %s Its undo exited with %d too. %s" NEXT "Look at the host.", name,
                    a->host->name, fault, said.status, text_trim(c->arena, tail_of(c, said.err, 500)));
    put_bool(c->result, "rolled_back", true);
    plan_no_undo(c, "It was rolled back.");
    return fail(c->w, ERR_FAILED,
                "%s failed on %s, and its undo has run. %s" NEXT "Remove the cause, then ask again.", name,
                a->host->name, fault);
}

bool runbook_run(struct call *c, void *args)
{
    const struct runbook_args *a = args;
    const char *name = call_tool(c)->name, *fault = NULL;
    struct output said;

    if (!run_command(c, c->w, a, c->restore ? "undo" : "run", &said))
        return false;
    put_output(c, &said);
    if (call_changes_nothing(c)) {
        say(c, "%s exited with %d on %s.", name, said.status, a->host->name);
        return true;
    }
    if (said.status != 0)
        fault = arena_printf(c->arena, "It exited with %d.", said.status);
    else if (!c->restore)
        fault = check_fault(c, a);
    if (fault)
        return roll_back(c, a, fault);
    say(c,
        c->restore ? "The undo of %s has run on %s. It has no check."
                   : "%s has run on %s, and its check passed.",
        name, a->host->name);
    return true;
}
