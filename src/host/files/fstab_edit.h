/* One entry of /etc/fstab, as part of a change whose undo is a call of its own. */
#pragma once

#include "host/files/file_edit.h"
#include "host/mount_table.h"

#define FSTAB "/etc/fstab"

struct mount_table fstab_entries(struct arena *a, const struct file_edit *fstab);
struct mount_table fstab_entries_at(struct arena *a, const struct file_edit *fstab, const char *path);
/* The line of the first of these entries, or NULL. */
const char *fstab_line_of(struct arena *a, const struct file_edit *fstab, const struct mount_table *entries);
/*
 * After plan_undo(). Puts `line`, which may be NULL, in place of the entries, and shows that in the plan. The
 * undo finds the old one as `line` in its `restore`, and gets the whole old text while nothing else has
 * changed.
 */
void fstab_plan(struct call *c, struct file_edit *fstab, const struct mount_table *entries, const char *line);
