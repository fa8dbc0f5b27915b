/* The files and the environment of one run. */
#pragma once

#include "base/system/process.h"
#include "transport/ansible/ansible.h"

struct workspace {
    struct arena *arena;
    const char *folder;
    const char *id; /* starts each event's line, and is in the environment of each task */
    const char *const *argv, *const *environment;
    struct process login;
    const char *play_folder, *kept;
};

bool workspace_make(struct work *w, const struct ansible_play *play, struct workspace *ret);
/* Opens the shared SSH connection while Ansible starts. If that fails or is late, Ansible opens its own. */
void workspace_log_in(struct workspace *space, const struct host *host);
/* Once Ansible has read them. Its errors would quote the file, secrets and all. */
void workspace_forget_variables(const struct workspace *space);
/* Moves what the role wrote beside the play to the play's `kept`. Gives the number of names moved, or -1. */
int workspace_keep_files(const struct workspace *space);
/* Where a path beside the play is once it has been moved. NULL for any other path. */
const char *workspace_kept_path(const struct workspace *space, const char *path);
/* Closes the run's SSH connection and removes the folder, unless the role's files could not be moved out. */
void workspace_done(struct workspace *space);
