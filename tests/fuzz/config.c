/* The files that an admin writes or brings along. */
#include "fuzz.h"

#include "base/utf8.h"
#include "config/ansible.h"
#include "config/yaml_data.h"
#include "toolsets/cloud/import/intake.h"
#include "toolsets/roles/readme.h"
#include "toolsets/roles/spec.h"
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

const struct parser config_parsers[] = {
    {'c', take_config},
    {'i', take_inventory},
    {'y', take_ansible_yaml},
    {'a', take_role_spec},
    {'r', take_readme},
    {'s', take_servers},
    {0},
};
