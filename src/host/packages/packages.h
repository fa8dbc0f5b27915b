/* apt, dnf and zypper: what is installed, what an upgrade would do, and the command that does just that. */
#pragma once

#include "base/lookup.h"
#include "gate/tool/call.h"
#include "host/detached.h"

/* The name of the detached work, so that a host has one run of its package manager at a time. */
#define PACKAGE_WORK "package-upgrade"

enum move { MOVE_UPGRADE, MOVE_INSTALL, MOVE_REMOVE };

struct package {
    const char *name, *arch;
    const char *version; /* the one that comes; of a removal, the one that goes */
    enum move move;
    const char *from;    /* of an upgrade; NULL when the manager does not say */
    bool security;       /* apt alone tells */
    bool dependency;     /* dnf alone tells */
    bool unfinished;     /* of one that dpkg has installed */
    const char *held_by; /* of an installed one: its own name, or a pattern; NULL when it is not held */
};

/* Grows only through packages_add(). */
struct packages {
    struct package *items;
    size_t count;
    struct lookup index; /* for each way in which packages_find() can ask */
};

struct simulation {
    bool understood; /* false when the output is an error, or in a form that is not known */
    struct packages moves;
    struct words left_out; /* upgrades that the manager holds back */
    bool only_itself;      /* it updates itself first, and the rest takes another run */
    const char *complaint; /* why it is not understood, where the output does not say so in plain text */
};

struct wish {
    struct words names; /* none means all */
    bool security_only;
    bool full; /* packages may be removed to make way */
};

struct manager {
    const char *name;
    /* All shell text. */
    const char *refresh, *list_installed, *list_files, *list_offered;
    const char *simulate; /* takes the words of `choose` or `pin` */
    const char *apply;    /* takes the names that were asked for as one word, and then those of `pin` */
    const char *hold;     /* takes hold or unhold, and names */
    struct words (*choose)(struct arena *a, const struct wish *wish);
    /* Asks for these very versions. */
    struct words (*pin)(struct arena *a, const struct packages *moves);
    struct simulation (*parse)(struct arena *a, const char *printed);
};

/* Runs a script that changes packages, so that it outlives a lost connection. See detached_run(). */
bool packages_run(struct call *c, const struct host *host, const char *script, const struct words *argv,
                  struct output *ret);
/* With apt. `held_unit`, if not NULL, is kept from starting, so that it first runs under a guard. */
bool packages_install(struct call *c, const struct host *host, const char *const names[],
                      const char *held_unit);

/* NULL for an unknown name. */
const struct manager *manager_named(const char *name);
/* Pure: reads what `list_installed` printed. */
struct packages packages_parse_installed(struct arena *a, const char *printed);
void packages_add(struct arena *a, struct packages *list, struct package package);
/* The first of that name; a NULL `arch` or `version` matches any. */
const struct package *packages_find(const struct packages *list, const char *name, const char *arch,
                                    const char *version);

struct rpm_faults {
    struct packages leftovers; /* old versions that an interrupted run did not get to remove */
    struct words needed;       /* what installed packages require in vain, as install takes it */
    struct words others;       /* in rpm's words */
};

/* package_output.c; all pure. */
struct rpm_faults rpm_faults_parse(struct arena *a, const char *printed);
struct simulation apt_parse(struct arena *a, const char *printed);
struct simulation dnf_parse(struct arena *a, const char *printed);
struct simulation zypper_parse(struct arena *a, const char *printed);
