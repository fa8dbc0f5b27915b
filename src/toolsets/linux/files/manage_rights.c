/* chmod, chown and acl, of one name or of a tree. The undo holds each name's old rights. */
#include "base/digest.h"
#include "base/formats/path.h"
#include "base/lookup.h"
#include "gate/tool/protection.h"
#include "host/files/file_risks.h"
#include "host/files/in_place.h"
#include "host/files/modes.h"
#include "host/files/system_paths.h"
#include "host/revert/guard.h"
#include "host/revert/lockout.h"
#include "toolsets/linux/files/manage.h"
#include "transport/files/many_files.h"

#define ORDERS_BYTES (64 * KIB)
/* The revert's whole script is one argument. */
#define GUARDED_BYTES (64 * KIB)
#define LINKED_LIMIT 20
#define KINDS_SHOWN 30

static bool changes_owner(const struct rights_change *change)
{
    return change->uid != change->node->uid || change->gid != change->node->gid;
}

static const char *ids_text(struct arena *a, int64_t uid, int64_t gid)
{
    return arena_printf(a, "%" PRId64 ":%" PRId64, uid, gid);
}

/* A name need not be UTF-8, and a key of JSON must be. */
static const char *key_of(struct arena *a, const struct manage_args *args, const struct node *node)
{
    const char *rest = node->path + strlen(args->at.path);

    return text_made_of(rest, "/._- ") ? rest : arena_printf(a, "#%s", hex_encode(a, bytes_of(rest)));
}

static bool list(struct call *c, const struct manage_args *a, struct location *at)
{
    return location_list(c, at, a->recursive) && (at->nodes.count || location_fail_absent(c, at)) &&
           (!text_is(a->action, "acl") || manage_acl_load(c, at));
}

static struct rights_change wanted_acl(struct call *c, const struct manage_args *a, const struct node *node)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const char *old = get_text(get(c->restore, "old"), key_of(&scratch, a, node));
    struct acl acl;

    /* A file may have taken a folder's name. */
    acl_parse(&scratch, old && (S_ISDIR(node->mode) || !strstr(old, "default")) ? old : node->acl, &acl);
    acl = acl_changed(&scratch, &acl, &a->asked, node->mode);
    return (struct rights_change){node,      NULL,      acl_mode(&acl, node->mode),
                                  node->uid, node->gid, arena_strdup(c->arena, acl_text(&scratch, acl))};
}

static struct rights_change wanted_for(struct call *c, const struct manage_args *a, const struct node *node)
{
    if (node->acl)
        return wanted_acl(c, a, node);
    struct rights_change wanted = {node, NULL, node->mode, node->uid, node->gid};
    struct words old = text_split(
        c->arena, c->restore ? get_text(get(c->restore, "old"), key_of(c->arena, a, node)) : NULL, " :");

    if (old.count == 3 && ((mode_t)text_int(old.items[0]) & S_IFMT) == (node->mode & S_IFMT))
        return (struct rights_change){node, NULL, (mode_t)text_int(old.items[0]), text_int(old.items[1]),
                                      text_int(old.items[2])};
    if (a->mode && !S_ISLNK(node->mode))
        wanted.mode = mode_after(a->mode, node->mode);
    wanted.uid = a->ownership.uid < 0 ? node->uid : a->ownership.uid;
    wanted.gid = a->ownership.gid < 0 ? node->gid : a->ownership.gid;
    /* As the kernel has it, so that nobody is handed a program that runs as someone else. */
    if (changes_owner(&wanted) && !S_ISDIR(node->mode))
        wanted.mode &= ~(mode_t)(S_ISUID | (node->mode & S_IXGRP ? S_ISGID : 0));
    return wanted;
}

static const char *owner_after(struct call *c, const struct manage_args *a, const struct rights_change *change)
{
    const char *old = change->node->owner, *colon = strrchr(old, ':');

    if (!changes_owner(change))
        return old;
    if (c->restore || !colon)
        return ids_text(c->arena, change->uid, change->gid);
    return arena_printf(c->arena, "%s:%s",
                        a->ownership.user ? a->ownership.user
                                          : arena_strndup(c->arena, old, (size_t)(colon - old)),
                        a->ownership.group ? a->ownership.group : colon + 1);
}

/* Each kind of risk is told once, with the first name that has it. */
static void warn(struct call *c, struct word_set *told, const char *path, const char *risk)
{
    if (set_add(c->arena, told, risk))
        plan_warn(c, "%s %s", path, risk);
}

static void weigh_reading(struct call *c, const struct manage_args *a, const struct rights_change *change,
                          struct word_set *told)
{
    const struct node *node = change->node;
    enum exposure before = node_exposure(c, &a->at, node->path, node->mode),
                  after = node_exposure(c, &a->at, node->path, change->mode);

    if (before == EXPOSURE_PRIVATE && after != EXPOSURE_PRIVATE)
        warn(c, told, node->path,
             "is a secret only by its mode. With the new mode it is none, and the model may be able to read "
             "it.");
    if (before == EXPOSURE_SECRET && S_ISREG(node->mode) && (change->mode & ~node->mode & S_IROTH))
        warn(c, told, node->path,
             "is a secret, and every account on the host could read it. The model still could not.");
    else if (before <= EXPOSURE_PRIVATE && S_ISREG(node->mode) && changes_owner(change) && !c->restore)
        warn(c, told, node->path, "is a secret, which the new owner or group can read.");
}

static void weigh_acl(struct call *c, const struct manage_args *a, const struct rights_change *change,
                      struct word_set *told)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const struct node *node = change->node;
    struct acl before, after;

    acl_parse(&scratch, node->acl, &before);
    acl_parse(&scratch, change->acl, &after);
    mode_t gain = acl_gain(&before, &after, NULL);
    if ((gain & S_IROTH) && S_ISREG(node->mode) &&
        node_exposure(c, &a->at, node->path, node->mode) <= EXPOSURE_PRIVATE)
        warn(c, told, node->path, "is a secret, which another account can then read.");
    if ((gain & S_IWOTH) && file_hands_out_root(&scratch, node->path, node->mode | S_IWOTH, 0, 0))
        warn(c, told, node->path, HANDS_OUT_ROOT);
    if (!c->restore && acl_gain(&before, &after, &a->asked))
        warn(c, told, node->path, "gets a wider mask, so entries that were not named gain rights too.");
}

static void weigh(struct call *c, const struct manage_args *a, const struct rights_change *change,
                  struct word_set *told)
{
    const struct node *node = change->node;

    weigh_reading(c, a, change, told);
    mode_warn(c, node->mode, change->mode);
    if (change->acl)
        weigh_acl(c, a, change, told);
    if (!S_ISDIR(node->mode) && change->uid == 0 && (change->mode & S_ISUID) &&
        (node->uid != 0 || !(node->mode & S_ISUID)))
        warn(c, told, node->path, "would run as root for whoever starts it. This can hand out root.");
    if (file_hands_out_root(c->arena, node->path, change->mode, change->uid, change->gid) &&
        (changes_owner(change) || (change->mode & ~node->mode & 0022)))
        warn(c, told, node->path, HANDS_OUT_ROOT);
    if (S_ISDIR(node->mode) && (node->mode & ~change->mode & S_IXUSR))
        warn(c, told, node->path,
             "is a folder, and could no longer be entered. A mode such as u=rwX,go=rX keeps folders open.");
    if (changes_owner(change) && (node->mode & ~change->mode & (S_ISUID | S_ISGID)))
        warn(c, told, node->path, "loses its setuid or setgid bit with the new owner.");
    if (changes_owner(change) && S_ISREG(node->mode) && (node->mode & 0111) &&
        path_is_system_program(node->path))
        warn(c, told, node->path,
             "loses any file capabilities with the new owner, and the undo does not bring those back.");
    if (path_is_system_program(node->path) && (node->mode & ~change->mode & (S_IRUSR | S_IXUSR)) &&
        !c->restore && set_add(c->arena, told, "program"))
        plan_block(c,
                   "%s belongs to the system, and not even a revert might run without it. Leave its owner's "
                   "rights as they are.",
                   node->path);
}

/* A mode belongs to the inode, so it changes under every name of a file, and wherever a folder is mounted. */
static bool admit_other_names(struct call *c, const struct manage_args *a, const struct rights_changes *all)
{
    json_t *names_seen = new_object(c->arena), *stats;
    struct protected_paths protected;
    struct file_sharing sharing;
    struct lookup by_id = {0};
    size_t linked = 0;

    EACH (node, &a->at.nodes)
        put_int(names_seen, node->id, get_int(names_seen, node->id) + 1);
    EACH (change, all) {
        const struct node *node = change->node;
        bool has_more_names = node->links > get_int(names_seen, node->id);

        if (!lookup_add(c->arena, &by_id, node->id, node) || !S_ISREG(node->mode) ||
            (!has_more_names && node != a->at.nodes.items))
            continue;
        if (has_more_names && !linked++)
            plan_warn(c, "%s has hard links elsewhere, and changes under those names too.", node->path);
        if (linked > LINKED_LIMIT)
            return fail(c->w, ERR_PRECONDITION_FAILED,
                        "More than 20 files in %s have hard links outside it, too many to judge." NEXT
                        "Name a folder that holds all their names, or a smaller one.",
                        a->at.path);
        if (!in_place_admit(c, a->host,
                            &(struct file_info){node->path, true, .mode = node->mode, .links = node->links},
                            &sharing))
            return false;
    }
    if (!protected_paths_find(c, a->host, &protected))
        return false;
    struct words paths = words_of(c->arena, protected.globs);
    if (paths.count && !files_stat(&(struct file_view){c->w, a->host}, &paths, &stats))
        return false;
    const char **same = FIND(path, &paths, lookup_find(&by_id, get_text(get(stats, *path), "id")));
    return !same || protection_refuse(c, "change", *same);
}

static const char *rights_text(struct call *c, const struct manage_args *a, mode_t mode, const char *acl)
{
    return acl ? manage_acl_shown(c, a, acl) : file_mode_text(c->arena, mode);
}

/* One line for all names that go from the same rights to the same rights. */
static void show(struct call *c, const struct manage_args *a, const struct rights_changes *all)
{
    struct lookup kinds = {0};
    size_t shown = 0, unshown = 0;

    EACH (one, all) {
        const char *before = arena_printf(c->arena, "%s %s", one->node->owner,
                                          rights_text(c, a, one->node->mode, one->node->acl)),
                   *after = arena_printf(c->arena, "%s %s", owner_after(c, a, one),
                                         rights_text(c, a, one->mode, one->acl)),
                   *type = file_type_name(one->node->mode),
                   *kind = arena_printf(c->arena, "%s %s %s", type, before, after);
        json_t *change = lookup_find(&kinds, kind);

        if (change) {
            put_int(change, "count", MAX(get_int(change, "count"), 1) + 1);
        } else if (shown++ < KINDS_SHOWN) {
            lookup_add(c->arena, &kinds, kind, change = plan_change(c, "modify", type, one->node->path));
            put_text(change, "before", before);
            put_text(change, "after", after);
        } else {
            unshown++;
        }
    }
    if (unshown)
        plan_warn(c, "%zu more names change, from other modes or owners than those that are listed.", unshown);
}

static void keep_old_rights(struct call *c, const struct manage_args *a, const struct rights_changes *all)
{
    put_bool(manage_undo(c, a->action, a->at.path, "plan_undo gives each name its old rights."), "recursive",
             a->recursive);
    json_t *old = put_object(plan_save(c), "old"), *given = put_object(plan_save(c), "given");
    size_t changed_since = 0;

    EACH (one, all) {
        const char *key = key_of(c->arena, a, one->node),
                   *now = one->acl ? one->node->acl
                                   : arena_printf(c->arena, "%u %" PRId64 ":%" PRId64, one->node->mode,
                                                  one->node->uid, one->node->gid);

        put_text(old, key, now);
        if (one->acl)
            put_text(given, key, one->acl);
        else
            put_printf(given, key, "%u %" PRId64 ":%" PRId64, one->mode, one->uid, one->gid);
        changed_since += c->restore && !text_is(get_text(get(c->restore, "given"), key), now);
    }
    plan_rests_on(c, "modes and owners",
                  DIGEST_OF(c->arena, json_canonical(c->arena, old), json_canonical(c->arena, given)));
    if (changed_since)
        plan_warn(c, "The mode or owner of %zu name%s has changed again since. That later change is lost too.",
                  changed_since, plural(changed_since));
}

/* Deeper folders come first, so that closing a folder does not bar the way to its content. */
static int by_folder(const void *one, const void *other)
{
    const struct rights_change *a = one, *b = other;
    int order = strcmp(b->folder, a->folder);

    if (!order)
        order = (a->mode > b->mode) - (a->mode < b->mode);
    return order ? order : strcmp(b->node->path, a->node->path);
}

static bool go_together(const struct rights_change *one, const struct rights_change *other)
{
    return text_is(one->folder, other->folder) && one->mode == other->mode && one->uid == other->uid &&
           one->gid == other->gid && changes_owner(one) == changes_owner(other) &&
           text_is(one->acl, other->acl);
}

/* For the changes from `*next` on, which it raises. `checked` has each name compared with what was seen first.
 */
static struct words next_orders(struct arena *a, const struct rights_changes *all, size_t *next, bool checked)
{
    struct words orders = {0};

    for (size_t bytes = 0; *next < all->count && bytes < ORDERS_BYTES;) {
        const struct rights_change *first = &all->items[*next];
        struct words seen = {0};
        bool sets_mode = first->mode & (S_ISUID | S_ISGID);

        words_addf(a, &orders, "d%s", first->folder);
        bytes += strlen(first->folder) + 40 + (first->acl ? strlen(first->acl) : 0);
        do {
            const struct node *node = all->items[(*next)++].node;

            words_addf(a, &orders, "n%s", path_name(node->path));
            words_addf(a, &seen, "%s %x", node->id, node->mode);
            sets_mode |= node->mode != first->mode;
            bytes += strlen(path_name(node->path)) + strlen(node->id) + 16;
        } while (*next < all->count && bytes < ORDERS_BYTES && go_together(first, &all->items[*next]));
        if (checked)
            words_addf(a, &orders, "i%s", words_join(a, &seen, "\n"));
        if (changes_owner(first))
            words_addf(a, &orders, "o%s", ids_text(a, first->uid, first->gid));
        if (first->acl)
            words_addf(a, &orders, "a%s", first->acl);
        /* With five digits, a folder's setgid bit is cleared too. */
        else if (sets_mode && !S_ISLNK(first->mode))
            words_addf(a, &orders, "m0%s", file_mode_text(a, first->mode));
    }
    return orders;
}

/* The line that takes the guarded changes back. NULL when they are too many. */
static const char *way_back(struct arena *a, const struct rights_changes *guarded)
{
    struct rights_changes back = {0};
    size_t next = 0;

    EACH (one, guarded) {
        struct node *changed = NEW(a, struct node);

        *changed =
            (struct node){one->node->path, one->node->id, .mode = one->mode, .uid = one->uid, .gid = one->gid};
        *PUSH(a, &back) = (struct rights_change){changed,        one->folder,    one->node->mode,
                                                 one->node->uid, one->node->gid, one->node->acl};
    }
    struct words orders = next_orders(a, &back, &next, false);
    const char *line = shell_call(a, rights_set_sh, words_argv(a, &orders));
    return next == back.count && strlen(line) <= GUARDED_BYTES ? line : NULL;
}

static void divide(struct call *c, struct manage_args *a, const struct rights_changes *all)
{
    const char *first = NULL;

    a->guarded = a->plain = (struct rights_changes){0};
    EACH (one, all) {
        SCOPED(arena_done) struct arena scratch = {0};
        bool risky = lockout_around_file(&scratch, one->node->path) != NULL;
        struct rights_changes *side = risky && a->host->ssh ? &a->guarded : &a->plain;

        first = risky && !first ? one->node->path : first;
        *PUSH(c->arena, side) = *one;
    }
    SORT(&a->guarded, by_folder);
    SORT(&a->plain, by_folder);
    if (!first)
        return;
    plan_warn(c, "Logins or the network rest on %s.", first);
    guard_announce(c, a->host);
    if (!way_back(c->arena, &a->guarded))
        plan_block(c, "Too many of these names could lock opsgate out for one revert. Take a smaller folder.");
}

/* Whoever may enter a folder or write to it decides over all that is in it. */
static bool reaches_content(const struct rights_change *change)
{
    mode_t before = change->node->mode;

    return S_ISDIR(before) &&
           (changes_owner(change) || change->acl || (before & ~change->mode & (0111 | S_ISVTX)) ||
            ((change->mode & ~before & 0022) && !(change->mode & S_ISVTX)));
}

bool rights_plan(struct call *c, void *args)
{
    struct manage_args *a = args;
    struct rights_changes all = {0};
    struct word_set told = {0};

    if (a->recursive && !c->restore && path_has_many_owners(c->arena, a->at.path))
        return deny(c->w, "system_path",
                    "%s is part of the system, and what is in it needs different modes and owners." NEXT
                    "No approval changes that. Name a folder in it, or leave out recursive.",
                    a->at.path);
    if (!list(c, a, &a->at))
        return false;
    if (!S_ISDIR(a->at.nodes.items->mode) && ANY(entry, &a->asked, entry->is_default))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s is no folder, so it has no default entries." NEXT "Leave those out.", a->at.path);
    EACH (node, &a->at.nodes) {
        struct rights_change wanted = wanted_for(c, a, node);

        if (wanted.mode == node->mode && !changes_owner(&wanted) && text_is(wanted.acl, node->acl))
            continue;
        wanted.folder = path_parent(c->arena, node->path);
        *PUSH(c->arena, &all) = wanted;
        weigh(c, a, &wanted, &told);
    }
    EACH (mount, &a->at.nodes.mounts)
        if (!text_is(*mount, a->at.path))
            plan_warn(c, "%s is another mount, and stays as it is.", *mount);
    if (!all.count) {
        plan_nothing_to_do(c, "%s on %s is as %s.", a->at.path, a->host->name,
                           c->restore ? "it was before that plan" : "asked already");
        return true;
    }
    if (!a->recursive && reaches_content(all.items))
        target_add(c, RESOURCE_PATH, a->host, a->at.path)->takes_down = true;
    plan_describe(c, "%s the %s of %s on %s%s.", c->restore ? "Restore" : "Change",
                  text_is(a->action, "chmod") ? "mode"
                  : text_is(a->action, "acl") ? "ACL"
                                              : "owner",
                  a->at.path, a->host->name,
                  a->recursive
                      ? arena_printf(c->arena, " and below it: %zu of %zu names", all.count, a->at.nodes.count)
                      : "");
    show(c, a, &all);
    keep_old_rights(c, a, &all);
    divide(c, a, &all);
    return admit_other_names(c, a, &all);
}

static bool apply(struct call *c, const struct manage_args *a, const struct rights_changes *all)
{
    for (size_t next = 0; next < all->count;) {
        bool is_first = next == 0 && (all == &a->guarded || !a->guarded.count);
        struct words orders = next_orders(c->arena, all, &next, true);
        struct output said;

        progress(c, (int)(100 * next / all->count), "Changing %s", a->at.path);
        if (!host_run(c->w, a->host,
                      &(struct command){words_argv(c->arena, &orders), rights_set_sh, .changes = true,
                                        .timeout_ms = all == &a->guarded ? a->host->revert_ms / 2 : 600000},
                      &said))
            return false;
        if (said.status == FILE_MOVED_STATUS)
            return fail(c->w, is_first && all->count == 1 ? ERR_CONFLICT : ERR_FAILED,
                        "Something else changed %s meanwhile, so the work stopped there." NEXT
                        "Ask again for what is left.",
                        a->at.path);
        if (strstr(said.err.data, "not permitted"))
            note(c, "Root is refused too while a file is immutable. The action attr with -i lifts that.");
        if (said.status != 0)
            return host_fail(c->w, a->host, a->action, &said);
    }
    return true;
}

bool rights_run(struct call *c, void *args)
{
    const struct manage_args *a = args;

    if (a->guarded.count) {
        struct guard guard = {a->host, .then = words_of(c->arena, WORDS(way_back(c->arena, &a->guarded)))};

        if (!guard_arm(c->w, &guard) || !guard_settle(c, &guard, apply(c, a, &a->guarded), a->host))
            return false;
    }
    return apply(c, a, &a->plain);
}

static const struct rights_change *first_not_done(const struct rights_changes *all, const struct lookup *now)
{
    EACH (one, all) {
        const struct node *node = lookup_find(now, one->node->id);

        /* One that has gone meanwhile says nothing against the change. */
        if (node && text_is(node->path, one->node->path) &&
            (node->mode != one->mode || node->uid != one->uid || node->gid != one->gid ||
             !text_is(node->acl, one->acl)))
            return one;
    }
    return NULL;
}

bool rights_verify(struct call *c, void *args)
{
    const struct manage_args *a = args;
    struct location now = a->at;
    size_t count = a->guarded.count + a->plain.count;

    if (!list(c, a, &now))
        return false;
    struct lookup by_id = LOOKUP_BY(c->arena, &now.nodes, id);
    const struct rights_change *wrong = first_not_done(&a->guarded, &by_id);
    if (wrong || (wrong = first_not_done(&a->plain, &by_id)))
        return fail(
            c->w, ERR_FAILED,
            "%s on %s does not have the new rights: it is a %s." NEXT
            "Its filesystem may not keep them, or something sets them back. plan_undo takes the change back.",
            wrong->node->path, a->host->name, node_text(c->arena, lookup_find(&by_id, wrong->node->id)));
    say(c, "Changed %zu name%s. %s on %s is now a %s.", count, plural(count), now.path, a->host->name,
        node_text(c->arena, now.nodes.items));
    if (count == 1)
        said_as_planned(c);
    if (now.nodes.items->acl)
        put_text(c->result, "acl", manage_acl_shown(c, a, now.nodes.items->acl));
    put_int(c->result, "names_changed", (int64_t)count);
    return true;
}
