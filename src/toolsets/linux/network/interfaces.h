/* Network interfaces, from sysfs. */
#pragma once

#include "gate/tool/call.h"
#include "transport/shell/survey.h"

struct interface {
    const char *name, *mac, *operstate;
    const char *duplex; /* NULL when not known */
    int64_t speed_mbps; /* 0 when not known */
    int64_t mtu;
    int64_t rx_bytes, tx_bytes, rx_errors, tx_errors, rx_dropped, tx_dropped;
    bool is_rdma, is_physical, is_switched_on;
    const char *bond_mode;
    struct words bond_members;
};

struct interfaces {
    struct interface *items;
    size_t count;
};

void interfaces_want(struct survey *s);
/* Without the loopback. Fails when sysfs shows no interface at all. */
bool interfaces_seen(struct call *c, const struct survey *s, struct interfaces *ret);
void interface_put_basics(json_t *row, const struct interface *interface);
