/*
 * Made-up hosts and APIs, which the linker puts in place of the real ones. An input describes them in parts,
 * each under a line that starts with @:
 *
 *   @call TOOL [JSON]    a call to make
 *   @preview             the approver asks for previews, such as a rehearsal
 *   @file PATH           a file of every host
 *   @run STATUS WORDS    what a command prints whose text holds these words; \0 is a NUL
 *   @http STATUS GLOB    the reply to "METHOD URL", without its query; its headers come first, after "< "
 *   @grpc STATUS METHOD  the text in a gRPC reply
 *   @then                what follows is so after one more change was sent
 *
 * Of the parts that fit, the last counts. FUZZ_TRACE=1 shows the requests and results, for writing seeds.
 */
#pragma once

#include "fuzz.h"

/* The token of every API. */
#define WORLD_TOKEN "c4n4ry00-7e57-4b1d-9f00-5ec2e7c0ffee"

enum part_kind { PART_CALL, PART_PREVIEW, PART_FILE, PART_RUN, PART_HTTP, PART_GRPC };

struct part {
    enum part_kind kind;
    int status, changes;
    const char *key;
    struct bytes content;
};

struct world {
    struct arena *arena;
    struct {
        struct part *items;
        size_t count;
    } parts;
    int changes, requests, sleeps;
    int64_t clock_ms;
    unsigned names_drawn;
    bool token_was_sent;
};

extern struct world world;

void world_begin(struct arena *a, struct bytes text);
/* NULL when none fits. */
const struct part *world_part(enum part_kind kind, const char *request);
/* The same, for what counts as a round trip. */
const struct part *world_ask(enum part_kind kind, const char *request);
/* A descriptor from which `content` can be read. */
int world_stream(struct bytes content);
void world_trace(const char *what, const char *text);

/* Declares `__wrap_NAME`, which the linker calls in place of NAME. CMakeLists.txt looks for these. */
#define WRAP(name) __typeof__(name) __wrap_##name, __real_##name

/* With a host of each kind, a cluster, and a server at each provider. */
const struct gate *world_gate(void);
/* A permit that lasts, since these calls have no intents of their own. */
struct permit *world_permit(void);
/* All that is stored from now on is forgotten when the arena ends. */
void world_borrow_state(struct work *w);
