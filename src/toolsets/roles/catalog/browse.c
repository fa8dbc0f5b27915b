/* The two tools that only read role folders. */
#include "base/formats/utf8.h"
#include "redact/redact.h"
#include "toolsets/roles/catalog/readme.h"
#include "toolsets/roles/request.h"
#include "toolsets/roles/roles.h"

struct list_args {
    const char *search;
    int64_t offset;
};

static bool has_all(struct arena *a, const struct system_role *role, const char *summary,
                    const struct words *wanted)
{
    const char *text =
        arena_printf(a, "%s %s %s", role->name, words_join(a, &role->aliases, " "), summary ? summary : "");

    return ALL(word, wanted, strcasestr(text, *word));
}

static bool list_run(struct call *c, void *args)
{
    const struct list_args *a = args;
    struct places places = places_of(c->arena, c->config);
    struct catalog catalog = catalog_read(c->arena, &places, true);
    struct words wanted = text_split(c->arena, a->search, " \t\r\n");
    json_t *rows = new_array(c->arena);

    EACH (role, &catalog) {
        const char *summary = role_summary(c->arena, role);

        if (role->is_private || !has_all(c->arena, role, summary, &wanted))
            continue;
        json_t *row = push_object(rows);
        put_text(row, "name", role->name);
        put_text(row, "summary", summary ? summary : "");
        if (role->aliases.count)
            put_words(row, "aliases", &role->aliases);
        if (!role_is_allowed(c->config, role))
            put_bool(row, "allowed", false);
    }
    say(c, "%zu role%s%s.", json_array_size(rows), plural(json_array_size(rows)), wanted.count ? " found" : "");
    if (!catalog.count)
        note(c, "No role is in %s, or in a collection under %s. `opsgate doctor` says how to get some.",
             words_join(c->arena, &places.roles, ", "), words_join(c->arena, &places.collections, ", "));
    result_page(c, "roles", rows, a->offset, 0);
    return true;
}

const struct tool tool_list_available_roles = {
    .name = "list_available_roles",
    .summary = "List the installed Ansible roles, such as the Linux System Roles.",
    .example = "{\"search\":\"firewall\"}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args,
           {FIELD(struct list_args, search), .free_text = true, .help = "Words in the name or summary."},
           {OFFSET_FIELD(struct list_args)}),
    .run = list_run,
};

struct documentation_args {
    const char *role_name, *section, *variable;
    int64_t offset;
};

static json_t *members_like(struct arena *a, const json_t *all, const char *glob)
{
    json_t *some = new_object(a);

    EACH_MEMBER (name, value, all)
        if (text_matches(name, glob))
            put(some, name, value);
    return keep(a, json_deep_copy(some));
}

static json_t *data_of(struct arena *a, const struct interface *interface, const char *glob)
{
    json_t *data = new_object(a);

    put(data, "defaults", members_like(a, interface->defaults, glob));
    EACH_MEMBER (name, entry, interface->entry_points) {
        json_t *shown = put_object(put_object(data, "argument_spec"), name);

        put(shown, "short_description", get(entry, "short_description"));
        put(shown, "options", members_like(a, get(entry, "options"), glob));
    }
    redact_json(data);
    return data;
}

static struct words titles_of(struct arena *a, const struct sections *sections)
{
    struct words titles = {0};

    EACH (section, sections)
        words_add(a, &titles, section->title);
    return titles;
}

/* Each part goes in only while that leaves a third of the page for the README. */
static void put_overview(struct call *c, const struct request *r, const struct sections *sections)
{
    struct words variables = interface_variables(c->arena, r->role, &r->interface, NULL);
    struct words titles = titles_of(c->arena, sections);
    json_t *parts = new_object(c->arena);
    size_t reserved = result_room(c) / 3;

    put_text(c->result, "summary", role_summary(c->arena, r->role));
    put_text(c->result, "version", role_version(c->arena, r->role));
    put_words(parts, "variables", &variables);
    put_words(parts, "sections", &titles);
    json_object_update(parts, data_of(c->arena, &r->interface, "*"));
    EACH_MEMBER (key, part, parts)
        if (json_length(part) + reserved < result_room(c))
            put(c->result, key, part);
        else
            note(c, "`%s` is too large for this page. Ask for one %s at a time.", key,
                 text_is(key, "sections") ? "section" : "variable");
}

static bool put_page(struct call *c, struct bytes text, int64_t offset)
{
    if ((size_t)offset > text.length)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "The offset lies beyond the text's %zu bytes." NEXT "Use a next_offset.", text.length);
    size_t from = utf8_fit(text, (size_t)offset);
    size_t length =
        json_lines_fit((struct bytes){text.data + from, text.length - from}, MAX(result_room(c), 64));
    put_bytes(c->result, "readme", (struct bytes){text.data + from, length});
    verbatim(c, get_text(c->result, "readme"));
    if (from + length < text.length) {
        put_bool(c->result, "truncated", true);
        put_int(c->result, "next_offset", (int64_t)(from + length));
        put_int(c->result, "total", (int64_t)text.length);
    }
    return true;
}

static bool put_section(struct call *c, const struct documentation_args *a, const char *readme,
                        const struct sections *sections)
{
    const struct section *section = readme_find(c->arena, sections, a->section);
    struct words titles = titles_of(c->arena, sections);

    if (!section)
        return fail(c->w, ERR_NOT_FOUND, "The README has no section %.100s." NEXT "%s", a->section,
                    text_suggest(c->arena, a->section, &titles));
    put_text(c->result, "section", section->title);
    return put_page(c, (struct bytes){readme + section->start, section->end - section->start}, a->offset);
}

static bool put_variable(struct call *c, const struct request *r, const char *glob)
{
    struct words known = interface_variables(c->arena, r->role, &r->interface, NULL), found = {0};

    EACH (name, &known)
        if (text_matches(*name, glob))
            words_add(c->arena, &found, *name);
    if (!found.count)
        return fail(c->w, ERR_NOT_FOUND, "%s has no variable %.100s." NEXT "%s", r->role->name, glob,
                    text_suggest(c->arena, glob, &known));
    put_words(c->result, "variables", &found);
    json_object_update(c->result, data_of(c->arena, &r->interface, glob));
    return true;
}

static bool documentation_run(struct call *c, void *args)
{
    const struct documentation_args *a = args;
    struct request r;

    if (!request_begin(c, NULL, a->role_name, &r))
        return false;
    if (!interface_read(c->w, r.role, &r.interface))
        note(c, "%s", work_clear_error(c->w));
    struct bytes readme = bytes_of(r.interface.readme);
    struct sections sections = readme_sections(c->arena, readme.data);
    say(c, readme.length ? "The documentation of %s." : "%s has no README.", r.role->name);
    put_text(c->result, "role", r.role->name);
    if (a->variable && !put_variable(c, &r, a->variable))
        return false;
    if (a->section)
        return put_section(c, a, readme.data, &sections);
    if (!a->offset && !a->variable)
        put_overview(c, &r, &sections);
    return a->variable || put_page(c, readme, a->offset);
}

const struct tool tool_get_role_documentation = {
    .name = "get_role_documentation",
    .summary = "Read a role's README, variables, defaults and argument spec.",
    .example = "{\"role_name\":\"firewall\",\"section\":\"service\"}",
    .tier = TIER_GREEN,
    PARAMS(struct documentation_args, {ROLE_FIELD(struct documentation_args)},
           {FIELD(struct documentation_args, section), .help = "Only this heading."},
           {FIELD(struct documentation_args, variable), .help = "Only its default and spec; a name or glob."},
           {OFFSET_FIELD(struct documentation_args)}),
    .run = documentation_run,
};
