/*
 * secure-setup: key logins only, fail2ban, and perhaps another SSH port. Work that has its approval already
 * calls harden_prepare(), harden_run() and harden_verify(), and leaves harden_plan() out.
 */
#pragma once

#include "toolsets/cloud/secure/jail.h"
#include "toolsets/cloud/servers.h"

struct hardening {
    struct server *server;
    int port; /* to move sshd to; 0 leaves it where it is */

    /* From harden_prepare(). */
    struct posture before;
    struct words blockers;
    bool moves, tells_coolify;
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
bool harden_plan(struct call *c, struct hardening *h);
bool harden_run(struct call *c, struct hardening *h);
bool harden_verify(struct call *c, const struct hardening *h);

bool harden_changes_sshd(const struct hardening *h);
/* Puts the result's fields, as `now` shows them. */
void harden_report(struct call *c, const struct posture *now);
