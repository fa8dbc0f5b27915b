/* The files that an admin writes or brings along. */
#include "fuzz.h"

#include "base/formats/utf8.h"
#include "config/ansible.h"
#include "config/yaml_data.h"
#include "setup/init.h"
#include "setup/merge.h"
#include "toolsets/cloud/import/intake.h"
#include "toolsets/roles/catalog/readme.h"
#include "toolsets/roles/catalog/spec.h"
#include "toolsets/roles/variables.h"

static bool is_saved_plainly(struct bytes text)
{
    return utf8_valid(text) && !strchr(text.data, '\r') && !strstr(text.data, "\xef\xbb\xbf");
}

static bool is_plain_word(const char *text)
{
    return *text && *text != '-' && text_made_of(text, "._-@:");
}

static void take_config(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    const struct gate *gate = gate_open(w, fuzz_file(a, "config.yaml", input), fuzz_toolsets);

    if (!gate) {
        must_explain(w);
        return;
    }
    EACH (host, &gate->config.hosts)
        MUST(!host->ssh || is_plain_word(host->ssh));
    if (!is_saved_plainly(input))
        return;
    const struct gate *twin =
        gate_open(w, fuzz_file(a, "config.yaml", fuzz_as_windows(a, input)), fuzz_toolsets);
    MUST(twin && text_is(json_compact(a, gate->config.settings), json_compact(a, twin->config.settings)));
}

static const json_t *inventory_of(struct work *w, struct bytes text)
{
    struct words files = words_of(w->arena, WORDS(fuzz_file(w->arena, "inventory/hosts", text)));
    json_t *hosts;

    return ansible_read(w, &files, &(struct config){0}, &hosts) ? hosts : NULL;
}

static void take_inventory(struct work *w, struct bytes input)
{
    const json_t *hosts = inventory_of(w, input);

    if (!hosts) {
        must_explain(w);
        return;
    }
    must_be_json(w->arena, hosts);
    EACH_MEMBER (name, host, hosts)
        MUST(is_plain_word(name) && (!get(host, "ssh") || is_plain_word(get_text(host, "ssh"))));
    if (is_saved_plainly(input))
        MUST(json_equal(hosts, inventory_of(w, fuzz_as_windows(w->arena, input))));
}

static void take_ansible_yaml(struct work *w, struct bytes input)
{
    const json_t *value = yaml_data_parse(w, "main.yml", input);

    if (!value) {
        must_explain(w);
        return;
    }
    must_be_json(w->arena, value);
    if (is_saved_plainly(input))
        MUST(json_equal(value, yaml_data_parse(w, "main.yml", fuzz_as_windows(w->arena, input))));
}

static void take_role_spec(struct work *w, struct bytes input)
{
    const json_t *all = yaml_data_parse(w, "argument_specs.yml", input);
    json_t *variables = get(all, "variables");

    if (!json_is_object(variables))
        return;
    variables_secrets(w->arena, variables, get(all, "options"));
    if (!variables_are_data(w, variables, false) ||
        !spec_apply(w, get(all, "options"), get(all, "defaults"), variables))
        must_explain(w);
    must_be_json(w->arena, variables);
}

static void take_readme(struct work *w, struct bytes input)
{
    const char *text = readme_clean(w->arena, input), *opening = readme_opening(w->arena, text);
    struct sections sections = readme_sections(w->arena, text);
    size_t length = strlen(text);

    MUST(utf8_valid(bytes_of(text)) && (!opening || !strchr(opening, '\n')));
    EACH (section, &sections)
        MUST(section->start <= section->end && section->end <= length);
    readme_find(w->arena, &sections, "variables");
    identifiers_in(w->arena, text);
}

static void take_servers(struct work *w, struct bytes input)
{
    const json_t *records = json_parse(w->arena, input, NULL);

    EACH_ITEM (record, records) {
        struct server server;

        if (!quicklify_record(w->arena, record, &server))
            MUST(*server.name != '-' && text_made_of(server.name, "._-"));
    }
    MUST(text_made_of(name_from_label(w->arena, input.data), "._-"));
}

static struct words offered_in(struct arena *a, struct bytes ssh_config)
{
    return init_offered_hosts(a, fuzz_file(a, ".ssh/config", ssh_config));
}

/* What init takes for a host, the config must take too. */
static void check_chosen(struct work *w, const struct hosts *chosen)
{
    json_t *draft = new_object(w->arena);

    EACH (host, chosen) {
        json_t *entry = put_object(put_object(draft, "hosts"), host->name);

        MUST(is_plain_word(host->name) && is_plain_word(host->ssh));
        put_text(entry, "ssh", host->ssh);
        if (host->port)
            put_int(entry, "port", host->port);
    }
    const char *text = interview_yaml(&(struct interview){w, w->arena, .draft = draft});
    const struct gate *gate = gate_open(w, fuzz_file(w->arena, "config.yaml", bytes_of(text)), fuzz_toolsets);
    MUST(gate && gate->config.hosts.count == chosen->count + 1);
}

/* The answer to init's question for hosts, and then an SSH config. Without slashes it includes only its folder.
 */
static void take_ssh_config(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    struct words answers = text_split(a, fuzz_cut(a, &input, "\n"), ",");
    struct bytes text = bytes_of(text_swap(a, input.data, "/", '_'));
    struct hosts chosen;

    fuzz_file(a, ".ssh/more", bytes_of("Host included\n"));
    struct words offered = offered_in(a, text);
    EACH (alias, &offered)
        MUST(is_plain_word(*alias));
    /* A quote that is not closed, which ssh refuses, would take in the CR. */
    if (is_saved_plainly(text) && !strchr(text.data, '"')) {
        struct words twin = offered_in(a, fuzz_as_windows(a, text));

        MUST(text_is(words_join(a, &offered, " "), words_join(a, &twin, " ")));
    }
    if (!init_choose_hosts(a, &answers, &offered, &(struct host){0}, &chosen))
        check_chosen(w, &chosen);
}

static const json_t *client_entry(struct arena *a, const char *program)
{
    return json_revive(a, arena_printf(a, "{\"command\":\"%s\",\"args\":[\"serve\",\"]#\\\"\"]}", program));
}

static void take_client_toml(struct work *w, struct bytes input)
{
    static const char other[] = "\n[other]\ncommand = \"kept\"\n";
    struct arena *a = w->arena;
    const json_t *entry = client_entry(a, "/new");
    const char *merged = merge_toml(w, "config.toml", input, entry);

    if (!merged) {
        must_explain(w);
        return;
    }
    MUST(strstr(merged, "\ncommand = \"/new\"\nargs = [\"serve\","));
    /* An earlier entry of ours is replaced without a trace, and another table keeps its keys. */
    const char *earlier = merge_toml(w, "config.toml", input, client_entry(a, "/old"));
    MUST(text_is(merged, merge_toml(w, "config.toml", bytes_of(earlier), entry)));
    const char *longer =
        merge_toml(w, "config.toml", bytes_of(arena_printf(a, "%s%s", input.data, other)), entry);
    MUST(longer && strstr(longer, other));
}

static void take_client_json(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    const json_t *entry = client_entry(a, "/new");
    const char *merged = merge_json(w, "mcp.json", input, "servers", entry, NULL);

    if (!merged) {
        must_explain(w);
        return;
    }
    json_t *before = json_parse(a, input, NULL), *after = json_parse(a, bytes_of(merged), NULL);
    MUST(json_equal(get(get(get(after, "servers"), "opsgate"), "args"), get(entry, "args")));
    MUST(text_is(merged, merge_json(w, "mcp.json", bytes_of(merged), "servers", entry, NULL)));
    before = before ? before : new_object(a);
    json_object_del(put_object(before, "servers"), "opsgate");
    json_object_del(put_object(after, "servers"), "opsgate");
    MUST(json_equal(before, after));
}

const struct parser config_parsers[] = {
    {'c', take_config},       {'i', take_inventory},
    {'y', take_ansible_yaml}, {'a', take_role_spec},
    {'r', take_readme},       {'s', take_servers},
    {'h', take_ssh_config},   {'t', take_client_toml},
    {'j', take_client_json},  {0},
};
