#include "host/boot.h"

#include "base/clock.h"
#include "host/wait.h"

struct boot {
    const char *id;
    int64_t began_ms; /* on our steady clock, and never later than it really did */
};

/* On a login of its own, since a kept connection to a machine that was reset hangs. */
static bool read_boot(struct work *w, const struct host *host, struct boot *ret)
{
    int64_t asked_ms = clock_steady_ms();
    struct output said;

    if (!host_must(w, host,
                   &(struct command){WORDS("cat", "/proc/sys/kernel/random/boot_id", "/proc/uptime"),
                                     .own_connection = true},
                   &said))
        return false;
    struct words fields = text_split(w->arena, said.out.data, " \n");
    double uptime;
    if (fields.count < 2 || !text_to_real(fields.items[1], &uptime) || uptime < 0 || uptime > 1e12)
        return fail(w, ERR_FAILED, "%s tells no boot id and uptime." NEXT "Check its /proc.", host->name);
    *ret = (struct boot){fields.items[0], asked_ms - (int64_t)(uptime * 1000)};
    return true;
}

struct boot_mark boot_mark(struct arena *a, const struct host *host)
{
    struct boot boot;
    const char *id = read_boot(&(struct work){a}, host, &boot) ? boot.id : NULL;

    return (struct boot_mark){id, clock_steady_ms()};
}

bool boot_await_new(struct work *w, const struct host *host, const struct boot_mark *mark, int64_t timeout_ms)
{
    const char *trouble = NULL;

    for (struct wait wait = wait_for(timeout_ms, 1000, 1000); wait_next(w, &wait);) {
        SCOPED(arena_done) struct arena scratch = {0};
        struct work aside = {&scratch};
        struct boot now;

        if (read_boot(&aside, host, &now) &&
            (mark->id ? !text_is(now.id, mark->id) : now.began_ms > mark->made_ms)) {
            hosts_hang_up(0);
            return true;
        }
        trouble = arena_strdup(w->arena, aside.failure.message);
    }
    if (trouble)
        return fail(w, ERR_OUTCOME_UNKNOWN,
                    "%s has not been seen back from its reboot. %s" NEXT
                    "It may still be booting. If it stays away, look at its console.",
                    host->name, trouble);
    return fail(
        w, ERR_OUTCOME_UNKNOWN,
        "%s is still in the boot that it was in before, so it has not rebooted yet." NEXT
        "It may be slow to shut down, or may have ignored the request. Look at its uptime before trying again.",
        host->name);
}
