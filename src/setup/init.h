/* What the files of `opsgate init` share. */
#pragma once

#include "gate/tool/interview.h"

/* init_terminal.c */
/* Until init_terminal_end(), Ctrl-C and its like only stop the work. `asks` is whether a person is there. */
void init_terminal_begin(struct interview *i, bool asks);
void init_terminal_end(struct interview *i);

/* init_hosts.c */
struct words init_offered_hosts(struct arena *a, const char *ssh_config);
/* Numbers and `all` stand for what was offered. Returns the word that means no host, or NULL. */
const char *init_choose_hosts(struct arena *a, const struct words *answers, const struct words *offered,
                              const struct host *usual, struct hosts *ret);
bool init_ask_hosts(struct interview *i);
