/* Has a config that was just written read by its own program, before that program's service reads it. */
#pragma once

#include "host/units/config_tests.h"

struct file_check {
    const struct host *host;
    const char *path;
    const char *command; /* one of file_check.sh's; or else */
    const char *unit;    /* the daemon's, whose own test reads the file */
    struct config_result before, after;
};

/* False for a file that no known program checks. */
bool file_check_find(struct arena *a, const struct host *host, const char *path, struct file_check *ret);
/* For the plan: the program or the unit. */
const char *file_check_name(struct arena *a, const struct file_check *check);
/* Learns whether the program takes the config as it is. `exists` is about the file. */
bool file_check_before(struct call *c, struct file_check *check, bool exists);
/*
 * Fails when the write has made things worse. A config that was refused before may still be refused, since its
 * repair can take several writes.
 */
MUST_CHECK bool file_check_after(struct call *c, struct file_check *check);
/* Puts the verdict into the result. Returns a sentence for its message, which is empty if all is well. */
const char *file_check_report(struct call *c, const struct file_check *check);
/* Adds what the text alone shows to the plan. */
void file_check_text(struct call *c, const char *path, struct bytes before, struct bytes after);
