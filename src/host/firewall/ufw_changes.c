#include "host/firewall/ufw_changes.h"

void ufw_target(struct call *c, const struct host *host)
{
    words_add(c->arena, &target_add(c, RESOURCE_SERVICE, host, "ufw.service")->aliases, "ufw");
    for (const char *const *path = WORDS(UFW_FILES); *path; path++)
        target_add(c, RESOURCE_PATH, host, *path);
}

void ufw_change_cover(struct arena *a, struct guard *guard, const struct ufw *before)
{
    words_add_all(a, &guard->files, WORDS(UFW_FILES));
    words_add(a, &guard->then, before->active ? "ufw reload" : "ufw disable");
}

bool ufw_change_run(struct call *c, struct guard *guard, const struct ufw_change *change)
{
    struct words commands = ufw_commands(c->arena, change);

    EACH (command, &commands) {
        const char *line = arena_printf(c->arena, "ufw %s", *command);
        struct words argv = text_split(c->arena, line, " ");

        progress(c, -1, "%s", line);
        if (!guard_step(c->w, guard, (struct command){words_argv(c->arena, &argv)}))
            return false;
    }
    return true;
}

void ufw_change_plan(struct call *c, const struct ufw *before, const struct ufw_change *change)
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

bool ufw_change_verify(struct call *c, const struct host *host, const struct ufw *now,
                       const struct ufw_change *change)
{
    struct ufw_change left = ufw_needed(c->arena, now, change);
    struct words commands = ufw_commands(c->arena, &left);

    return !commands.count ||
           fail(c->w, ERR_FAILED,
                "ufw on %s took \"%s\", but does not show its effect." NEXT "Look at it with firewall_list.",
                host->name, commands.items[0]);
}
