#pragma once

#include "gate/plan.h"

/*
 * Judges a command for a guest as execute_ssh would, and gives the script to run. Nothing can be looked up
 * inside the guest beforehand, so paths are judged as they are spelt. Use it in `resolve`.
 */
bool exec_judge(struct call *c, const char *command, const char **ret_script);
