/* YAML as a tree that remembers lines. */
#pragma once

#include "base/buf.h"
#include "base/work.h"

enum yaml_dialect {
    YAML_SETTINGS =
        1, /* aliases and merge keys are written out; tags, repeated keys and more documents are refused */
    YAML_EDITABLE, /* the same without aliases, through which an edit would change other places too */
    YAML_ANSIBLE,  /* nothing is refused that Ansible reads; only the first document counts */
};

enum node_kind { NODE_NULL, NODE_SCALAR, NODE_LIST, NODE_MAP };

struct node {
    enum node_kind kind;
    bool quoted, encrypted; /* of a scalar: not in the plain style; tagged !vault */
    const char *key;        /* in a map */
    const char *text;
    size_t line;
    const struct anchor *anchor; /* if one is set here */
    struct node *items;
    size_t count;
};

bool yaml_tree_parse(struct work *w, const char *file, struct bytes text, enum yaml_dialect dialect,
                     struct node *ret);
/* Whether an alias refers to it, or to one of its own items. */
bool node_is_reused(const struct node *node);
