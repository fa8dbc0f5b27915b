#include "fuzz.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* Up to truncation, which older headers do not name; without running a file and the two kinds of reading. */
#define WRITING UINT64_C(0x7ff2)

#define REFUSE(call) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)

static bool write_only_in(const char *folder)
{
    struct landlock_ruleset_attr handled = {WRITING};
    SCOPED(fd_done) int rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    SCOPED(fd_done) int place = open(folder, O_PATH | O_CLOEXEC);
    struct landlock_path_beneath_attr allowed = {WRITING, place};

    return syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &allowed, 0) == 0 &&
           syscall(SYS_landlock_restrict_self, rules, 0) == 0;
}

bool confine(const char *folder)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        REFUSE(execve),
        REFUSE(execveat),
        REFUSE(socket),
        REFUSE(connect),
        REFUSE(kill),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };

    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && write_only_in(folder) &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(filter), filter}) == 0;
}
