#include "transport/boot.h"

#include "base/clock.h"

/* On a login of its own, since a kept connection to a machine that was reset hangs. */
bool boot_id(struct work *w, const struct host *host, const char **ret)
{
    struct output said;

    if (!host_must(w, host,
                   &(struct command){WORDS("cat", "/proc/sys/kernel/random/boot_id"), .own_connection = true},
                   &said))
        return false;
    *ret = text_trim(w->arena, said.out.data);
    return **ret || fail(w, ERR_FAILED, "%s has no boot id." NEXT "Check that /proc is mounted.", host->name);
}

bool boot_await_new(struct work *w, const struct host *host, const char *before, int64_t timeout_ms)
{
    int64_t end_ms = clock_steady_ms() + timeout_ms;
    const char *trouble;

    do {
        SCOPED(arena_done) struct arena scratch = {0};
        struct work aside = {&scratch};
        const char *now;

        if (boot_id(&aside, host, &now) && !text_is(now, before)) {
            hosts_hang_up(0);
            return true;
        }
        trouble = arena_strdup(w->arena, aside.failure.message);
    } while (clock_steady_ms() < end_ms && work_sleep(w, 1000));
    if (trouble)
        return fail(w, ERR_OUTCOME_UNKNOWN,
                    "%s has not been seen back from its reboot. %s" NEXT
                    "It may still be booting. If it stays away, look at its console.",
                    host->name, trouble);
    return fail(
        w, ERR_OUTCOME_UNKNOWN,
        "%s still answers with its old boot id, so it has not rebooted yet." NEXT
        "It may be slow to shut down, or may have ignored the request. Look at its uptime before trying again.",
        host->name);
}
