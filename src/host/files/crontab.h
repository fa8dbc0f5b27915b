/* The tables of cron. A user's is installed by `crontab`, which checks it, gives it its rights and tells cron.
 */
#pragma once

#include "transport/files/files.h"

/* Whose crontab the file is, or NULL. */
const char *crontab_user(struct arena *a, const char *path);
/* Without the three lines that Debian's and SUSE's crontab put on top. */
struct bytes crontab_body(struct bytes text);
/* Only while the file has the SHA-256 `expected`, or is absent when that is NULL. */
bool crontab_install(struct work *w, const struct host *host, const struct file_info *file,
                     const char *expected, struct bytes table);
/* What is wrong with a system's table, whose lines name their user; or NULL. */
const char *crontab_problem(struct arena *a, const char *text);
