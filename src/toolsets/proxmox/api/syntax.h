/* Proxmox's names and forms, for a parameter's `syntax`. */
#pragma once

const char *syntax_pve_node(const char *text);
const char *syntax_pve_storage(const char *text);
const char *syntax_pve_volume(const char *text);
const char *syntax_pve_name(const char *text);
const char *syntax_pve_address(const char *text);
const char *syntax_pve_keys(const char *text);
const char *syntax_pve_pool(const char *text);
const char *syntax_pve_bridge(const char *text);
const char *syntax_pve_cpu(const char *text);
const char *syntax_pve_user(const char *text);
const char *syntax_pve_ip(const char *text);
