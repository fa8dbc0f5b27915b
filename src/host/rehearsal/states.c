#include "host/rehearsal/states.h"

#include "base/formats/path.h"

#define SUM_DIGITS 64
#define NODE_FIELDS 7
#define LOOK_MS 300000

static const char *whole_path(struct arena *a, const char *folder, const char *name)
{
    return path_clean(a, *name == '/' ? name : path_join(a, folder, name));
}

static void take_node(struct arena *a, const char *const field[], const char *folder,
                      struct path_states *states)
{
    struct path_state *state = NEW(a, struct path_state);

    *state = (struct path_state){whole_path(a, folder, field[6]),
                                 *field[0],
                                 (mode_t)strtoul(field[1], NULL, 8),
                                 field[2],
                                 field[3],
                                 text_int(field[4]),
                                 field[5]};
    if (lookup_add(a, &states->by_path, state->path, state))
        *PUSH(a, states) = state;
}

bool states_take(struct arena *a, const struct words *fields, size_t *at, const char *folder,
                 struct path_states *states)
{
    const char *const *field = fields->items + *at;
    size_t left = fields->count - *at - 1;
    struct path_state *state;

    if (text_is(*field, "node") && left >= NODE_FIELDS) {
        take_node(a, field + 1, folder, states);
        *at += 1 + NODE_FIELDS;
    } else if (text_is(*field, "text") && left >= 2) {
        if ((state = lookup_find(&states->by_path, whole_path(a, folder, field[1]))))
            state->text = field[2];
        *at += 3;
    } else if (strspn(*field, DIGITS "abcdef") == SUM_DIGITS && text_starts(*field + SUM_DIGITS, "  ")) {
        if ((state = lookup_find(&states->by_path, whole_path(a, folder, *field + SUM_DIGITS + 2))))
            state->sum = arena_strndup(a, *field, SUM_DIGITS);
        *at += 1;
    } else {
        return false;
    }
    return true;
}

struct bytes paths_as_input(struct arena *a, const struct words *paths)
{
    struct buf input = {a};

    EACH (path, paths)
        buf_append(&input, *path, strlen(*path) + 1);
    return buf_bytes(&input);
}

/* What was found through a link is another's file, though it has that name. */
static struct path_states without_linked(struct arena *a, const struct path_states *found)
{
    struct path_states own = {0};

    EACH (state, found) {
        const struct path_state *above = NULL;

        for (const char *path = (*state)->path; path[1] && !(above && above->type == 'l');)
            above = lookup_find(&found->by_path, path = path_parent(a, path));
        if (!(above && above->type == 'l') && lookup_add(a, &own.by_path, (*state)->path, *state))
            *PUSH(a, &own) = *state;
    }
    return own;
}

bool states_look(struct work *w, const struct host *host, const struct words *paths, struct path_states *ret)
{
    struct output said;
    size_t at = 0;

    *ret = (struct path_states){0};
    if (!host_must(w, host,
                   &(struct command){.script = states_look_sh,
                                     .input = paths_as_input(w->arena, paths),
                                     .timeout_ms = LOOK_MS,
                                     .name = "find"},
                   &said))
        return false;
    struct words fields = bytes_split(w->arena, said.out, '\0');
    while (at < fields.count && states_take(w->arena, &fields, &at, "/", ret))
        continue;
    *ret = without_linked(w->arena, ret);
    return (at < fields.count && text_is(fields.items[at], "end")) ||
           fail(w, ERR_FAILED, "The files on %s could not be listed to the end." NEXT "Try again.", host->name);
}

const char *state_key(struct arena *a, const struct path_state *state)
{
    if (!state)
        return "absent";
    return arena_printf(a, "%c %04o %s %s", state->type, state->mode, state->ids,
                        state->type != 'f' ? state->target
                        : state->sum       ? state->sum
                                           : arena_printf(a, "%" PRId64, state->size));
}

const char *state_text(struct arena *a, const struct path_state *state)
{
    if (!state)
        return NULL;
    if (state->type == 'l')
        return arena_printf(a, "link to %s", state->target);
    return state->type == 'f'
               ? arena_printf(a, "file %04o %s, %s", state->mode, state->owner, text_size(a, state->size))
               : arena_printf(a, "%s %04o %s", state->type == 'd' ? "directory" : "special file", state->mode,
                              state->owner);
}
