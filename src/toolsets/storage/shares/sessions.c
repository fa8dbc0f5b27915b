/* Who uses a share. The kernel ties an NFSv4 client's open files to a filesystem, and an idle client to
 * nothing. */
#include "base/formats/octal.h"
#include "base/formats/path.h"
#include "toolsets/storage/shares/shares.h"
#include "toolsets/storage/storage.h"

struct holdings {
    int64_t here, locks, elsewhere;
};

/* `number` is major:minor in decimal, or NULL; a state has them in hex. */
static struct holdings count_states(struct arena *a, const char *states, const char *number)
{
    struct words lines = text_split(a, states, "\n");
    struct holdings held = {0};

    EACH (line, &lines) {
        const char *mark = strstr(*line, "superblock: \"");
        char *end;

        if (!mark || !number)
            continue;
        unsigned long major = strtoul(mark + strlen("superblock: \""), &end, 16);
        bool here = *end && text_is(number, arena_printf(a, "%lu:%lu", major, strtoul(end + 1, NULL, 16)));
        held.here += here;
        held.elsewhere += !here;
        held.locks += here && strstr(*line, "type: lock");
    }
    return held;
}

static const char *address_in(struct arena *a, const char *info)
{
    const char *value = text_value(a, info, "address", ':');
    const char *start = value ? value + strspn(value, "\"[") : "", *colon = strrchr(start, ':');

    return colon ? arena_strndup(a, start, (size_t)(colon - start) - (colon > start && colon[-1] == ']'))
                 : "unknown";
}

static bool may_mount(const struct export_clients *allowed, const char *address)
{
    return ANY(client, allowed, export_host_may_match(client->host, address));
}

static json_t *add_session(json_t *rows, const struct share *share, const char *address, const char *version,
                           const char *evidence)
{
    json_t *row = push_object(rows);

    put_text(row, "client_ip", address);
    put_text(row, "export_path", share->path);
    put_text(row, "nfs_version", version);
    put_text(row, "evidence", evidence);
    return row;
}

static void add_v4_clients(struct arena *a, const struct survey *s, const struct share *share, json_t *rows)
{
    struct words files = survey_paths(s, "/proc/fs/nfsd/clients/*/info");
    const struct mounted *mount = mount_table_holder(&share->layout->mounts, share->folder.path);
    struct export_clients allowed = exports_clients_of(a, &share->layout->live_exports, share->folder.path);

    EACH (client, &share->clients)
        *PUSH(a, &allowed) = *client;
    EACH (file, &files) {
        const char *info = survey_file(s, "%s", *file), *address = address_in(a, info);
        const char *minor = text_value(a, info, "minor version", ':');
        struct holdings held =
            count_states(a, survey_file(s, "%s/states", path_parent(a, *file)), mount ? mount->number : NULL);

        if (text_in(text_value(a, info, "status", ':'), WORDS("courtesy", "expirable", "unconfirmed")) ||
            (!held.here && (held.elsewhere || !may_mount(&allowed, address))))
            continue;
        json_t *row = add_session(rows, share, address, minor ? arena_printf(a, "4.%s", minor) : "4",
                                  held.here ? "it holds files on the share's filesystem"
                                            : "it is connected and idle; which share it uses is not known");
        put_int(row, "active_locks", held.locks);
    }
}

/* Each line is host:path:0xCOUNT, and an IPv6 host has colons too. */
static void add_v3_clients(struct arena *a, const char *table, const struct share *share, json_t *rows)
{
    struct words lines = text_split(a, table, "\n");

    EACH (line, &lines) {
        const char *path = strstr(*line, ":/"), *count = strrchr(*line, ':');

        if (path && count > path && strtoul(count + 1, NULL, 16) &&
            path_within(octal_decode(a, arena_strndup(a, path + 1, (size_t)(count - path - 1))),
                        share->folder.path))
            add_session(rows, share, text_swap(a, arena_strndup(a, *line, (size_t)(path - *line)), ";", ':'),
                        "3", "it mounted the share; the record may be stale");
    }
}

static bool all_readable(struct call *c, const struct survey *s, const char *glob)
{
    struct words files = survey_paths(s, "%s", glob);

    EACH (file, &files)
        if (!survey_file(s, "%s", *file))
            return fail(c->w, ERR_FAILED,
                        "%s cannot be read, so the share's clients are not known." NEXT
                        "Log in as root, or set sudo: true for this host.",
                        *file);
    return true;
}

json_t *share_sessions(struct call *c, const struct share *share)
{
    struct survey *s = survey_new(c->w, share->layout->host);
    json_t *rows = new_array(c->arena);

    survey_want_files(
        s, WORDS("/proc/fs/nfsd/clients/*/info", "/proc/fs/nfsd/clients/*/states", "/var/lib/nfs/rmtab"));
    survey_want_names(s, WORDS("/proc/fs/nfsd/clients", "/proc/fs/nfsd/clients/."));
    if (!survey_take(s, 0) || !all_readable(c, s, "/proc/fs/nfsd/clients/*/*") ||
        !all_readable(c, s, "/var/lib/nfs/rmtab"))
        return NULL;
    if (!share->layout->host->root && nfs_is_serving(share->layout->survey) &&
        !survey_has(s, "/proc/fs/nfsd/clients/.")) {
        work_fail(c->w, ERR_UNSUPPORTED, NULL,
                  "The NFS server's clients cannot be listed." NEXT "It needs root, and Linux 5.3 or later.");
        return NULL;
    }
    add_v4_clients(c->arena, s, share, rows);
    add_v3_clients(c->arena, survey_file(s, "/var/lib/nfs/rmtab"), share, rows);
    return rows;
}

struct sessions_args {
    const struct host *host;
    const char *share_id;
    int64_t offset;
    struct share share;
};

static bool sessions_resolve(struct call *c, void *args)
{
    struct sessions_args *a = args;

    return share_resolve(c, a->host, a->share_id, &a->share) && share_require(c, &a->share);
}

static bool sessions_run(struct call *c, void *args)
{
    const struct sessions_args *a = args;
    const json_t *rows = share_sessions(c, &a->share);

    if (!rows)
        return false;
    say(c, "%zu client%s of %s.", json_array_size(rows), plural(json_array_size(rows)), a->share.path);
    result_page(c, "sessions", rows, a->offset, 0);
    return true;
}

const struct tool tool_share_get_active_sessions = {
    .name = "share_get_active_sessions",
    .summary = "List the clients that use an NFS share.",
    .example = "{\"host\":\"local\",\"share_id\":\"/srv/data\"}",
    .tier = TIER_GREEN,
    .role = ROLE_OPERATOR,
    PARAMS(struct sessions_args, {HOST_FIELD(struct sessions_args)}, {SHARE_FIELD(struct sessions_args)},
           {OFFSET_FIELD(struct sessions_args)}),
    .resolve = sessions_resolve,
    .run = sessions_run,
};
