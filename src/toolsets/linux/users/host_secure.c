/* host_secure. It moves no SSH port, since opsgate could not write the new one into its own config. */
#include "host/secure/harden.h"
#include "host/secure/score.h"
#include "toolsets/linux/linux.h"

struct secure_args {
    const struct host *host;
    const char *action;
    struct hardening hardening;
};

static bool resolve(struct call *c, void *args)
{
    const struct secure_args *a = args;

    if (text_is(a->action, "harden"))
        target_add(c, RESOURCE_HOST, a->host, a->host->name);
    return true;
}

static bool plan(struct call *c, void *args)
{
    struct secure_args *a = args;

    a->hardening = (struct hardening){a->host};
    put_text(plan_undo(c, "host_secure", "plan_undo puts the old settings back. Packages stay."), "action",
             "harden");
    return harden_prepare(c, &a->hardening) && harden_plan(c, &a->hardening);
}

static bool audit(struct call *c, const struct host *host)
{
    struct posture p;
    bool needs_hardening;

    if (!posture_take(c->w, host, &p) || !score_logins(c, &p, &needs_hardening))
        return false;
    if (needs_hardening)
        suggest(c, "Allow only key logins, and run fail2ban.", "host_secure", WORDS("action", "harden"));
    return true;
}

static bool run(struct call *c, void *args)
{
    struct secure_args *a = args;

    return text_is(a->action, "audit") ? audit(c, a->host) : harden_run(c, &a->hardening);
}

static bool verify(struct call *c, void *args)
{
    return harden_verify(c, &((struct secure_args *)args)->hardening);
}

const struct tool tool_host_secure = {
    .name = "host_secure",
    .summary = "Audit SSH, or harden it: keys only, and fail2ban.",
    .example = "{\"host\":\"local\",\"action\":\"audit\"}",
    .actions = (const struct action[]){{"audit", TIER_GREEN}, {"harden", TIER_RED, .traits = TOOL_JOB}, {0}},
    PARAMS(struct secure_args, {HOST_FIELD(struct secure_args)},
           {FIELD(struct secure_args, action), .required = true, .help = "Which."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
