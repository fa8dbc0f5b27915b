#include "base/clock.h"
#include "host/wait.h"
#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/coolify/coolify.h"
#include "toolsets/cloud/provision/finishing.h"
#include "toolsets/cloud/provision/first_boot.h"
#include "toolsets/cloud/provision/login_key.h"
#include "toolsets/cloud/provision/orders.h"
#include "toolsets/cloud/registry.h"
#include "toolsets/cloud/targets.h"

#define OPEN_DASHBOARD "Whoever first opens port 8000 can register as Coolify's admin"

struct provision_args {
    const char *provider, *name, *region, *size, *template, *mode, *domain;
    bool harden;

    struct server server; /* with a uid when it is the record of an earlier attempt */
    struct account *account;
    struct order order;
    struct login_key key;
    struct price price;
    struct finishing finishing;
};

static bool is_earlier_attempt(const struct server *old, const struct server *wanted)
{
    return (old->state == SERVER_PENDING || (old->state == SERVER_UNSEEN && !old->id)) && old->tag &&
           text_is(old->name, wanted->name) && text_is(old->provider, wanted->provider) &&
           text_is(old->region, wanted->region) && text_is(old->size, wanted->size) &&
           text_is(old->mode, wanted->mode);
}

static bool resolve(struct call *c, void *args)
{
    struct provision_args *a = args;
    const struct provider *provider = provider_named(a->provider);
    const char *usual_size = text_is(a->template, "production") ? provider->production : provider->starter;
    struct servers all;

    a->order =
        (struct order){a->name, a->region ? a->region : provider->region, a->size ? a->size : usual_size};
    a->server = (struct server){.name = a->name,
                                .provider = a->provider,
                                .region = a->order.region,
                                .size = a->order.size,
                                .mode = a->mode};
    if (!servers_load(c->w, c->config, c->store, &all))
        return false;
    EACH (old, &all)
        if (is_earlier_attempt(old, &a->server))
            a->server = *old;
    server_target(c, &a->server);
    a->finishing =
        (struct finishing){&a->server, call_has(c, "harden") ? a->harden : text_is(a->template, "production")};
    return finishing_resolve(c, &a->finishing, a->domain);
}

static void suggest_sizes(struct call *c, const struct provision_args *a, const struct sizes *others)
{
    size_t offered = 0;

    EACH (size, others)
        if ((server_is_bare(&a->server) || size_fits_coolify(account_provider(a->account), size)) &&
            offered++ < 3)
            suggest(c, arena_printf(c->arena, "In stock, at %s.", price_text(c->arena, size->price)),
                    "server_provision",
                    WORDS("provider", a->provider, "name", a->name, "region", a->order.region, "size", size->id,
                          "mode", a->mode, "harden", a->finishing.harden ? "true" : "false",
                          a->domain ? "domain" : NULL, a->domain));
}

static bool check_names(struct call *c, const struct provision_args *a)
{
    struct machines ours;
    const char *conflict;

    if (!server_conflict(c, &a->server, &conflict))
        return false;
    if (conflict) {
        plan_block(c, "%s", conflict);
        return true;
    }
    if (!machine_list(a->account, OPSGATE_TAG, &ours))
        return false;
    EACH (machine, &ours)
        if (text_is(machine->name, a->name) && !(a->server.tag && words_have(&machine->tags, a->server.tag)))
            plan_block(c,
                       "%s already has a server %s that opsgate made (%s). Register it with server_manage and "
                       "action add, or choose another name.",
                       account_provider(a->account)->title, a->name, machine->id);
    return true;
}

static void check_size(struct call *c, const struct provision_args *a, const struct size *size)
{
    double cap;

    if (!cloud_affords(c->config, size->price.monthly, &cap))
        plan_block(c, "%s costs %s, and cloud.max_monthly lets one plan add %g. Choose a cheaper size.",
                   size->id, price_text(c->arena, size->price), cap);
    if (!server_is_bare(&a->server) && size->ram_mb < 2000)
        plan_block(
            c, "%s has %" PRId64 " MB of memory, and Coolify needs 2 GB. Choose a larger size, or mode bare.",
            size->id, size->ram_mb);
    else if (!server_is_bare(&a->server) && size->vcpu == 1)
        plan_warn(c, "%s has 1 CPU, and Coolify asks for 2. Builds may stall the server.", size->id);
}

static const char *admin_email(const struct call *c)
{
    return get_text(cloud_setting(c->config, "coolify"), "admin_email");
}

static void describe_purchase(struct call *c, const struct provision_args *a, const struct size *size)
{
    const char *price = price_text(c->arena, size->price);
    bool bare = server_is_bare(&a->server);
    json_t *change = plan_change(c, "create", "server", a->name), *after = put_object(change, "after");

    plan_describe(c, "Buy the %s server %s at %s: %s in %s, for %s.", bare ? "bare" : "Coolify", a->name,
                  account_provider(a->account)->title, size->id, a->order.region, price);
    put_text(change, "price", price);
    put_text(change, "price_parts", size->price_parts);
    put_real(change, "price_monthly", size->price.monthly);
    put_text(change, "price_currency", size->price.currency);
    put_text(after, "provider", a->provider);
    put_text(after, "region", a->order.region);
    put_printf(after, "size", "%s: %" PRId64 " vCPU, %.4g GB of memory, %" PRId64 " GB of disk", size->id,
               size->vcpu, (double)size->ram_mb / 1024, size->disk_gb);
    put_text(after, "system", "Ubuntu 24.04");
    put_text(after, "first_boot",
             bare ? "upgrades packages; starts ufw, fail2ban and unattended-upgrades"
                  : arena_printf(c->arena, "runs %s as root", cloud_installer_url(c->config)));
    put_printf(after, "login_with", "%s%s", a->key.file, a->key.public ? "" : " (to be made)");
    plan_rests_on(c, "price", price);
    plan_rests_on(c, "key", a->key.file);
    plan_rests_on(c, "script", first_boot_script(c->arena, c->config, bare, ""));
    plan_warn(c, "It is billed until it is destroyed, also while it is switched off.");
    if (a->server.uid)
        plan_warn(c,
                  "An earlier order for %s got no answer. If it made a server, that one is finished and none "
                  "is bought.",
                  a->name);
    if (!bare && !admin_email(c))
        plan_warn(c, OPEN_DASHBOARD ". Register at once, or set cloud.coolify.admin_email beforehand.");
}

static bool plan_purchase(struct call *c, struct provision_args *a)
{
    struct sizes others;
    struct size size;

    if (!order_quote(a->account, &a->order, &size, &others)) {
        suggest_sizes(c, a, &others);
        return false;
    }
    a->price = size.price;
    if (!login_key_choose(c->w, c->config, &a->key) || !check_names(c, a))
        return false;
    check_size(c, a, &size);
    describe_purchase(c, a, &size);
    finishing_plan(c, &a->finishing);
    return true;
}

static bool plan(struct call *c, void *args)
{
    struct provision_args *a = args;

    if (!(a->account = account_open(c->w, c->config, a->provider)))
        return false;
    put_text(plan_undo(c, "server_manage", "Destroy it. The time that it ran is billed."), "action", "destroy");
    /* By its id, since the name may be another server's by then. */
    plan_undo_awaits(c, "server");
    if (!a->server.id)
        return plan_purchase(c, a);
    plan_describe(c, "Wait for %s, which was bought earlier, to be ready. Nothing more is bought.", a->name);
    json_t *change = plan_change(c, "modify", "server", a->name);
    put_text(change, "before", "pending");
    put_text(change, "after", "ready");
    plan_rests_on(c, "finishes", a->server.uid);
    finishing_plan(c, &a->finishing);
    return true;
}

static bool await_readiness(struct call *c, const struct server *server, int64_t end_ms,
                            const char **ret_outcome)
{
    struct readiness seen = {0};
    int refusals = 0;

    for (struct wait wait = {end_ms, 200, 5000}; wait_next(c->w, &wait);) {
        seen = first_boot_look(c->w, server);
        *ret_outcome = seen.outcome;
        if (seen.verdict == READY_YES && seen.why && !text_starts(seen.outcome, "failed"))
            note(c, "%s", seen.why);
        if (seen.verdict == READY_YES)
            return true;
        if (seen.verdict == READY_NEVER)
            return fail(c->w, ERR_FAILED, "%s", seen.why);
        progress(c, 50, "Waiting for %s at %s. %.200s", server->name, server->ip, seen.why);
        /* Rarely after a refusal, or fail2ban would ban us for the logins that came before the user existed. */
        if (seen.verdict == READY_REFUSES_LOGIN)
            wait.pause_ms = INT64_C(2000) << 2 * MIN(refusals, 3);
        refusals += seen.verdict == READY_REFUSES_LOGIN;
    }
    return !c->w->failure.code && fail(c->w, ERR_TIMEOUT, "%s", seen.why);
}

static bool bring_up(struct call *c, struct provision_args *a, struct machine *machine,
                     const char **ret_outcome)
{
    int64_t patience_ms = config_number(c->config, "cloud", "provision_timeout", 1800000);
    int64_t end_ms = clock_steady_ms() + patience_ms;

    progress(c, 25, "Waiting for %s to start %s, id %s", account_provider(a->account)->title, a->name,
             machine->id);
    return machine_await(a->account, machine, patience_ms) && order_follow(c, &a->server, machine) &&
           await_readiness(c, &a->server, end_ms, ret_outcome) &&
           servers_mark_ready(c->w, c->store, &a->server);
}

static void report_dashboard(struct call *c, const struct server *server)
{
    const char *email = admin_email(c), *found = NULL;
    struct work aside = {c->arena};

    put_printf(c->result, "coolifyUrl", "http://%s:%d", server->ip, COOLIFY_PORT);
    if (email)
        coolify_sql(&aside, server->host,
                    &(struct coolify_query){"SELECT count(*) FROM users WHERE email = lower(:'email');",
                                            WORDS("email", email)},
                    &found);
    put_bool(c->result, "adminPreset", text_int(found) > 0);
    if (text_int(found) > 0)
        put_printf(c->result, "hint",
                   "Coolify's admin is %s. A person reads the login from " COOLIFY_ADMIN_FILE " on the server.",
                   email);
    else
        put_printf(c->result, "hint", "%s" OPEN_DASHBOARD ". Tell the user to register there now.",
                   email ? "The admin of cloud.coolify.admin_email was not seen in Coolify. " : "");
}

static void report_ready(struct call *c, const struct provision_args *a, const char *outcome)
{
    put_text(c->result, "firstBoot", outcome);
    if (text_starts(outcome, "failed"))
        note(c, "Its first boot %s, so that and what follows it is missing. See " FIRST_BOOT_LOG " there.",
             outcome);
    else if (!text_is(outcome, "done"))
        note(c, "Its first-boot script left no trace, so what that sets up may be missing.");
    if (!server_is_bare(&a->server))
        report_dashboard(c, &a->server);
    suggest(c, "Shows what is left to harden.", "server_secure",
            WORDS("action", "secure-audit", "server", a->name));
}

static bool finish(struct call *c, struct provision_args *a)
{
    if (!finishing_run(c, &a->finishing))
        return false;
    say(c, "%s is ready at %s: it answers over SSH%s.%s", a->name, a->server.ip,
        server_is_bare(&a->server) ? "" : ", and Coolify is healthy",
        a->finishing.harden ? " It takes only key logins, and runs ufw and fail2ban." : "");
    return true;
}

static bool fail_pending(struct call *c, const struct server *server)
{
    suggest(c, "Ends the bill.", "server_manage", WORDS("action", "destroy", "server", server->name));
    return fail(c->w, c->w->failure.code == ERR_TIMEOUT ? ERR_TIMEOUT : ERR_FAILED,
                "%s was bought and is billed, but it is not ready. %s" NEXT
                "It stays listed as pending. Repeating this call waits for it again and buys nothing.",
                server->name, c->w->failure.message);
}

static bool run(struct call *c, void *args)
{
    struct provision_args *a = args;
    struct server *server = &a->server;
    struct machine machine;
    const char *outcome = NULL;

    if (!server->id) {
        if (!login_key_ensure(c->w, &a->key))
            return false;
        a->order.key = a->key.public;
        a->order.user_data = first_boot_script(c->arena, c->config, server_is_bare(server), a->key.public);
        server->ssh_key = a->key.file;
        server->ssh_port = (int)get_int(cloud_setting(c->config, "ssh"), "port");
    }
    bool placed = order_place(c, a->account, &a->order, server, &machine);
    bool ready = placed && plan_undo_supply(c, server->id) && bring_up(c, a, &machine, &outcome);
    if (!server->uid)
        return false;
    servers_attend(&(struct work){c->arena}, c->store, server, false);
    server_describe(c->arena, server, put_object(c->result, "server"));
    put_text(c->result, "price", a->price.currency ? price_text(c->arena, a->price) : NULL);
    if (ready) {
        report_ready(c, a, outcome);
        return finish(c, a);
    }
    suggest(c, "Shows what the provider has.", "server_info", WORDS("action", "status"));
    return placed && fail_pending(c, server);
}

#define ARG(name) FIELD(struct provision_args, name)

const struct tool tool_server_provision = {
    .name = "server_provision",
    .summary =
        "Buy a cloud server and wait until it works. Default: Coolify auto-install; mode bare is a plain VPS.",
    .example = "{\"provider\":\"hetzner\",\"name\":\"web-1\",\"mode\":\"bare\"}",
    .tier = TIER_RED,
    .traits = TOOL_JOB | TOOL_CANCELLABLE | TOOL_DESTROYS | TOOL_RUN_VERIFIES,
    .hints = &hints_of_destruction,
    PARAMS(
        struct provision_args, {ARG(provider), .required = true, .choices = provider_names, .help = "Where."},
        {ARG(name), .required = true, .syntax = syntax_server_name, .names = RESOURCE_SERVER,
         .help = "3-63 of a-z, 0-9, -."},
        {ARG(region), .max_bytes = 100, .help = "Overrides the template."},
        {ARG(size), .max_bytes = 100, .help = "Overrides the template."},
        {ARG(template), .choices = WORDS("starter", "production", "dev"), .preset = "starter",
         .help = "Region and size."},
        {ARG(mode), .choices = server_modes, .preset = "coolify", .help = "What it runs."},
        {ARG(harden), .help = "Key logins, ufw. On for production."}, {ARG(domain), .help = "Its DNS name."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
};
