#include "transport/ansible/halt.h"

#include "base/system/fs.h"
#include "transport/shell/host.h"

#include <signal.h>

struct family {
    pid_t *items;
    size_t count;
};

static bool is_member(const struct family *family, int64_t pid)
{
    return ANY(member, family, *member == pid);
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

    if (!host_run(&aside, host, &(struct command){WORDS(id), ansible_sweep_sh, .timeout_ms = 25000}, &said))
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
