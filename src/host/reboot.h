/* What host_reboot, reboot_node and package_upgrade share. */
#pragma once

#include "gate/tool/plan.h"
#include "transport/shell/survey.h"

/* Locks the host, and counts it as the protected guest of its name, if there is one. */
struct target *whole_host_target(struct call *c, const struct host *host);

void reboot_due_want(struct survey *s);
/* Why a reboot is due, or NULL. */
const char *reboot_due(struct arena *a, const struct survey *s);

/* Orders the releases of kernels as rpm does: 553.40.1.el8 is newer than 553.el8. */
int kernel_compare(const char *one, const char *other);

struct votes {
    int64_t present, needed, own;
};

void votes_want(struct survey *s);
/* False when the host is in no cluster, or its corosync does not tell. */
bool votes_seen(struct arena *a, const struct survey *s, struct votes *ret);
/* Pure: reads `corosync-quorumtool -s`. */
bool votes_parse(struct arena *a, const char *printed, struct votes *ret);

void installs_want(struct survey *s);

void reboot_block_for_installs(struct call *c, const char *name, const struct survey *s);
void reboot_block_for_quorum(struct call *c, const char *name, struct votes votes);
/* `running` may be empty. */
void reboot_block_for_guests(struct call *c, const char *name, const struct words *running);
void reboot_warn_of_protected(struct call *c);
void reboot_warn_of_own_machine(struct call *c, const char *name);
/* After the reboot of opsgate's own machine was asked for. Always false. */
bool reboot_fail_unverifiable(struct call *c, const char *name);
