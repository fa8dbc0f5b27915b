/*
 * For each role on each host: its last applied run, and a later one that was not applied. The applied one holds
 * the exact variables, so it is no part of the record, and is erased when the next one replaces it.
 */
#pragma once

#include "store/store.h"

/* An applied run replaces both; any other replaces only its like. */
bool role_runs_keep(struct work *w, struct store *s, const char *host, const char *role, bool applied,
                    const json_t *run);
/* `*ret` is NULL when there is none. */
bool role_runs_last(struct work *w, struct store *s, const char *host, const char *role, bool applied,
                    json_t **ret);
