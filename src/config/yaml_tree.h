/* Plain YAML as a tree that remembers lines. Aliases, tags, repeated keys and second documents are refused. */
#pragma once

#include "base/buf.h"
#include "base/work.h"

enum node_kind { NODE_NULL, NODE_SCALAR, NODE_LIST, NODE_MAP };

struct node {
    enum node_kind kind;
    const char *key; /* in a map */
    const char *text;
    size_t line;
    struct node *items;
    size_t count;
};

bool yaml_tree_parse(struct work *w, const char *file, struct bytes text, struct node *ret);

struct yaml_slip {
    size_t line;
    const char *problem, *hint;
};

/* The usual reason why libyaml stops at this line. No `problem` when it is none of them. */
struct yaml_slip yaml_slip_at(struct arena *a, struct bytes text, size_t line);
