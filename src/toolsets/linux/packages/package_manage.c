/* package_manage: install, remove, hold, unhold and repair. */
#include "host/packages/package_risks.h"
#include "host/reboot.h"
#include "host/revert/lockout.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/packages/transaction.h"

struct manage_args {
    const struct host *host;
    const char *action;
    struct words packages;

    struct transaction_plan t;
    struct words chosen;      /* those of `packages` that are not as asked yet */
    struct rpm_faults faults; /* for a repair with dnf or zypper */
};

static bool does(const struct manage_args *a, const char *const actions[])
{
    return text_in(a->action, actions);
}

static bool uses_apt(const struct manage_args *a)
{
    return text_is(a->t.manager->name, "apt");
}

static bool resolve(struct call *c, void *args)
{
    struct manage_args *a = args;

    if (does(a, WORDS("repair")) == (a->packages.count > 0))
        return fail(c->w, ERR_INVALID_ARGUMENT, "%s" NEXT "%s",
                    a->packages.count ? "repair takes no packages." : "This action needs packages.",
                    a->packages.count ? "Leave them out." : "Give their names.");
    a->t.host = a->host;
    whole_host_target(c, a->host);
    return true;
}

static bool choose(struct call *c, struct manage_args *a)
{
    a->chosen = (struct words){0};
    EACH (name, &a->packages) {
        const struct package *present = packages_find(&a->t.installed, *name, NULL, NULL);

        if (!present && !does(a, WORDS("install")) && !c->restore)
            return fail(c->w, ERR_NOT_FOUND, "The package %s is not installed on %s." NEXT "%s", *name,
                        a->host->name,
                        package_guess(c->arena, *name, &a->t.installed)
                            ? package_guess(c->arena, *name, &a->t.installed)
                            : "Check its name.");
        bool is_held = present && present->held_by;
        if (is_held && does(a, WORDS("remove")))
            plan_block(c, "The admin holds %s at its version. The action unhold lifts that.", *name);
        if (is_held && does(a, WORDS("unhold")) && !text_is(present->held_by, *name))
            plan_block(
                c, "%s is held by the pattern %s, which may hold others too. A person must change that lock.",
                *name, present->held_by);
        if (does(a, WORDS("install"))
                ? !present
                : present && (does(a, WORDS("remove")) || is_held != does(a, WORDS("hold"))))
            words_add_once(c->arena, &a->chosen, *name);
    }
    return true;
}

static void undo_by(struct call *c, const char *action, const struct words *names, const char *how)
{
    json_t *arguments = plan_undo(c, "package_manage", how);

    put_text(arguments, "action", action);
    put_words(arguments, "packages", names);
    put_bool(plan_save(c), "undoes", true);
}

static bool check_can_hold(struct call *c, const struct manage_args *a)
{
    struct output said = {0};

    if (text_is(a->t.manager->name, "dnf") &&
        !host_run(c->w, a->host,
                  &(struct command){WORDS("dnf", "-q", "--disablerepo=*", "versionlock", "list"),
                                    .timeout_ms = 300000},
                  &said))
        return false;
    if (said.status && strstr(said.err.data, "No such command"))
        return fail(c->w, ERR_UNSUPPORTED,
                    "dnf on %s lacks the plugin that holds packages." NEXT
                    "Install python3-dnf-plugin-versionlock with this tool first.",
                    a->host->name);
    return !said.status || host_fail(c->w, a->host, "dnf versionlock", &said);
}

static bool plan_holds(struct call *c, const struct manage_args *a)
{
    bool holds = does(a, WORDS("hold"));
    struct packages concerned = {0};

    EACH (name, &a->chosen) {
        const struct package *present = packages_find(&a->t.installed, *name, NULL, NULL);
        json_t *change = plan_change(c, "modify", "package", *name);

        put_printf(change, "before", "%s%s", present->version, holds ? "" : ", held");
        put_printf(change, "after", "%s%s", present->version, holds ? ", held" : "");
        packages_add(c->arena, &concerned, *present);
    }
    plan_describe(c, "%s %s on %s.", holds ? "Hold" : "Stop holding", words_join(c->arena, &a->chosen, ", "),
                  a->host->name);
    plan_rests_on(c, "packages", words_join(c->arena, &a->chosen, " "));
    plan_warn(c, holds ? "A package that is held gets no security updates either."
                       : "The next upgrade, also an automatic one, may then change it.");
    undo_by(c, holds ? "unhold" : "hold", &a->chosen, "plan_undo sets the holds as they were.");
    return check_can_hold(c, a) && packages_admit(c, a->host, a->t.manager, &concerned);
}

static bool check_on_offer(struct call *c, const struct manage_args *a)
{
    struct packages known = {0};
    struct output said;

    if (!host_must(c->w, a->host, &(struct command){.script = a->t.manager->list_offered, .timeout_ms = 300000},
                   &said))
        return false;
    struct words names = text_split(c->arena, said.out.data, "\n");
    const char **unknown = FIND(name, &a->chosen, !words_have(&names, *name));
    if (!unknown)
        return true;
    EACH (name, &names)
        *PUSH(c->arena, &known) = (struct package){*name};
    const char *guess = package_guess(c->arena, *unknown, &known);
    return fail(c->w, ERR_NOT_FOUND, "The package lists of %s have no %s." NEXT "%s", a->host->name, *unknown,
                guess ? guess : "Check its name, or renew the lists with package_upgrade and refresh: true.");
}

/* Leftovers go first, since what they lack need not be installed. */
static struct words repair_wish(struct arena *arena, const struct manage_args *a)
{
    struct words argv = words_of(arena, WORDS("install", uses_apt(a) ? "--fix-broken" : NULL));

    if (a->faults.leftovers.count)
        return a->t.manager->pin(arena, &a->faults.leftovers);
    words_extend(arena, &argv, &a->faults.needed);
    return argv;
}

static struct words wish_of(struct arena *arena, const struct manage_args *a)
{
    struct words argv = words_of(arena, WORDS(a->action));

    words_extend(arena, &argv, &a->chosen);
    return does(a, WORDS("repair")) ? repair_wish(arena, a) : argv;
}

static bool read_faults(struct call *c, const struct manage_args *a, struct rpm_faults *ret)
{
    struct output said;

    if (!host_must(c->w, a->host, &(struct command){.script = rpm_faults_sh, .timeout_ms = 300000}, &said))
        return false;
    *ret = rpm_faults_parse(c->arena, said.out.data);
    return true;
}

static bool can_be_repaired(const struct rpm_faults *faults)
{
    return faults->leftovers.count || faults->needed.count;
}

static bool fail_beyond_repair(struct call *c, const struct manage_args *a, enum error code,
                               const struct words *faults)
{
    return fail(c->w, code,
                "On %s, rpm finds faults that repair cannot mend: %.1500s." NEXT
                "Decide which package should go, and remove it.",
                a->host->name, words_join(c->arena, faults, "; "));
}

static bool find_moves(struct call *c, struct manage_args *a)
{
    bool installs = does(a, WORDS("install"));
    struct simulation found;

    if (installs && a->t.lists_age_days < 0)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s has no package lists." NEXT "Fetch them with package_upgrade and refresh: true.",
                    a->host->name);
    /* To apt, a name that it does not know may be a pattern for many. */
    if (installs && uses_apt(a) && !check_on_offer(c, a))
        return false;
    if (!transaction_simulate(c, &a->t, wish_of(c->arena, a), &found)) {
        struct failure failure = c->w->failure;

        /* An unknown name is the better answer, and the list of all names takes long. */
        if (installs && !uses_apt(a) && failure.code == ERR_FAILED && work_clear_error(c->w) &&
            (check_on_offer(c, a) || c->w->failure.code != ERR_NOT_FOUND))
            c->w->failure = failure;
        return false;
    }
    a->t.moves = found.moves;
    const char **missed = FIND(name, &a->chosen, !packages_find(&found.moves, *name, NULL, NULL));
    return !missed || fail(c->w, ERR_PRECONDITION_FAILED,
                           "%s would not %s a package named %s." NEXT
                           "It may be another name for one. Name that package itself.",
                           a->t.manager->name, a->action, *missed);
}

static void weigh(struct call *c, const struct manage_args *a, const struct package *p)
{
    const struct lockout_area *area = lockout_of_unit(arena_printf(c->arena, "%s.service", p->name));
    const char *kernel = a->t.kernel ? a->t.kernel : "?";

    if (p->move != MOVE_REMOVE && area)
        plan_warn(c, "%s may start at once and change %s. No revert guards against a lock-out.", p->name,
                  area->phrase);
    if (!transaction_loses(&a->t, p))
        return;
    if (strstr(p->name, kernel) ||
        (text_starts(p->name, "kernel") &&
         text_starts(kernel, arena_strndup(c->arena, p->version, strcspn(p->version, "-") + 2))))
        plan_block(c, "It would remove %s, which belongs to the running kernel.", p->name);
    else if (area && text_is(area->name, "firewall"))
        plan_warn(c, "Without %s, ports that it keeps shut may be open.", p->name);
    else if (area || package_carries_access(p->name))
        plan_block(c, "It would remove %s, on which the boot, logins or the network may rest.", p->name);
}

static void plan_way_back(struct call *c, const struct manage_args *a, const struct words names[])
{
    if (does(a, WORDS("repair")) || (names[MOVE_INSTALL].count && names[MOVE_REMOVE].count))
        plan_no_undo(c, does(a, WORDS("repair"))
                            ? "A half-installed state is not kept."
                            : "It both installs and removes, which no one call takes back.");
    else if (names[MOVE_REMOVE].count)
        undo_by(c, "install", &names[MOVE_REMOVE],
                "plan_undo installs them again, in the versions then on offer. Their configuration files stay "
                "meanwhile.");
    else
        undo_by(c, "remove", &names[MOVE_INSTALL],
                names[MOVE_UPGRADE].count ? "plan_undo removes the new packages. The upgraded ones stay."
                                          : "plan_undo removes the new packages.");
}

static bool plan_moves(struct call *c, struct manage_args *a, const struct packages *unfinished)
{
    struct words names[MOVE_REMOVE + 1];

    if (!find_moves(c, a) || !packages_admit(c, a->host, a->t.manager, &a->t.moves) ||
        (unfinished->count && !packages_admit(c, a->host, a->t.manager, unfinished)))
        return false;
    if (!a->t.moves.count && can_be_repaired(&a->faults))
        return fail_beyond_repair(c, a, ERR_PRECONDITION_FAILED, &a->faults.needed);
    if (!a->t.moves.count && !unfinished->count) {
        plan_nothing_to_do(c, "No package on %s is half installed, or lacks another.", a->host->name);
        return true;
    }
    transaction_describe(c, &a->t, names);
    EACH (p, &a->t.moves)
        weigh(c, a, p);
    EACH (p, unfinished) {
        json_t *change = plan_change(c, "modify", "package", p->name);

        put_printf(change, "before", "%s, half installed", p->version);
        put_text(change, "after", p->version);
        plan_rests_on(c, arena_printf(c->arena, "unfinished %s", p->name), p->version);
    }
    plan_describe(
        c, "%s on %s with %s: install %zu package%s, upgrade %zu and remove %zu.%s",
        does(a, WORDS("repair")) ? "Repair the packages"
                                 : arena_printf(c->arena, "%c%s %s", toupper(*a->action), a->action + 1,
                                                words_join(c->arena, &a->chosen, ", ")),
        a->host->name, a->t.manager->name, names[MOVE_INSTALL].count, plural(names[MOVE_INSTALL].count),
        names[MOVE_UPGRADE].count, names[MOVE_REMOVE].count,
        unfinished->count ? arena_printf(c->arena, " Finish %zu half installed.", unfinished->count) : "");
    plan_warn(
        c,
        "Packages may start, stop or restart their services. Configuration files that were edited are kept.");
    if (a->t.full_only && names[MOVE_UPGRADE].count)
        plan_block(c, "%s runs %s, which a partial upgrade can break. Run package_upgrade first.",
                   a->host->name, a->t.full_only);
    plan_way_back(c, a, names);
    return true;
}

static bool plan_rpm_repair(struct call *c, struct manage_args *a)
{
    if (!read_faults(c, a, &a->faults))
        return false;
    a->t.leftovers = a->faults.leftovers;
    if (!can_be_repaired(&a->faults) && a->faults.others.count)
        return fail_beyond_repair(c, a, ERR_PRECONDITION_FAILED, &a->faults.others);
    if (!can_be_repaired(&a->faults)) {
        plan_nothing_to_do(c, "No package on %s is installed twice, or lacks another.", a->host->name);
        return true;
    }
    if (a->faults.leftovers.count)
        plan_warn(
            c, "An interrupted run left %zu package%s in two versions. The one that was installed last stays.",
            a->faults.leftovers.count, plural(a->faults.leftovers.count));
    return plan_moves(c, a, &(struct packages){0});
}

static bool plan(struct call *c, void *args)
{
    struct manage_args *a = args;
    struct packages unfinished = {0};

    if (!transaction_look(c, &a->t))
        return false;
    if (!transaction_list(c, &a->t, &a->t.installed) || !choose(c, a))
        return false;
    if (does(a, WORDS("repair")) && a->t.is_busy)
        return fail(c->w, ERR_CONFLICT,
                    "Another package run is at work on %s, so nothing is broken yet." NEXT
                    "Look again when it has ended.",
                    a->host->name);
    if (does(a, WORDS("repair")) && !uses_apt(a))
        return plan_rpm_repair(c, a);
    EACH (p, &a->t.installed)
        if (p->unfinished && does(a, WORDS("repair")))
            packages_add(c->arena, &unfinished, *p);
        else if (p->unfinished && !a->t.is_busy && does(a, WORDS("install", "remove")) &&
                 !(does(a, WORDS("remove")) && words_have(&a->chosen, p->name)))
            plan_block(c, "An earlier change left %s half installed. The action repair completes it.", p->name);
    if (a->packages.count && !a->chosen.count) {
        plan_nothing_to_do(c, "On %s, %s as asked already.", a->host->name,
                           a->packages.count == 1 ? "that package is" : "those packages are");
        return true;
    }
    if (does(a, WORDS("remove")) && transaction_is_held_up(c, &a->t, &a->chosen))
        return true;
    return does(a, WORDS("hold", "unhold")) ? plan_holds(c, a) : plan_moves(c, a, &unfinished);
}

static bool run(struct call *c, void *args)
{
    struct manage_args *a = args;
    struct words argv = words_of(c->arena, WORDS(a->action));

    if (does(a, WORDS("hold", "unhold"))) {
        words_extend(c->arena, &argv, &a->chosen);
        return host_must(c->w, a->host,
                         &(struct command){words_argv(c->arena, &argv), a->t.manager->hold, .changes = true,
                                           .timeout_ms = 300000, .name = a->t.manager->name},
                         NULL);
    }
    return transaction_run(c, &a->t,
                           does(a, WORDS("repair")) && uses_apt(a) ? apt_repair_sh : a->t.manager->apply,
                           does(a, WORDS("install")) ? &a->chosen : &(struct words){0});
}

static bool verify_rpm_repair(struct call *c, const struct manage_args *a)
{
    struct rpm_faults left;

    if (!read_faults(c, a, &left))
        return false;
    if (a->faults.leftovers.count && !left.leftovers.count && left.needed.count) {
        say(c, "The old versions are gone from %s, but packages there still lack others. Repair again.",
            a->host->name);
        suggest(c, "It installs what is missing.", "package_manage", WORDS("action", "repair"));
        return true;
    }
    if (can_be_repaired(&left))
        return transaction_fail(c, &a->t, "rpm still finds packages that are there twice, or lack another.");
    if (left.others.count)
        return fail_beyond_repair(c, a, ERR_FAILED, &left.others);
    say(c, "No package on %s is installed twice, or lacks another, any more.", a->host->name);
    return true;
}

static bool verify(struct call *c, void *args)
{
    const struct manage_args *a = args;
    struct packages now;

    if (!transaction_list(c, &a->t, &now))
        return false;
    if (does(a, WORDS("hold", "unhold"))) {
        const struct package *wrong =
            FIND(p, &now, words_have(&a->chosen, p->name) && (p->held_by != NULL) != does(a, WORDS("hold")));

        say(c, "On %s, %s %s %s.", a->host->name, a->t.manager->name,
            does(a, WORDS("hold")) ? "now holds" : "no longer holds", words_join(c->arena, &a->chosen, ", "));
        return !wrong ||
               fail(c->w, ERR_FAILED,
                    "The %s of %s did not take effect." NEXT "A person must look at the holds of %s there.",
                    a->action, wrong->name, a->t.manager->name);
    }
    if (!transaction_verify(c, &a->t, &now))
        return false;
    if (does(a, WORDS("repair")) && !uses_apt(a))
        return verify_rpm_repair(c, a);
    const struct package *broken = FIND(p, &now, p->unfinished);
    if (does(a, WORDS("repair")))
        say(c, "No package on %s is half installed any more.", a->host->name);
    return !broken || transaction_fail(c, &a->t, arena_printf(c->arena, "%s is half installed.", broken->name));
}

const struct tool tool_package_manage = {
    .name = "package_manage",
    .summary = "Install, remove or hold packages, or repair a broken run.",
    .example = "{\"host\":\"local\",\"action\":\"install\",\"packages\":[\"rsync\"]}",
    .tier = TIER_RED,
    .traits = TOOL_JOB | TOOL_ONE_AT_A_TIME,
    PARAMS(struct manage_args, {HOST_FIELD(struct manage_args)},
           {FIELD(struct manage_args, action), .required = true,
            .choices = WORDS("install", "remove", "hold", "unhold", "repair"), .help = "Which."},
           {FIELD(struct manage_args, packages), .aliases = WORDS("package"), .syntax = syntax_package,
            .names = RESOURCE_SERVICE, .help = "Their names."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
