/* Arguments as models write them, checked against a tool's parameters and put into one normal form. */
#include "base/clock.h"
#include "base/formats/utf8.h"
#include "base/lookup.h"
#include "gate/describe.h"
#include "gate/parts/rollout.h"
#include "gate/sequence/sequence.h"
#include "gate/tool/inventory.h"
#include "gate/tool/protection.h"

#define TEXT_CHARACTERS 10000
#define LIST_ITEMS 1000
#define FAULTS_BYTES 2000

const char *syntax_path(const char *text)
{
    return *text == '/' && strlen(text) < 4096 ? NULL : "an absolute path of under 4,096 bytes";
}

const char *syntax_moment(const char *text)
{
    int64_t ms;

    return clock_parse_moment(text, 0, &ms)
               ? NULL
               : "a time such as 2026-01-31T08:00:00Z, or an age such as 30m or 2h";
}

int64_t moment_ms(const char *text)
{
    int64_t ms = 0;

    return text && clock_parse_moment(text, clock_now_ms(), &ms) ? MAX(ms, 1) : 0;
}

static json_t *refuse(struct call_state *cs, const char *where, const char *must_be)
{
    work_fail(&cs->work, ERR_INVALID_ARGUMENT, NULL, "%s must be %s." NEXT "Example arguments for %s: %s",
              where, must_be, cs->tool->name, cs->tool->example);
    return NULL;
}

/* Moves the work's failure to `all`, so that a call reports all its faults at once. False when that is full. */
static bool gather_fault(struct call_state *cs, struct failure *all)
{
    struct arena *a = cs->work.arena;
    struct failure one = cs->work.failure;

    work_clear_error(&cs->work);
    if (!all->code || one.code == ERR_PERMISSION_DENIED) {
        *all = one;
    } else if (all->code != ERR_PERMISSION_DENIED) {
        all->code = one.code == ERR_INVALID_ARGUMENT ? one.code : all->code;
        all->message = arena_printf(a, "%s %s", all->message, one.message);
        if (!strstr(all->hint, one.hint))
            all->hint = arena_printf(a, "%s %s", all->hint, one.hint);
    }
    return strlen(all->message) < FAULTS_BYTES;
}

static json_t *unless_faulty(struct call_state *cs, const struct failure *all, json_t *value)
{
    if (all->code)
        cs->work.failure = *all;
    return cs->work.failure.code ? NULL : value;
}

static json_t *read_choice(struct call_state *cs, const struct param *param, const char *text,
                           const char *where)
{
    struct words choices = words_of(cs->work.arena, param->choices);

    EACH (choice, &choices)
        if (strcasecmp(*choice, text) == 0)
            return keep(cs->work.arena, json_text(*choice));
    return refuse(cs, where,
                  arena_printf(cs->work.arena, "one of %s", words_join(cs->work.arena, &choices, ", ")));
}

static json_t *read_text(struct call_state *cs, const struct param *param, const json_t *value,
                         const char *where)
{
    struct arena *a = cs->work.arena;
    const char *text = json_is_integer(value) ? json_compact(a, value) : json_string_value(value), *must_be;

    if (!text)
        return refuse(cs, where, "a string");
    if (param->max_bytes ? strlen(text) > param->max_bytes : utf8_count(text) > TEXT_CHARACTERS)
        return refuse(cs, where,
                      param->max_bytes ? arena_printf(a, "at most %zu bytes", param->max_bytes)
                                       : "at most 10,000 characters");
    if (!param->free_text && (!*text || utf8_has_hidden(text)))
        return refuse(cs, where,
                      *text ? "free of control and invisible characters" : "more than an empty string");
    if (param->choices)
        return read_choice(cs, param, text, where);
    if (param->syntax && (must_be = param->syntax(text)))
        return refuse(cs, where, must_be);
    return keep(a, json_text(text));
}

static json_t *read_number(struct call_state *cs, const struct param *param, const json_t *value,
                           const char *where)
{
    struct arena *a = cs->work.arena;
    double real = json_number_value(value);
    bool whole = param->type == PARAM_INT;
    bool valid = json_is_number(value) || text_to_real(json_string_value(value), &real);

    /* Beyond 2^53 a double no longer holds every whole number. */
    if (valid && real >= (double)param->min && real <= (param->max ? (double)param->max : 9e15) &&
        (!whole || real == (double)(int64_t)real))
        return keep(a, whole ? json_integer((json_int_t)real) : json_real(real));
    return refuse(cs, where,
                  arena_printf(a, "a %snumber from %" PRId64 "%s", whole ? "whole " : "", param->min,
                               param->max ? arena_printf(a, " to %" PRId64, param->max) : " up"));
}

static json_t *read_bool(struct call_state *cs, const json_t *value, const char *where)
{
    const char *text = json_as_text(cs->work.arena, value);
    bool yes;

    return text_to_bool(text, &yes) ? json_boolean(yes) : refuse(cs, where, "true or false");
}

static void fail_unknown_host(struct call_state *cs, const char *name)
{
    struct arena *a = cs->work.arena;
    struct inventory all = inventory_list(&cs->work, cs->call.gate, INVENTORY_KNOWN);
    struct word_set known = {0};

    EACH (one, &all.hosts) {
        if (!caller_reaches(cs->call.caller, one))
            continue;
        set_add(a, &known, one->name);
        EACH (group, &one->groups)
            set_add(a, &known, *group);
    }
    work_fail(&cs->work, ERR_NOT_FOUND, NULL,
              "There is no host %s, and no host is in a group of that name." NEXT
              "%s The admin adds hosts under `hosts` in the config file.",
              name, text_suggest(a, name, &known.words));
}

const struct host *arguments_find_host(struct call_state *cs, const char *name)
{
    const struct host *host = config_host(cs->call.config, name);

    if (host)
        return host;
    /* Never connected to; but a protected name is refused as such, not as unknown. */
    struct words protected = protected_entries(&cs->call, RESOURCE_HOST);
    if (words_have(&protected, name) && tool_tier(cs->tool) != TIER_GREEN)
        work_fail(&cs->work, ERR_PERMISSION_DENIED, "protected",
                  "The host %s is protected." NEXT "No approval changes that.", name);
    else if (!inventory_find(&cs->call, name, &host))
        return NULL;
    else if (!host)
        fail_unknown_host(cs, name);
    return host;
}

static json_t *read_host(struct call_state *cs, const struct param *param, const json_t *value,
                         const char *where)
{
    json_t *several = NULL;

    if (!cs->is_part && text_is(param->name, "host") && (!rollout_select(cs, value, &several) || several))
        return several;
    const char *name = json_string_value(read_text(cs, param, value, where));
    const struct host *host = name ? arguments_find_host(cs, name) : NULL;
    return host ? keep(cs->work.arena, json_text(host->name)) : NULL;
}

static json_t *read_members(struct call_state *cs, const struct params *params, const json_t *given,
                            const char *where);

static json_t *read_object(struct call_state *cs, const struct param *param, const json_t *value,
                           const char *where)
{
    struct params members = {0};

    value = json_unwrapped(cs->work.arena, value);
    if (!json_is_object(value))
        return refuse(cs, where, "an object");
    if (!param->members)
        return keep(cs->work.arena, json_deep_copy(value));
    for (const struct param *member = param->members; member->name; member++)
        *PUSH(cs->work.arena, &members) = member;
    return read_members(cs, &members, value, arena_printf(cs->work.arena, "%s.", where));
}

static json_t *read_list(struct call_state *cs, const struct param *param, const json_t *value,
                         const char *where)
{
    struct arena *a = cs->work.arena;
    json_t *list = new_array(a);
    struct failure faults = {0};
    int64_t most = param->max ? param->max : LIST_ITEMS;

    value = json_unwrapped(a, value);
    if (!json_is_array(value))
        value = keep(a, json_pack("[O]", value));
    if ((int64_t)json_array_size(value) < param->min || (int64_t)json_array_size(value) > most)
        return refuse(cs, where,
                      arena_printf(a, "a list of %" PRId64 " to %" PRId64 " items", param->min, most));
    EACH_ITEM (item, value) {
        json_t *read = (param->list ? read_object : read_text)(cs, param, item,
                                                               arena_printf(a, "%s[%zu]", where, item_at));

        if (read)
            json_array_append(list, read);
        else if (!gather_fault(cs, &faults))
            break;
    }
    return unless_faulty(cs, &faults, list);
}

static json_t *read_value(struct call_state *cs, const struct param *param, const json_t *value,
                          const char *where)
{
    switch (param->type) {
    case PARAM_TEXT:
        return read_text(cs, param, value, where);
    case PARAM_INT:
    case PARAM_REAL:
        return read_number(cs, param, value, where);
    case PARAM_BOOL:
        return read_bool(cs, value, where);
    case PARAM_HOST:
        return read_host(cs, param, value, where);
    case PARAM_WORDS:
    case PARAM_JSON:
        break;
    }
    return (param->type == PARAM_WORDS || param->list ? read_list : read_object)(cs, param, value, where);
}

static const struct param *find_param(const struct params *params, const char *key)
{
    EACH (param, params)
        if (text_is((*param)->name, key) || text_in(key, (*param)->aliases))
            return *param;
    return NULL;
}

static bool fail_unknown(struct call_state *cs, const struct params *params, const char *key, const char *where)
{
    struct words known = {0};

    EACH (param, params)
        words_add(cs->work.arena, &known, (*param)->name);
    return fail(&cs->work, ERR_INVALID_ARGUMENT, "%s has no argument %s%.100s." NEXT "%s", cs->tool->name,
                where, key, known.count ? text_suggest(cs->work.arena, key, &known) : "It takes none.");
}

/* Of a key that is no argument of the tool. Gemini CLI adds the first, and n8n the others. */
static bool is_added_by_client(const struct call_state *cs, const char *key, const json_t *value)
{
    return text_in(key, WORDS("wait_for_previous", "toolCallId", "tool_call_id", "sessionId", "chatInput",
                              "_meta")) ||
           (text_is(key, "action") && text_is(json_string_value(value), "sendMessage")) ||
           (text_is(key, "tool") &&
            text_ends(json_is_string(value) ? json_string_value(value) : "", cs->tool->name)) ||
           /* Models that have learnt these from changes give them to reads too, which may have to ask. */
           text_in(key, WORDS("confirmed", "reason"));
}

/* What a model writes for an argument that it must fill in and does not want. */
static bool is_blank(const json_t *value, bool by_members)
{
    EACH_MEMBER (key, member, value)
        if (!by_members || !(json_is_false(member) || is_blank(member, true)))
            return false;
    return json_is_null(value) || json_is_object(value) || text_is(json_string_value(value), "") ||
           (json_is_array(value) && !json_array_size(value)) ||
           (json_is_number(value) && json_number_value(value) == 0);
}

static bool is_blank_for(const struct param *param, const json_t *value)
{
    /* A list of no hosts is a choice that came out empty, and must not be answered for this machine. */
    if (param->type == PARAM_HOST && !json_is_string(value))
        return false;
    /* For a text, the number 0 is a name like any other. */
    return !param->required && is_blank(value, param->members) &&
           !(json_is_number(value) && param->type == PARAM_TEXT && !param->choices);
}

static bool blank_is_valid(const struct param *param, const json_t *blank)
{
    if (json_is_string(blank))
        return param->free_text;
    if (json_is_array(blank))
        return (param->type == PARAM_WORDS || param->list) && param->min == 0;
    if (json_is_object(blank))
        return param->type == PARAM_JSON && !param->members && !param->list;
    return param->type == PARAM_BOOL ||
           ((param->type == PARAM_INT || param->type == PARAM_REAL) && param->min <= 0);
}

struct members_read {
    const struct params *params;
    const char *where;
    bool padded; /* some blanks cannot be meant, so the others are not meant either */
    json_t *values, *faulty;
    struct words passed_over;
};

static bool is_own(const struct call_state *cs, const struct param *param)
{
    return !param_is_option(cs->tool, param) && param->type != PARAM_HOST;
}

static bool is_padded(const struct call_state *cs, const struct params *params, const json_t *given)
{
    EACH_MEMBER (key, value, given) {
        const struct param *param = find_param(params, key);

        if (param && !json_is_null(value) && is_own(cs, param) && is_blank_for(param, value) &&
            !blank_is_valid(param, value))
            return true;
    }
    return false;
}

static bool read_member(struct call_state *cs, struct members_read *m, const char *key, const json_t *value)
{
    struct arena *a = cs->work.arena;
    const struct param *param = find_param(m->params, key);

    if (json_is_null(value) || (!param && !*m->where && is_added_by_client(cs, key, value)))
        return true;
    if (!param)
        return fail_unknown(cs, m->params, key, m->where);
    const char *name = arena_printf(a, "%s%s", m->where, key);
    const json_t *first = json_array_size(value) == 1 ? json_array_get(value, 0) : value;
    if (param->narrows && text_is(json_string_value(first), "*"))
        return true;
    if (param->narrows && is_blank_for(param, json_unwrapped(a, value)))
        return fail(&cs->work, ERR_INVALID_ARGUMENT,
                    "%s is empty, which could mean nothing or everything." NEXT
                    "Say what is meant. For everything, leave %s out or give \"*\".",
                    name, name);
    if (is_blank_for(param, value) && !blank_is_valid(param, value))
        return true;
    /* Else a model that fills in every argument would clear notes, tags and keys along the way. */
    if (is_blank_for(param, value) && m->padded && is_own(cs, param) && !param->in_diff) {
        words_add(a, &m->passed_over, name);
        return true;
    }
    json_t *normal = read_value(cs, param, value, name);
    if (normal && get(m->values, param->name) && !json_equal(get(m->values, param->name), normal))
        normal = refuse(cs, param->name, "given once, under one name");
    put(m->values, param->name, normal);
    put(m->faulty, param->name, normal ? NULL : json_true());
    return normal != NULL;
}

static bool lacks_host(struct call_state *cs, const json_t *values)
{
    enum tier tier = tool_action(cs->tool, get_text(values, "action")).tier;

    return tier > TIER_GREEN &&
           (cs->call.config->hosts.count > 1 || inventory_names(cs->work.arena, cs->call.gate).count);
}

/* For an argument that was not given. */
static bool fill_in(struct call_state *cs, struct members_read *m, const struct param *param)
{
    struct arena *a = cs->work.arena;

    if (param->preset && (!param->preset_for || text_in(get_text(m->values, "action"), param->preset_for))) {
        put(m->values, param->name, read_value(cs, param, keep(a, json_text(param->preset)), param->name));
        return get(m->values, param->name) != NULL;
    }
    if (param->required)
        return refuse(cs, arena_printf(a, "%s%s", m->where, param->name), "given") != NULL;
    return param->type != PARAM_HOST || !lacks_host(cs, m->values) ||
           fail(&cs->work, ERR_INVALID_ARGUMENT,
                "%s must name its host, since more than one is configured." NEXT
                "Give `host`; this machine is `local`. system_list_controllers shows all.",
                cs->tool->name);
}

static json_t *read_members(struct call_state *cs, const struct params *params, const json_t *given,
                            const char *where)
{
    struct arena *a = cs->work.arena;
    struct members_read m = {params, where, tool_tier(cs->tool) != TIER_GREEN && is_padded(cs, params, given),
                             new_object(a), new_object(a)};
    json_t *ordered = new_object(a);
    struct failure faults = {0};

    EACH_MEMBER (key, value, given)
        if (!read_member(cs, &m, key, value) && !gather_fault(cs, &faults))
            return unless_faulty(cs, &faults, NULL);
    EACH (param, params) {
        const char *name = (*param)->name;

        if (!get(m.values, name) && !get(m.faulty, name) && !fill_in(cs, &m, *param))
            gather_fault(cs, &faults);
        put(ordered, name, get(m.values, name));
    }
    if (m.passed_over.count)
        note(
            &cs->call,
            "Taken as not given, like the other empty arguments: %s. To set one to empty or 0, send no others.",
            words_join(a, &m.passed_over, ", "));
    return unless_faulty(cs, &faults, ordered);
}

static void store_field(struct call_state *cs, const struct param *param, const json_t *all, void *base)
{
    void *field = (char *)base + param->offset;
    const json_t *value = get(all, param->name);

    if (!value)
        return;
    switch (param->type) {
    case PARAM_TEXT:
        *(const char **)field = json_string_value(value);
        break;
    case PARAM_INT:
        *(int64_t *)field = json_integer_value(value);
        break;
    case PARAM_REAL:
        *(double *)field = json_number_value(value);
        break;
    case PARAM_BOOL:
        *(bool *)field = json_is_true(value);
        break;
    case PARAM_HOST:
        *(const struct host **)field = config_host(cs->call.config, json_string_value(value));
        break;
    case PARAM_WORDS:
        *(struct words *)field = get_words(cs->work.arena, all, param->name);
        break;
    case PARAM_JSON:
        *(const json_t **)field = value;
        break;
    }
}

void arguments_fill(struct call_state *cs)
{
    cs->args = arena_alloc(cs->work.arena, cs->tool->args_size);
    for (const struct param *param = cs->tool->params; param && param->name; param++)
        store_field(cs, param, cs->arguments, cs->args);
}

static void settle_host(struct call_state *cs, const struct param *param)
{
    if (!get(cs->arguments, param->name)) {
        put_text(cs->arguments, param->name, "local");
        cs->host_assumed = true;
    }
    if (!cs->host && !cs->parts)
        cs->host = config_host(cs->call.config, get_text(cs->arguments, param->name));
}

static void take_option(struct call_state *cs, const struct param *param, const json_t *all)
{
    if (text_is(param->name, cs->tool->mode_param))
        cs->options.dry_run |= text_is(get_text(all, param->name), "plan");
    else if (!text_is(param->name, "dry_run"))
        store_field(cs, param, all, &cs->options);
    else
        cs->options.dry_run |= get_bool(all, "dry_run");
    json_object_del(cs->arguments, param->name);
}

bool arguments_decode(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    struct params params = tool_params(a, cs->tool);
    const json_t *given = json_unwrapped(a, cs->given);

    if (given && !json_is_null(given) && !json_is_object(given))
        return refuse(cs, "The arguments", "a JSON object") != NULL;
    json_t *all = read_members(cs, &params, given, "");
    if (!all)
        return false;
    cs->arguments = keep(a, json_copy(all));
    cs->action = tool_action(cs->tool, get_text(all, "action"));
    cs->options.confirmed = get_bool(given, "confirmed");
    EACH (param, &params)
        if (param_is_option(cs->tool, *param))
            take_option(cs, *param, all);
        else if ((*param)->type == PARAM_HOST)
            settle_host(cs, *param);
    if (text_is(cs->options.reason, ""))
        cs->options.reason = NULL;
    if (cs->tool->steps)
        sequence_adopt(cs);
    return cs->options.reason || cs->undo_of || !(cs->tool->traits & TOOL_NEEDS_REASON) ||
           refuse(cs, "reason", "given");
}

const struct tool *call_tool(const struct call *c)
{
    return call_state_of(c)->tool;
}

const json_t *call_arguments(const struct call *c)
{
    return call_state_of(c)->arguments;
}

bool call_has(const struct call *c, const char *name)
{
    return get(call_state_of(c)->arguments, name) != NULL;
}
