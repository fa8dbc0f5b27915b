#include "toolsets/cloud/secure/ufw_changes.h"

void tether_cover_ufw(struct arena *a, struct tether *t, const struct ufw *before)
{
    words_add_all(a, &t->files, WORDS(UFW_FILES));
    words_add(a, &t->then, before->active ? "ufw reload" : "ufw disable");
}

bool tether_arm(struct call *c, struct tether *t)
{
    struct buf then = {c->arena};

    /* Each line gets its turn, and any that fails makes the revert a partial one. */
    EACH (line, &t->then)
        buf_printf(&then, "{ %s; } || failed=1\n", *line);
    buf_add(&then, "[ -z \"$failed\" ]");
    return revert_arm(c->w, t->host,
                      &(struct revert_plan){words_argv(c->arena, &t->files), then.data, WORDS(t->unproven)},
                      &t->revert);
}

bool tether_run(struct call *c, struct tether *t, const char *const argv[], const char *script)
{
    if (!revert_postpone(c->w, t->host, &t->revert))
        return fail(c->w, ERR_UNAVAILABLE,
                    "%s stopped answering, or the revert's time ran out, in the middle of the change." NEXT
                    "Try again when the server is less busy.",
                    t->host->name);
    return host_must(c->w, t->host,
                     &(struct command){argv, script, .changes = true, .timeout_ms = t->host->revert_ms * 5 / 6},
                     NULL);
}

bool tether_run_ufw(struct call *c, struct tether *t, const struct ufw_change *change)
{
    struct words commands = ufw_commands(c->arena, change);

    EACH (command, &commands) {
        const char *line = arena_printf(c->arena, "ufw %s", *command);
        struct words argv = text_split(c->arena, line, " ");

        progress(c, -1, "%s", line);
        if (!tether_run(c, t, words_argv(c->arena, &argv), NULL))
            return false;
    }
    return true;
}

bool tether_settle(struct call *c, const struct tether *t, bool done, const struct host *way_in)
{
    struct failure cause = c->w->failure;

    if (done) {
        progress(c, -1, "Proving a new login");
        return revert_confirm(c->w, way_in, t->host, &t->revert);
    }
    if (!revert_await(c->w, t->host, &t->revert))
        return fail(c->w, ERR_OUTCOME_UNKNOWN,
                    "The change failed, and its revert was not seen to work. %s" NEXT
                    "Check the server, from its console if need be. The revert's files are in %s.",
                    cause.message, t->revert.folder);
    if (cause.code == ERR_OUTCOME_UNKNOWN)
        return fail(c->w, ERR_FAILED,
                    "%s stopped answering during the change, so it was reverted." NEXT
                    "The change may have locked opsgate out. Check the server's own rules before trying again.",
                    t->host->name);
    return fail(c->w, ERR_FAILED, "The change was reverted. %s" NEXT "%s", cause.message, cause.hint);
}

void tether_announce(struct call *c, const struct host *host)
{
    plan_warn(c, "%s reverts this by itself unless a new SSH login gets in.", host->name);
}

void tether_plan_ufw(struct call *c, const struct ufw *before, const struct ufw_change *change)
{
    struct words commands = ufw_commands(c->arena, change);
    struct ufw after = ufw_after(c->arena, before, change);

    if (!commands.count)
        return;
    json_t *shown = plan_change(c, "modify", "firewall", "ufw");
    put_words(shown, "commands", &commands);
    plan_diff(c, shown,
              &(struct edit){"ufw", bytes_of(ufw_listing(c->arena, before)),
                             bytes_of(ufw_listing(c->arena, &after))});
    plan_rests_on(c, "ufw", ufw_listing(c->arena, before));
}

bool tether_verify_ufw(struct call *c, const struct posture *now, const struct ufw_change *change)
{
    struct ufw_change left = ufw_needed(c->arena, &now->ufw, change);
    struct words commands = ufw_commands(c->arena, &left);

    return !commands.count ||
           fail(c->w, ERR_FAILED,
                "ufw on %s took \"%s\", but does not show its effect." NEXT "Look at it with firewall-status.",
                now->host->name, commands.items[0]);
}
