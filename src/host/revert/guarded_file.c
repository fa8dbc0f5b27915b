#include "host/revert/guarded_file.h"

#include "transport/shell/host.h"

void guarded_file_warn(struct call *c, const struct host *host, const struct lockout_risk *risk)
{
    plan_risks_lockout(c);
    if (!host->ssh)
        plan_warn(c,
                  "This file is part of the %s set-up. No new login can prove that access to this host still "
                  "works, so a lock-out is not reverted.",
                  risk->what);
    else
        plan_warn(c, "This file is part of the %s set-up. It is put back unless a new SSH login gets in%s",
                  risk->what,
                  risk->takes_effect_at_once ? "."
                                             : ", now and when opsgate next reloads or restarts its "
                                               "service. A reboot before that is not guarded.");
}

bool guarded_file_check(struct call *c, const struct host *host, const struct lockout_risk *risk,
                        const char *path)
{
    struct output said;

    if (!risk->check)
        return true;
    return host_run(c->w, host, &(struct command){WORDS(path), risk->check}, &said) &&
           (said.status == 0 ||
            fail(c->w, ERR_FAILED,
                 "The check of the %s set-up refuses the new content: %.1000s" NEXT "Correct it and try again.",
                 risk->what, text_trim(c->arena, said.err.data)));
}
