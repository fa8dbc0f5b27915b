/* The text of `zpool status`, from zfs-fuse's to OpenZFS 2's. Its JSON form came only with 2.3. */
#include "toolsets/storage/backends/zfs.h"

#include <time.h>

#define STATES "ONLINE", "DEGRADED", "FAULTED", "OFFLINE", "UNAVAIL", "REMOVED", "AVAIL", "INUSE"
#define LASTING_NAMES "/dev/disk/by-id/*", "/dev/disk/by-partuuid/*"

struct row {
    size_t depth;
    const char *name, *state, *remark, *id;
    struct device_errors errors;
};

struct report {
    const char *name, *state, *advice, *scan, *errors;
    struct {
        struct row *items;
        size_t count;
    } rows;
};

struct reports {
    struct report *items;
    size_t count;
};

int64_t zfs_number(const char *text)
{
    static const char units[] = "BKMGTPE";
    char *end;
    int64_t exact;

    if (!text || !isdigit((unsigned char)*text))
        return -1;
    if (text_to_int(text, &exact))
        return exact;
    double value = strtod(text, &end);
    const char *unit = *end && !end[1] ? strchr(units, *end) : NULL;
    if (!unit)
        return -1;
    value *= (double)(INT64_C(1) << (10 * (unit - units)));
    return value < 9e18 ? (int64_t)value : -1;
}

/* A file's name may hold blanks, so the state is what ends it. */
static struct row parse_row(struct arena *a, const char *line)
{
    struct words words = text_split(a, line, " \t");
    size_t at = 1;

    while (at < words.count && !text_in(words.items[at], WORDS(STATES)))
        at++;
    at = at < words.count ? at : 1;
    struct row row = {strspn(line + 1, " ") / 2, words_join(a, &(struct words){words.items, at}, " "),
                      at < words.count ? words.items[at] : NULL};
    at = MIN(at + 1, words.count);
    if (at + 3 <= words.count && zfs_number(words.items[at]) >= 0) {
        row.errors = (struct device_errors){zfs_number(words.items[at]), zfs_number(words.items[at + 1]),
                                            zfs_number(words.items[at + 2])};
        at += 3;
    }
    row.remark = words_join(a, &(struct words){words.items + at, words.count - at}, " ");
    return row;
}

static const char **field_for(struct report *report, const char *key)
{
    return text_is(key, "state")                  ? &report->state
           : text_is(key, "status")               ? &report->advice
           : text_in(key, WORDS("scan", "scrub")) ? &report->scan
           : text_is(key, "errors")               ? &report->errors
                                                  : NULL;
}

/* A field is "key: value", and goes on over the lines that start with a tab. */
static struct reports parse_reports(struct arena *a, const char *text)
{
    struct words lines = text_split(a, text, "\r\n");
    struct reports reports = {0};
    struct report *report = NULL;
    const char *key = NULL;

    EACH (line, &lines) {
        const char *value = text_trim(a, *line), *colon = value + strspn(value, "abcdefghijklmnopqrstuvwxyz");
        bool opens = **line != '\t' && *colon == ':';

        if (opens) {
            key = arena_strndup(a, value, (size_t)(colon - value));
            value = text_trim(a, colon + 1);
        }
        if (opens && text_is(key, "pool"))
            *(report = PUSH(a, &reports)) = (struct report){value};
        if (!report || !*value)
            continue;
        const char **field = field_for(report, key);
        if (field)
            *field = *field ? arena_printf(a, "%.2000s%c%s", *field, opens ? '\n' : ' ', value) : value;
        else if (text_is(key, "config") && **line == '\t' && !text_matches(value, "NAME *STATE *"))
            *PUSH(a, &report->rows) = parse_row(a, *line);
    }
    return reports;
}

/* The two listings are taken a moment apart, so they count only when they agree. */
static void take_ids(struct report *report, const struct report *ids)
{
    if (!ids || report->rows.count != ids->rows.count)
        return;
    for (size_t i = 0; i < ids->rows.count; i++)
        if (report->rows.items[i].depth != ids->rows.items[i].depth ||
            !text_is(report->rows.items[i].state, ids->rows.items[i].state))
            return;
    for (size_t i = 0; i < ids->rows.count; i++)
        report->rows.items[i].id = ids->rows.items[i].name;
}

/* In seconds; 0 when the line has no date. zpool is run in UTC. */
static int64_t date_in(const char *line)
{
    const char *on = strstr(line, " on "), *since = strstr(line, " since ");
    struct tm date = {0};

    if (!on && !since)
        return 0;
    return strptime(since ? since + strlen(" since ") : on + strlen(" on "), "%a %b %d %H:%M:%S %Y", &date)
               ? timegm(&date)
               : 0;
}

static const char *word_beside(const struct words *words, const char *word, int offset)
{
    for (size_t i = 1; i + 1 < words->count; i++)
        if (text_is(words->items[i], word))
            return *(words->items + i + offset);
    return NULL;
}

static struct scan parse_scan(struct arena *a, const char *line)
{
    struct words words = text_split(a, line, " ,");
    bool errors_only = text_matches_any(line, WORDS("error scrub *", "scrubbed * error blocks *"));
    struct scan scan = {errors_only || text_matches_any(line, WORDS("scrub*", "thorough scrub *"))
                            ? PROCESS_CHECK
                        : text_starts(line, "resilver") ? PROCESS_RECON
                                                        : PROCESS_NONE,
                        .at = date_in(line),
                        .errors = zfs_number(word_beside(&words, "errors", -1)),
                        .repaired_bytes = -1,
                        .percent = -1,
                        .errors_only = errors_only};

    scan.state = text_is(line, "none requested")                                ? "none"
                 : !scan.process                                                ? "unknown"
                 : strstr(line, " in progress")                                 ? "running"
                 : strstr(line, " paused")                                      ? "paused"
                 : text_matches_any(line, WORDS("* canceled *", "* stopped *")) ? "cancelled"
                 : scan.errors >= 0 || errors_only                              ? "finished"
                                                                                : "unknown";
    if (text_is(scan.state, "finished"))
        scan.repaired_bytes = zfs_number(word_beside(&words, "repaired", 1));
    EACH (word, &words)
        if (text_matches(*word, "[0-9]*%"))
            scan.percent = (int)MIN(text_int(*word), 100);
    return scan;
}

/* A sequential rebuild has a line of its own beside the scrub's. What runs counts, else the latest. */
static void read_scan(struct arena *a, struct array *pool, const char *text)
{
    struct words lines = text_split(a, text ? text : "none requested", "\n");

    EACH (line, &lines) {
        struct scan scan = parse_scan(a, *line);

        if (!pool->scan.state || text_is(scan.state, "running") ||
            (!text_is(pool->scan.state, "running") && scan.process && scan.at > pool->scan.at))
            pool->scan = scan;
    }
    if (text_is(pool->scan.state, "running")) {
        pool->running = pool->scan.process;
        pool->percent = pool->scan.percent;
    }
    pool->check_cut_short =
        pool->scan.process != PROCESS_CHECK || pool->scan.errors_only || !text_is(pool->scan.state, "finished");
    pool->mismatches = MAX(pool->scan.errors, 0);
}

/*
 * Whether ZFS found its own drive under this name when it last looked. Any other remark, such as "corrupted
 * data" for a label that does not match, means that it found none, or another disk.
 */
static bool was_found(const struct row *row)
{
    if (text_is(row->state, "FAULTED"))
        return text_matches_any(row->remark, WORDS("too many *", "external device fault*", "experienced I/O*"));
    return !text_starts(row->remark, "was ") &&
           text_in(row->state, WORDS("ONLINE", "DEGRADED", "OFFLINE", "AVAIL"));
}

/* A kernel name or a bay may be another disk's by now; a link by id cannot. */
static struct block *device_of(struct layout *layout, const struct row *row, const char *path)
{
    const char *const *folder = WORDS("disk/by-id", "disk/by-partuuid", "disk/by-vdev", "mapper");
    struct block *block = blocks_find(layout->arena, &layout->blocks, path);

    for (; !block && *path != '/' && *folder; folder++) {
        const char *link = arena_printf(layout->arena, "/dev/%s/%s", *folder, path);

        if ((block = blocks_find(layout->arena, &layout->blocks, link)))
            path = link;
    }
    return was_found(row) || text_matches_any(path, WORDS(LASTING_NAMES)) ? block : NULL;
}

/* ZFS marks every drive that got a repair write, and not only one that is being filled. */
static bool is_marked(const struct row *row)
{
    return strstr(row->remark, "(resilvering)") || strstr(row->remark, "(awaiting resilver)");
}

static const char *state_of(struct arena *a, const struct row *row, bool is_absent, bool is_newcomer)
{
    if (text_is(row->state, "AVAIL"))
        return "spare";
    if (text_is(row->state, "FAULTED"))
        return "faulty";
    if (!text_is(row->state, "ONLINE"))
        return row->state ? text_lower(a, row->state) : "unknown";
    /* An idle pool does not notice that a drive was pulled. */
    if (is_absent)
        return "absent";
    return is_newcomer ? "rebuilding" : is_marked(row) ? "resilvering" : "online";
}

/* `place` has what the rows above say of it. */
static void add_member(struct layout *layout, struct array *pool, const struct row *row, struct member place,
                       bool is_newcomer)
{
    const char *was = text_after(row->remark, "was "), *path = was ? was : row->name;

    /* zfs-fuse leaves the first folder out. */
    if (text_starts(path, "disk/"))
        path = arena_printf(layout->arena, "/dev/%s", path);

    place.name = path;
    place.id = row->id ? row->id : was ? row->name : path;
    place.block = device_of(layout, row, path);
    place.counts = row->errors;
    place.state = state_of(layout->arena, row, !place.block && text_starts(path, "/dev/"), is_newcomer);
    *PUSH(layout->arena, &pool->members) = place;
}

/* The tree is the pool or a heading, its vdevs, their slots, and in a slot a drive or those that take turns. */
static void read_members(struct layout *layout, struct array *pool, const struct report *report)
{
    struct member place = {.slot = -1, .vdev = "unknown", .use = "data"};
    size_t replacing_depth = 0;

    for (size_t i = 1; i < report->rows.count; i++) {
        const struct row *row = &report->rows.items[i];
        size_t next_depth = i + 1 < report->rows.count ? row[1].depth : 0;
        bool is_leaf = next_depth <= row->depth;

        if (row->depth <= replacing_depth)
            replacing_depth = 0;
        if (!row->depth) {
            place.use = row->name;
            continue;
        }
        if (row->depth == 1)
            place.vdev = row->name;
        if (row->depth == 1 ||
            (row->depth == 2 && !text_matches_any(place.vdev, WORDS("replacing*", "spare*"))))
            place.slot += is_leaf || row->depth == 2 || !text_matches_any(row->name, WORDS(ZFS_GROUPS));
        if (!is_leaf && text_starts(row->name, "replacing"))
            replacing_depth = row->depth;
        place.being_replaced = replacing_depth > 0;
        bool is_hot_spare = next_depth < row->depth && (row->depth > 2 || text_starts(place.vdev, "spare"));
        if (is_leaf && !text_is(row->state, "INUSE"))
            add_member(layout, pool, row, place,
                       replacing_depth ? next_depth <= replacing_depth : is_hot_spare && is_marked(row));
    }
}

bool zfs_slot_works(const struct array *pool, const struct member *first)
{
    const struct member *end = pool->members.items + pool->members.count;

    for (const struct member *member = first; member < end && member->slot == first->slot; member++)
        if (member_works(member))
            return true;
    return false;
}

static void read_geometry(struct arena *a, struct array *pool)
{
    int64_t counted = -1;

    EACH (member, &pool->members) {
        if (!member_holds_data(member) || member->slot == counted)
            continue;
        counted = member->slot;
        pool->slots++;
        pool->missing += !zfs_slot_works(pool, member);
        const char *level = text_matches_any(member->vdev, WORDS(ZFS_GROUPS))
                                ? arena_strndup(a, member->vdev, strcspn(member->vdev, ":-"))
                                : "stripe";
        if (text_is(member->use, "data"))
            pool->level = !pool->level || text_is(pool->level, level) ? level : "mixed";
    }
}

static void name_states(struct arena *a, struct array *pool, const struct report *report)
{
    bool troubled = false, owes = false;

    if (text_in(report->state, WORDS("FAULTED", "UNAVAIL", "SUSPENDED", "OFFLINE", "REMOVED"))) {
        words_add(a, &pool->states, "offline");
        return;
    }
    bool known = text_in(report->state, WORDS("ONLINE", "DEGRADED")) && pool->members.count && report->errors;
    words_add(a, &pool->states, known ? "online" : "unreadable");
    if (pool->missing || text_is(report->state, "DEGRADED"))
        words_add(a, &pool->states, "degraded");
    EACH (row, &report->rows)
        troubled |= row->errors.read || row->errors.write || row->errors.checksum;
    EACH (member, &pool->members) {
        troubled |= !member_holds_data(member) && !text_in(member->state, WORDS("online", "spare"));
        owes |= text_in(member->state, WORDS("rebuilding", "resilvering"));
    }
    if (pool->running)
        words_add(a, &pool->states, pool->running == PROCESS_CHECK ? "checking" : "reconstructing");
    else if (owes)
        words_add(a, &pool->states, "need_recon");
    if (troubled)
        words_add(a, &pool->states, "device_errors");
    if (report->errors && !text_starts(report->errors, "No known data errors"))
        words_add(a, &pool->states, "data_errors");
}

static void add_pool(struct layout *layout, const struct report *report)
{
    struct arena *a = layout->arena;
    struct array *pool = PUSH(a, &layout->arrays);

    *pool = (struct array){&zfs_backend,
                           report->name,
                           .block = NEW(a, struct block),
                           .percent = -1,
                           .tuning = new_object(a),
                           .details = new_object(a),
                           .used_bytes = -1};
    *pool->block = (struct block){report->name, report->name, .unlisted = true};
    read_scan(a, pool, report->scan);
    read_members(layout, pool, report);
    read_geometry(a, pool);
    name_states(a, pool, report);
    put_text(pool->details, "pool_state", report->state);
    put_text(pool->details, "pool_status", report->advice);
    put_text(pool->details, "pool_errors", report->errors);
}

static bool is_closed(const struct member *member)
{
    return text_in(member->state, WORDS("offline", "faulty"));
}

/* ZFS does not look again at a drive that it has closed, so its name may be that of a device in other use. */
static void drop_stale_devices(struct layout *layout)
{
    struct lookup open = {0}, mounted = {0};

    EACH (mount, &layout->mounts)
        if (mount->number)
            lookup_add(layout->arena, &mounted, mount->number, mount);
    EACH (array, &layout->arrays)
        EACH (member, &array->members)
            if (member->block && !is_closed(member))
                lookup_add(layout->arena, &open, member->block->path, member);
    EACH (array, &layout->arrays)
        EACH (member, &array->members) {
            const struct block *block = member->block;

            if (array_is_pool(array) && block && is_closed(member) &&
                (lookup_find(&open, block->path) || block->holders.count ||
                 (block->number && lookup_find(&mounted, block->number))))
                member->block = NULL;
        }
}

void zfs_parse_status(struct layout *layout, const char *status, const char *ids)
{
    struct reports reports = parse_reports(layout->arena, status), with_ids = parse_reports(layout->arena, ids);
    struct lookup by_name = LOOKUP_BY(layout->arena, &with_ids, name);

    EACH (report, &reports) {
        take_ids(report, lookup_find(&by_name, report->name));
        add_pool(layout, report);
    }
    drop_stale_devices(layout);
}
