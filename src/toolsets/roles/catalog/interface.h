/* What a role says about itself. */
#pragma once

#include "toolsets/roles/catalog/catalog.h"

#define ROLE_FILE_LIMIT (8 * MIB)

struct interface {
    const char *readme;   /* "" without one */
    json_t *defaults;     /* without private names */
    json_t *entry_points; /* the argument spec: {name: {short_description, options}} */
    json_t *fixed;        /* vars/main, which beats a caller's variables */
    json_t *meta;
};

/* On failure `ret` still holds the parts that could be read. */
bool interface_read(struct work *w, const struct system_role *role, struct interface *ret);
/* The spec's options for an entry point (NULL is main), or NULL. */
const json_t *interface_options(const struct interface *interface, const char *entry_point);
/* The names of the defaults and options, and those with the role's prefix that the README mentions. */
struct words interface_variables(struct arena *a, const struct system_role *role,
                                 const struct interface *interface, const char *entry_point);

/* One line, or NULL. It reads no more than it needs. */
const char *role_summary(struct arena *a, const struct system_role *role);
/* Of its collection or of its download from Galaxy, or NULL. */
const char *role_version(struct arena *a, const struct system_role *role);
/* Whether a variable is named after the role, as `firewall` and `firewall_zones` are. */
bool role_owns_name(struct arena *a, const struct system_role *role, const char *name);
/* Each run of letters, digits and underscores in a text, as the keys of an object. */
json_t *identifiers_in(struct arena *a, const char *text);
