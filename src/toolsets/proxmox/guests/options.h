/* Arguments that create_guest and update_guest share. */
#pragma once

#include "toolsets/proxmox/guests/guests.h"

/* clang-format off */
#define OPTION_PARAMS(args) \
    {FIELD(args, vlan), .max = 4094, .help = "Tag; 0 for none."}, \
    {FIELD(args, dns), .max = 3, .syntax = syntax_pve_ip, .help = "Name servers."}, \
    {FIELD(args, search_domain), .syntax = syntax_pve_name, .help = "For DNS."}, \
    {FIELD(args, ci_user), .aliases = WORDS("ciuser"), .syntax = syntax_pve_user, .help = "Cloud-init's user."}, \
    {FIELD(args, cpu_type), .aliases = WORDS("cpu"), .syntax = syntax_pve_cpu, .help = "VMs; such as host."}, \
    {FIELD(args, nesting), .help = "Containers."}
/* clang-format on */

/* Fails for an argument of the call that only the other type of guest has. */
bool options_fit_type(struct call *c, const struct guest *g);
/* Fails with the candidates when the node is seen to lack that bridge or vnet. */
bool options_check_bridge(struct pve *p, const char *node, const char *bridge);
