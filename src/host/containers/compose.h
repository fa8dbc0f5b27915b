/* Docker Compose projects: what their files say, and what Compose itself would do about it. */
#pragma once

#include "host/containers/containers.h"
#include "transport/shell/host.h"

/* The files that Compose finds by itself. */
#define COMPOSE_FILES \
    WORDS("*/compose.y*ml", "*/docker-compose.y*ml", "*/compose.override.y*ml", \
          "*/docker-compose.override.y*ml")

struct compose_project {
    const struct host *host;
    const char *folder, *name;
    struct words options; /* that name the project and its files, as when it was started */
    const json_t *config; /* resolved, so it holds secrets */
    struct containers containers;
};

/*
 * The project in `folder`; or else the one that `name` is, or that has a container of that name. `options` is
 * optional, and stands in for the labels of containers that are gone.
 */
bool compose_find(struct call *c, const struct host *host, const char *folder, const char *name,
                  const struct words *options, struct compose_project *ret);
/* Those of `all` that belong to one of its services. */
struct containers compose_containers(struct arena *a, const struct compose_project *project,
                                     const struct containers *all);
const json_t *compose_service(const struct compose_project *project, const char *service);
struct command compose_command(struct arena *a, const struct compose_project *project,
                               const char *const more[]);
/* Masked, and without what it quotes from a file of variables. */
const char *compose_last_words(struct arena *a, const struct output *said);
/* Fails with the end of what Compose said. Always false. */
bool compose_fail(struct call *c, const struct compose_project *project, const char *verb,
                  const struct output *said);

/* It pulls only what is missing, so that no newer image recreates more than the plan says. */
#define COMPOSE_UP "up", "--detach", "--remove-orphans=false", "--pull=missing"

enum compose_verb { COMPOSE_START, COMPOSE_RESTART, COMPOSE_CREATE, COMPOSE_REMOVE, COMPOSE_RECREATE };

struct compose_move {
    enum compose_verb verb;
    struct container container; /* one that is to be made has only a name and its place in the project */
};

struct compose_moves {
    struct compose_move *items; /* by name */
    size_t count;
};

/* What `up` would do, by Compose's own dry run. */
bool compose_rehearse(struct call *c, const struct compose_project *project, struct compose_moves *ret);
/* Pure: the same from what the dry run printed. */
struct compose_moves compose_parse_moves(struct arena *a, const struct compose_project *project,
                                         const char *printed);
