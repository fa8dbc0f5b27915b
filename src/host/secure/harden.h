/*
 * Key logins only, fail2ban, and perhaps another SSH port. harden_prepare() comes first. Work that has its
 * approval already leaves harden_plan() out.
 */
#pragma once

#include "host/secure/jail.h"

struct hardening {
    const struct host *host;
    int port; /* to move sshd to; 0 leaves it where it is */
    /* For a move, once a login on the new port got in: makes opsgate dial it from now on, and renews `host`. */
    bool (*store_port)(struct call *c, struct hardening *h);

    /* From harden_prepare(). */
    struct posture before;
    struct words blockers;
    bool moves;
    struct words ports; /* that sshd will have */
    struct {
        struct file_edit *items;
        size_t count;
    } files;
    struct ufw_change ufw;
    struct jail jail;
};

/* Reads only. */
bool harden_prepare(struct call *c, struct hardening *h);
/* After plan_undo(). */
bool harden_plan(struct call *c, struct hardening *h);
bool harden_run(struct call *c, struct hardening *h);
bool harden_verify(struct call *c, const struct hardening *h);

bool harden_changes_sshd(const struct hardening *h);
/* Puts the result's fields, as `now` shows them. */
void harden_report(struct call *c, const struct posture *now);
