/* What the action acl adds to a change of rights: reading the lists, and the accounts that they name. */
#include "toolsets/linux/files/manage.h"

#define NAMES_BYTES (64 * KIB)

bool manage_acl_resolve(struct call *c, struct manage_args *a)
{
    a->asked = (struct acl){0};
    a->account_names = new_object(c->arena);
    if (!a->acl || !acl_parse(c->arena, a->acl, &a->asked))
        return true;
    EACH (entry, &a->asked) {
        const char *name = entry->who;
        bool is_user = entry->tag == ACL_USER;
        struct ownership found;

        if (!*name)
            continue;
        if (!ownership_find(c, a->host, is_user ? name : NULL, is_user ? NULL : name, &found))
            return false;
        entry->who = arena_printf(c->arena, "%" PRId64, is_user ? found.uid : found.gid);
        put_text(a->account_names, arena_printf(c->arena, "%d %s", entry->tag, entry->who), name);
    }
    return true;
}

const char *manage_acl_shown(struct call *c, const struct manage_args *a, const char *text)
{
    struct acl list;

    acl_parse(c->arena, text, &list);
    EACH (entry, &list) {
        const char *name = get_text(a->account_names, arena_printf(c->arena, "%d %s", entry->tag, entry->who));

        entry->who = name ? name : entry->who;
    }
    return acl_text(c->arena, list);
}

/* getfacl prints a block for each name, in their order. */
static bool take_blocks(struct call *c, const char *printed, struct node *node, const struct node *end)
{
    for (; node < end; node++) {
        SCOPED(arena_done) struct arena scratch = {0};
        const char *gap = strstr(printed, "\n\n");
        struct acl list;

        if (S_ISLNK(node->mode))
            continue;
        if (!gap || !acl_parse(&scratch, arena_strndup(&scratch, printed, (size_t)(gap - printed)), &list))
            return false;
        node->acl = arena_strdup(c->arena, acl_text(&scratch, list));
        printed = gap + 2;
    }
    return !*printed;
}

bool manage_acl_load(struct call *c, struct location *at)
{
    for (size_t next = 0; next < at->nodes.count;) {
        struct words argv = words_of(c->arena, WORDS("getfacl", "--omit-header", "--numeric",
                                                     "--absolute-names", "--no-effective", "--"));
        size_t first = next, options = argv.count;
        struct output said;

        for (size_t bytes = 0; next < at->nodes.count && bytes < NAMES_BYTES; next++)
            if (!S_ISLNK(at->nodes.items[next].mode)) {
                words_add(c->arena, &argv, at->nodes.items[next].path);
                bytes += strlen(at->nodes.items[next].path) + 8;
            }
        if (argv.count == options)
            break;
        if (!host_must(c->w, at->host, &(struct command){words_argv(c->arena, &argv), .timeout_ms = 120000},
                       &said))
            return c->w->failure.code == ERR_UNSUPPORTED &&
                   fail(c->w, ERR_UNSUPPORTED,
                        "%s has no getfacl." NEXT "Install the package acl with package_manage.",
                        at->host->name);
        if (!take_blocks(c, said.out.data, at->nodes.items + first, at->nodes.items + next))
            return fail(c->w, ERR_UNSUPPORTED,
                        "getfacl on %s prints what opsgate cannot read." NEXT "Only POSIX ACLs can be changed.",
                        at->host->name);
    }
    return true;
}
