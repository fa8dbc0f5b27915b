/*
 * netplan's files. It merges them in name order, and appends lists, so a later file cannot take an address
 * away: what is asked for goes into a file of our own, and what it replaces is emptied where it stands.
 */
#pragma once

#include "host/files/file_edit.h"
#include "transport/shell/survey.h"

#define NETPLAN_GLOBS "/etc/netplan/*.yaml", "/lib/netplan/*.yaml", "/run/netplan/*.yaml"

struct link_wish {
    const char *interface;
    const char *address, *gateway; /* the address has a prefix length */
    struct words nameservers;
    int64_t mtu, vlan_id;
    const char *bond_mode;
    struct words bond_members;
};

struct netplan_file {
    const char *path;
    const char *before, *after; /* NULL: absent */
    json_t *network;            /* of `before` */
};

struct netplan {
    struct work *w;
    struct {
        struct netplan_file *items;
        size_t count;
    } files;
    struct words removed; /* settings of other files that are emptied, in words */
};

bool netplan_read(struct work *w, const struct survey *s, struct netplan *ret);
/* Sets `after` of the files that change, and gives our own. NULL on failure. */
const struct netplan_file *netplan_apply_wish(struct netplan *netplan, const struct link_wish *wish);
/* The interface that gets the address: the VLAN, if one is asked for. */
const char *link_wish_name(struct arena *a, const struct link_wish *wish);
