#include "gate/registry.h"

#include "config/shared.h"
#include "gate/admin/fleet.h"
#include "gate/state.h"
#include "gate/tool/protection.h"
#include "redact/own_secrets.h"

static const struct toolset gate_toolset = {
    "gate",
    (const struct tool *const[]){&tool_plan_get, &tool_plan_apply, &tool_plan_undo, &tool_job_get,
                                 &tool_job_list, &tool_job_cancel, &tool_audit_search, NULL},
};

static bool is_on(struct arena *a, const struct config *config, const struct toolset *toolset)
{
    struct words chosen = get_words(a, config->settings, "toolsets");

    if (get(config->settings, "toolsets"))
        return words_have(&chosen, toolset->name);
    return !toolset->detect || toolset->detect(a, config);
}

static void add_offers(struct arena *a, struct gate *gate, const struct toolset *toolset, bool on)
{
    for (const struct tool *const *tool = toolset->tools; *tool; tool++)
        *PUSH(a, &gate->offers) = (struct registered_tool){*tool, toolset, on && !((*tool)->traits & TOOL_SET_UP)};
}

static void take_toolsets(struct arena *a, struct gate *gate, const struct toolset *const toolsets[], bool all)
{
    struct {
        const struct toolset **items;
        size_t count;
    } on = {0};

    for (; *toolsets; toolsets++) {
        bool wanted = all || is_on(a, &gate->config, *toolsets);

        add_offers(a, gate, *toolsets, wanted);
        if (wanted)
            *PUSH(a, &on) = *toolsets;
    }
    add_offers(a, gate, &gate_toolset, true);
    *PUSH(a, &on) = &gate_toolset;
    *PUSH(a, &on) = NULL;
    gate->toolsets = on.items;
}

struct gate *gate_catalogue(struct arena *a, const struct toolset *const toolsets[])
{
    struct gate *gate = NEW(a, struct gate);

    take_toolsets(a, gate, toolsets, true);
    return gate;
}

const struct setting *gate_settings(struct arena *a, const struct toolset *const toolsets[])
{
    const struct setting *extra = settings_join(a, shared_settings, store_settings);
    struct words names = {0};

    for (const struct toolset *const *toolset = toolsets; *toolset; toolset++) {
        extra = settings_join(a, extra, (*toolset)->settings);
        words_add(a, &names, (*toolset)->name);
    }
    return settings_join(
        a, extra,
        (const struct setting[]){{"toolsets", SET_TEXT, .list = true, .choices = words_argv(a, &names)}, {0}});
}

struct gate *gate_open(struct work *w, const char *config_file, const struct toolset *const toolsets[])
{
    struct arena *a = w->arena;
    struct gate *gate = NEW(a, struct gate);

    if (!config_load(w, config_file, gate_settings(a, toolsets), &gate->config))
        return NULL;
    own_secrets_load(&gate->config);
    gate->store = store_new(a, &gate->config);
    take_toolsets(a, gate, toolsets, false);
    return policy_check_rules(w, gate) && protect_check_hosts(w, gate) && fleet_check_config(w, gate) ? gate
                                                                                                      : NULL;
}

static bool spelt_alike(const char *name, const char *asked)
{
    for (; *name && *asked; name++, asked++)
        if (*name != (*asked == '.' ? '_' : *asked))
            return false;
    return *name == *asked;
}

const struct registered_tool *gate_find(const struct gate *gate, const char *name)
{
    EACH (offer, &gate->offers)
        if (spelt_alike(offer->tool->name, name))
            return offer;
    return NULL;
}
