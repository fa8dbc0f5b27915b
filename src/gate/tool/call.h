/* One call, as a tool sees it. */
#pragma once

#include "gate/tool/tool.h"
#include "store/store.h"

struct gate;
struct caller;

struct call {
    struct work *w;
    struct arena *arena;
    const struct config *config;
    struct store *store;
    const struct gate *gate;
    const struct caller *caller;
    json_t *result;           /* the tool puts its fields here; they go out with a failure too */
    const json_t *restore;    /* in an undo: what the original plan saved with plan_save() */
    bool restores_unfinished; /* that plan failed or died, so its change may be absent or half made */
};

/* The result's one-line `message`. */
void say(struct call *c, const char *format, ...) PRINTF(2);
/* The message only confirms what was planned, so a plan of steps need not repeat it. */
void said_as_planned(struct call *c);
/* Adds to `notes`: a part that could not be seen, or something else that the reader must know. */
void note(struct call *c, const char *format, ...) PRINTF(2);
/* Gives `text` back, and lets it go out unmasked in this result. Only for what a person wrote for the model. */
const char *verbatim(struct call *c, const char *text);
/* Adds to `suggested_actions` a call of `tool` on this call's host. `pairs` are argument names and texts. */
void suggest(struct call *c, const char *reason, const char *tool, const char *const pairs[]);
/* The same with arguments of any type. */
void suggest_call(struct call *c, const char *reason, const char *tool, const json_t *arguments);
const char *call_line(struct call *c, const char *tool, const char *const pairs[]);
/* How much longer a model's client will wait for this call. INT64_MAX for any other caller. */
int64_t call_patience_ms(const struct call *c);
/* `percent` is -1 when not known. */
void progress(struct call *c, int percent, const char *format, ...) PRINTF(3);

/* How many more bytes of JSON the result has room for. */
size_t result_room(const struct call *c);
/* Puts what fits of `all` from `offset`, at most `limit` (0: no limit), with `total` and how to go on. */
void result_page(struct call *c, const char *key, const json_t *all, int64_t offset, int64_t limit);

/* Whether this caller is offered that tool. */
bool call_is_offered(const struct call *c, const char *tool);
const struct tool *call_tool(const struct call *c);
/* In their normal form, without those that every change takes. */
const json_t *call_arguments(const struct call *c);
/* Whether the argument was given or has a default. */
bool call_has(const struct call *c, const char *name);
/* Whether this call changes nothing, as far as is known yet. */
bool call_changes_nothing(const struct call *c);
/* From `resolve` of a TOOL_MAY_READ: this call changes nothing, so it needs no plan and no lock. */
void call_only_reads(struct call *c);
