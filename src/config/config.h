/* The admin's configuration. It does not change once loaded, so threads share it freely. */
#pragma once

#include "config/hosts.h"
#include "config/settings.h"

/* Zero is unset in all three, so that a forgotten field is never the lenient one. */
enum role { ROLE_VIEWER = 1, ROLE_OPERATOR, ROLE_ADMIN };
enum tier { TIER_GREEN = 1, TIER_YELLOW, TIER_RED, TIER_BLACK };
enum approval { APPROVAL_HUMAN = 1, APPROVAL_CHAT, APPROVAL_HOOK };

const char *role_name(enum role role);
enum role role_named(const char *name);
const char *tier_name(enum tier tier);
const char *approval_name(enum approval approval);

struct policy_rule {
    const char *tool, *action; /* globs; no action means all */
    struct words hosts;        /* names, globs or groups; none means all */
    enum tier tier;
    enum approval approval;
    int line;
    int approvers; /* 0 when it does not say */
};

struct config {
    const char *file; /* NULL without one */
    const char *state_dir;
    const json_t *settings; /* the whole file, typed */
    const json_t *entries;  /* as in struct settings */
    struct {
        const char *searched; /* the home folder, unless the file was named */
        struct words files;   /* the config and the inventory */
        const char *digest;   /* of their content; NULL without any */
    } source;
    enum role role;
    bool read_only, safe_mode, protected_reads_denied;
    size_t result_bytes;
    struct {
        enum approval by;
        int64_t ttl_ms;
        const char *hook;
    } approval;
    struct {
        struct policy_rule *items;
        size_t count;
    } policy;
    struct hosts hosts;            /* `local` comes first */
    struct words inventory_groups; /* the empty ones too */
    const char *const *readable, *const *secret;
    bool outside_asks;                  /* a person may open a folder beyond `readable` */
    struct words trusted, secret_files; /* paths on this machine */
};

/* `file` is NULL to look in the usual places. `extra` holds the keys that toolsets and fronts add. */
bool config_load(struct work *w, const char *file, const struct setting *extra, struct config *ret);
const struct host *config_host(const struct config *config, const char *name);
/* A number or a duration of one top-level map, or `usual` when it is not set. */
int64_t config_number(const struct config *config, const char *map, const char *key, int64_t usual);
/* For `check`: the value must be [user@]host. */
const char *config_check_destination(struct arena *a, const json_t *value);
/* For `check`: the value must be an absolute path or glob. */
const char *setting_absolute(struct arena *a, const json_t *value);
