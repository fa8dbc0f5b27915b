/*
 * Many small files and read-only programs in one round trip. Say what is wanted, take the survey, then look the
 * answers up. It is for files that opsgate interprets itself: what a caller names goes through the path policy.
 */
#pragma once

#include "transport/shell/host.h"

struct survey;

struct survey *survey_new(struct work *w, const struct host *host);

/* Absolute globs. Put a name from outside through path_as_glob(). Files are text; a NUL reads as a blank. */
void survey_want_files(struct survey *s, const char *const globs[]);
/* Only whether they exist. */
void survey_want_names(struct survey *s, const char *const globs[]);
/* Uses the command's `argv` and `script`. A second wish under the same key is dropped. */
void survey_want(struct survey *s, const char *key, const struct command *command);
/* For a program that can hang, as on a dead mount. It runs after the others, which then keep their answers. */
void survey_want_last(struct survey *s, const char *key, const struct command *command);

/* Fails when the files cannot be read. A program that fails or runs out of time fails only its own answer. */
bool survey_take(struct survey *s, int64_t timeout_ms);

/* Without its last newline. NULL when it is missing or may not be read. */
const char *survey_file(const struct survey *s, const char *format, ...) PRINTF(2);
bool survey_has(const struct survey *s, const char *format, ...) PRINTF(2);
/* The surveyed paths that match, sorted. */
struct words survey_paths(const struct survey *s, const char *format, ...) PRINTF(2);
/* NULL when the program did not run to its end. */
const struct output *survey_output(const struct survey *s, const char *key);
/* What it printed if it succeeded. Else NULL, with the work's failure set. */
const char *survey_text(const struct survey *s, const char *key);
