#include "host/packages/package_risks.h"
#include "host/reboot.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/packages/transaction.h"
#include "toolsets/linux/packages/updates.h"

#define STALE_DAYS 2

struct upgrade_args {
    const struct host *host;
    struct words packages;
    bool security_only, refresh;
    struct transaction_plan t;
    bool takes_another_run;
};

static bool resolve(struct call *c, void *args)
{
    struct upgrade_args *a = args;

    a->t.host = a->host;
    if (a->refresh && (a->packages.count || a->security_only))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "refresh installs nothing, so it takes no other choice." NEXT
                    "Refresh first; then ask for the upgrade, whose plan shows the new versions.");
    whole_host_target(c, a->host);
    return true;
}

static bool fail_not_installed(struct call *c, const struct upgrade_args *a, const char *name)
{
    const char *guess = package_guess(c->arena, name, &a->t.installed);

    return fail(c->w, ERR_NOT_FOUND,
                "The package %s is not installed on %s." NEXT
                "package_manage installs new ones, and package_updates lists what can be upgraded.%s%s",
                name, a->host->name, guess ? " " : "", guess ? guess : "");
}

static bool check_names(struct call *c, const struct upgrade_args *a)
{
    struct word_set asked = set_of(c->arena, &a->packages);

    EACH (p, &a->t.installed) {
        if (p->held_by && set_has(&asked, p->name))
            plan_block(c, "The admin holds %s at its version. package_manage with unhold lifts that.", p->name);
        if (p->unfinished && !a->t.is_busy)
            plan_block(c, "An earlier change to the packages was left unfinished: package_manage with repair "
                          "runs dpkg --configure -a.");
    }
    EACH (name, &a->packages)
        if (!packages_find(&a->t.installed, *name, NULL, NULL))
            return fail_not_installed(c, a, *name);
    return true;
}

static bool uses(const struct upgrade_args *a, const char *manager)
{
    return text_is(a->t.manager->name, manager);
}

/* One patch for a held package makes zypper refuse them all. Only newer versions of it can skip that patch. */
static bool simulate(struct call *c, const struct upgrade_args *a, struct wish wish, struct simulation *ret)
{
    struct words argv = a->t.manager->choose(c->arena, &wish);

    if (transaction_simulate(c, &a->t, argv, ret))
        return true;
    struct failure refusal = c->w->failure;
    if (!wish.security_only || !uses(a, "zypper") || refusal.code != ERR_FAILED ||
        !strstr(refusal.message, "remove lock"))
        return false;
    work_clear_error(c->w);
    words_add(c->arena, &argv, "--skip-not-applicable-patches");
    return transaction_simulate(c, &a->t, argv, ret) || work_adopt(c->w, &refusal);
}

/* Only dnf can choose by name and for security at once, and apt cannot choose for security at all. */
static bool find_moves(struct call *c, const struct upgrade_args *a, const struct updates *pending,
                       struct simulation *ret)
{
    struct wish wish = {a->packages, a->security_only, a->t.full_only != NULL};

    if (!a->security_only || uses(a, "dnf") || (uses(a, "zypper") && !a->packages.count))
        return simulate(c, a, wish, ret);
    if (!simulate(c, a, (struct wish){.security_only = true}, ret))
        return false;
    if (ret->only_itself)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "zypper on %s patches itself before it tells of other patches." NEXT
                    "Ask for security_only without packages first.",
                    a->host->name);
    struct word_set asked = set_of(c->arena, &a->packages), fixed = {0}, chosen = {0};
    EACH_ITEM (package, pending->packages)
        if (get_bool(package, "security"))
            set_add(c->arena, &fixed, get_text(package, "name"));
    EACH (p, &ret->moves)
        if (p->move == MOVE_UPGRADE && (p->security || set_has(&fixed, p->name) || uses(a, "zypper")) &&
            (!a->packages.count || set_has(&asked, p->name)))
            set_add(c->arena, &chosen, p->name);
    *ret = (struct simulation){0};
    return !chosen.words.count || simulate(c, a, (struct wish){chosen.words}, ret);
}

static void plan_moves(struct call *c, const struct upgrade_args *a)
{
    struct words names[MOVE_REMOVE + 1];

    transaction_describe(c, &a->t, names);
    plan_describe(c, "Upgrade %zu package%s on %s with %s, install %zu and remove %zu%s.",
                  names[MOVE_UPGRADE].count, plural(names[MOVE_UPGRADE].count), a->host->name,
                  a->t.manager->name, names[MOVE_INSTALL].count, names[MOVE_REMOVE].count,
                  a->t.full_only ? arena_printf(c->arena, ": a full upgrade, as %s requires", a->t.full_only)
                                 : "");
    plan_warn(c, "Packages may restart their services. Configuration files that were edited are kept.");
    plan_no_undo(c, "The old versions may no longer be on offer.");
}

/* What stays as it is, so that a short plan is not taken for a host that lacks nothing. */
static void remark(struct call *c, const struct upgrade_args *a, const struct updates *pending,
                   const struct simulation *found)
{
    void (*tell)(struct call *, const char *, ...) PRINTF(2) = a->t.moves.count ? plan_warn : note;
    struct word_set asked = set_of(c->arena, &a->packages), left_out = set_of(c->arena, &found->left_out);
    size_t unrated = 0;

    EACH_ITEM (package, pending->packages) {
        const char *name = get_text(package, "name");
        const struct package *present = packages_find(&a->t.installed, name, NULL, NULL);
        bool is_rated = get(package, "security");

        if (packages_find(&a->t.moves, name, NULL, NULL) || (a->packages.count && !set_has(&asked, name)))
            continue;
        if (!a->security_only || get_bool(package, "security") || (!is_rated && present && present->held_by))
            set_add(c->arena, &left_out, name);
        else
            unrated += pending->knows_security && !is_rated;
    }
    if (left_out.words.count)
        tell(c, "%s holds these back: %s.", a->t.manager->name, words_join(c->arena, &left_out.words, ", "));
    if (unrated)
        tell(c,
             "It leaves out %zu update%s that may be for security: their repositories publish no advisories. "
             "Without security_only they are installed.",
             unrated, plural(unrated));
    if (found->only_itself)
        tell(c, "zypper patches itself first. Other patches take a second run.");
    if (a->t.lists_age_days >= STALE_DAYS)
        tell(c, "The package lists are %" PRId64 " days old. refresh: true renews them.", a->t.lists_age_days);
}

static bool plan(struct call *c, void *args)
{
    struct upgrade_args *a = args;
    struct simulation found;
    struct updates pending = {0};

    if (!transaction_look(c, &a->t))
        return false;
    if (a->refresh) {
        plan_describe(c, "Refresh the package lists of %s on %s. Nothing is installed.", a->t.manager->name,
                      a->host->name);
        plan_change(c, "modify", "package lists", a->t.manager->name);
        plan_no_undo(c, "The old lists are not kept.");
        return true;
    }
    if (a->t.lists_age_days < 0)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s has no package lists." NEXT "Fetch them with refresh: true.", a->host->name);
    if (a->t.full_only && (a->packages.count || a->security_only))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s runs %s, which a partial upgrade can break." NEXT
                    "Leave out packages and security_only, for a full upgrade.",
                    a->host->name, a->t.full_only);
    if (!transaction_list(c, &a->t, &a->t.installed) || !check_names(c, a))
        return false;
    if (transaction_is_held_up(c, &a->t, &a->packages))
        return true;
    /* apt's own simulation names what it keeps back. */
    if (((a->security_only || !uses(a, "apt")) && !updates_read(c, a->host, true, &pending)) ||
        !find_moves(c, a, &pending, &found) || !packages_admit(c, a->host, a->t.manager, &found.moves))
        return false;
    a->t.moves = found.moves;
    a->takes_another_run = found.only_itself;
    if (a->t.moves.count)
        plan_moves(c, a);
    else
        plan_nothing_to_do(c, "There is nothing to upgrade on %s, by the lists that it has.", a->host->name);
    remark(c, a, &pending, &found);
    return true;
}

static bool run(struct call *c, void *args)
{
    struct upgrade_args *a = args;
    const struct words none = {0};

    return a->refresh ? transaction_start(c, &a->t, a->t.manager->refresh, &none)
                      : transaction_run(c, &a->t, a->t.manager->apply, &none);
}

static bool verify(struct call *c, void *args)
{
    const struct upgrade_args *a = args;
    struct packages now;

    if (a->takes_another_run) {
        note(c,
             "This run was only for zypper itself. Other security patches may still be needed: run it again.");
        suggest(c, "It plans the remaining patches.", "package_upgrade", WORDS("security_only", "true"));
    }
    if (!a->refresh)
        return transaction_list(c, &a->t, &now) && transaction_verify(c, &a->t, &now);
    if (a->t.ended.status)
        return transaction_fail(c, &a->t, "Not all lists were refreshed.");
    say(c, "The package lists of %s are fresh.", a->host->name);
    suggest(c, "It shows what they offer.", "package_updates", NULL);
    return true;
}

const struct tool tool_package_upgrade = {
    .name = "package_upgrade",
    .summary = "Upgrade packages with apt, dnf or zypper. Says whether a reboot is due.",
    .example = "{\"host\":\"local\",\"security_only\":true}",
    .tier = TIER_RED,
    .traits = TOOL_JOB | TOOL_ONE_AT_A_TIME,
    PARAMS(struct upgrade_args, {HOST_FIELD(struct upgrade_args)},
           {FIELD(struct upgrade_args, packages), .narrows = true, .syntax = syntax_package,
            .names = RESOURCE_SERVICE, .help = "Default: all."},
           {FIELD(struct upgrade_args, security_only), .help = "Skip the rest."},
           {FIELD(struct upgrade_args, refresh), .help = "Only renew the lists."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
