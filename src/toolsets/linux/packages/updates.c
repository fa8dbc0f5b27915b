#include "toolsets/linux/packages/updates.h"

#include "base/lookup.h"
#include "toolsets/linux/linux.h"

void updates_want(struct survey *s)
{
    survey_want_last(s, "the package manager", &(struct command){.script = updates_list_sh});
}

static json_t *add_package(struct updates *u, const char *name, const char *installed, const char *available)
{
    json_t *package = push_object(u->packages);

    put_text(package, "name", name);
    put_text(package, "installed", installed);
    put_text(package, "available", available);
    if (u->knows_security)
        put_bool(package, "security", false);
    return package;
}

static void mark_security(struct updates *u, json_t *package)
{
    u->security_count += package && !get_bool(package, "security");
    put_bool(package, "security", true);
}

/*
 * A package's versions follow each other, the newest first. A fix for security may be in one between the
 * candidate and the installed one, which is usual on Ubuntu:
 *   libssl3/noble-updates 3.0.13-2 amd64 [upgradable from: 3.0.13-0]
 *   libssl3/noble-security 3.0.13-1 amd64
 *   libssl3/now 3.0.13-0 amd64 [installed,upgradable to: 3.0.13-2]
 */
static void parse_apt(struct arena *a, struct updates *u, const struct words *lines)
{
    json_t *package = NULL;

    EACH (line, lines) {
        struct words f = text_split(a, *line, " []");
        const char *suites = f.count >= 3 ? strchr(f.items[0], '/') : NULL;

        if (!suites)
            continue;
        const char *name = arena_strndup(a, f.items[0], (size_t)(suites - f.items[0]));
        if (strstr(*line, "[upgradable from: "))
            package = add_package(u, name, f.items[f.count - 1], f.items[1]);
        else if (!text_is(name, get_text(package, "name")) ||
                 text_is(f.items[1], get_text(package, "installed")))
            package = NULL;
        if (package && strstr(suites, "security"))
            mark_security(u, package);
    }
}

/* dnf knows what is for security only from a repository's advisories, and CentOS and many others publish none.
 */
static struct word_set take_advised(struct arena *a, struct words *lines)
{
    const char **heading = FIND(line, lines, text_is(*line, "advisories"));
    size_t at = heading ? (size_t)(heading - lines->items) : lines->count;
    struct words names = {heading ? heading + 1 : NULL, heading ? lines->count - at - 1 : 0};

    lines->count = at;
    return set_of(a, &names);
}

/* openssl.x86_64  1:3.0.7-28.el9  baseos; a long name pushes the rest to the next line. */
static void parse_dnf(struct arena *a, struct updates *u, struct words *lines)
{
    struct word_set advised = take_advised(a, lines);
    json_t *by_name = new_object(a);
    bool security = false, obsoletes = false;

    for (size_t i = 1; i < lines->count; i++) {
        const char *line = lines->items[i];
        bool wrapped = !strchr(text_trim(a, line), ' ') && strchr(line, '.') && i + 1 < lines->count;
        struct words f = text_split(a, wrapped ? arena_printf(a, "%s %s", line, lines->items[++i]) : line, " ");

        security |= text_is(line, "security");
        obsoletes = text_starts(line, "Obsoleting") || (obsoletes && !text_is(line, "security"));
        if (obsoletes || f.count != 3 || !strchr(f.items[0], '.'))
            continue;
        if (security) {
            mark_security(u, get(by_name, f.items[0]));
            continue;
        }
        json_t *package = add_package(
            u, arena_strndup(a, f.items[0], (size_t)(strrchr(f.items[0], '.') - f.items[0])), NULL, f.items[1]);
        put(by_name, f.items[0], package);
        if (!set_has(&advised, f.items[2]))
            json_object_del(package, "security");
    }
}

/* v | Main Update | curl | 8.0.1-1 | 8.6.0-4 | x86_64 */
static void parse_zypper(struct arena *a, struct updates *u, const char *line)
{
    struct words f = text_split(a, line, "|");

    if (*line == 'v' && f.count >= 5)
        add_package(u, text_trim(a, f.items[f.count - 4]), text_trim(a, f.items[f.count - 3]),
                    text_trim(a, f.items[f.count - 2]));
}

/* musl-1.2.4-r1  < 1.2.4-r2 */
static void parse_apk(struct arena *a, struct updates *u, const char *line)
{
    struct words f = text_split(a, line, " ");
    const char *release = f.count == 3 && text_is(f.items[1], "<") ? strrchr(f.items[0], '-') : NULL;
    const char *version = release ? memrchr(f.items[0], '-', (size_t)(release - f.items[0])) : NULL;

    if (version)
        add_package(u, arena_strndup(a, f.items[0], (size_t)(version - f.items[0])), version + 1, f.items[2]);
}

struct updates updates_parse(struct arena *a, const char *printed)
{
    struct words lines = text_split(a, printed, "\n"),
                 head = text_split(a, lines.count ? lines.items[0] : NULL, " ");
    struct updates u = {head.count ? head.items[0] : NULL, new_array(a), .lists_age_seconds = -1};

    u.knows_security = text_in(u.manager, WORDS("apt", "dnf", "yum"));
    if (head.count == 3 && text_int(head.items[1]) > 0 && text_int(head.items[2]) > 0)
        u.lists_age_seconds = MAX(text_int(head.items[1]) - text_int(head.items[2]), 0);
    if (text_in(u.manager, WORDS("dnf", "yum")))
        parse_dnf(a, &u, &lines);
    else if (text_is(u.manager, "apt"))
        parse_apt(a, &u, &lines);
    else
        EACH (line, &lines)
            (text_is(u.manager, "zypper") ? parse_zypper : parse_apk)(a, &u, *line);
    EACH_ITEM (package, u.packages)
        u.unrated_count += !get(package, "security");
    return u;
}

bool updates_seen(struct call *c, const struct host *host, const struct survey *s, struct updates *ret)
{
    const char *printed = survey_text(s, "the package manager");

    if (!printed)
        return false;
    *ret = updates_parse(c->arena, printed);
    if (!ret->manager)
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s has none of apt, dnf, yum, zypper and apk." NEXT "Ask its own package manager.",
                    host->name);
    if (ret->lists_age_seconds < 0 && !json_array_size(ret->packages))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s has no package lists, so its updates are not known." NEXT
                    "Refresh the lists of %s there, then ask again.",
                    host->name, ret->manager);
    return true;
}

bool updates_read(struct call *c, const struct host *host, bool also_refused, struct updates *ret)
{
    struct survey *s = survey_new(c->w, host);

    survey_want(s, "the package manager", &(struct command){WORDS(also_refused ? "all" : ""), updates_list_sh});
    return survey_take(s, 55000) && updates_seen(c, host, s, ret);
}

struct updates_args {
    const struct host *host;
    bool security_only;
    int64_t offset;
};

static bool updates_run(struct call *c, void *args)
{
    const struct updates_args *a = args;
    json_t *rows = new_array(c->arena);
    struct updates u;

    if (!updates_read(c, a->host, false, &u))
        return false;
    if (a->security_only && !u.knows_security)
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s does not mark which package updates are for security." NEXT "Leave out security_only.",
                    u.manager);
    for (int security = 1; security >= a->security_only; security--)
        EACH_ITEM (package, u.packages)
            if (get_bool(package, "security") == security)
                json_array_append(rows, package);
    say(c, "%zu update%s on %s, by the lists that it has.", json_array_size(u.packages),
        plural(json_array_size(u.packages)), a->host->name);
    put_text(c->result, "manager", u.manager);
    if (u.knows_security && (u.security_count || !u.unrated_count))
        put_int(c->result, "security_updates", (int64_t)u.security_count);
    if (u.knows_security && u.unrated_count) {
        put_int(c->result, "security_unknown", (int64_t)u.unrated_count);
        note(c,
             "For %zu of the updates it is not known whether they are for security: their repositories publish "
             "no advisories.",
             u.unrated_count);
    }
    if (u.lists_age_seconds >= 0)
        put_int(c->result, "lists_age_seconds", u.lists_age_seconds);
    if (u.lists_age_seconds >= INT64_C(7) * 86400)
        note(c, "The package lists are %" PRId64 " days old, so newer updates are missing.",
             u.lists_age_seconds / 86400);
    result_page(c, "packages", rows, a->offset, 0);
    return true;
}

const struct tool tool_package_updates = {
    .name = "package_updates",
    .summary = "List pending updates, security first. Refreshes nothing.",
    .example = "{\"host\":\"local\",\"security_only\":true}",
    .tier = TIER_GREEN,
    PARAMS(struct updates_args, {HOST_FIELD(struct updates_args)},
           {FIELD(struct updates_args, security_only), .help = "Leave the others out."},
           {OFFSET_FIELD(struct updates_args)}),
    .run = updates_run,
};
