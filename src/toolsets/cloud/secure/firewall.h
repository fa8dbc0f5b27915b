/* firewall-setup, firewall-add and firewall-remove. As with hardening, firewall_plan() may be left out. */
#pragma once

#include "host/secure/posture.h"
#include "toolsets/cloud/servers.h"

struct firewall_request {
    const struct server *server;
    const char *action;
    const char *port, *protocol; /* to add or remove */

    /* From firewall_prepare(). */
    struct posture before;
    struct ufw_change change;
    struct words blockers, warnings;
};

/* The TCP ports that a server of this mode offers, besides SSH. */
const char *const *firewall_ports(const struct server *server);

/* Reads only. */
bool firewall_prepare(struct call *c, struct firewall_request *r);
bool firewall_plan(struct call *c, struct firewall_request *r);
bool firewall_run(struct call *c, const struct firewall_request *r);
bool firewall_verify(struct call *c, const struct firewall_request *r);
