/* Asking systemd about its units. */
#pragma once

#include "gate/tool/plan.h"
#include "transport/shell/survey.h"

const char *syntax_unit(const char *text);
/* With ".service" added, unless it names its type. */
const char *unit_full_name(struct arena *a, const char *name);

struct unit_row {
    const char *name, *load, *active, *sub, *description;
};

struct unit_rows {
    struct unit_row *items;
    size_t count;
};

void units_want_list(struct survey *s);
/* Every loaded unit of every type, but those that `protected.reads` hides. ERR_UNSUPPORTED without systemd. */
bool units_listed(struct call *c, const struct host *host, const struct survey *s, struct unit_rows *ret);

/* What `systemctl show` prints of one unit. */
struct unit {
    const char *id, *properties;
};

struct units {
    struct unit *items;
    size_t count;
};

/* Those in what `systemctl show` printed. */
struct units units_parse(struct arena *a, const char *printed);
/* Takes full names, and gives a unit for each, also for one that does not exist. */
bool units_show(struct call *c, const struct host *host, const struct words *names, struct units *ret);
/* The same within a survey, for `count` names. */
void units_want_shown(struct arena *a, struct survey *s, const struct words *names);
bool units_shown(struct call *c, const struct host *host, const struct survey *s, size_t count,
                 struct units *ret);
/* As units_show(), for those of any words that could name a unit. Without systemd there are none. */
bool units_among(struct call *c, const struct host *host, const struct words *words, struct units *ret);
/* Fails with ERR_NOT_FOUND, and the nearest name. */
bool unit_find(struct call *c, const struct host *host, const char *name, struct unit *ret);
/* "" when it has none. */
const char *unit_property(struct arena *a, const struct unit *unit, const char *name);
/* The units that these properties list. */
struct words unit_relatives(struct arena *a, const struct unit *unit, const char *const properties[]);
bool unit_is_up(struct arena *a, const struct unit *unit);
/* Makes it a target of the call, under all its names. */
struct target *unit_target(struct call *c, const struct host *host, const struct unit *unit);
/* Fails with what systemctl said. Always false. */
bool systemctl_fail(struct call *c, const struct host *host, const struct output *said);

#define OPTIONAL_SERVICE_FIELD(args) \
    FIELD(args, service), .aliases = WORDS("unit"), .syntax = syntax_unit, .names = RESOURCE_SERVICE, \
                          .help = "The unit's name."
#define SERVICE_FIELD(args) OPTIONAL_SERVICE_FIELD(args), .required = true
