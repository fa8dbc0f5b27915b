/* File modes as chmod(1) writes them, and what a plan says of a risky one. */
#pragma once

#include "gate/tool/plan.h"

#include <sys/stat.h>

const char *syntax_octal_mode(const char *text);
/* Octal, or such as u=rwX,go-w. */
const char *syntax_mode(const char *text);
/*
 * `old` with its type, after a text that passed syntax_mode(). A folder keeps its setuid and setgid bits unless
 * they are named, or the number has five digits. Without a u, g, o or a, it goes by the umask 022.
 */
mode_t mode_after(const char *text, mode_t old);
/* Warns of the bits that `after` gains. */
void mode_warn(struct call *c, mode_t before, mode_t after);
