/* The envelope: one shape on every front, without secrets, and within the bound. */
#include "gate/steps.h"
#include "redact/redact.h"

/* Kept free for the message and the paging fields. */
#define RESERVE 600

void say(struct call *c, const char *format, ...)
{
    put_text(c->result, "message", FORMATTED(c->arena, format));
}

void said_as_planned(struct call *c)
{
    call_state_of(c)->said_as_planned = true;
}

void note(struct call *c, const char *format, ...)
{
    push_text(put_array(c->result, "notes"), FORMATTED(c->arena, format));
}

const char *verbatim(struct call *c, const char *text)
{
    return call_state_of(c)->verbatim = text;
}

static json_t *arguments_on_host(struct call *c, const char *tool)
{
    const struct registered_tool *entry = gate_find(c->gate, tool);
    const struct host *host = call_state_of(c)->host;
    json_t *arguments = new_object(c->arena);

    for (const struct param *param = entry ? entry->tool->params : NULL; host && param && param->name; param++)
        if (param->type == PARAM_HOST)
            put_text(arguments, param->name, host->name);
    return arguments;
}

const char *call_line(struct call *c, const char *tool, const char *const pairs[])
{
    json_t *arguments = arguments_on_host(c, tool);

    for (; pairs && *pairs; pairs += 2)
        put_text(arguments, pairs[0], pairs[1]);
    return arena_printf(c->arena, "%s %s", tool, json_compact(c->arena, arguments));
}

void suggest(struct call *c, const char *reason, const char *tool, const char *const pairs[])
{
    json_t *action = push_object(put_array(c->result, "suggested_actions"));

    put_text(action, "command", call_line(c, tool, pairs));
    put_text(action, "reason", reason);
}

void suggest_call(struct call *c, const char *reason, const char *tool, const json_t *arguments)
{
    json_t *all = arguments_on_host(c, tool), *action = push_object(put_array(c->result, "suggested_actions"));

    json_object_update(all, (json_t *)arguments);
    put_printf(action, "command", "%s %s", tool, json_compact(c->arena, all));
    put_text(action, "reason", reason);
}

void progress(struct call *c, int percent, const char *format, ...)
{
    SCOPED(arena_done) struct arena scratch = {0};

    if (c->caller->progress)
        c->caller->progress(c->caller->context, percent,
                            redact(&scratch, bytes_of(FORMATTED(&scratch, format))).data);
}

size_t result_room(const struct call *c)
{
    size_t used = json_length(c->result) + RESERVE;

    return used < c->config->result_bytes ? c->config->result_bytes - used : 0;
}

void result_page(struct call *c, const char *key, const json_t *all, int64_t offset, int64_t limit)
{
    size_t room = result_room(c), total = json_array_size(all), at = (size_t)offset, used = 0;
    json_t *page = put_array(c->result, key);

    for (; at < total && (!limit || json_array_size(page) < (size_t)limit); at++) {
        json_t *item = json_array_get(all, at);

        redact_json(item);
        used += json_length(item) + 1;
        if (used > room && json_array_size(page))
            break;
        json_array_append(page, item);
    }
    put_int(c->result, "total", (int64_t)total);
    if (at < total) {
        put_bool(c->result, "truncated", true);
        put_int(c->result, "next_offset", (int64_t)at);
    }
}

/* Any value can be cut to this many bytes, and still says something. */
#define LEAST_ROOM 100

static void fit(struct arena *a, json_t *value, size_t room);

static void fit_text(struct arena *a, json_t *value, size_t room)
{
    struct bytes text = {json_string_value(value), json_string_length(value)};

    json_string_set(
        value, arena_printf(a, "%.*s[cut]", (int)json_text_fit(text, room - strlen("\"[cut]\"")), text.data));
}

static void fit_list(struct arena *a, json_t *list, size_t room)
{
    size_t kept = 1, used = 1;

    fit(a, json_array_get(list, 0), room - 2);
    EACH_ITEM (item, list)
        if ((used += json_length(item) + 1) <= room)
            kept = item_at + 1;
    while (json_array_size(list) > kept)
        json_array_remove(list, json_array_size(list) - 1);
}

size_t result_share(const size_t sizes[], size_t count, size_t room)
{
    size_t share = 0;

    for (size_t stride = room; stride; stride /= 2) {
        size_t used = 0;

        for (size_t i = 0; i < count; i++)
            used += MIN(sizes[i], share + stride);
        share += used <= room ? stride : 0;
    }
    return share;
}

/* Small members stay whole, and the large ones share the rest alike. Members go only when even that is too
 * much. */
static void fit_object(struct arena *a, json_t *object, size_t room)
{
    size_t *sizes = arena_alloc(a, json_object_size(object) * sizeof *sizes), count = 0, names = 1, least = 0;
    struct words surplus = {0};

    EACH_MEMBER (key, member, object) {
        size_t name = json_length(keep(a, json_text(key))) + 2, size = json_length(member);

        if (names + name + least + MIN(size, LEAST_ROOM) > room) {
            words_add(a, &surplus, arena_strdup(a, key));
            continue;
        }
        names += name;
        least += MIN(size, LEAST_ROOM);
        sizes[count++] = size;
    }
    EACH (key, &surplus)
        json_object_del(object, *key);
    size_t share = result_share(sizes, count, room - MIN(names, room));
    EACH_MEMBER (key, member, object)
        fit(a, member, MAX(share, LEAST_ROOM));
}

static void fit(struct arena *a, json_t *value, size_t room)
{
    if (json_length(value) <= room)
        return;
    if (json_is_string(value))
        fit_text(a, value, room);
    else if (json_is_object(value))
        fit_object(a, value, room);
    else if (room < LEAST_ROOM / 2)
        json_array_clear(value);
    else
        fit_list(a, value, room);
}

bool result_shrink(struct arena *a, json_t *value, size_t limit)
{
    bool too_long = json_length(value) > limit;

    if (too_long)
        fit(a, value, limit);
    return too_long;
}

json_t *envelope_of_failure(struct arena *a, const struct failure *failure)
{
    json_t *envelope = new_object(a);

    put_text(envelope, "error", failure->message);
    put_text(envelope, "code", error_name(failure->code));
    put_text(envelope, "rule", failure->rule);
    put_text(envelope, "hint", failure->hint);
    put_array(envelope, "suggested_actions");
    return envelope;
}

enum error envelope_error(const json_t *envelope)
{
    return get_bool(envelope, "success") ? ERR_NONE
                                         : MAX(error_named(get_text(envelope, "code")), ERR_INVALID_ARGUMENT);
}

static bool may_have_meant_another_host(const struct call_state *cs)
{
    enum error code = cs->work.failure.code;

    return cs->host_assumed && cs->call.config->hosts.count > 1 &&
           (code == ERR_NOT_FOUND || code == ERR_UNSUPPORTED);
}

json_t *result_envelope(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    bool failed = cs->work.failure.code != ERR_NONE;
    json_t *envelope = failed ? envelope_of_failure(a, &cs->work.failure) : new_object(a);

    if (!failed) {
        put_bool(envelope, "success", true);
        put(envelope, "message", get(cs->call.result, "message"));
    }
    json_object_update(envelope, cs->call.result);
    if (failed)
        json_object_del(envelope, "message");
    if (may_have_meant_another_host(cs))
        put_printf(envelope, "hint", "No `host` was given, so this asked local. %s", cs->work.failure.hint);
    if (json_length(envelope) <= cs->call.config->result_bytes && !redact_json_is_needed(envelope))
        return envelope;
    /* Masks and cuts work in place, and a tool's fields may be parts of a plan or of the config. */
    envelope = keep(a, json_deep_copy(envelope));
    redact_json_except(envelope, cs->verbatim);
    if (json_length(envelope) > cs->call.config->result_bytes &&
        result_shrink(a, envelope, cs->call.config->result_bytes - 250)) {
        put_bool(envelope, "truncated", true);
        put_text(envelope, "truncated_hint",
                 get(envelope, "plan")
                     ? "The plan is cut here. The approver sees it whole."
                     : "The result was cut to fit. Ask for less, or have the admin raise limits.result_bytes.");
    }
    return envelope;
}

bool result_adopt(struct call_state *cs, const json_t *envelope)
{
    enum error code = envelope_error(envelope);

    EACH_MEMBER (key, value, envelope)
        if (!text_in(key, code ? WORDS("error", "code", "rule", "hint") : WORDS("success")))
            put(cs->call.result, key, value);
    if (code)
        cs->work.failure = (struct failure){code, get_text(envelope, "error"), get_text(envelope, "hint"),
                                            get_text(envelope, "rule")};
    return !code;
}
