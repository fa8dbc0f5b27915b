#include "host/detached.h"
#include "host/packages/package_risks.h"
#include "host/reboot.h"
#include "toolsets/linux/linux.h"

#define ASK_MS 300000
#define STALE_DAYS 2

struct upgrade_args {
    const struct host *host;
    struct words packages;
    bool security_only, refresh;

    const struct manager *manager;
    const char *full_only;  /* the kind of system, if it must be upgraded as a whole */
    int64_t lists_age_days; /* -1 without lists */
    struct packages installed, moves;
    struct output ended;
};

static const char *syntax_package(const char *text)
{
    return isalnum((unsigned char)*text) && text_made_of(text, "._+-") ? NULL
                                                                       : "a package's name, without a version";
}

static bool resolve(struct call *c, void *args)
{
    const struct upgrade_args *a = args;

    if (a->refresh && (a->packages.count || a->security_only))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "refresh installs nothing, so it takes no other choice." NEXT
                    "Refresh first; then ask for the upgrade, whose plan shows the new versions.");
    whole_host_target(c, a->host);
    return true;
}

static bool look(struct call *c, struct upgrade_args *a)
{
    struct output said;

    if (!host_must(c->w, a->host, &(struct command){.script = packages_look_sh}, &said))
        return false;
    const char *facts = said.out.data;
    int64_t lists = text_int(text_value(c->arena, facts, "lists", '=')),
            now = text_int(text_value(c->arena, facts, "now", '='));
    a->full_only = text_value(c->arena, facts, "full", '=');
    a->lists_age_days = lists > 0 && now > 0 ? MAX(now - lists, 0) / 86400 : -1;
    if (!(a->manager = manager_named(text_value(c->arena, facts, "manager", '='))))
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s has none of apt, dnf and zypper." NEXT "Use its own package manager.", a->host->name);
    return text_is(text_value(c->arena, facts, "user", '='), "0") ||
           fail(c->w, ERR_PRECONDITION_FAILED,
                "Changing packages needs root on %s." NEXT "Set sudo: true for this host.", a->host->name);
}

static bool list_installed(struct call *c, const struct upgrade_args *a, struct packages *ret)
{
    struct output said;

    if (!host_must(c->w, a->host, &(struct command){.script = a->manager->list_installed, .timeout_ms = ASK_MS},
                   &said))
        return false;
    *ret = packages_parse_installed(c->arena, said.out.data);
    return true;
}

static const char *end_of(struct arena *a, struct bytes text)
{
    return text_trim(a, text.data + text.length - MIN(text.length, 1500));
}

static bool simulate(struct call *c, const struct upgrade_args *a, struct words argv, struct simulation *ret)
{
    struct output said;

    if (!host_run(c->w, a->host,
                  &(struct command){words_argv(c->arena, &argv), a->manager->simulate, .timeout_ms = ASK_MS},
                  &said))
        return false;
    *ret = a->manager->parse(c->arena, said.out.data);
    /* dnf tells with the status 1 that it was told no. */
    if (ret->understood && !said.truncated && (!said.status || !text_is(a->manager->name, "apt")))
        return true;
    return fail(c->w, ERR_FAILED,
                "%s on %s finds no way to do this, so nothing was changed: %s %s" NEXT
                "Resolve what it reports, or refresh the lists with refresh: true.",
                a->manager->name, a->host->name, end_of(c->arena, said.out), end_of(c->arena, said.err));
}

/*
 * Whether one slip of the hand makes `typed` of `name`. Among thousands of packages a short name is always
 * one letter away from another, so there only a swap or a stray sign counts.
 */
static bool is_slip_for(const char *typed, const char *name)
{
    size_t rest = strlen(typed), other = strlen(name);
    bool is_long = MIN(rest, other) > 4;

    for (; rest && *typed == *name; typed++, name++)
        rest--, other--;
    while (rest && other && typed[rest - 1] == name[other - 1])
        rest--, other--;
    if (rest == 2 && other == 2)
        return typed[0] == name[1] && typed[1] == name[0];
    return rest <= 1 && other <= 1 && (is_long || (rest && !other && !isalnum((unsigned char)*typed)));
}

static bool fail_not_installed(struct call *c, const struct upgrade_args *a, const char *name)
{
    const char *guess = "";

    EACH (p, &a->installed)
        if (is_slip_for(name, p->name))
            guess = arena_printf(c->arena, " Did you mean %s?", p->name);
    return fail(c->w, ERR_NOT_FOUND,
                "The package %s is not installed on %s." NEXT
                "This tool installs nothing new; package_updates lists what can be upgraded.%s",
                name, a->host->name, guess);
}

static bool check_names(struct call *c, const struct upgrade_args *a)
{
    struct word_set asked = set_of(c->arena, &a->packages);

    EACH (p, &a->installed) {
        if (p->held && set_has(&asked, p->name))
            plan_block(c, "The admin holds %s at its version (apt-mark hold).", p->name);
        if (p->unfinished)
            plan_block(
                c, "An earlier change to the packages was left unfinished: dpkg --configure -a completes it.");
    }
    EACH (name, &a->packages)
        if (!packages_find(&a->installed, *name, NULL, NULL))
            return fail_not_installed(c, a, *name);
    return true;
}

/* Only dnf can choose by name and for security at once, and apt cannot choose for security at all. */
static bool find_moves(struct call *c, const struct upgrade_args *a, struct simulation *ret)
{
    struct wish wish = {a->packages, a->security_only, a->full_only != NULL};
    bool is_apt = text_is(a->manager->name, "apt");

    if (a->security_only && !text_is(a->manager->name, "dnf") && (is_apt || a->packages.count)) {
        if (!simulate(c, a, a->manager->choose(c->arena, &(struct wish){.security_only = true}), ret))
            return false;
        struct word_set asked = set_of(c->arena, &a->packages), chosen = {0};
        EACH (p, &ret->moves)
            if (p->move == MOVE_UPGRADE && (p->security || !is_apt) &&
                (!a->packages.count || set_has(&asked, p->name)))
                set_add(c->arena, &chosen, p->name);
        wish = (struct wish){chosen.words};
        *ret = (struct simulation){0};
        if (!wish.names.count)
            return true;
    }
    return simulate(c, a, a->manager->choose(c->arena, &wish), ret);
}

static const char *moves_text(struct arena *a, const struct packages *moves)
{
    struct words lines = {0};

    EACH (p, moves)
        words_addf(a, &lines, "%c%s %s %s", p->move == MOVE_REMOVE ? '-' : '+', p->name, p->arch ? p->arch : "",
                   p->version);
    words_sort(&lines);
    return words_join(a, &lines, "\n");
}

static void plan_move(struct call *c, const struct upgrade_args *a, const struct package *p)
{
    static const char *const actions[] = {
        [MOVE_UPGRADE] = "modify", [MOVE_INSTALL] = "create", [MOVE_REMOVE] = "delete"};
    const struct package *present = packages_find(&a->installed, p->name, p->arch, NULL);
    const char *from = p->from ? p->from : present ? present->version : NULL;
    json_t *change = plan_change(c, actions[p->move], "package", p->name);

    if (p->move == MOVE_UPGRADE)
        put_text(change, "before", from);
    put_text(change, p->move == MOVE_REMOVE ? "before" : "after", p->version);
    if (p->security)
        put_bool(change, "security", true);
    if (p->move == MOVE_REMOVE && package_is_vital(p->name))
        plan_block(c, "It would remove %s, which the host cannot do without. Check its package sources.",
                   p->name);
}

/* Removals first, so that a long list is never cut before them. */
static void plan_moves(struct call *c, const struct upgrade_args *a)
{
    struct words names[MOVE_REMOVE + 1] = {0};
    const char *for_reboot = packages_needing_reboot(&a->moves);

    for (int move = MOVE_REMOVE; move >= MOVE_UPGRADE; move--)
        EACH (p, &a->moves)
            if ((int)p->move == move) {
                plan_move(c, a, p);
                words_add(c->arena, &names[move], p->name);
            }
    plan_describe(c, "Upgrade %zu package%s on %s with %s, install %zu and remove %zu%s.",
                  names[MOVE_UPGRADE].count, plural(names[MOVE_UPGRADE].count), a->host->name, a->manager->name,
                  names[MOVE_INSTALL].count, names[MOVE_REMOVE].count,
                  a->full_only ? arena_printf(c->arena, ": a full upgrade, as %s requires", a->full_only) : "");
    if (names[MOVE_REMOVE].count)
        plan_warn(c, "It removes %s.", words_join(c->arena, &names[MOVE_REMOVE], ", "));
    if (for_reboot)
        plan_warn(c, "A reboot will be due afterwards, for %s. This does not reboot.", for_reboot);
    plan_warn(c, "Packages may restart their services. Configuration files that were edited are kept.");
    plan_reaches_anything(c);
    plan_rests_on(c, "packages", moves_text(c->arena, &a->moves));
    plan_no_undo(c, "The old versions may no longer be on offer.");
}

static void remark(struct call *c, const struct upgrade_args *a, const struct words *left_out)
{
    void (*tell)(struct call *, const char *, ...) PRINTF(2) = a->moves.count ? plan_warn : note;

    if (left_out->count)
        tell(c, "%s holds these back: %s.", a->manager->name, words_join(c->arena, left_out, ", "));
    if (a->lists_age_days >= STALE_DAYS)
        tell(c, "The package lists are %" PRId64 " days old. refresh: true renews them.", a->lists_age_days);
}

static bool plan(struct call *c, void *args)
{
    struct upgrade_args *a = args;
    struct simulation found;

    if (!look(c, a))
        return false;
    if (a->refresh) {
        plan_describe(c, "Refresh the package lists of %s on %s. Nothing is installed.", a->manager->name,
                      a->host->name);
        plan_change(c, "modify", "package lists", a->manager->name);
        plan_no_undo(c, "The old lists are not kept.");
        return true;
    }
    if (a->lists_age_days < 0)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s has no package lists." NEXT "Fetch them with refresh: true.", a->host->name);
    if (a->full_only && (a->packages.count || a->security_only))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s runs %s, which a partial upgrade can break." NEXT
                    "Leave out packages and security_only, for a full upgrade.",
                    a->host->name, a->full_only);
    if (!list_installed(c, a, &a->installed) || !check_names(c, a) || !find_moves(c, a, &found) ||
        !packages_admit(c, a->host, a->manager, &found.moves))
        return false;
    a->moves = found.moves;
    if (a->moves.count)
        plan_moves(c, a);
    else
        plan_nothing_to_do(c, "There is nothing to upgrade on %s, by the lists that it has.", a->host->name);
    remark(c, a, &found.left_out);
    return true;
}

static bool run(struct call *c, void *args)
{
    struct upgrade_args *a = args;
    struct words pinned = a->refresh ? (struct words){0} : a->manager->pin(c->arena, &a->moves);
    struct simulation again;

    if (!a->refresh && !simulate(c, a, pinned, &again))
        return false;
    if (!a->refresh && !text_is(moves_text(c->arena, &again.moves), moves_text(c->arena, &a->moves)))
        return fail(
            c->w, ERR_CONFLICT,
            "Asked for the approved versions, %s would do something else than the plan says, so nothing "
            "was changed." NEXT "Ask for a new plan, or for fewer packages.",
            a->manager->name);
    put_text(c->result, "manager", a->manager->name);
    put_text(c->result, "log", detached_log(c->arena, PACKAGE_WORK));
    return packages_run(c, a->host, a->refresh ? a->manager->refresh : a->manager->apply, &pinned, &a->ended);
}

static bool fail_with_output(struct call *c, const struct upgrade_args *a, const char *what)
{
    put_text(c->result, "output", end_of(c->arena, a->ended.out));
    return fail(c->w, ERR_FAILED,
                "%s %s ended with the status %d." NEXT "`output` has its last words, and %s on %s all of them.",
                what, a->manager->name, a->ended.status, detached_log(c->arena, PACKAGE_WORK), a->host->name);
}

static struct words not_done(struct arena *arena, const struct packages *moves, const struct packages *now)
{
    struct words names = {0};

    EACH (p, moves) {
        const struct package *found = packages_find(now, p->name, p->arch, p->version);

        if (p->move == MOVE_REMOVE ? found != NULL : !found || found->unfinished)
            words_add(arena, &names, p->name);
    }
    return names;
}

static void note_unplanned(struct call *c, const struct upgrade_args *a, const struct packages *now)
{
    struct word_set names = {0};

    EACH (p, now)
        if (!packages_find(&a->installed, p->name, p->arch, p->version) &&
            !packages_find(&a->moves, p->name, NULL, p->version))
            set_add(c->arena, &names, p->name);
    EACH (p, &a->installed)
        if (!packages_find(now, p->name, NULL, NULL) && !packages_find(&a->moves, p->name, NULL, NULL))
            set_add(c->arena, &names, p->name);
    if (names.words.count)
        note(c, "These changed too, and were not in the plan: %s.", words_join(c->arena, &names.words, ", "));
}

/* Gives the sentence for the message. */
static const char *put_reboot_due(struct call *c, const struct upgrade_args *a)
{
    const char *package = packages_needing_reboot(&a->moves), *why;
    struct survey *s = survey_new(c->w, a->host);

    reboot_due_want(s);
    if (!survey_take(s, 0))
        return arena_printf(c->arena, "Whether a reboot is due is not known. %s", work_clear_error(c->w));
    if (!(why = reboot_due(c->arena, s)) && package)
        why = arena_printf(c->arena, "The new %s takes effect with one.", package);
    put_bool(c->result, "reboot_required", why != NULL);
    put_text(c->result, "reboot_reason", why);
    return why ? "A reboot is due." : "No reboot is due.";
}

static bool verify(struct call *c, void *args)
{
    const struct upgrade_args *a = args;
    struct packages now;

    if (a->refresh) {
        if (a->ended.status)
            return fail_with_output(c, a, "Not all lists were refreshed.");
        say(c, "The package lists of %s are fresh.", a->host->name);
        suggest(c, "It shows what they offer.", "package_updates", NULL);
        return true;
    }
    if (!list_installed(c, a, &now))
        return false;
    struct words missing = not_done(c->arena, &a->moves, &now);
    const char *reboot = put_reboot_due(c, a);
    note_unplanned(c, a, &now);
    put_int(c->result, "packages_changed", (int64_t)(a->moves.count - missing.count));
    if (missing.count)
        put_words(c->result, "not_changed", &missing);
    if (missing.count || a->ended.status)
        return fail_with_output(c, a,
                                arena_printf(c->arena, "%zu of %zu packages are as planned.",
                                             a->moves.count - missing.count, a->moves.count));
    say(c, "Changed %zu package%s on %s, as planned. %s", a->moves.count, plural(a->moves.count), a->host->name,
        reboot);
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
