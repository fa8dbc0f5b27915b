#include "toolsets/roles/request.h"

#include "base/formats/path.h"
#include "base/lookup.h"
#include "redact/known_secrets.h"
#include "toolsets/roles/catalog/spec.h"
#include "toolsets/roles/risks.h"

#define DEFAULT_TIMEOUT_MS 3600000

bool request_begin(struct call *c, const struct host *host, const char *role_name, struct request *ret)
{
    *ret = (struct request){host, places_of(c->arena, c->config)};
    ret->catalog = catalog_read(c->arena, &ret->places, true);
    return (ret->role = catalog_find(c->w, &ret->catalog, role_name)) != NULL;
}

static bool may_run(struct call *c, const struct request *r)
{
    if (!role_is_allowed(c->config, r->role))
        return deny(c->w, "roles.allow",
                    "The role %s is not in roles.allow." NEXT
                    "No approval changes that. The admin can add that name.",
                    r->role->name);
    return r->places.program || fail(c->w, ERR_UNSUPPORTED,
                                     "ansible-playbook is not installed where opsgate runs." NEXT
                                     "`opsgate doctor` says how to get it.");
}

/* A role's other task files are its internals, and skip its own checks. */
static bool check_entry_point(struct call *c, const struct request *r)
{
    struct words known = words_of(c->arena, WORDS("main"));

    EACH_MEMBER (name, entry, r->interface.entry_points)
        if (!syntax_role_name(name))
            words_add_once(c->arena, &known, name);
    return !r->entry_point || words_have(&known, r->entry_point) ||
           fail(c->w, ERR_INVALID_ARGUMENT, "The argument spec of %s has no entry point %s." NEXT "%s",
                r->role->name, r->entry_point, text_suggest(c->arena, r->entry_point, &known));
}

static bool fail_many_secrets(struct call *c)
{
    return fail(c->w, ERR_INVALID_ARGUMENT,
                "role_vars holds more than 5,000 lines of secrets." NEXT "Split it into several runs.");
}

bool request_admit(struct call *c, struct request *r, const char *entry_point, const json_t *variables)
{
    bool braces_pass = text_is(json_string_value(roles_setting(c->config, "templates")), "literal");

    r->entry_point = text_is(entry_point, "main") ? NULL : entry_point;
    r->variables = keep(c->arena, json_deep_copy(variables));
    if (!may_run(c, r) || !variables_are_data(c->w, variables, braces_pass) ||
        !interface_read(c->w, r->role, &r->interface) || !check_entry_point(c, r) ||
        !source_read(c->w, &r->catalog, r->role, &r->source))
        return false;
    const json_t *options = interface_options(&r->interface, r->entry_point);
    json_t *preset = keep(c->arena, json_copy(r->source.inherited));
    json_object_update(preset, r->interface.defaults);
    json_object_update(preset, r->interface.fixed);
    r->secrets = variables_secrets(c->arena, variables, options);
    if (r->secrets.count > KNOWN_SECRETS_LIMIT)
        return fail_many_secrets(c);
    if (!variables_are_known(c->w, r->role, &r->interface, r->entry_point, &r->source, variables,
                             &r->undocumented) ||
        !spec_apply(c->w, options, preset, r->variables))
        return false;
    /* A secret that was made a list has parts, and each can turn up alone. */
    if (!json_equal(r->variables, (json_t *)variables)) {
        struct words parts = variables_secrets(c->arena, r->variables, options);
        struct word_set all = set_of(c->arena, &r->secrets);

        EACH (part, &parts)
            set_add(c->arena, &all, *part);
        if (all.words.count > KNOWN_SECRETS_LIMIT)
            return fail_many_secrets(c);
        r->secrets = all.words;
    }
    r->effective = keep(c->arena, json_copy(r->variables));
    json_object_update_missing(r->effective, r->interface.defaults);
    json_object_update_missing(r->effective, r->source.inherited);
    return risks_name_targets(c, r);
}

static bool becomes_root(const struct config *config, const struct host *host)
{
    const json_t *chosen = roles_setting(config, "become");

    if (host->ssh ? text_starts(host->ssh, "root@") : geteuid() == 0)
        return false;
    return chosen ? json_is_true(chosen) : host->sudo;
}

struct ansible_play request_play(struct call *c, const struct request *r)
{
    const json_t *timeout = roles_setting(c->config, "timeout");
    struct words collections = words_of(c->arena, words_argv(c->arena, &r->places.collections));

    /* Python's own search could come to another copy first. */
    words_extend(c->arena, &collections, &r->places.bundled);
    return (struct ansible_play){
        .program = r->places.program,
        .scratch = path_join(c->arena, c->config->state_dir, "ansible"),
        .kept = path_join(c->arena, path_join(c->arena, c->config->state_dir, "fetched"),
                          text_swap(c->arena, r->host->name, "/", '_')),
        .role_folders = r->places.roles,
        .collection_folders = collections,
        .host = r->host,
        .python = get_text(r->host->settings, "python"),
        .become = becomes_root(c->config, r->host),
        /* By its folder, so that Ansible cannot pick another of the name. */
        .role = r->role->collection ? r->role->name : r->role->folder,
        .entry_point = r->entry_point,
        .variables = r->variables,
        .timeout_ms = timeout ? json_integer_value(timeout) : DEFAULT_TIMEOUT_MS,
    };
}

struct follower {
    struct call *c;
    const struct request *request;
    bool checks;
    int tasks;
    bool (*may_go_on)(void *);
    void *context;
};

static void show_task(void *context, const char *name)
{
    struct follower *f = context;

    progress(f->c, -1, "%s %d: %.200s", f->checks ? "Checking task" : "Task", ++f->tasks,
             known_secrets_mask(f->c->arena, name, &f->request->secrets));
}

static bool ask_to_go_on(void *context)
{
    const struct follower *f = context;

    return !f->may_go_on || f->may_go_on(f->context);
}

bool request_run(struct call *c, const struct request *r, const struct ansible_play *play,
                 bool (*may_go_on)(void *), void *context, struct ansible_report *ret)
{
    struct follower follower = {c, r, play->check, 0, may_go_on, context};
    struct ansible_play followed = *play;

    if (r->host->root)
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s is a folder of files, so no role runs there." NEXT "Reach the host with ssh.",
                    r->host->name);
    followed.context = &follower;
    followed.on_task = show_task;
    followed.may_go_on = ask_to_go_on;
    return ansible_run(c->w, &followed, ret);
}

bool request_previews_freely(const struct call *c, const struct request *r)
{
    return role_is_listed(r->role, roles_setting(c->config, "preview"));
}
