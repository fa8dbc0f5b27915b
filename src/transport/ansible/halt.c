#include "transport/ansible/halt.h"

#include "base/system/fs.h"
#include "transport/shell/host.h"

#include <signal.h>

/*
 * A task's processes have the run's id in their environment or arguments, or descend from one that has. The
 * brackets keep grep from finding itself, and what this script descends from is spared.
 */
static const char sweep_script[] =
    "id=$1 known=\n"
    "look() {\n"
    "  marked=$(grep -lsa \"OPSGATE_RU[N]=$id\" /proc/[0-9]*/environ /proc/[0-9]*/cmdline | cut -d/ -f3)\n"
    "  known=$(cat /proc/[0-9]*/stat 2>/dev/null | awk -v self=$$ -v seeds=\"$(echo $marked $known)\" '\n"
    "    { pid = $1; sub(/.*\\) /, \"\"); if ($1 != \"Z\") parent[pid] = $2 }\n"
    "    END {\n"
    "      for (p = self; p in parent; p = parent[p]) spared[p]\n"
    "      for (n = split(seeds, list, \" \"); n; n--) seed[list[n]]\n"
    "      for (pid in parent)\n"
    "        for (p = pid; (p in parent) && !(p in spared); p = parent[p]) if (p in seed) { print pid; break "
    "}\n"
    "    }') || exit 2\n"
    "  [ -n \"$known\" ] || exit 0\n"
    "}\n"
    "look; kill -TERM $known; kill -CONT $known\n"
    "for round in 1 2 3; do look; sleep 1; done\n"
    "for round in 1 2 3; do look; kill -KILL $known; sleep 1; done\n"
    "look; echo $known; exit 1\n";

struct family {
    pid_t *items;
    size_t count;
};

static bool is_member(const struct family *family, int64_t pid)
{
    EACH (member, family)
        if (*member == pid)
            return true;
    return false;
}

static int64_t parent_of(const char *stat_file)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct bytes text;
    const char *after_name = fs_read(&scratch, stat_file, 4 * KIB, &text) == 0 ? strrchr(text.data, ')') : NULL;

    return after_name && strlen(after_name) > 4 ? text_int(after_name + 4) : 0;
}

static bool freeze_children(struct arena *a, struct family *family)
{
    size_t before = family->count;
    struct words stats = fs_glob(a, "/proc", "[0-9]*/stat");

    EACH (stat, &stats) {
        pid_t pid = (pid_t)text_int(*stat + strlen("/proc/"));

        if (!is_member(family, pid) && is_member(family, parent_of(*stat)))
            kill(*PUSH(a, family) = pid, SIGSTOP);
    }
    return family->count > before;
}

/* Frozen, a process can neither start another nor reap one, so the list is whole and its ids stay true. */
static struct family freeze(struct arena *a, pid_t root)
{
    struct family family = {0};

    kill(*PUSH(a, &family) = root, SIGSTOP);
    for (int round = 0; round < 64 && freeze_children(a, &family);)
        round++;
    return family;
}

static const char *sweep(struct arena *a, const struct host *host, const char *id)
{
    struct work aside = {a};
    struct output said;

    if (!host_run(&aside, host, &(struct command){WORDS(id), sweep_script, .timeout_ms = 25000}, &said))
        return aside.failure.message;
    if (said.status == 0)
        return NULL;
    return said.out.length ? arena_printf(a, "The processes %s did not end.", text_trim(a, said.out.data))
                           : "Its processes could not be listed.";
}

const char *ansible_halt(struct arena *a, pid_t controller, const struct host *host, const char *id)
{
    /* Ansible takes a task's death for a failure, and under ignore_errors would go on to the next. */
    freeze(a, controller);
    const char *survivors = sweep(a, host, id);
    struct family family = freeze(a, controller);

    for (size_t at = family.count; at > 0; at--)
        kill(family.items[at - 1], SIGKILL);
    return survivors;
}
