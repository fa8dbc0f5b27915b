#include "gate/tool/paths.h"

#include "base/formats/path.h"
#include "gate/protect/protect.h"

const char PATH_SECRET[] = "it is a secret", PATH_OUTSIDE[] = "it is outside files.readable";

/* A job of at(1) holds the environment of whoever made it. */
static bool is_crontab(const char *path)
{
    return path_within(path, "/var/spool/cron") &&
           !path_covered_by(path, WORDS("/var/spool/cron/atjobs", "/var/spool/cron/atspool"));
}

/* Made to be seen by all, wherever they lie. An admin's own files.readable is taken as the whole list. */
static bool is_public(const struct config *config, const char *path)
{
    if (get(get(config->settings, "files"), "readable"))
        return false;
    return is_crontab(path) ||
           text_matches_any(path, WORDS("*.crt", "*.pub", "*/fullchain.pem", "*/chain.pem", "*/cert.pem",
                                        "/run/*.pid", "/run/reboot-required*", "/run/nologin", "/run/motd*",
                                        "/run/systemd/resolve/*.conf", "/run/systemd/generator/*",
                                        "/run/systemd/system/*"));
}

const char *path_refusal(struct arena *a, const struct config *config, const char *path)
{
    if (path_is_secret(a, config, path))
        return PATH_SECRET;
    return path_covered_by(path, config->readable) || is_public(config, path) ? NULL : PATH_OUTSIDE;
}

static bool is_among_settings(const char *path)
{
    return path_covered_by(path, WORDS("/etc", "/usr/local/etc", "/usr/etc", "/opt/*/etc", "/var/log/installer",
                                       "/var/log/anaconda"));
}

/* Why its permissions mark the file as a secret, or NULL. */
static const char *privacy_of(const struct file_info *file)
{
    /* Proxmox and the kernel keep much from other users that is no secret, and so do most writers of logs. */
    if (path_covered_by(file->path, WORDS("/etc/pve", "/proc", "/sys", "/dev")) || is_crontab(file->path))
        return NULL;
    if (is_among_settings(file->path))
        return (file->exists && !(file->mode & S_IROTH)) ||
                       (file->closed_folder && is_among_settings(file->closed_folder))
                   ? "only its owner or group may read it, which in a folder of settings marks a secret"
                   : NULL;
    return file->exists && S_ISREG(file->mode) && !(file->mode & (S_IRGRP | S_IROTH)) &&
                   !path_is_log(file->path)
               ? "only its owner may read it, which marks a secret"
               : NULL;
}

enum exposure path_exposure(struct arena *a, const struct config *config, const struct file_info *file)
{
    const char *why = path_refusal(a, config, file->path);

    if (why == PATH_SECRET)
        return EXPOSURE_SECRET;
    return privacy_of(file) ? EXPOSURE_PRIVATE : why ? EXPOSURE_OUTSIDE : EXPOSURE_READABLE;
}

/* These are links into /run on most systems, and everyone expects to read them. */
static bool is_usual_link(const char *spelt, const char *real)
{
    return text_is(spelt, "/etc/resolv.conf") && text_matches(real, "/run/*resolv.conf");
}

static bool refuse(struct call *c, const char *path, const char *real, const char *why)
{
    bool outside = why == PATH_OUTSIDE;

    return deny(
        c->w, outside ? "files.readable" : "files.secret",
        "The content of %s%s may not be read or written: %s." NEXT "%s", path,
        text_is(path, real) ? "" : arena_printf(c->arena, " (which is %s)", real), why,
        outside && c->config->outside_asks ? "file_read on a file of a host asks a person to open its folder. "
                                             "The admin can add that to files.readable."
        : outside ? "The admin can add its folder to files.readable. file_list shows names and sizes anywhere."
                  : "No approval changes that. file_list shows its name, size and mode.");
}

static bool refusal_as_resolved(struct call *c, const struct host *host, const char *spelt,
                                const struct file_info *file, const char **ret)
{
    const char *why = path_refusal(c->arena, c->config, file->path), *same = NULL;
    struct words secrets = paths_listed_as_secret(c->arena, c->config, host);

    if (!file_same_as(c->w, host, file->path, &secrets, false, &same))
        return false;
    /* A plan was made while its mode allowed that, and a changed mode makes a plan stale. */
    if (!same && privacy_of(file) && call_state_of(c)->stored.id)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s has become a secret: %s." NEXT "file_list shows its name, size and mode.", file->path,
                    privacy_of(file));
    *ret = same ? PATH_SECRET : privacy_of(file) ? privacy_of(file) : why;
    if (*ret != why || !why || why == PATH_SECRET)
        return true;
    /* A readable folder may itself be a link, as /var/log to another disk. */
    struct words folders = words_of(c->arena, c->config->readable);
    if (!file_same_as(c->w, host, file->path, &folders, false, &same))
        return false;
    if (same || (is_usual_link(spelt, file->path) && path_covered_by(spelt, c->config->readable)))
        *ret = NULL;
    return true;
}

static bool admits_outside(struct call_state *cs, const struct host *host, const struct file_info *file,
                           enum path_use use)
{
    if (folder_is_open(cs, host, file->path))
        return true;
    if (use == PATH_READ)
        return folder_ask(cs, host, file->path, S_ISDIR(file->mode));
    if (use == PATH_UNASKED || !cs->call.config->outside_asks)
        return false;
    cs->plan.hides_diffs |= file->exists;
    return true;
}

bool path_content_is_hidden(const struct call *c)
{
    return call_state_of(c)->plan.hides_diffs;
}

bool path_admit_for(struct call *c, const struct host *host, const char *path, enum path_use use,
                    struct file_info *ret)
{
    const char *spelt = path_clean(c->arena, path), *why;

    if (path_is_secret(c->arena, c->config, spelt))
        return refuse(c, path, path, PATH_SECRET);
    if (!file_inspect(c->w, host, path, ret))
        return false;
    words_add(c->arena, &target_add(c, RESOURCE_PATH, host, ret->path)->aliases, spelt);
    struct file_info judged = *ret;
    judged.mode |= use == PATH_CHANGE_DESPITE_MODE ? S_IROTH : 0;
    if (!refusal_as_resolved(c, host, spelt, &judged, &why))
        return false;
    if (why == PATH_OUTSIDE && admits_outside(call_state_of(c), host, ret, use))
        return true;
    /* Of two reasons to refuse, "protected" is the one that no setting of files.readable lifts. */
    return !why || (protect_as_resolved(call_state_of(c)) && refuse(c, path, ret->path, why));
}

bool path_admit(struct call *c, const struct host *host, const char *path, struct file_info *ret)
{
    return path_admit_for(c, host, path, PATH_UNASKED, ret);
}

bool path_require_file(struct call *c, const struct host *host, const struct file_info *file)
{
    if (file->obstacle)
        return fail(c->w, ERR_FAILED,
                    "Cannot look at %s on %s: %s." NEXT
                    "Check the path. If the account lacks the rights, set sudo: true for this host.",
                    file->path, host->name, file->obstacle);
    if (!file->exists)
        return fail(c->w, ERR_NOT_FOUND, "There is no file %s on %s." NEXT "file_list shows what is in %s.",
                    file->path, host->name, path_parent(c->arena, file->path));
    return S_ISREG(file->mode) ||
           fail(c->w, ERR_INVALID_ARGUMENT, "%s on %s is a %s, not a file." NEXT "file_list shows it.",
                file->path, host->name, file_type_name(file->mode));
}

bool path_refuse_secret(struct call *c, const char *path, const char *real)
{
    return protect_as_resolved(call_state_of(c)) && refuse(c, path, real, PATH_SECRET);
}

/* The admin's paths as the host has them, and what it said of every path in question. */
struct path_facts {
    struct words secrets, readable, protected;
    json_t *stats;
};

struct opened {
    struct path_read *read;
    const char *path;
};

struct openings {
    struct opened *items;
    size_t count;
};

static bool name_matches(const char *name, const struct words *globs)
{
    return ANY(glob, globs, text_matches(name, *glob));
}

static bool is_passed_over(struct arena *a, const struct path_read *read, const char *path)
{
    struct words parts = text_split(a, path + strlen(read->path), "/");

    /* What `?` matches beyond ASCII depends on the reader's locale. */
    for (const char *at = path; *at; at++)
        if (!isascii((unsigned char)*at))
            return false;
    for (size_t i = 0; i + 1 < parts.count; i++)
        if (name_matches(parts.items[i], &read->skipped_folders))
            return true;
    return name_matches(path_name(path), &read->skipped) ||
           (read->only.count && !name_matches(path_name(path), &read->only));
}

static bool list_openings(struct call *c, const struct file_view *file_view, struct path_read *read,
                          struct openings *all)
{
    struct words below = {0};

    *PUSH(c->arena, all) = (struct opened){read, read->path};
    if (read->deep && !files_walk(file_view, read->path, read->follows_links, &below))
        return false;
    EACH (path, &below)
        if (strlen(*path) > strlen(read->path) && !is_passed_over(c->arena, read, *path))
            *PUSH(c->arena, all) = (struct opened){read, *path};
    return all->count <= MANY_FILES_LIMIT ||
           fail(c->w, ERR_INVALID_ARGUMENT,
                "The command reads more than 20,000 files, too many to judge." NEXT "Name fewer at a time.");
}

static struct words take_words(struct words *from, size_t count)
{
    from->count -= count;
    return (struct words){from->items + from->count, count};
}

/* `ret_real` has the resolved path of each opening. */
static bool survey(struct call *c, const struct file_view *file_view, const struct openings *all,
                   struct words *ret_real, struct path_facts *ret)
{
    struct words names = {0}, readable = words_of(c->arena, c->config->readable);
    struct words secrets = paths_listed_as_secret(c->arena, c->config, file_view->host);
    struct words protected =
        protection_hides_reads(c) ? protected_entries(c, RESOURCE_PATH) : (struct words){0};

    EACH (opened, all)
        words_add(c->arena, &names, opened->path);
    words_extend(c->arena, &names, &secrets);
    words_add_all(c->arena, &names, c->config->readable);
    words_extend(c->arena, &names, &protected);
    if (!files_resolve(file_view, &names, ret_real))
        return false;
    words_extend(c->arena, &names, ret_real);
    if (!files_stat(file_view, &names, &ret->stats))
        return false;
    ret->protected = take_words(ret_real, protected.count);
    ret->readable = take_words(ret_real, readable.count);
    ret->secrets = take_words(ret_real, secrets.count);
    return true;
}

/* Whether one of `others` is the path or a folder above it: by name, by a hard link or by a bind mount. */
static bool lies_in(struct arena *a, const struct path_facts *land, const char *real,
                    const struct words *others)
{
    EACH (other, others) {
        const char *id = get_text(get(land->stats, *other), "id");

        if (path_covered(real, *other))
            return true;
        for (const char *above = real; id && above[1]; above = path_parent(a, above))
            if (text_is(id, get_text(get(land->stats, above), "id")))
                return true;
    }
    return false;
}

static struct file_info info_of(struct arena *a, const struct path_facts *land, const char *real)
{
    struct file_info file = {real, get(land->stats, real),
                             .mode = (mode_t)get_int(get(land->stats, real), "mode")};

    for (const char *above = path_parent(a, real); above[1] && !file.closed_folder;
         above = path_parent(a, above))
        if (get(land->stats, above) && !(get_int(get(land->stats, above), "mode") & S_IXOTH))
            file.closed_folder = above;
    return file;
}

/* The links in /proc can lead into a container, or to a deleted file. /proc itself differs for each asker. */
static bool is_the_file_resolved(const struct path_facts *land, const char *spelt, const char *real)
{
    return path_within(real, "/proc") || !get(land->stats, spelt) ||
           text_is(get_text(get(land->stats, spelt), "id"), get_text(get(land->stats, real), "id"));
}

static const char *refusal_of_opened(struct arena *a, const struct config *config,
                                     const struct path_facts *land, const struct opened *opened,
                                     const struct file_info *file)
{
    const char *spelt = path_clean(a, opened->path), *why = path_refusal(a, config, file->path);
    bool is_deep_root = opened->read->deep && opened->path == opened->read->path;

    if (!is_the_file_resolved(land, opened->path, file->path))
        return "it leads to another file than its links say";
    /* Neither has content to show. */
    if (text_is(file->path, "/dev/null") || (S_ISDIR(file->mode) && !is_deep_root))
        return NULL;
    if (why == PATH_SECRET || path_is_secret(a, config, spelt) || lies_in(a, land, file->path, &land->secrets))
        return PATH_SECRET;
    if (privacy_of(file))
        return privacy_of(file);
    /* A folder that is not there is judged by its spelling. */
    if (is_deep_root && !file->exists && path_secret_below(spelt))
        return arena_printf(a, "it holds the secret %s", path_secret_below(spelt));
    if (why && !opened->read->unseen && !lies_in(a, land, file->path, &land->readable) &&
        !(is_usual_link(spelt, file->path) && path_covered_by(spelt, config->readable)))
        return why;
    return S_ISCHR(file->mode) || S_ISBLK(file->mode) || S_ISFIFO(file->mode) ? "it is a device or a pipe"
                                                                              : NULL;
}

static bool is_link_below(struct arena *a, const struct path_facts *land, const struct opened *opened,
                          const char *real)
{
    return opened->path != opened->read->path &&
           (!text_is(path_name(opened->path), path_name(real)) ||
            !text_is(get_text(get(land->stats, path_parent(a, opened->path)), "id"),
                     get_text(get(land->stats, path_parent(a, real)), "id")));
}

/* A search opens no device below its folder, and no link unless it is told to. */
static bool pass_over(struct arena *a, const struct opened *opened, const struct file_info *file, bool is_link,
                      const char *why)
{
    struct path_read *read = opened->read;
    bool is_opened = (!file->exists || S_ISREG(file->mode)) && (!is_link || read->follows_links);

    if (!read->may_pass_over || opened->path == read->path || (is_opened && why == PATH_OUTSIDE))
        return false;
    if (is_opened)
        words_add(a, &read->secrets, opened->path);
    return read->has_passed_over = true;
}

static bool admit_opened(struct call *c, const struct file_view *file_view, const struct path_facts *land,
                         const struct opened *opened, const char *real)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct file_info file = info_of(&scratch, land, real);
    const char *why = refusal_of_opened(&scratch, c->config, land, opened, &file);
    bool is_protected = lies_in(&scratch, land, real, &land->protected);

    if (why && !is_protected &&
        pass_over(c->arena, opened, &file, is_link_below(&scratch, land, opened, real), why))
        return true;
    if (why == PATH_OUTSIDE && !file_view->run && (!file.exists || S_ISREG(file.mode) || S_ISDIR(file.mode)) &&
        admits_outside(call_state_of(c), file_view->host, &file, PATH_READ))
        why = NULL;
    if (why || is_protected) {
        words_add(c->arena,
                  &target_add(c, RESOURCE_PATH, file_view->run ? NULL : file_view->host, real)->aliases,
                  opened->path);
        if (!protect_as_resolved(call_state_of(c)))
            return false;
    }
    if (S_ISREG(file.mode))
        *PUSH(c->arena, &opened->read->files) =
            (struct read_file){opened->path, real, get_int(get(land->stats, real), "size"),
                               is_link_below(&scratch, land, opened, real)};
    if (!why)
        return true;
    refuse(c, opened->path, real, why);
    if (opened->read->deep && opened->path != opened->read->path && text_is(c->w->failure.rule, "files.secret"))
        c->w->failure.hint = "The command could open any file below that folder. grep -r passes over secrets, "
                             "and `for f in $(find ...)` opens only what find prints.";
    return false;
}

/* So that no whole disk is walked only to learn that its top is refused. */
static bool admit_top(struct call *c, const struct file_view *file_view, struct path_read read)
{
    struct opened top = {&read, read.path};
    struct path_facts land;
    struct words real;

    if (!read.deep || !path_refusal(c->arena, c->config, path_clean(c->arena, read.path)))
        return true;
    return survey(c, file_view, &(struct openings){&top, 1}, &real, &land) &&
           admit_opened(c, file_view, &land, &top, real.items[0]);
}

bool paths_admit(struct call *c, const struct file_view *file_view, struct path_reads *reads)
{
    struct openings all = {0};
    struct path_facts land;
    struct words real;

    EACH (read, reads)
        if (!admit_top(c, file_view, *read) || !list_openings(c, file_view, read, &all))
            return false;
    if (all.count && !survey(c, file_view, &all, &real, &land))
        return false;
    for (size_t i = 0; i < all.count; i++)
        if (!admit_opened(c, file_view, &land, &all.items[i], real.items[i]))
            return false;
    return true;
}

bool paths_admit_as_spelt(struct call *c, const struct path_reads *reads)
{
    EACH (read, reads) {
        const char *path = path_clean(c->arena, read->path), *why = path_refusal(c->arena, c->config, path);

        if (why == PATH_SECRET)
            return path_refuse_secret(c, read->path, path);
        if (why && !read->unseen && !text_is(path, "/dev/null"))
            return refuse(c, read->path, path, why);
    }
    return true;
}
