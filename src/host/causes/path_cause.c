#include "host/causes/path_cause.h"

#include "base/formats/path.h"
#include "gate/tool/secret_paths.h"
#include "host/files/system_paths.h"

struct look {
    struct call *c;
    const struct path_question *q;
    const char *facts;
    const char *at; /* the path, or the nearest thing above it that exists */
};

static const char *key_of(struct arena *a, const struct path_question *q)
{
    return arena_printf(a, "path %s:%s %s", q->user, q->group, q->path);
}

void path_cause_want(struct arena *a, struct survey *s, const struct path_question *q)
{
    survey_want_last(s, key_of(a, q), &(struct command){WORDS(q->user, q->group, q->path), path_examine_sh});
}

static const char *fact(const struct look *l, const char *name)
{
    return text_value(l->c->arena, l->facts, name, '=');
}

static bool lacks_right(const struct look *l, char right)
{
    return fact(l, "can") && !strchr(fact(l, "can"), right);
}

static bool has_mount_option(const struct look *l, const char *option)
{
    struct words options = text_split(l->c->arena, fact(l, "mount"), ",");

    return words_have(&options, option);
}

static const char *listing(const struct look *l, const char *folder)
{
    return call_line(l->c, "file_list", WORDS("path", folder, "sizes", "false"));
}

static PRINTF(4) struct diagnosis
    found(const struct look *l, const char *advice, const char *call, const char *format, ...)
{
    struct arena *a = l->c->arena;

    return (struct diagnosis){FORMATTED(a, format), advice,
                              call ? call : listing(l, fact(l, "folder") ? l->at : path_parent(a, l->at))};
}

static bool is_its_own(const struct look *l, const char *path)
{
    struct arena *a = l->c->arena;

    return !path_has_many_owners(a, path) && !path_is_system_program(path) &&
           !path_is_secret(a, l->c->config, path) &&
           (text_matches_any(path, WORDS("/srv/*", "/opt/*", "/var/www/*")) ||
            ANY(name, &l->q->own_names, strlen(*name) > 2 && strstr(path, *name)));
}

static struct diagnosis out_of_reach(const struct look *l, const char *verb, const char *path,
                                     const char *rights)
{
    const char *user = l->q->user;

    return found(l, arena_printf(l->c->arena, "Let %s %s it, then start it again.", user, verb),
                 is_its_own(l, path) && !text_is(user, "root")
                     ? offered_call(l->c, "file_manage", WORDS("action", "chown", "path", path, "owner", user))
                     : NULL,
                 "The user %s cannot %s %s (%s).", user, verb, path, rights);
}

static struct diagnosis denied(const struct look *l, const char *verb)
{
    return out_of_reach(l, verb, l->at, arena_printf(l->c->arena, "%s %s", fact(l, "owner"), fact(l, "mode")));
}

static struct diagnosis missing(const struct look *l)
{
    const struct path_question *q = l->q;
    const char *above = path_parent(l->c->arena, q->path), *folder = q->use == PATH_TO_ENTER ? q->path
                                                                     : text_is(above, l->at) ? NULL
                                                                                             : above;

    if (q->use == PATH_TO_RUN)
        return found(l, "Install it, or correct its path.", NULL, "The program %s does not exist.", q->path);
    if (!folder)
        return found(l, "Restore it, or correct its path.", NULL, "%s does not exist.", q->path);
    return found(
        l, "Make the folder, or correct its path.",
        is_its_own(l, folder) && (q->use == PATH_TO_ENTER || !path_within(folder, "/etc"))
            ? offered_call(l->c, "file_manage",
                           WORDS("action", "mkdir", "path", folder, *q->user ? "owner" : NULL, q->user))
            : NULL,
        "The folder %s does not exist.", folder);
}

static struct diagnosis why_not_run(const struct look *l)
{
    const char *path = l->at;
    unsigned long mode = strtoul(fact(l, "mode"), NULL, 8);

    if (!(mode & 0111))
        return found(l, "Make it executable, then start it again.",
                     offered_call(l->c, "file_manage",
                                  WORDS("action", "chmod", "path", path, "mode",
                                        arena_printf(l->c->arena, "%04lo", mode | (mode & 0444) >> 2))),
                     "%s has no execute bit (mode %s).", path, fact(l, "mode"));
    if (fact(l, "crlf"))
        return found(l, "Convert its line ends, then start it again.",
                     offered_call(l->c, "file_write", WORDS("path", path, "line_ends", "lf")),
                     "%s has CRLF line ends, so its interpreter is not found.", path);
    if (fact(l, "interpreter"))
        return found(l, "Install the interpreter, or correct the first line.", NULL,
                     "%s needs the interpreter %s, which does not exist.", path, fact(l, "interpreter"));
    if (has_mount_option(l, "noexec"))
        return found(l, "Move it, or change the mount.", NULL, "%s lies on a noexec mount.", path);
    return l->q->symptom == SYMPTOM_DENIED && lacks_right(l, 'x') ? denied(l, "run") : (struct diagnosis){0};
}

static struct diagnosis why_denied(const struct look *l)
{
    const char *attributes = fact(l, "attributes"), *flag = attributes ? strpbrk(attributes, "ia") : NULL;

    if (flag)
        return found(l, "Clear the attribute, unless it was set on purpose.",
                     is_its_own(l, l->at) ? offered_call(l->c, "file_manage",
                                                         WORDS("action", "attr", "path", l->at, "attribute",
                                                               *flag == 'i' ? "-i" : "-a"))
                                          : NULL,
                     "%s is %s (chattr +%c).", l->at, *flag == 'i' ? "immutable" : "append-only", *flag);
    if (fact(l, "folder") && lacks_right(l, 'x'))
        return denied(l, "enter");
    if (text_is(l->at, l->q->path) && lacks_right(l, 'r'))
        return denied(l, "read");
    /* A line also names the program that complains, and the settings that it was reading. */
    if (!fact(l, "folder") && (!lacks_right(l, 'x') || path_within(l->at, "/etc")))
        return (struct diagnosis){0};
    return lacks_right(l, 'w') ? denied(l, "write to") : (struct diagnosis){0};
}

static struct diagnosis why_not_used(const struct look *l)
{
    enum symptom symptom = l->q->symptom;

    if (fact(l, "stale"))
        return found(l, "Remove it, then start it again.",
                     offered_call(l->c, "file_manage", WORDS("action", "remove", "path", l->at)),
                     "%s is stale: the process that it names is gone.", l->at);
    if (symptom == SYMPTOM_READ_ONLY && has_mount_option(l, "ro"))
        return found(l, "Find out why, then mount it for writing.",
                     call_line(l->c, "log_read", WORDS("unit", "kernel", "priority", "warning")),
                     "%s lies on a read-only mount.", l->at);
    bool no_inodes = text_int(fact(l, "inodes")) && !text_int(fact(l, "free_inodes"));
    if (symptom == SYMPTOM_NO_SPACE && (no_inodes || text_is(fact(l, "free"), "0")))
        return found(l, "Make room there, then start it again.",
                     call_line(l->c, "file_list",
                               WORDS("path", fact(l, "folder") ? l->at : path_parent(l->c->arena, l->at),
                                     "sort", no_inodes ? "inodes" : "size")),
                     "The filesystem of %s has no %s left.", l->at, no_inodes ? "inodes" : "space");
    return symptom == SYMPTOM_DENIED ? why_denied(l) : (struct diagnosis){0};
}

struct diagnosis path_cause_seen(struct call *c, const struct survey *s, const struct path_question *q)
{
    const struct output *said = survey_output(s, key_of(c->arena, q));
    struct look l = {c, q, said && said->status == 0 ? said->out.data : ""};

    if (!(l.at = fact(&l, "at")) || *l.at != '/')
        return (struct diagnosis){0};
    if (fact(&l, "dangles"))
        return found(&l, "Restore its target, or point it elsewhere.", NULL,
                     "%s is a link to %s, which does not exist.", l.at, fact(&l, "dangles"));
    if (!fact(&l, "mode") || !fact(&l, "owner"))
        return (struct diagnosis){0};
    if (!text_is(l.at, q->path) && (q->use != PATH_TO_USE || q->symptom == SYMPTOM_MISSING))
        return missing(&l);
    if (q->symptom == SYMPTOM_DENIED && fact(&l, "closed") && fact(&l, "closed_rights"))
        return out_of_reach(&l, "enter", fact(&l, "closed"), fact(&l, "closed_rights"));
    if (q->use == PATH_TO_ENTER)
        return q->symptom == SYMPTOM_DENIED && lacks_right(&l, 'x') ? denied(&l, "enter")
                                                                    : (struct diagnosis){0};
    return q->use == PATH_TO_RUN ? why_not_run(&l) : why_not_used(&l);
}
