/* One role on one host through ansible-playbook, cut off from the user's own Ansible settings. */
#pragma once

#include "config/config.h"

struct ansible_play {
    const char *program;
    const char *scratch; /* a private folder, in which the run makes one of its own */
    const char *kept;    /* a folder that lasts, for what a role writes under a relative path */
    struct words role_folders, collection_folders;

    const struct host *host;
    const char *python; /* on the host; NULL lets Ansible look for it */
    bool become;

    const char *role;        /* a collection's full name, or a folder */
    const char *entry_point; /* NULL: main */
    const json_t *variables; /* their keys must have passed ansible_key_is_inert() */
    bool check;              /* check mode, with diffs; any other run needs a permit */
    int64_t timeout_ms;

    /* All optional. */
    void *context;
    void (*on_task)(void *context, const char *name);
    bool (*may_go_on)(void *context); /* asked a few times a second */
};

enum ansible_end { ANSIBLE_EXITED, ANSIBLE_CANCELLED, ANSIBLE_TIMED_OUT, ANSIBLE_CALLED_OFF };

struct ansible_report {
    enum ansible_end end;
    int status;
    bool complete;         /* the play came to its summary */
    const char *last_task; /* the last of the role's own tasks that began, or NULL */
    const char *survivors; /* after a stop: why some processes may be left, or NULL */
    /* Of the role's own tasks: without fact gathering, includes and the check of arguments. */
    int64_t ok, changed, skipped, failed, ignored;
    /* The `result` events of opsgate_events.py, but for those with nothing to tell. */
    json_t *results;
    bool results_cut;
    struct words fetched;    /* where `fetch` tasks put their files, as they will be found after the run */
    bool kept_files;         /* the role wrote into `kept` */
    const char *stranded_in; /* where its files are when they could not be moved there; or NULL */
    const char *errors;      /* the end of what else it printed */
};

/* False when it could not be started; any other end is in the report. */
bool ansible_run(struct work *w, const struct ansible_play *play, struct ansible_report *ret);

/* Ansible has no way to mark a key as plain text, so one that could be read as more must not reach it. */
bool ansible_key_is_inert(const char *key);
/* The host as an account with the play's rights reaches it. */
const struct host *ansible_acting_host(struct arena *a, const struct ansible_play *play);
