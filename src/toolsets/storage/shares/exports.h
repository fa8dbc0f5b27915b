/* The exports(5) format, and the rules for its hosts and options. Pure functions of text. */
#pragma once

#include "base/json.h"

/* From the weakest to the strongest. */
#define FLAVOURS WORDS("sys", "krb5", "krb5i", "krb5p")

struct export_client {
    const char *host;
    struct words options; /* the line's defaults first */
};

struct export_clients {
    struct export_client *items;
    size_t count;
};

struct export_line {
    const char *file, *path;
    struct export_clients clients;
    size_t at, length; /* in the file, with continued lines and the newline */
    size_t tail_at;    /* where its last word ends; a comment may follow */
    int number;
    const char *problem; /* why exportfs may refuse it or read it otherwise than meant */
};

struct export_lines {
    struct export_line *items;
    size_t count;
};

void exports_parse(struct arena *a, struct export_lines *into, const char *file, const char *text);
/* One line, without its newline. */
const char *export_format(struct arena *a, const char *path, const struct export_clients *clients);
/* The clients of every line for the path. Of two for one host the first counts, as with exportfs. */
struct export_clients exports_clients_of(struct arena *a, const struct export_lines *lines, const char *path);
/* Appends to the list under `key`. */
void put_export_clients(json_t *object, const char *key, const struct export_clients *clients);

/* For `syntax` of a parameter. */
const char *syntax_export_host(const char *text);
const char *syntax_export_option(const char *text);
/* Which of the two opposites is in force. `usual` is the default. */
const char *export_choice(const struct words *options, const char *usual, const char *other);
/* Every flavour that `sec=` allows; sys without one. */
struct words export_flavours(struct arena *a, const struct words *options);
/*
 * Whether the kernel's table holds these clients and no others, with the options that guard the data. It may
 * hold a single host under another of its names, so `by_name` is for telling that no reload is needed.
 */
bool exports_agree(struct arena *a, const struct export_clients *wanted, const struct export_clients *live,
                   bool by_name);
/* False only when the host is an address or a network that does not hold `address`. */
bool export_host_may_match(const char *host, const char *address);
/* Without those that a later one overrules. */
struct words export_options_in_effect(struct arena *a, const struct words *options);
