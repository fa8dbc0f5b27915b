/* Gives a tree the SELinux labels that the policy has for it. The undo gives each name its old one. */
#include "base/digest.h"
#include "base/formats/path.h"
#include "host/revert/guard.h"
#include "host/revert/lockout.h"
#include "toolsets/linux/settings/settings.h"
#include "transport/files/files.h"

#define NAMES_LIMIT 20000
#define GUARDED_LIMIT 400
#define KINDS_SHOWN 20

struct relabeling {
    const char *path, *before, *after;
    bool risks_lockout;
};

struct relabelings {
    struct relabeling *items;
    size_t count;
};

bool labels_resolve(struct call *c, void *args)
{
    struct setting_args *a = args;
    struct file_info file;

    if (a->name || *a->value != '/')
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s takes an absolute path as value, and no name." NEXT "Give one, such as /var/www.",
                    a->action);
    if (!file_inspect(c->w, a->host, a->value, &file))
        return false;
    if (!file.exists)
        return fail(c->w, ERR_NOT_FOUND, "%s has no %s." NEXT "file_list shows what its folder holds.",
                    a->host->name, a->value);
    a->value = file.path;
    target_add(c, RESOURCE_PATH, a->host, a->value)->takes_down = true;
    return true;
}

static void add(struct call *c, struct setting_args *a, const char *path, const char *before, const char *after)
{
    *PUSH(c->arena, a->labels) = (struct relabeling){path, before, after, lockout_around_file(c->arena, path)};
}

static bool find_wrong(struct call *c, struct setting_args *a)
{
    const char *printed;

    if (!selinux_ask(c, a->host, (struct command){WORDS(a->value), labels_wrong_sh}, &printed))
        return false;
    struct words lines = text_split(c->arena, printed, "\n");
    EACH (line, &lines) {
        const char *path = text_after(*line, "Would relabel ");
        struct words f = text_split(c->arena, path, " ");

        if (f.count < 5 || !text_is(f.items[f.count - 4], "from"))
            continue;
        const char *before = f.items[f.count - 3], *after = f.items[f.count - 1];
        path =
            arena_strndup(c->arena, path, strlen(path) - strlen(before) - strlen(after) - strlen(" from  to "));
        if (path_within(path, a->value))
            add(c, a, path, before, after);
    }
    return true;
}

/* By path. One that is gone is left out. */
static json_t *labels_now(struct call *c, const struct setting_args *a, const json_t *by_path)
{
    struct buf paths = {c->arena};
    json_t *labels = new_object(c->arena);
    const char *printed;

    EACH_MEMBER (path, unused, by_path)
        buf_append(&paths, path, strlen(path) + 1);
    if (!selinux_ask(c, a->host,
                     (struct command){.script = "xargs -0r stat -c '%C %n' -- 2>/dev/null; :",
                                      .input = buf_bytes(&paths)},
                     &printed))
        return NULL;
    struct words lines = text_split(c->arena, printed, "\n");
    EACH (line, &lines)
        if (strchr(*line, ' '))
            put_text(labels, strchr(*line, ' ') + 1, arena_strndup(c->arena, *line, strcspn(*line, " ")));
    return labels;
}

/* What has got yet another label since stays as it is. */
static bool find_relabelled(struct call *c, struct setting_args *a)
{
    const json_t *saved = get(c->restore, "labels"), *now = labels_now(c, a, saved);

    EACH_MEMBER (path, one, now ? saved : NULL)
        if (text_is(get_text(now, path), get_text(one, "after")))
            add(c, a, path, get_text(one, "after"), get_text(one, "before"));
    return now != NULL;
}

static json_t *by_path(struct arena *a, const struct relabelings *all)
{
    json_t *labels = new_object(a);

    EACH (one, all) {
        put_text(put_object(labels, one->path), "before", one->before);
        put_text(get(labels, one->path), "after", one->after);
    }
    return labels;
}

/* One change for each pair of labels, named by its first path. */
static void show_kinds(struct call *c, const struct relabelings *all)
{
    json_t *kinds = new_object(c->arena);
    size_t unshown = 0;

    EACH (one, all) {
        const char *kind = arena_printf(c->arena, "%s %s", one->before, one->after);

        if (!get(kinds, kind) && json_object_size(kinds) < KINDS_SHOWN) {
            put(kinds, kind, plan_change(c, "modify", "selinux_label", one->path));
            put_text(get(kinds, kind), "before", one->before);
            put_text(get(kinds, kind), "after", one->after);
        }
        if (get(kinds, kind))
            put_int(get(kinds, kind), "names", get_int(get(kinds, kind), "names") + 1);
        else
            unshown++;
    }
    if (unshown)
        plan_warn(c, "%zu more names get other labels than these.", unshown);
}

bool labels_plan(struct call *c, void *args)
{
    struct setting_args *a = args;
    const struct relabelings *all = a->labels = NEW(c->arena, struct relabelings);
    size_t risky = 0;

    if (!(c->restore ? find_relabelled(c, a) : find_wrong(c, a)))
        return false;
    if (all->count > NAMES_LIMIT)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%zu names would get a new label, and the limit is 20,000." NEXT
                    "Take one folder at a time.",
                    all->count);
    plan_describe(c, "Give %zu name%s at %s on %s %s.", all->count, plural(all->count), a->value, a->host->name,
                  c->restore ? "the old SELinux label" : "the policy's SELinux label");
    show_kinds(c, all);
    json_t *undo = plan_undo(c, "system_configure", "plan_undo gives each name its old label."),
           *labels = by_path(c->arena, all);
    put_text(undo, "action", a->action);
    put_text(undo, "value", a->value);
    put(plan_save(c), "labels", labels);
    plan_rests_on(c, "labels", DIGEST_OF(c->arena, json_canonical(c->arena, labels)));
    EACH (one, all)
        risky += one->risks_lockout;
    if (risky > GUARDED_LIMIT)
        plan_block(c, "Logins rest on %zu of these, and a revert holds 400. Take one folder at a time.", risky);
    if (risky)
        guard_announce(c, a->host);
    if (!all->count)
        plan_nothing_to_do(c, "All at %s on %s has that label already.", a->value, a->host->name);
    return true;
}

static const char *lines_for(struct arena *a, const struct relabelings *all, bool risky, bool old)
{
    struct buf lines = {a};

    EACH (one, all)
        if (one->risks_lockout == risky)
            buf_printf(&lines, "%s %s\n", old ? one->before : one->after, one->path);
    return buf_text(&lines);
}

static bool set_labels(struct call *c, const struct setting_args *a, bool risky)
{
    return host_must(c->w, a->host,
                     &(struct command){.script = labels_set_sh,
                                       .input = bytes_of(lines_for(c->arena, a->labels, risky, false)),
                                       .timeout_ms = 600000,
                                       .changes = true,
                                       .name = "chcon"},
                     NULL);
}

static bool set_risky_labels(struct call *c, void *args)
{
    return set_labels(c, args, true);
}

bool labels_run(struct call *c, void *args)
{
    const struct setting_args *a = args;
    const char *old = lines_for(c->arena, a->labels, true, true);
    struct guard guard = {a->host};

    words_addf(c->arena, &guard.then, "printf %%s %s | %s", shell_word(c->arena, old),
               shell_call(c->arena, labels_set_sh, WORDS(NULL)));
    return (!*old ||
            (a->host->ssh ? guard_run(c, &guard, set_risky_labels, args) : set_risky_labels(c, args))) &&
           set_labels(c, a, false);
}

bool labels_verify(struct call *c, void *args)
{
    const struct setting_args *a = args;
    const json_t *now = labels_now(c, a, by_path(c->arena, a->labels));

    if (!now)
        return false;
    const struct relabeling *missed =
        FIND(one, a->labels, get(now, one->path) && !text_is(get_text(now, one->path), one->after));
    say(c, "Relabelled %zu name%s at %s on %s.", json_object_size(now), plural(json_object_size(now)), a->value,
        a->host->name);
    return !missed || fail(c->w, ERR_FAILED,
                           "%s on %s has the label %s, and not %s." NEXT
                           "Its filesystem may be mounted with one fixed label.",
                           missed->path, a->host->name, get_text(now, missed->path), missed->after);
}
