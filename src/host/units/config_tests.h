/* The programs' own tests of their config, which run before a restart or reload can take a service down. */
#pragma once

#include "host/units/unit_start.h"

struct config_tests {
    struct {
        struct words *items;
        size_t count;
    } commands;
    struct words explains; /* for when one of them fails without a word; may be empty */
    bool by_name;          /* the unit's command is no known one, so these test the program's usual config */
    bool privileged;
};

/* Those for a unit, with the options by which it names its config. Its environment files must be read in. */
struct config_tests config_tests_for(struct arena *a, const char *unit, struct unit_start *start);
/* A cheap look at what systemd shows: false when no test can apply. */
bool config_tests_may_apply(struct arena *a, const struct unit *unit);

enum config_verdict { CONFIG_HAS_NO_TEST, CONFIG_UNTESTED, CONFIG_PASSED, CONFIG_FAILED };

struct config_result {
    enum config_verdict verdict;
    const char *command;
    const char *detail; /* why it is untested, or what the program said */
    bool by_name;
};

/* Runs them as the unit's user, in its environment. `files` is as for unit_start_parse(). */
bool config_test(struct call *c, const struct host *host, const struct unit *unit, const char *files,
                 struct config_result *ret);
/* The end of what a test printed, masked. Most programs end with the cause. */
const char *config_last_words(struct arena *a, const struct output *said);
