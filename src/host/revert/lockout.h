/*
 * What can lock opsgate out of a host: the files and units that SSH, logins, sudo, the network and the firewall
 * rest on, in the layouts of Debian, Ubuntu, RHEL, SUSE and Alpine.
 */
#pragma once

#include "base/text.h"

#define LOCKOUT_SSHD "sshd"

enum lockout_trait {
    /* Each login reads it. Any other waits for its daemon's next reload. */
    LOCKOUT_AT_ONCE = 1 << 0,
    /* A role's revert removes it if the role made it. Any other may have come with a package, and stays. */
    LOCKOUT_OPTIONAL = 1 << 1,
    /* A role's revert leaves it: it belongs to a package or a user, or must match other files. */
    LOCKOUT_UNSAVED = 1 << 2,
};

struct lockout_file {
    const char *glob;
    unsigned traits;
    const char *check; /* optional shell text that fails on a bad $1 */
};

/* Files, and the units that read them. */
struct lockout_part {
    /* Under this name the host keeps the files' old copies until a login proves the new ones. */
    const char *name;
    const char *const *units; /* globs */
    const struct lockout_file *files;
    bool generated; /* its units see the files only through a generator, so a restart does not prove them */
};

struct lockout_area {
    const char *name, *phrase; /* "firewall", "the firewall" */
    const struct lockout_part *parts;
    const char *const *role_names; /* globs */
    const char *const *role_words; /* modules, programs and units in a role's code or variables */
};

/* This list, and those of parts and files, end in {0}. */
extern const struct lockout_area lockout_areas[];

/* What changing one file risks. */
struct lockout_risk {
    const char *what; /* the area's name */
    const char *part, *check;
    bool takes_effect_at_once;
};

/* Both give NULL for one that cannot lock anyone out. */
const struct lockout_risk *lockout_of_file(struct arena *a, const char *path);
const struct lockout_area *lockout_of_unit(const char *name);
/* For a new mode, owner or name. Also the folders on the way to those files, and the system's own programs. */
const struct lockout_risk *lockout_around_file(struct arena *a, const char *path);
/* Adds the names of the parts that the unit reads: to `direct`, or to `generated`. */
void lockout_parts_of_unit(struct arena *a, const char *name, struct words *direct, struct words *generated);
