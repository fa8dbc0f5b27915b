/* The files and the environment of one run. */
#pragma once

#include "transport/ansible/ansible.h"

struct workspace {
    struct arena *arena;
    const char *folder;
    const char *id; /* starts each event's line, and is in the environment of each task */
    const char *const *argv, *const *environment;
};

bool workspace_make(struct work *w, const struct ansible_play *play, struct workspace *ret);
/* Once Ansible has read them. Its errors would quote the file, secrets and all. */
void workspace_forget_variables(const struct workspace *space);
/* Closes the run's SSH connection and removes the folder. */
void workspace_done(struct workspace *space);
