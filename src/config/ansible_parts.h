/* An inventory while it is read. Only the files that read one include this. */
#pragma once

#include "config/config.h"

struct ansible {
    struct work *w;
    struct arena *arena;
    struct config *config;
    json_t *hosts;  /* by name: {vars, groups} */
    json_t *groups; /* by name: {vars, parents} */
    const char *file;
    size_t mentions; /* of hosts, so far */
    size_t line;     /* 0 when not known */
};

/* ansible.c */
bool ansible_refuse(struct ansible *v, const char *format, ...) PRINTF(2);
/* Made if it is new. NULL on failure. */
json_t *ansible_group(struct ansible *v, const char *name);
/* `pattern` may hold ranges and a port. */
bool ansible_add_hosts(struct ansible *v, const char *pattern, const char *group, const json_t *vars);

/* ansible_ini.c */
bool ansible_parse_ini(struct ansible *v, struct bytes text);
/* As a shell splits them, up to a #. False when a quote is left open. */
bool ansible_split(struct arena *a, const char *text, struct words *ret);

/* ansible_login.c */
/* Fills in how the host is reached. `layers` is a list of maps of variables, of which the last wins. */
void ansible_login(struct arena *a, const char *name, const json_t *layers, const char *folder, json_t *entry);
