/*
 * The print-only parts of the small languages that commands carry. Each returns NULL, or what is outside its
 * part. Where implementations read a text differently, it is outside.
 */
#pragma once

#include "base/text.h"

const char *awk_fault(struct arena *a, const char *program);
/* The NAME=value of -v. */
const char *awk_setting_fault(struct arena *a, const char *setting);
/* Sets `*reshapes` when the script prints anything but whole lines. */
const char *sed_fault(struct arena *a, const char *script, bool *reshapes);
const char *jq_fault(struct arena *a, const char *filter);
/* For psql -c, or else for mysql -e. */
const char *sql_fault(struct arena *a, const char *statements, bool is_mysql);
/* A Go template for `docker inspect`, which must not reach a container's environment. */
const char *template_fault(struct arena *a, const char *template);
/* Any Go template. It must print a container's arguments whole: only then is a password among them masked. */
const char *format_fault(struct arena *a, const char *format, bool dot_has_arguments);

/* The delimiter that ends the regular expression at `at`; NULL when there is none, or more than one reading. */
const char *regex_end(const char *at, char delimiter, bool in_awk);
