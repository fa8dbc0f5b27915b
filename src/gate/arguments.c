/* Arguments as models write them, checked against a tool's parameters and put into one normal form. */
#include "base/clock.h"
#include "base/lookup.h"
#include "base/utf8.h"
#include "gate/describe.h"
#include "gate/group.h"
#include "gate/inventory.h"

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

static json_t *refuse(struct passage *p, const char *where, const char *must_be)
{
    work_fail(&p->work, ERR_INVALID_ARGUMENT, NULL, "%s must be %s." NEXT "Example arguments for %s: %s", where,
              must_be, p->tool->name, p->tool->example);
    return NULL;
}

/* Moves the work's failure to `all`, so that a call learns of all its faults at once. False when that is full.
 */
static bool gather_fault(struct passage *p, struct failure *all)
{
    struct arena *a = p->work.arena;
    struct failure one = p->work.failure;

    work_forgive(&p->work);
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

static json_t *unless_faulty(struct passage *p, const struct failure *all, json_t *value)
{
    if (all->code)
        p->work.failure = *all;
    return p->work.failure.code ? NULL : value;
}

static json_t *read_choice(struct passage *p, const struct param *param, const char *text, const char *where)
{
    struct words choices = words_of(p->work.arena, param->choices);

    EACH (choice, &choices)
        if (strcasecmp(*choice, text) == 0)
            return keep(p->work.arena, json_text(*choice));
    return refuse(p, where,
                  arena_printf(p->work.arena, "one of %s", words_join(p->work.arena, &choices, ", ")));
}

static json_t *read_text(struct passage *p, const struct param *param, const json_t *value, const char *where)
{
    struct arena *a = p->work.arena;
    const char *text = json_is_integer(value) ? json_compact(a, value) : json_string_value(value), *must_be;

    if (!text)
        return refuse(p, where, "a string");
    if (param->max_bytes ? strlen(text) > param->max_bytes : utf8_count(text) > TEXT_CHARACTERS)
        return refuse(p, where,
                      param->max_bytes ? arena_printf(a, "at most %zu bytes", param->max_bytes)
                                       : "at most 10,000 characters");
    if (!param->free_text && (!*text || utf8_has_hidden(text)))
        return refuse(p, where,
                      *text ? "free of control and invisible characters" : "more than an empty string");
    if (param->choices)
        return read_choice(p, param, text, where);
    if (param->syntax && (must_be = param->syntax(text)))
        return refuse(p, where, must_be);
    return keep(a, json_text(text));
}

static json_t *read_number(struct passage *p, const struct param *param, const json_t *value, const char *where)
{
    struct arena *a = p->work.arena;
    double real = json_number_value(value);
    bool whole = param->type == PARAM_INT;
    bool valid = json_is_number(value) || text_to_real(json_string_value(value), &real);

    /* Beyond 2^53 a double no longer holds every whole number. */
    if (valid && real >= (double)param->min && real <= (param->max ? (double)param->max : 9e15) &&
        (!whole || real == (double)(int64_t)real))
        return keep(a, whole ? json_integer((json_int_t)real) : json_real(real));
    return refuse(p, where,
                  arena_printf(a, "a %snumber from %" PRId64 "%s", whole ? "whole " : "", param->min,
                               param->max ? arena_printf(a, " to %" PRId64, param->max) : " up"));
}

static json_t *read_bool(struct passage *p, const json_t *value, const char *where)
{
    const char *text = json_as_text(p->work.arena, value);
    bool yes;

    return text_to_bool(text, &yes) ? json_boolean(yes) : refuse(p, where, "true or false");
}

static void fail_unknown_host(struct passage *p, const char *name)
{
    struct arena *a = p->work.arena;
    struct inventory all = inventory_list(&p->work, p->call.gate, INVENTORY_KNOWN);
    struct word_set known = {0};

    EACH (one, &all.hosts) {
        if (!caller_reaches(p->call.caller, one))
            continue;
        set_add(a, &known, one->name);
        EACH (group, &one->groups)
            set_add(a, &known, *group);
    }
    work_fail(&p->work, ERR_NOT_FOUND, NULL,
              "There is no host %s, and no host is in a group of that name." NEXT
              "%s The admin adds hosts under `hosts` in the config file.",
              name, text_suggest(a, name, &known.words));
}

const struct host *arguments_find_host(struct passage *p, const char *name)
{
    const struct host *host = config_host(p->call.config, name);

    if (host)
        return host;
    /* Never connected to; but a protected name is refused as such, not as unknown. */
    struct words protected = config_protected(p->work.arena, p->call.config, "hosts");
    if (words_have(&protected, name) && tool_tier(p->tool) != TIER_GREEN)
        work_fail(&p->work, ERR_PERMISSION_DENIED, "protected",
                  "The host %s is protected." NEXT "No approval changes that.", name);
    else if (!inventory_find(&p->call, name, &host))
        return NULL;
    else if (!host)
        fail_unknown_host(p, name);
    return host;
}

static json_t *read_host(struct passage *p, const struct param *param, const json_t *value, const char *where)
{
    json_t *several = NULL;

    if (!p->is_part && text_is(param->name, "host") && (!group_select(p, value, &several) || several))
        return several;
    const char *name = json_string_value(read_text(p, param, value, where));
    const struct host *host = name ? arguments_find_host(p, name) : NULL;
    return host ? keep(p->work.arena, json_text(host->name)) : NULL;
}

static json_t *read_members(struct passage *p, const struct params *params, const json_t *given,
                            const char *where);

static json_t *read_object(struct passage *p, const struct param *param, const json_t *value, const char *where)
{
    struct params members = {0};

    value = json_unwrapped(p->work.arena, value);
    if (!json_is_object(value))
        return refuse(p, where, "an object");
    if (!param->members)
        return keep(p->work.arena, json_deep_copy(value));
    for (const struct param *member = param->members; member->name; member++)
        *PUSH(p->work.arena, &members) = member;
    return read_members(p, &members, value, arena_printf(p->work.arena, "%s.", where));
}

static json_t *read_list(struct passage *p, const struct param *param, const json_t *value, const char *where)
{
    struct arena *a = p->work.arena;
    json_t *list = new_array(a);
    struct failure faults = {0};
    int64_t most = param->max ? param->max : LIST_ITEMS;

    value = json_unwrapped(a, value);
    if (!json_is_array(value))
        value = keep(a, json_pack("[O]", value));
    if ((int64_t)json_array_size(value) < param->min || (int64_t)json_array_size(value) > most)
        return refuse(p, where,
                      arena_printf(a, "a list of %" PRId64 " to %" PRId64 " items", param->min, most));
    EACH_ITEM (item, value) {
        json_t *read =
            (param->list ? read_object : read_text)(p, param, item, arena_printf(a, "%s[%zu]", where, item_at));

        if (read)
            json_array_append(list, read);
        else if (!gather_fault(p, &faults))
            break;
    }
    return unless_faulty(p, &faults, list);
}

static json_t *read_value(struct passage *p, const struct param *param, const json_t *value, const char *where)
{
    switch (param->type) {
    case PARAM_TEXT:
        return read_text(p, param, value, where);
    case PARAM_INT:
    case PARAM_REAL:
        return read_number(p, param, value, where);
    case PARAM_BOOL:
        return read_bool(p, value, where);
    case PARAM_HOST:
        return read_host(p, param, value, where);
    case PARAM_WORDS:
    case PARAM_JSON:
        break;
    }
    return (param->type == PARAM_WORDS || param->list ? read_list : read_object)(p, param, value, where);
}

static const struct param *find_param(const struct params *params, const char *key)
{
    EACH (param, params)
        if (text_is((*param)->name, key) || text_in(key, (*param)->aliases))
            return *param;
    return NULL;
}

static bool fail_unknown(struct passage *p, const struct params *params, const char *key, const char *where)
{
    struct words known = {0};

    EACH (param, params)
        words_add(p->work.arena, &known, (*param)->name);
    return fail(&p->work, ERR_INVALID_ARGUMENT, "%s has no argument %s%.100s." NEXT "%s", p->tool->name, where,
                key, known.count ? text_suggest(p->work.arena, key, &known) : "It takes none.");
}

/* Of a key that is no argument of the tool. Gemini CLI adds the first, and n8n the others. */
static bool is_added_by_client(const struct passage *p, const char *key, const json_t *value)
{
    return text_in(key, WORDS("wait_for_previous", "toolCallId", "tool_call_id", "sessionId", "chatInput",
                              "_meta")) ||
           (text_is(key, "action") && text_is(json_string_value(value), "sendMessage")) ||
           (text_is(key, "tool") &&
            text_ends(json_is_string(value) ? json_string_value(value) : "", p->tool->name)) ||
           /* A read that policy made red is answered with this. */
           text_is(key, "confirmed");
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

static bool is_own(const struct passage *p, const struct param *param)
{
    return !param_steers(p->tool, param) && param->type != PARAM_HOST;
}

static bool is_padded(const struct passage *p, const struct params *params, const json_t *given)
{
    EACH_MEMBER (key, value, given) {
        const struct param *param = find_param(params, key);

        if (param && !json_is_null(value) && is_own(p, param) && is_blank_for(param, value) &&
            !blank_is_valid(param, value))
            return true;
    }
    return false;
}

static bool read_member(struct passage *p, struct members_read *m, const char *key, const json_t *value)
{
    struct arena *a = p->work.arena;
    const struct param *param = find_param(m->params, key);

    if (json_is_null(value) || (!param && !*m->where && is_added_by_client(p, key, value)))
        return true;
    if (!param)
        return fail_unknown(p, m->params, key, m->where);
    const char *name = arena_printf(a, "%s%s", m->where, key);
    const json_t *first = json_array_size(value) == 1 ? json_array_get(value, 0) : value;
    if (param->narrows && text_is(json_string_value(first), "*"))
        return true;
    if (param->narrows && is_blank_for(param, json_unwrapped(a, value)))
        return fail(&p->work, ERR_INVALID_ARGUMENT,
                    "%s is empty, which could mean nothing or everything." NEXT
                    "Say what is meant. For everything, leave %s out or give \"*\".",
                    name, name);
    if (is_blank_for(param, value) && !blank_is_valid(param, value))
        return true;
    /* Else a model that fills in every argument would clear notes, tags and keys along the way. */
    if (is_blank_for(param, value) && m->padded && is_own(p, param) && !param->in_diff) {
        words_add(a, &m->passed_over, name);
        return true;
    }
    json_t *normal = read_value(p, param, value, name);
    if (normal && get(m->values, param->name) && !json_equal(get(m->values, param->name), normal))
        normal = refuse(p, param->name, "given once, under one name");
    put(m->values, param->name, normal);
    put(m->faulty, param->name, normal ? NULL : json_true());
    return normal != NULL;
}

static bool lacks_host(struct passage *p, const json_t *values)
{
    enum tier tier = tool_action(p->tool, get_text(values, "action")).tier;

    return tier > TIER_GREEN &&
           (p->call.config->hosts.count > 1 || inventory_names(p->work.arena, p->call.gate).count);
}

/* For an argument that was not given. */
static bool fill_in(struct passage *p, struct members_read *m, const struct param *param)
{
    struct arena *a = p->work.arena;

    if (param->preset && (!param->preset_for || text_in(get_text(m->values, "action"), param->preset_for))) {
        put(m->values, param->name, read_value(p, param, keep(a, json_text(param->preset)), param->name));
        return get(m->values, param->name) != NULL;
    }
    if (param->required)
        return refuse(p, arena_printf(a, "%s%s", m->where, param->name), "given") != NULL;
    return param->type != PARAM_HOST || !lacks_host(p, m->values) ||
           fail(&p->work, ERR_INVALID_ARGUMENT,
                "%s must name its host, since more than one is configured." NEXT
                "Give `host`; this machine is `local`. system_list_controllers shows all.",
                p->tool->name);
}

static json_t *read_members(struct passage *p, const struct params *params, const json_t *given,
                            const char *where)
{
    struct arena *a = p->work.arena;
    struct members_read m = {params, where, tool_tier(p->tool) != TIER_GREEN && is_padded(p, params, given),
                             new_object(a), new_object(a)};
    json_t *ordered = new_object(a);
    struct failure faults = {0};

    EACH_MEMBER (key, value, given)
        if (!read_member(p, &m, key, value) && !gather_fault(p, &faults))
            return unless_faulty(p, &faults, NULL);
    EACH (param, params) {
        const char *name = (*param)->name;

        if (!get(m.values, name) && !get(m.faulty, name) && !fill_in(p, &m, *param))
            gather_fault(p, &faults);
        put(ordered, name, get(m.values, name));
    }
    if (m.passed_over.count)
        note(
            &p->call,
            "Taken as not given, like the other empty arguments: %s. To set one to empty or 0, send no others.",
            words_join(a, &m.passed_over, ", "));
    return unless_faulty(p, &faults, ordered);
}

static void store_field(struct passage *p, const struct param *param, const json_t *all, void *base)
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
        *(const struct host **)field = config_host(p->call.config, json_string_value(value));
        break;
    case PARAM_WORDS:
        *(struct words *)field = get_words(p->work.arena, all, param->name);
        break;
    case PARAM_JSON:
        *(const json_t **)field = value;
        break;
    }
}

void arguments_fill(struct passage *p)
{
    p->args = arena_alloc(p->work.arena, p->tool->args_size);
    for (const struct param *param = p->tool->params; param && param->name; param++)
        store_field(p, param, p->arguments, p->args);
}

static void settle_host(struct passage *p, const struct param *param)
{
    if (!get(p->arguments, param->name))
        put_text(p->arguments, param->name, "local");
    if (!p->host && !p->group)
        p->host = config_host(p->call.config, get_text(p->arguments, param->name));
}

static void take_steering(struct passage *p, const struct param *param, const json_t *all)
{
    if (text_is(param->name, p->tool->mode_param))
        p->steering.dry_run |= text_is(get_text(all, param->name), "plan");
    else if (!text_is(param->name, "dry_run"))
        store_field(p, param, all, &p->steering);
    else
        p->steering.dry_run |= get_bool(all, "dry_run");
    json_object_del(p->arguments, param->name);
}

bool arguments_decode(struct passage *p)
{
    struct arena *a = p->work.arena;
    struct params params = tool_params(a, p->tool);
    const json_t *given = json_unwrapped(a, p->given);

    if (given && !json_is_null(given) && !json_is_object(given))
        return refuse(p, "The arguments", "a JSON object") != NULL;
    json_t *all = read_members(p, &params, given, "");
    if (!all)
        return false;
    p->arguments = keep(a, json_copy(all));
    p->action = tool_action(p->tool, get_text(all, "action"));
    p->steering.confirmed = get_bool(given, "confirmed");
    EACH (param, &params)
        if (param_steers(p->tool, *param))
            take_steering(p, *param, all);
        else if ((*param)->type == PARAM_HOST)
            settle_host(p, *param);
    return true;
}

bool call_has(const struct call *c, const char *name)
{
    return get(passage_of(c)->arguments, name) != NULL;
}
