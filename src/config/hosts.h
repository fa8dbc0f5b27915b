/* A machine and the way to it, and lists of them. */
#pragma once

#include "base/json.h"

#define HOSTS_LIMIT 100000
#define USUAL_REVERT_MS 60000

struct host {
    const char *name;
    const char *ssh;  /* [user@]host; NULL for this machine and for a folder */
    const char *root; /* a folder that holds the host's files */
    int port;
    const char *identity, *known_hosts, *ssh_config;
    const char *pinned_as; /* its key is kept under this name at first contact, whatever its address and port */
    bool sudo;
    int64_t revert_ms;
    struct words groups;
    struct words aliases;   /* of a cloud server: its address and its id */
    const json_t *settings; /* its entry in the file, for the keys that toolsets add */
    struct words ssh_extra; /* further options of ssh, each NAME=VALUE */
    const char *unusable;   /* why its settings in an inventory give no way to reach it */
};

struct hosts {
    struct host *items;
    size_t count;
    json_t *positions; /* by name in lower case, in a list that hosts_add() made */
};

/* Leaves the list as it is when it has a host of that name. */
void hosts_add(struct arena *a, struct hosts *hosts, const struct host *host);
const struct host *hosts_find(const struct hosts *hosts, const char *name);
/* Whether `pattern` is the host's name or an alias, a glob for one, or one of its groups. */
bool host_is_meant(const struct host *host, const char *pattern);
/* Its `ssh` without the user. */
const char *host_machine(const struct host *host);
