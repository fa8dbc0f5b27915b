/* The actions of file_manage. Each `plan` lists its locations anew, and leaves what `run` and `verify` need. */
#pragma once

#include "gate/tool/plan.h"
#include "host/accounts.h"
#include "host/files/acl.h"
#include "toolsets/linux/files/nodes.h"

/* A new mode, owner or ACL for one name. */
struct rights_change {
    const struct node *node;
    const char *folder;
    mode_t mode;
    int64_t uid, gid;
    const char *acl; /* when the node has one */
};

struct rights_changes {
    struct rights_change *items;
    size_t count;
};

struct manage_args {
    const struct host *host;
    const char *action, *path, *mode, *owner, *group, *target, *to, *attribute, *acl;
    bool recursive;

    struct location at, destination; /* of `path`, and of `to` */
    struct ownership ownership;
    struct acl asked;      /* `acl`, with numbers for its names */
    json_t *account_names; /* those names */

    /* chmod, chown and acl. Those that could lock us out go first, under the revert. */
    struct rights_changes guarded, plain;

    /* The actions on names. */
    struct words folders; /* that are made, or that an undo removes */
    struct words guarded_paths;
    struct file_info file; /* that is removed or put back */
    struct bytes content;
};

/* manage_rights.c */
step rights_plan, rights_run, rights_verify;
/* manage_acl.c */
bool manage_acl_resolve(struct call *c, struct manage_args *a);
/* Gives each node that was listed its `acl`. */
bool manage_acl_load(struct call *c, struct location *at);
/* With the names that the call used. */
const char *manage_acl_shown(struct call *c, const struct manage_args *a, const char *text);
/* manage_attr.c */
step attr_plan, attr_run, attr_verify;
/* manage_names.c */
step mkdir_plan, mkdir_run, mkdir_verify, link_plan, link_run, link_verify;
bool manage_read_link(struct call *c, const struct location *at, const char **ret);
/* manage_move.c */
step move_plan, move_run, move_verify;
/* manage_remove.c */
step remove_plan, remove_run, remove_verify;

/* file_manage.c */
/* Its arguments, with `action` and `path` in them. */
json_t *manage_undo(struct call *c, const char *action, const char *path, const char *how);
/* Says what a name that comes or goes there risks, and notes it for the revert. */
void manage_weigh_name(struct call *c, struct manage_args *a, const char *path, bool comes);
/* Warns when a file with these rights at that path would let another account steer root. */
void manage_weigh_owner(struct call *c, const char *path, mode_t mode, int64_t uid, int64_t gid);
/* Refuses to take away what the system, a database or the list of secrets rests on. A link may be `replaced`.
 */
MUST_CHECK bool manage_admit_departure(struct call *c, const struct location *at, bool replaced);
/* Both are always false. */
bool manage_fail_taken(struct call *c, const struct location *at);
bool manage_fail_no_folder(struct call *c, const struct location *at);
/* Whether its content, or that of something below it, is a secret through a link or a mount. */
MUST_CHECK bool manage_holds_listed_secret(struct call *c, const struct location *at, bool *ret);
