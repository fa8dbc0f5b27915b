#include "base/clock.h"
#include "base/formats/path.h"
#include "base/lookup.h"
#include "gate/tool/protection.h"
#include "host/causes/log_lines.h"
#include "host/kernel.h"
#include "redact/redact.h"
#include "toolsets/linux/system/changes.h"

#include <sys/stat.h>

#define NAMES_SHOWN 8
#define RUN_GAP_MS MINUTE_MS
#define SHUTDOWN_MS (2 * MINUTE_MS)

static struct event *add(struct arena *a, struct events *all, int64_t time_ms, const char *kind,
                         const char *what)
{
    struct event *event = PUSH(a, all);

    *event = (struct event){time_ms, time_ms, kind, .what = what, .count = 1};
    return event;
}

static void add_run(struct arena *a, struct events *all, int64_t first_ms, int64_t last_ms,
                    const struct words *moves)
{
    struct words shown = {moves->items, MIN(moves->count, NAMES_SHOWN)};

    if (moves->count)
        add(a, all, last_ms, "package",
            arena_printf(a, "%s%s", words_join(a, &shown, ", "),
                         moves->count > shown.count
                             ? arena_printf(a, ", and %zu more", moves->count - shown.count)
                             : ""))
            ->first_ms = first_ms;
}

void events_of_packages(struct arena *a, const char *printed, struct events *all)
{
    struct words lines = text_split(a, printed, "\n"), moves = {0};
    int64_t first_ms = 0, last_ms = 0, time_ms;

    EACH (line, &lines) {
        struct words f = text_split(a, *line, " ");

        if (f.count < 5)
            continue;
        if (text_is_digits(f.items[0]))
            time_ms = amount_in(f.items[0], 40) * 1000;
        else if (!clock_parse_moment(f.items[0], 0, &time_ms))
            continue;
        if (time_ms - last_ms > RUN_GAP_MS) {
            add_run(a, all, first_ms, last_ms, &moves);
            moves = (struct words){0};
            first_ms = time_ms;
        }
        last_ms = time_ms;
        const char *name = arena_strndup(a, f.items[2], strcspn(f.items[2], ":"));
        if (text_is(f.items[1], "upgrade"))
            words_addf(a, &moves, "%s %s -> %s", name, f.items[3], f.items[4]);
        else if (text_is(f.items[1], "install"))
            words_addf(a, &moves, "%s %s installed", name, f.items[4]);
        else
            words_addf(a, &moves, "%s %sd", name, f.items[1]);
    }
    add_run(a, all, first_ms, last_ms, &moves);
}

/* Programs rewrite these by themselves, or as copies of another. */
static const char *const restless[] = {"*-",        "*~",           "*.lock", "*.cache", "*/.updated",
                                       "/etc/mtab", "/etc/adjtime", "*.swp",  NULL};

void events_of_files(struct call *c, const char *printed, struct events *all)
{
    struct arena *a = c->arena;
    struct words lines = text_split(a, printed, "\n");
    struct word_set explained = {0};

    /* The folders come second: one has changed for a reason of its own only if nothing in it did just then. */
    for (int folders = 0; folders < 2; folders++)
        EACH (line, &lines) {
            struct words f = text_split(a, *line, " ");
            const char *path = strchr(*line, '/');

            if (f.count < 4 || !path)
                continue;
            int64_t changed = amount_in(f.items[0], 40), modified = amount_in(f.items[1], 40);
            mode_t mode = (mode_t)strtoul(f.items[2], NULL, 16);
            for (int64_t second = changed - 1; !folders && second <= changed + 1; second++)
                set_add(a, &explained, arena_printf(a, "%" PRId64 " %s", second, path_parent(a, path)));
            if (S_ISDIR(mode) != folders || text_matches_any(path, restless) ||
                name_is_hidden(c, RESOURCE_PATH, path) ||
                (folders && set_has(&explained, arena_printf(a, "%" PRId64 " %s", changed, path))))
                continue;
            add(a, all, changed * 1000, "file",
                changed > modified + 1 ? "got a new mode, owner or name"
                : S_ISLNK(mode)        ? "was linked"
                : folders              ? "was made, or lost an entry"
                                       : "was written")
                ->subject = path;
        }
}

static int64_t entry_ms(const json_t *entry, const char *clock)
{
    return amount_in(get_text(entry, clock), 60) / 1000;
}

static const char *verb_of(const json_t *entry)
{
    const char *id = get_text(entry, "MESSAGE_ID"), *message = get_text(entry, "MESSAGE");

    /* A one-shot unit is "Finished", and timers run those all day. */
    return text_is(id, MESSAGE_FAILED)                                                    ? "failed"
           : text_is(id, MESSAGE_STOPPED)                                                 ? "stopped"
           : text_is(id, MESSAGE_RELOADED)                                                ? "reloaded"
           : text_is(id, MESSAGE_STARTED) && message && !text_starts(message, "Finished") ? "started"
                                                                                          : NULL;
}

void events_of_units(struct call *c, const struct words *newest_first, const char *boot_id, struct events *all)
{
    struct arena *a = c->arena;
    json_t *entries = new_array(a), *booted = new_object(a), *ended = new_object(a);

    for (size_t at = newest_first->count; at--;) {
        json_t *entry = json_parse(a, bytes_of(newest_first->items[at]), NULL);
        const char *boot = get_text(entry, "_BOOT_ID");
        int64_t time_ms = entry_ms(entry, "__REALTIME_TIMESTAMP");

        if (!boot)
            continue;
        json_array_append(entries, entry);
        put_int(ended, boot, time_ms);
        if (!text_is(get_text(entry, "MESSAGE_ID"), MESSAGE_BOOTED) || get(booted, boot))
            continue;
        put_int(booted, boot, time_ms);
        if (!text_is(boot, boot_id))
            add(a, all, time_ms - entry_ms(entry, "__MONOTONIC_TIMESTAMP"), "boot", "The host booted");
    }
    EACH_ITEM (entry, entries) {
        const char *unit = get_text(entry, "UNIT"), *verb = verb_of(entry), *boot = get_text(entry, "_BOOT_ID");
        int64_t time_ms = entry_ms(entry, "__REALTIME_TIMESTAMP");
        bool is_routine = time_ms <= get_int(booted, boot) ||
                          (!text_is(boot, boot_id) && time_ms > get_int(ended, boot) - SHUTDOWN_MS);

        if (!unit || !verb || name_is_hidden(c, RESOURCE_SERVICE, unit))
            continue;
        if (text_is(verb, "failed") ||
            (!is_routine && text_matches_any(unit, WORDS("*.service", "*.timer", "*.mount")) &&
             !text_matches_any(unit, WORDS("user@*", "user-runtime-dir@*", "run-*", "var-lib-docker-*",
                                           "systemd-timedated.*", "systemd-hostnamed.*", "opsgate-*"))))
            add(a, all, time_ms, "unit", verb)->subject = unit;
    }
}

static void add_sudo(struct arena *a, struct events *all, int64_t time_ms, const char *message)
{
    const char *command = strstr(message, "COMMAND=") + strlen("COMMAND="), *as = strstr(message, "; USER=");
    const char *shell = strstr(command, "/sh -s ");
    bool was_refused = strstr(message, "NOT in sudoers") || strstr(message, "not allowed") ||
                       strstr(message, "incorrect password") || strstr(message, "password is required");

    as = as ? as + strlen("; USER=") : "root";
    add(a, all, time_ms, "sudo",
        !was_refused && shell && text_is_digits(shell + strlen("/sh -s "))
            ? "opened a root shell in the way that opsgate does"
            : arena_printf(a, "%s as %.*s: %s", was_refused ? "was refused" : "ran", (int)strcspn(as, " "), as,
                           line_shortened(a, redact(a, bytes_of(command)).data)))
        ->by = arena_strndup(a, message, strcspn(message, " "));
}

void events_of_logins(struct arena *a, const char *printed, struct events *all)
{
    struct words lines = text_split(a, printed, "\n");

    EACH (line, &lines) {
        struct words f = text_split(a, *line, " ");
        const char *colon = strstr(*line, ": "), *message = colon ? text_trim(a, colon + 1) : NULL;
        int64_t time_ms = amount_in(*line, 40) * 1000;

        if (f.count < 4 || !message)
            continue;
        if (text_starts(f.items[2], "sshd") && f.count >= 9 && text_is(f.items[3], "Accepted"))
            add(a, all, time_ms, "login", arena_printf(a, "logged in from %s by %s", f.items[8], f.items[4]))
                ->by = f.items[6];
        else if (text_starts(f.items[2], "sudo") && strstr(message, "COMMAND="))
            add_sudo(a, all, time_ms, message);
        else if (!text_starts(f.items[2], "sshd"))
            add(a, all, time_ms, "account",
                arena_printf(a, "%.*s: %s", (int)strcspn(f.items[2], "[:"), f.items[2],
                             line_shortened(a, redact(a, bytes_of(message)).data)));
    }
}
