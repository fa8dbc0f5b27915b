/* The files and the environment of one run. */
#pragma once

#include "base/process.h"
#include "transport/ansible/ansible.h"

struct workspace {
    struct arena *arena;
    const char *folder;
    const char *id; /* starts each event's line, and is in the environment of each task */
    const char *const *argv, *const *environment;
    struct process login;
};

bool workspace_make(struct work *w, const struct ansible_play *play, struct workspace *ret);
/* Opens the shared SSH connection while Ansible starts. If that fails or is late, Ansible opens its own. */
void workspace_log_in(struct workspace *space, const struct host *host);
/* Once Ansible has read them. Its errors would quote the file, secrets and all. */
void workspace_forget_variables(const struct workspace *space);
/* Closes the run's SSH connection and removes the folder. */
void workspace_done(struct workspace *space);
