#include "host/accounts.h"

#include "transport/shell/host.h"

#define NO_SUCH_ENTRY 2 /* getent's status */
/* One more is the -1 with which chown(2) leaves an owner alone. */
#define HIGHEST_ID INT64_C(4294967294)

const char *syntax_account(const char *text)
{
    return *text != '-' && strlen(text) < 256 && text_made_of(text, "._-@$\\ ") ? NULL : "a name or a number";
}

const char *syntax_owner(const char *text)
{
    return *text != '-' && !strstr(text, ":-") && strchr(text, ':') == strrchr(text, ':') &&
                   !text_is(text, ":") && strlen(text) < 512 && text_made_of(text, "._-@$\\ :")
               ? NULL
               : "a user, or user:group";
}

/* `ret` gets the fields of the entry; none for a number that has no entry. */
static bool find_entry(struct call *c, const struct host *host, const char *database, const char *name,
                       int64_t *ret_id, struct words *ret)
{
    struct output said;

    *ret = (struct words){0};
    if (!host_run(c->w, host, &(struct command){WORDS(database, name), account_find_sh}, &said))
        return false;
    if (said.status != 0 && said.status != NO_SUCH_ENTRY)
        return host_fail(c->w, host, "getent", &said);
    if (said.status == 0)
        *ret = bytes_split(c->arena, said.out, ':');
    if (text_to_int(ret->count > 2 ? ret->items[2] : name, ret_id) && *ret_id >= 0 && *ret_id <= HIGHEST_ID)
        return true;
    struct words known = text_split(c->arena, said.status ? said.out.data : NULL, "\n");
    return fail(c->w, ERR_NOT_FOUND, "There is no %s %s on %s." NEXT "%s",
                text_is(database, "passwd") ? "user" : "group", name, host->name,
                text_suggest(c->arena, name, &known));
}

bool ownership_find(struct call *c, const struct host *host, const char *owner, const char *group,
                    struct ownership *ret)
{
    const char *colon = owner ? strchr(owner, ':') : NULL;
    struct words fields;

    *ret = (struct ownership){-1, -1, -1, owner, group};
    if (colon && group && !text_is(group, colon + 1))
        return fail(c->w, ERR_INVALID_ARGUMENT, "owner and group name two groups." NEXT "Give one of them.");
    if (colon) {
        ret->user = colon == owner ? NULL : arena_strndup(c->arena, owner, (size_t)(colon - owner));
        ret->group = colon[1] ? colon + 1 : NULL;
    }
    if (ret->user) {
        if (!find_entry(c, host, "passwd", ret->user, &ret->uid, &fields))
            return false;
        ret->login_gid = fields.count > 3 ? text_int(fields.items[3]) : -1;
    }
    if (colon && !colon[1]) {
        if (ret->login_gid < 0)
            return fail(c->w, ERR_NOT_FOUND,
                        "%s has no account on %s, and so no group of its own." NEXT "Name the group.",
                        ret->user, host->name);
        ret->group = arena_printf(c->arena, "%" PRId64, ret->login_gid);
    }
    if (!ret->group)
        return true;
    if (!find_entry(c, host, "group", ret->group, &ret->gid, &fields))
        return false;
    if (colon && !colon[1] && fields.count)
        ret->group = fields.items[0];
    return true;
}
