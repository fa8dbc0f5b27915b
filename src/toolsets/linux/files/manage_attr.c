/* The two attributes that stop even root: immutable, and append only. */
#include "toolsets/linux/files/manage.h"

static const char *attribute_name(const struct manage_args *a)
{
    return a->attribute[1] == 'i' ? "immutable" : "append-only";
}

static const char *state_text(struct call *c, const struct manage_args *a, bool is_set)
{
    return arena_printf(c->arena, "%s%s", is_set ? "" : "not ", attribute_name(a));
}

static bool look(struct call *c, const struct manage_args *a, bool *ret_set)
{
    struct output said;

    if (!host_must(c->w, a->host, &(struct command){WORDS("lsattr", "-d", a->at.path)}, &said))
        return false;
    *ret_set = memchr(said.out.data, a->attribute[1], strcspn(said.out.data, " ")) != NULL;
    return true;
}

bool attr_plan(struct call *c, void *args)
{
    struct manage_args *a = args;
    bool sets = *a->attribute == '+', is_set;

    if (!location_list(c, &a->at, false))
        return false;
    if (!a->at.nodes.count)
        return location_fail_absent(c, &a->at);
    if (!look(c, a, &is_set))
        return false;
    json_t *change = plan_change(c, "modify", file_type_name(a->at.nodes.items->mode), a->at.path);
    put_text(change, "before", state_text(c, a, is_set));
    put_text(change, "after", state_text(c, a, sets));
    plan_describe(c, "Make %s on %s %s.", a->at.path, a->host->name, state_text(c, a, sets));
    plan_rests_on(c, "file", a->at.nodes.items->id);
    put_printf(manage_undo(c, "attr", a->at.path, "plan_undo sets the attribute as it was."), "attribute",
               "%c%c", sets ? '-' : '+', a->attribute[1]);
    if (is_set == sets)
        plan_nothing_to_do(c, "%s on %s is %s, as asked.", a->at.path, a->host->name, state_text(c, a, sets));
    else if (sets)
        plan_warn(
            c, "Not even root can then replace or remove it, so package upgrades and log rotation fail on it.");
    else if (!c->restore)
        plan_warn(c, "Someone may have made it %s on purpose.", attribute_name(a));
    if (sets && S_ISDIR(a->at.nodes.items->mode))
        target_add(c, RESOURCE_PATH, a->host, a->at.path)->takes_down = true;
    return true;
}

bool attr_run(struct call *c, void *args)
{
    const struct manage_args *a = args;

    return host_must(c->w, a->host,
                     &(struct command){WORDS("chattr", a->attribute, a->at.path), .changes = true}, NULL);
}

bool attr_verify(struct call *c, void *args)
{
    const struct manage_args *a = args;
    bool is_set;

    if (!look(c, a, &is_set))
        return false;
    say(c, "%s on %s is %s.", a->at.path, a->host->name, state_text(c, a, is_set));
    return is_set == (*a->attribute == '+') ||
           fail(c->w, ERR_FAILED, "%s on %s is still %s." NEXT "Its filesystem may not keep the attribute.",
                a->at.path, a->host->name, state_text(c, a, is_set));
}
