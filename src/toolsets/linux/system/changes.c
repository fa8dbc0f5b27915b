/* system_get_changes: one short timeline from the host's own traces and from opsgate's record. */
#include "toolsets/linux/system/changes.h"

#include "base/clock.h"
#include "base/lookup.h"
#include "gate/tool/caller.h"
#include "host/kernel.h"
#include "store/audit/audit.h"
#include "toolsets/linux/linux.h"
#include "transport/shell/survey.h"

#define UNIT_ENTRIES 5000
#define RECORDS_READ 2000
#define SLACK_MS 2000
#define FILES_SHOWN 6

struct changes_args {
    const struct host *host;
    const char *since, *kind;
    int64_t limit, offset;
    int64_t since_ms, ahead_ms; /* of the host's clock */
    struct events events;
};

static struct survey *take_survey(struct call *c, struct changes_args *a)
{
    struct survey *s = survey_new(c->w, a->host);
    const char *since = arena_printf(c->arena, "%" PRId64, a->since_ms / 1000),
               *minutes =
                   arena_printf(c->arena, "%" PRId64, MAX(clock_now_ms() - a->since_ms, 0) / MINUTE_MS + 1);

    survey_want_files(s, WORDS("/proc/stat", "/proc/sys/kernel/random/boot_id"));
    survey_want(s, "date", &(struct command){WORDS("date", "+%s")});
    survey_want(s, "id", &(struct command){WORDS("id", "-u")});
    survey_want(s, "Files", &(struct command){WORDS(minutes), changes_files_sh});
    survey_want(s, "Packages", &(struct command){WORDS(since), changes_packages_sh});
    survey_want(s, "Logins", &(struct command){WORDS(since), changes_logins_sh});
    survey_want(s, "Units",
                &(struct command){WORDS(
                    "journalctl", "--quiet", "--output=json", "--output-fields=MESSAGE,MESSAGE_ID,UNIT",
                    arena_printf(c->arena, "--since=@%s", since), "--reverse",
                    arena_printf(c->arena, "--lines=%d", UNIT_ENTRIES), "_PID=1", "MESSAGE_ID=" MESSAGE_STARTED,
                    "MESSAGE_ID=" MESSAGE_STOPPED, "MESSAGE_ID=" MESSAGE_RELOADED, "MESSAGE_ID=" MESSAGE_FAILED,
                    "MESSAGE_ID=" MESSAGE_BOOTED)});
    int64_t began_ms = clock_now_ms();
    if (!survey_take(s, 45000))
        return NULL;
    const struct output *date = survey_output(s, "date");
    int64_t theirs_ms = date && date->status == 0 ? amount_in(date->out.data, 40) * 1000 : began_ms;
    /* Within the time that the survey took, the two clocks cannot be told apart. */
    a->ahead_ms = theirs_ms > clock_now_ms() || theirs_ms < began_ms - 1000 ? theirs_ms - began_ms : 0;
    return s;
}

static const char *source(struct call *c, const struct survey *s, const char *key, const char *label)
{
    const char *printed = survey_text(s, key);

    if (!printed)
        note(c, "The timeline lacks %s. %s", label, work_clear_error(c->w));
    return printed;
}

static void read_host(struct call *c, struct changes_args *a, const struct survey *s)
{
    struct arena *arena = c->arena;
    struct words id = text_split(arena, survey_file(s, "/proc/sys/kernel/random/boot_id"), "-");
    int64_t boot_ms = amount_in(text_value(arena, survey_file(s, "/proc/stat"), "btime", ' '), 40) * 1000;
    const char *logins = source(c, s, "Logins", "logins, units and earlier boots");
    struct words units = text_split(arena, logins ? source(c, s, "Units", "units") : NULL, "\n");
    const struct output *account = survey_output(s, "id");

    if (boot_ms)
        *PUSH(arena, &a->events) =
            (struct event){boot_ms, boot_ms, "boot", .what = "The host booted", .count = 1};
    if (units.count >= UNIT_ENTRIES)
        note(c, "Only the latest %d events of units were read.", UNIT_ENTRIES);
    if (account && !text_starts(account->out.data, "0\n"))
        note(c, "Without root, files in closed folders are not seen.");
    events_of_packages(arena, source(c, s, "Packages", "packages"), &a->events);
    events_of_files(c, source(c, s, "Files", "files"), &a->events);
    events_of_units(c, &units, words_join(arena, &id, ""), &a->events);
    events_of_logins(arena, logins, &a->events);
}

static int64_t time_of(const json_t *record)
{
    int64_t ms = 0;

    clock_parse_moment(get_text(record, "time"), 0, &ms);
    return ms;
}

/* Whether the plan names what the event is about. A unit may be named without its type. */
static bool is_its_doing(struct arena *a, const struct event *event, const json_t *intent, const char *changes)
{
    if (text_is(event->kind, "package"))
        return text_starts(get_text(intent, "tool"), "package_");
    return event->subject && !text_is(event->what, "failed") &&
           strstr(changes, arena_printf(a, "\"%s\"", event->subject));
}

static void add_own(struct call *c, struct changes_args *a, const json_t *intent, const json_t *outcome,
                    bool is_shown)
{
    struct arena *arena = c->arena;
    int64_t from_ms = time_of(intent) + a->ahead_ms,
            to_ms = (outcome ? time_of(outcome) : clock_now_ms()) + a->ahead_ms;
    const char *changes = json_compact(arena, get(intent, "changes")), *ended = get_text(outcome, "outcome"),
               *plan_id = is_shown ? get_text(intent, "plan_id") : NULL;

    EACH (event, &a->events) {
        if (event->by || text_is(event->kind, "boot") || event->first_ms < from_ms - SLACK_MS ||
            event->time_ms > to_ms + SLACK_MS)
            continue;
        event->plan_id = plan_id;
        if (!is_its_doing(arena, event, intent, changes))
            continue;
        /* The plan's line says it already, but for the versions of packages. */
        event->by = "opsgate";
        event->count = text_is(event->kind, "package") || !is_shown || a->kind;
    }
    *PUSH(arena, &a->events) = (struct event){
        to_ms,
        from_ms,
        "opsgate",
        .what = !is_shown ? "Another principal made a change"
                          : arena_printf(arena, "%s of %s%s: %.200s", get_text(intent, "tool"),
                                         get_text(intent, "principal"),
                                         text_is(ended, "ok")
                                             ? ""
                                             : arena_printf(arena, " (%s)", ended ? ended : "no outcome yet"),
                                         get_text(intent, "message") ? get_text(intent, "message") : ""),
        "opsgate",
        plan_id,
        1};
}

static bool read_record(struct call *c, struct changes_args *a)
{
    struct audit_filter every = {.host = a->host->name,
                                 .since_ms = a->since_ms,
                                 .limit = RECORDS_READ,
                                 .without_reads = true},
                        own = every;
    json_t *records = audit_find(c->w, c->store, &every), *outcomes = new_object(c->arena);
    json_t *visible = !records || caller_sees_all(c->caller)         ? records
                      : caller_confine_search(c->w, c->caller, &own) ? audit_find(c->w, c->store, &own)
                                                                     : NULL;
    struct word_set shown = {0};

    if (!visible)
        return false;
    if (json_array_size(records) == RECORDS_READ)
        note(c, "Only opsgate's latest %d records were read.", RECORDS_READ);
    EACH_ITEM (record, visible)
        set_add(c->arena, &shown, get_text(record, "plan_id"));
    /* The newest come first, so the last that is met before an intent is the one that followed it. */
    EACH_ITEM (record, records) {
        const char *plan_id = get_text(record, "plan_id"), *outcome = get_text(record, "outcome");

        if (plan_id && text_in(outcome, WORDS("ok", "failed", "unknown")))
            put(outcomes, plan_id, record);
        else if (plan_id && text_is(outcome, "intent") && json_array_size(get(record, "changes")))
            add_own(c, a, record, get(outcomes, plan_id), set_has(&shown, plan_id));
    }
    return true;
}

static int newest_first(const void *one, const void *other)
{
    const struct event *a = one, *b = other;

    if (a->time_ms != b->time_ms)
        return (a->time_ms < b->time_ms) - (a->time_ms > b->time_ms);
    return a->subject && b->subject ? strcmp(a->subject, b->subject) : !a->subject - !b->subject;
}

/* What happened again and again is told once, at its latest time. */
static void fold_repeats(struct arena *a, struct events *all)
{
    struct lookup latest = {0};

    EACH (event, all) {
        const char *key = arena_printf(a, "%s\n%s\n%s\n%s", event->kind, event->subject ? event->subject : "",
                                       event->what, event->by ? event->by : "");
        struct event *same = lookup_find(&latest, key);

        if (!event->count || text_in(event->kind, WORDS("boot", "opsgate")))
            continue;
        if (!same) {
            lookup_add(a, &latest, key, event);
            continue;
        }
        same->count++;
        same->first_ms = event->first_ms;
        event->count = 0;
    }
}

/* Many files within a few seconds are one act, such as an installation or a run of Ansible. */
static void fold_files(struct arena *a, struct events *all)
{
    for (size_t from = 0, to; from < all->count; from = MAX(to, from + 1)) {
        struct event *first = &all->items[from];
        struct words paths = {0};
        int64_t reached_ms = first->time_ms;

        for (to = from; text_is(first->kind, "file") && first->count && to < all->count &&
                        all->items[to].time_ms >= reached_ms - SLACK_MS;
             to++)
            if (text_is(all->items[to].kind, "file") && all->items[to].count &&
                text_is(all->items[to].by, first->by)) {
                words_add(a, &paths, all->items[to].subject);
                reached_ms = all->items[to].time_ms;
            }
        if (paths.count <= FILES_SHOWN)
            continue;
        for (size_t at = from + 1; at < to; at++)
            if (text_is(all->items[at].kind, "file") && text_is(all->items[at].by, first->by))
                all->items[at].count = 0;
        first->subject = NULL;
        first->what = arena_printf(a, "%zu files changed, such as %s", paths.count,
                                   words_join(a, &(struct words){paths.items, FILES_SHOWN}, ", "));
    }
}

static void put_event(struct arena *a, json_t *row, const struct event *event)
{
    put_text(row, "time", clock_iso_seconds(a, event->time_ms / 1000));
    put_text(row, "kind", event->kind);
    put_printf(row, "what", "%s%s%s", event->subject ? event->subject : "", event->subject ? " " : "",
               event->what);
    /* An account of the host may have the name opsgate too. */
    put_text(row, text_in(event->kind, WORDS("login", "sudo")) ? "user" : "by", event->by);
    if (event->count > 1) {
        put_int(row, "times", (int64_t)event->count);
        put_text(row, "first", clock_iso_seconds(a, event->first_ms / 1000));
    }
    put_text(row, event->by ? "plan_id" : "during_plan", event->plan_id);
}

static bool changes_run(struct call *c, void *args)
{
    struct changes_args *a = args;
    json_t *rows = new_array(c->arena);
    size_t own = 0;

    a->since_ms = MAX(moment_ms(a->since), 1000);
    const struct survey *s = take_survey(c, a);
    if (!s)
        return false;
    read_host(c, a, s);
    if (!read_record(c, a))
        return false;
    EACH (event, &a->events)
        if (event->time_ms < a->since_ms / 1000 * 1000 + MIN(a->ahead_ms, 0) ||
            (a->kind && !text_is(a->kind, event->kind)))
            event->count = 0;
    SORT(&a->events, newest_first);
    if (!a->kind) {
        fold_repeats(c->arena, &a->events);
        fold_files(c->arena, &a->events);
    }
    EACH (event, &a->events)
        if (event->count) {
            put_event(c->arena, push_object(rows), event);
            own += text_is(event->by, "opsgate") && !text_in(event->kind, WORDS("login", "sudo"));
        }
    if (llabs(a->ahead_ms) > MINUTE_MS)
        note(c, "The times are the host's, whose clock is %" PRId64 " s off.", a->ahead_ms / 1000);
    say(c, "%zu event%s on %s since %s, the newest first; %zu by opsgate.", json_array_size(rows),
        plural(json_array_size(rows)), a->host->name, clock_iso_seconds(c->arena, a->since_ms / 1000), own);
    result_page(c, "changes", rows, a->offset, a->limit);
    return true;
}

const struct tool tool_system_get_changes = {
    .name = "system_get_changes",
    .summary = "What changed on a host, as one timeline: packages, /etc, units, logins, sudo, boots, opsgate.",
    .example = "{\"host\":\"local\",\"since\":\"2h\"}",
    .tier = TIER_GREEN,
    PARAMS(struct changes_args, {HOST_FIELD(struct changes_args)},
           {FIELD(struct changes_args, since), .syntax = syntax_moment, .preset = "24h",
            .help = "ISO time, or an age: 2h."},
           {FIELD(struct changes_args, kind),
            .choices = WORDS("package", "file", "unit", "login", "sudo", "account", "boot", "opsgate"),
            .help = "Only these, unfolded."},
           {FIELD(struct changes_args, limit), .min = 1, .max = 1000, .preset = "30", .help = "At most 1000."},
           {OFFSET_FIELD(struct changes_args)}),
    .run = changes_run,
};
