/* What the files of `opsgate init` share. */
#pragma once

#include "gate/interview.h"

/* init_terminal.c */
/* Until init_terminal_end(), Ctrl-C and its like only stop the work. `asks` is whether a person is there. */
void init_terminal_begin(struct interview *i, bool asks);
void init_terminal_end(struct interview *i);

/* init_hosts.c */
bool init_ask_hosts(struct interview *i);
