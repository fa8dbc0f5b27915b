#include "mcp/compact.h"

#include "gate/describe.h"

#define EVERYDAY_LIMIT 28
#define MATCHES_DESCRIBED 4
#define MATCHES_NAMED 20

/* The most needed first. The list takes those that are offered until it is full. */
static const char *const everyday[] = {"system_list_controllers",
                                       "health_run_check",
                                       "system_get_changes",
                                       "execute_ssh",
                                       "network_probe",
                                       "service_status",
                                       "log_read",
                                       "file_read",
                                       "file_list",
                                       "process_list",
                                       "restart_service",
                                       "service_control",
                                       "file_write",
                                       "file_manage",
                                       "process_signal",
                                       "plan_create",
                                       "plan_apply",
                                       "plan_get",
                                       "plan_undo",
                                       "job_get",
                                       "get_cluster_resources",
                                       "get_guest",
                                       "raid_list",
                                       "server_info",
                                       "list_available_roles",
                                       "container_control",
                                       "package_manage",
                                       "network_sockets",
                                       "container_list",
                                       "system_get_status",
                                       "space_reclaim",
                                       "file_delete",
                                       "service_list",
                                       NULL};

const struct tool compact_search = {
    .name = "tool_search",
    .summary = "Find the tools that are not listed, with their arguments. Without a query it names them all.",
    .tier = TIER_GREEN,
    .params = (const struct param[]){{"query", PARAM_TEXT, .help = "A few words, or a tool's name."}, {0}},
};

/* Green, so that its schema gets no dry_run of its own. */
const struct tool compact_call = {
    .name = "tool_call",
    .summary =
        "Call a tool that is not listed, such as one that tool_search or a hint names. The same rules apply.",
    .tier = TIER_GREEN,
    .hints = &(const struct hints){.destructive = true},
    .params = (const struct param[]){{"tool", PARAM_TEXT, .help = "Its name.", .required = true},
                                     {"arguments", PARAM_JSON, .help = "All of its arguments."},
                                     {0}},
};

struct words compact_everyday(struct arena *a, const struct gate *gate, enum role role)
{
    struct words names = {0};

    for (const char *const *name = everyday; *name && names.count < EVERYDAY_LIMIT; name++)
        if (gate_find(gate, *name) && gate_offers(gate, gate_find(gate, *name), role))
            words_add(a, &names, *name);
    return names;
}

/* So that "snapshots" finds "snapshot", and "disks" finds "disk_list". */
static struct words stems_of(struct arena *a, const char *text)
{
    struct words words = text_split(a, text_lower(a, text), " \t\n_-.,:;?!()'\"/"), stems = {0};

    EACH (word, &words)
        if (!text_in(*word,
                     WORDS("a", "an", "and", "the", "of", "to", "on", "in", "for", "or", "with", "my", "tool")))
            words_add(a, &stems,
                      arena_strndup(a, *word, strlen(*word) - (strlen(*word) > 2 && text_ends(*word, "s"))));
    return stems;
}

static bool has_stem(struct arena *a, const char *text, const char *wanted)
{
    struct words stems = stems_of(a, text);

    return ANY(stem, &stems, text_is(*stem, wanted) || (strlen(wanted) > 3 && text_starts(*stem, wanted)));
}

static int score_of(const struct registered_tool *entry, const struct words *query)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct params params = tool_params(&scratch, entry->tool);
    struct words rest = words_of(&scratch, WORDS(entry->toolset->name));
    int score = 0;

    EACH (param, &params) {
        words_add(&scratch, &rest, (*param)->name);
        words_add_all(&scratch, &rest, (*param)->choices);
    }
    EACH (word, query)
        score += 4 * has_stem(&scratch, entry->tool->name, *word) +
                 2 * has_stem(&scratch, entry->tool->summary, *word) +
                 has_stem(&scratch, words_join(&scratch, &rest, " "), *word);
    return score;
}

struct match {
    const struct registered_tool *entry;
    int score;
};

static int best_first(const void *one, const void *other)
{
    const struct match *a = one, *b = other;

    return a->score != b->score ? b->score - a->score : (a->entry > b->entry) - (a->entry < b->entry);
}

static void put_matches(struct arena *a, const struct gate *gate, enum role role, const char *query,
                        json_t *envelope)
{
    const struct registered_tool *named = gate_find(gate, text_trim(a, query));
    struct words stems = stems_of(a, query);
    json_t *tools = put_array(envelope, "tools");
    struct lookup made = {0};
    struct {
        struct match *items;
        size_t count;
    } matches = {0};

    EACH (entry, &gate->tools) {
        int score = !gate_offers(gate, entry, role) ? 0 : named ? entry == named : score_of(entry, &stems);

        if (score)
            *PUSH(a, &matches) = (struct match){entry, score};
    }
    SORT(&matches, best_first);
    for (size_t i = 0; i < MIN(matches.count, MATCHES_NAMED); i++) {
        const struct tool *tool = matches.items[i].entry->tool;

        if (i >= MATCHES_DESCRIBED) {
            push_text(put_array(envelope, "more"), tool->name);
            continue;
        }
        json_t *row = push_object(tools);
        put_text(row, "name", tool->name);
        put_text(row, "description", tool->summary);
        put_text(row, "tier", tier_name(tool_tier(tool)));
        put(row, "inputSchema", tool_schema(a, tool, &gate->config, &made));
    }
}

json_t *compact_find(struct arena *a, const struct gate *gate, enum role role, const json_t *arguments)
{
    const json_t *given = json_unwrapped(a, arguments);
    const char *query = get_text(given, "query");
    json_t *envelope = new_object(a);
    struct work w = {a};

    EACH_MEMBER (key, value, given)
        if (!json_is_null(value) && (!text_is(key, "query") || !query || strlen(query) > 500))
            work_fail(&w, ERR_INVALID_ARGUMENT, NULL,
                      "tool_search takes only query, a text of at most 500 bytes." NEXT "Give a few words.");
    if (w.failure.code)
        return envelope_of_failure(a, &w.failure);
    put_bool(envelope, "success", true);
    put_text(envelope, "message", "Call one with tool_call.");
    put_matches(a, gate, role, query ? query : "", envelope);
    if (json_array_size(get(envelope, "tools")))
        return envelope;
    put_printf(envelope, "message", "%sThese are all the tools. Search for a name to see its arguments.",
               query && *query ? "Nothing matches. " : "");
    EACH (entry, &gate->tools)
        if (gate_offers(gate, entry, role))
            push_text(put_array(put_object(envelope, "toolsets"), entry->toolset->name), entry->tool->name);
    return envelope;
}

bool compact_unwrap(struct work *w, struct named_call *call)
{
    struct named_call inner = {0};

    if (!text_is(call->tool, compact_call.name))
        return true;
    const json_t *given = json_unwrapped(w->arena, call->arguments);
    EACH_MEMBER (key, value, given) {
        if (json_is_null(value))
            continue;
        /* To pass over a dry_run that stands beside the arguments would run the change. */
        if (text_in(key, WORDS("tool", "name")) && !inner.tool && json_is_string(value))
            inner.tool = json_string_value(value);
        else if (text_in(key, WORDS("arguments", "args")) && !inner.arguments)
            inner.arguments = value;
        else
            return fail(w, ERR_INVALID_ARGUMENT,
                        "tool_call cannot use %.100s here. Nothing was run." NEXT
                        "Give the name as tool, and all of that tool's arguments inside arguments.",
                        key);
    }
    *call = inner;
    return inner.tool ||
           fail(w, ERR_INVALID_ARGUMENT, "tool_call needs tool." NEXT "tool_search finds its name.");
}
