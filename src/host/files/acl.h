/* POSIX access control lists as text: what getfacl prints with numbers, joined by commas. Pure functions. */
#pragma once

#include "base/text.h"

#include <sys/stat.h>

enum acl_tag { ACL_USER, ACL_GROUP, ACL_MASK, ACL_OTHER };

struct acl_entry {
    bool is_default;
    enum acl_tag tag;
    const char *who; /* "" for the file's own user or group */
    mode_t rights;   /* rwx, as three bits */
    bool x_if_any;   /* X: for a folder, or a file that someone may run */
    bool removes;    /* it was written without rights */
};

struct acl {
    struct acl_entry *items;
    size_t count;
};

/* Such as u:app:rw,d:g:dev:rX,u:old. */
const char *syntax_acl(const char *text);
/* Entries with commas or line breaks between them. False when one is none. */
bool acl_parse(struct arena *a, const char *text, struct acl *ret);
/* In one order, so that equal lists give equal text. */
const char *acl_text(struct arena *a, struct acl list);
/* As setfacl does it: a new default list starts from the file's own rights, and the mask covers all entries. */
struct acl acl_changed(struct arena *a, const struct acl *old, const struct acl *changes, mode_t mode);
/* The mode that a file has with that list. Its group's bits are the mask. */
mode_t acl_mode(const struct acl *list, mode_t old);
/* The rights that any entry but the owner's and the others' gains in effect; with `except`, those not in it. */
mode_t acl_gain(const struct acl *before, const struct acl *after, const struct acl *except);
