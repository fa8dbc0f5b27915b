#include "host/revert/revert.h"

#include "base/clock.h"
#include "base/digest.h"

#define DEFINE_SUM "sum() { if [ -f \"$1\" ]; then sha256sum <\"$1\"; else echo absent; fi; }\n"
/* A file that still has its inode is put back in place, for the sake of its hard links and bind mounts. */
#define DEFINE_OVERWRITE \
    "overwrite() {\n" \
    "  [ \"$(sum \"$1\")\" = \"$(sum \"$2\")\" ] || cat \"$2\" >\"$1\" || return\n" \
    "  [ \"$(stat -c '%u:%g %a' \"$1\")\" = \"$(stat -c '%u:%g %a' \"$2\")\" ] ||\n" \
    "    { chown \"$(stat -c %u:%g \"$2\")\" \"$1\" && chmod \"$(stat -c %a \"$2\")\" \"$1\"; }\n" \
    "}\n"

/*
 * A saved file is a folder with its `path` and, unless it was absent, a `copy`. An unproven one also has the
 * `sum` of what we wrote, and is put back only over that. Whoever makes the folder `decided` first wins, so a
 * revert and a confirmation never both happen.
 */
static const char revert_script[] = DEFINE_SUM DEFINE_OVERWRITE
    "cd \"${0%/*}\" || exit; [ \"$1\" = now ] || while sleep \"$1\" && rm postponed 2>/dev/null; do :; done\n"
    "mkdir decided 2>/dev/null || exit 0\n"
    "whole=yes\n"
    "for saved in saved/* $(sed 's|$|/*|' proves may-involve); do\n"
    "  [ -f \"$saved/path\" ] || continue\n"
    "  path=$(cat \"$saved/path\")\n"
    "  if [ -f \"$saved/sum\" ] && [ \"$(cat \"$saved/sum\")\" != \"$(sum \"$path\")\" ]; then :\n"
    "  elif [ -s \"$saved/inode\" ] && [ \"$(cat \"$saved/inode\")\" = \"$(stat -c %d:%i \"$path\")\" ]; then\n"
    "    overwrite \"$path\" \"$saved/copy\" || whole=\n"
    "  elif [ -e \"$saved/copy\" ] || [ -h \"$saved/copy\" ]; then\n"
    "    cp -a \"$saved/copy\" \"$path.opsgate\" && { [ ! -d \"$path\" ] || rm -rf \"$path\"; } &&\n"
    "      mv -f \"$path.opsgate\" \"$path\" || whole=\n"
    "  else rm -rf \"$path\" || whole=; fi\n"
    "  rm -rf \"$saved\"\n"
    "done\n"
    "sh ./then || whole=\n"
    "echo \"$whole\" >reverted\n";

/* systemd may kill a login's processes when it ends, so under systemd the timer is a unit of its own. */
static const char arm_script[] =
    "set -e; umask 077; folder=$1 seconds=$2 script=$3 then=$4 proves=$5 may_involve=$6; shift 6\n"
    "mkdir -p \"$folder/saved\"; cd \"$folder\"; trap 'rm -rf \"$folder\"' EXIT\n"
    "for path; do\n"
    "  saved=saved/$(printf %s \"$path\" | sha256sum | cut -c1-32); mkdir \"$saved\"; printf %s \"$path\" "
    ">\"$saved/path\"\n"
    "  if [ -f \"$path\" ] && [ ! -h \"$path\" ]; then stat -c %d:%i \"$path\" >\"$saved/inode\"; fi\n"
    "  if [ -e \"$path\" ] || [ -h \"$path\" ]; then cp -a \"$path\" \"$saved/copy\"; fi\n"
    "done\n"
    "printf %s \"$script\" >run; printf 'umask 022\\n%s\\n' \"$then\" >then\n"
    "kept() { for name; do echo \"" HOST_WORK_FOLDER "/unproven-$name\"; done; }\n"
    "kept $proves >proves; kept $may_involve >may-involve\n"
    "if [ -d /run/systemd/system ]; then\n"
    "  systemd-run --quiet --collect --unit \"opsgate-${folder##*/}\" --setenv PATH=\"$PATH\" /bin/sh "
    "\"$folder/run\" \"$seconds\"\n"
    "else command -v setsid >/dev/null || setsid; setsid sh \"$folder/run\" \"$seconds\" </dev/null >/dev/null "
    "2>&1 & fi\n"
    "trap - EXIT\n";

/* Prints "kept", "reverted" or "partly". */
static const char decide_script[] =
    "cd \"$1\" || exit\n"
    "if [ \"$2\" = revert ]; then sh \"$1/run\" now >&2\n"
    "elif [ \"$2\" != look ] && mkdir decided 2>/dev/null; then\n"
    "  [ \"$2\" = confirm ] && rm -rf $(cat proves)\n"
    "  echo kept\n"
    "fi\n"
    "if [ -f reverted ]; then [ -n \"$(cat reverted)\" ] && echo reverted || echo partly; fi\n";

static const char tidy_script[] = "[ -d /run/systemd/system ] && systemctl kill --signal KILL "
                                  "\"opsgate-${1##*/}\" 2>/dev/null; rm -rf \"$1\"\n";

/* After several writes in a row, the copy from before the first is the one that is known to work. */
static const char keep_script[] =
    DEFINE_SUM "set -e; umask 077; kept=" HOST_WORK_FOLDER "/unproven-$2; mkdir -p \"$kept\"; cd \"$1/saved\"\n"
               "for saved in *; do\n"
               "  if [ \"$(cat \"$kept/$saved/sum\" 2>/dev/null)\" != \"$(sum \"$saved/copy\")\" ]; then\n"
               "    rm -rf \"$kept/$saved\"; cp -a \"$saved\" \"$kept/\"\n"
               "  fi\n"
               "  sum \"$(cat \"$saved/path\")\" >\"$kept/$saved/sum\"\n"
               "done\n";

bool revert_arm(struct work *w, const struct host *host, const struct revert_plan *plan, struct revert *ret)
{
    struct arena *a = w->arena;
    const char *folder = arena_printf(a, HOST_WORK_FOLDER "/revert-%s", random_hex(a, 6));
    struct words proves = words_of(a, plan->proves), may_involve = words_of(a, plan->may_involve);
    struct words argv = words_of(a, WORDS(folder, arena_printf(a, "%" PRId64, host->revert_ms / 1000),
                                          revert_script, plan->then ? plan->then : ":",
                                          words_join(a, &proves, " "), words_join(a, &may_involve, " ")));

    words_add_all(a, &argv, plan->files);
    if (!host_must(w, host, &(struct command){words_argv(a, &argv), arm_script, .changes = true}, NULL))
        return fail(
            w, ERR_FAILED,
            "Nothing was changed, because the revert that guards against a lock-out could not be armed. %s" NEXT
            "%s",
            w->failure.message, w->failure.hint);
    *ret = (struct revert){folder, clock_steady_ms() + host->revert_ms};
    return true;
}

/* The verdict, "" while there is none, or NULL when the host was not reached. Never disturbs the caller's
 * failure. */
static const char *decide(struct work *w, const struct host *host, const struct revert *revert,
                          const char *wish, bool new_login)
{
    struct work aside = work_aside(w);
    struct output said;

    if (!host_must(&aside, host,
                   &(struct command){WORDS(revert->folder, wish), decide_script, .changes = true,
                                     .own_connection = new_login, .timeout_ms = 120000},
                   &said))
        return NULL;
    const char *verdict = text_trim(w->arena, said.out.data);
    if (*verdict)
        host_run(&aside, host, &(struct command){WORDS(revert->folder), tidy_script, .changes = true}, &said);
    return verdict;
}

bool revert_now(struct work *w, const struct host *host, const struct revert *revert)
{
    return text_is(decide(w, host, revert, "revert", false), "reverted");
}

bool revert_postpone(struct work *w, const struct host *host, struct revert *revert)
{
    static const char script[] = "cd \"$1\" && : >postponed && [ ! -d decided ]";
    struct work aside = work_aside(w);

    if (!host_must(&aside, host,
                   &(struct command){WORDS(revert->folder), script, .timeout_ms = 15000, .changes = true},
                   NULL))
        return false;
    revert->fires_ms = clock_steady_ms() + 2 * host->revert_ms;
    return true;
}

void revert_drop(struct work *w, const struct host *host, const struct revert *revert)
{
    decide(w, host, revert, "drop", false);
}

bool revert_keep_unproven(struct work *w, const struct host *host, const struct revert *revert,
                          const char *name)
{
    return host_must(w, host, &(struct command){WORDS(revert->folder, name), keep_script, .changes = true},
                     NULL);
}

/* Where no connection is left to ask on, the timer does it, and a new login sees that. */
static const char *see_reverted(struct work *w, const struct host *host, const struct revert *revert)
{
    const char *verdict = decide(w, host, revert, "revert", false);

    while ((!verdict || !*verdict) && clock_steady_ms() < revert->fires_ms + 60000) {
        clock_sleep_ms(2000);
        verdict = decide(w, host, revert, "look", true);
    }
    return verdict;
}

bool revert_await(struct work *w, const struct host *host, const struct revert *revert)
{
    return text_is(see_reverted(w, host, revert), "reverted");
}

bool revert_confirm(struct work *w, const struct host *host, const struct host *host_before,
                    const struct revert *revert)
{
    /* Half of the time is for getting in; a daemon that restarts needs a moment. */
    int64_t give_up = clock_steady_ms() + MIN((revert->fires_ms - clock_steady_ms()) / 2, 20000);
    const char *verdict;

    while (!(verdict = decide(w, host, revert, "confirm", true)) && clock_steady_ms() < give_up)
        clock_sleep_ms(1000);
    if (text_is(verdict, "kept"))
        return true;
    if (!verdict || !*verdict)
        verdict = see_reverted(w, host_before, revert);
    if (text_is(verdict, "reverted"))
        return fail(w, ERR_FAILED,
                    "No new login to %s got in after the change, so it was reverted." NEXT
                    "The change would have locked opsgate out. Correct it and try again.",
                    host->name);
    return fail(w, ERR_OUTCOME_UNKNOWN,
                "No new login to %s got in after the change, and its revert %s." NEXT
                "Check the host, from its console if need be. The revert's files are in %s.",
                host->name, text_is(verdict, "partly") ? "did not fully work" : "could not be seen",
                revert->folder);
}
