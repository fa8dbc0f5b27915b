/* Where Ansible and its roles are on this machine. Nothing here starts a program. */
#pragma once

#include "config/config.h"

struct places {
    const char *program;      /* NULL when ansible-playbook is not found */
    struct words roles;       /* folders of roles; an earlier one hides a later one's role of the same name */
    struct words collections; /* folders that hold an `ansible_collections` */
    struct words bundled;     /* the Python folders of the program, which may hold one too */
};

struct places places_of(struct arena *a, const struct config *config);
/* Spares the search through Python's folders. */
struct places places_without_bundled(struct arena *a, const struct config *config);
/* `roles.<key>`, or NULL. */
const json_t *roles_setting(const struct config *config, const char *key);
