#include "toolsets/linux/packages/transaction.h"

#include "host/detached.h"
#include "host/packages/package_risks.h"
#include "host/reboot.h"

#define ASK_MS 300000
#define ZYPPER_LOCKED 7
#define ZYPPER_RUN_AGAIN 103

const char *syntax_package(const char *text)
{
    return isalnum((unsigned char)*text) && text_made_of(text, "._+-") ? NULL
                                                                       : "a package's name, without a version";
}

bool transaction_look(struct call *c, struct transaction_plan *t)
{
    struct output said;

    if (!host_must(c->w, t->host, &(struct command){.script = packages_look_sh}, &said))
        return false;
    const char *facts = said.out.data;
    int64_t lists = text_int(text_value(c->arena, facts, "lists", '=')),
            now = text_int(text_value(c->arena, facts, "now", '='));
    t->full_only = text_value(c->arena, facts, "full", '=');
    t->kernel = text_value(c->arena, facts, "kernel", '=');
    t->is_busy = text_starts(text_value(c->arena, facts, "busy", '='), "/");
    t->lists_age_days = lists > 0 && now > 0 ? MAX(now - lists, 0) / 86400 : -1;
    if (!(t->manager = manager_named(text_value(c->arena, facts, "manager", '='))))
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s has none of apt, dnf and zypper." NEXT "Use its own package manager.", t->host->name);
    const char *image = text_value(c->arena, facts, "image", '=');
    if (image)
        return fail(c->w, ERR_UNSUPPORTED,
                    "The system of %s is read-only, and changes as a whole." NEXT "A person must use %s there.",
                    t->host->name, image);
    return text_is(text_value(c->arena, facts, "user", '='), "0") ||
           fail(c->w, ERR_PRECONDITION_FAILED,
                "Changing packages needs root on %s." NEXT "Set sudo: true for this host.", t->host->name);
}

bool transaction_list(struct call *c, const struct transaction_plan *t, struct packages *ret)
{
    struct output said;

    if (!host_must(c->w, t->host, &(struct command){.script = t->manager->list_installed, .timeout_ms = ASK_MS},
                   &said))
        return false;
    *ret = packages_parse_installed(c->arena, said.out.data);
    return true;
}

static const char *end_of(struct arena *a, struct bytes text)
{
    return text_trim(a, text.data + text.length - MIN(text.length, 1500));
}

bool transaction_simulate(struct call *c, const struct transaction_plan *t, struct words argv,
                          struct simulation *ret)
{
    struct output said;

    if (!host_run(c->w, t->host,
                  &(struct command){words_argv(c->arena, &argv), t->manager->simulate, .timeout_ms = ASK_MS},
                  &said))
        return false;
    *ret = t->manager->parse(c->arena, said.out.data);
    bool is_zypper = text_is(t->manager->name, "zypper");
    ret->only_itself = is_zypper && said.status == ZYPPER_RUN_AGAIN;
    if (is_zypper && said.status == ZYPPER_LOCKED)
        return fail(c->w, ERR_CONFLICT,
                    "Another program is using zypper on %s, so nothing was changed. %.500s" NEXT
                    "Try again when it has ended.",
                    t->host->name, ret->complaint ? ret->complaint : "");
    /* dnf tells with the status 1 that it was told no. */
    if (ret->understood && !said.truncated && (!said.status || !text_is(t->manager->name, "apt")))
        return true;
    return fail(c->w, ERR_FAILED,
                "%s on %s finds no way to do this, so nothing was changed: %s %s" NEXT
                "Resolve what it reports, or refresh the lists with package_upgrade and refresh: true.",
                t->manager->name, t->host->name,
                end_of(c->arena, ret->complaint ? bytes_of(ret->complaint) : said.out),
                end_of(c->arena, said.err));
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

const char *package_guess(struct arena *a, const char *typed, const struct packages *known)
{
    const struct package *near = FIND(p, known, is_slip_for(typed, p->name));

    return near ? arena_printf(a, "Did you mean %s?", near->name) : NULL;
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

bool transaction_is_held_up(struct call *c, const struct transaction_plan *t, const struct words *names)
{
    const struct package *held = FIND(p, &t->installed, p->held_by && words_have(names, p->name));

    if (!held || !text_is(t->manager->name, "zypper"))
        return false;
    plan_describe(c, "Change %s on %s.", words_join(c->arena, names, ", "), t->host->name);
    plan_no_undo(c, "Nothing can be planned while a hold is in the way.");
    return true;
}

bool transaction_loses(const struct transaction_plan *t, const struct package *p)
{
    return p->move == MOVE_REMOVE && !packages_find(&t->leftovers, p->name, p->arch, p->version);
}

static void plan_move(struct call *c, const struct transaction_plan *t, const struct package *p)
{
    static const char *const actions[] = {
        [MOVE_UPGRADE] = "modify", [MOVE_INSTALL] = "create", [MOVE_REMOVE] = "delete"};
    const struct package *present = packages_find(&t->installed, p->name, p->arch, NULL);
    const char *from = p->from ? p->from : present ? present->version : NULL;
    json_t *change = plan_change(c, actions[p->move], "package", p->name);

    if (p->move == MOVE_UPGRADE)
        put_text(change, "before", from);
    put_text(change, p->move == MOVE_REMOVE ? "before" : "after", p->version);
    if (p->security)
        put_bool(change, "security", true);
    if (transaction_loses(t, p) && package_is_vital(p->name))
        plan_block(c, "It would remove %s, which the host cannot do without. Check its package sources.",
                   p->name);
}

void transaction_describe(struct call *c, const struct transaction_plan *t,
                          struct words ret_names[MOVE_REMOVE + 1])
{
    const char *for_reboot = packages_needing_reboot(&t->moves);

    /* Removals first, so that a long list is never cut before them. */
    for (int move = MOVE_REMOVE; move >= MOVE_UPGRADE; move--) {
        ret_names[move] = (struct words){0};
        EACH (p, &t->moves)
            if ((int)p->move == move) {
                plan_move(c, t, p);
                words_add(c->arena, &ret_names[move], p->name);
            }
    }
    if (ret_names[MOVE_REMOVE].count)
        plan_warn(c, "It removes %s.", words_join(c->arena, &ret_names[MOVE_REMOVE], ", "));
    if (for_reboot)
        plan_warn(c, "A reboot will be due afterwards, for %s. This does not reboot.", for_reboot);
    plan_reaches_anything(c);
    plan_rests_on(c, "packages", moves_text(c->arena, &t->moves));
}

bool transaction_start(struct call *c, struct transaction_plan *t, const char *script, const struct words *argv)
{
    put_text(c->result, "manager", t->manager->name);
    put_text(c->result, "log", detached_log(c->arena, PACKAGE_WORK));
    return packages_run(c, t->host, script, argv, &t->ended);
}

bool transaction_run(struct call *c, struct transaction_plan *t, const char *script, const struct words *asked)
{
    struct words pinned = t->manager->pin(c->arena, &t->moves), argv = {0};
    struct simulation again;

    if (!transaction_simulate(c, t, pinned, &again))
        return false;
    if (!text_is(moves_text(c->arena, &again.moves), moves_text(c->arena, &t->moves)))
        return fail(
            c->w, ERR_CONFLICT,
            "Asked for the approved versions, %s would do something else than the plan says, so nothing "
            "was changed." NEXT "Ask for a new plan, or for fewer packages.",
            t->manager->name);
    words_add(c->arena, &argv, words_join(c->arena, asked, " "));
    words_extend(c->arena, &argv, &pinned);
    return transaction_start(c, t, script, &argv);
}

bool transaction_fail(struct call *c, const struct transaction_plan *t, const char *what)
{
    put_text(c->result, "output", end_of(c->arena, t->ended.out));
    return fail(c->w, ERR_FAILED,
                "%s %s ended with the status %d." NEXT "`output` has its last words, and %s on %s all of them.",
                what, t->manager->name, t->ended.status, detached_log(c->arena, PACKAGE_WORK), t->host->name);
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

static void note_unplanned(struct call *c, const struct transaction_plan *t, const struct packages *now)
{
    struct word_set names = {0};

    EACH (p, now)
        if (!packages_find(&t->installed, p->name, p->arch, p->version) &&
            !packages_find(&t->moves, p->name, NULL, p->version))
            set_add(c->arena, &names, p->name);
    EACH (p, &t->installed)
        if (!packages_find(now, p->name, NULL, NULL) && !packages_find(&t->moves, p->name, NULL, NULL))
            set_add(c->arena, &names, p->name);
    if (names.words.count)
        note(c, "These changed too, and were not in the plan: %s.", words_join(c->arena, &names.words, ", "));
}

/* Gives the sentence for the message. */
static const char *put_reboot_due(struct call *c, const struct transaction_plan *t)
{
    const char *package = packages_needing_reboot(&t->moves), *why;
    struct survey *s = survey_new(c->w, t->host);

    reboot_due_want(s);
    if (!survey_take(s, 0))
        return arena_printf(c->arena, "Whether a reboot is due is not known. %s", work_clear_error(c->w));
    if (!(why = reboot_due(c->arena, s)) && package)
        why = arena_printf(c->arena, "The new %s takes effect with one.", package);
    put_bool(c->result, "reboot_required", why != NULL);
    put_text(c->result, "reboot_reason", why);
    return why ? "A reboot is due." : "No reboot is due.";
}

bool transaction_verify(struct call *c, const struct transaction_plan *t, const struct packages *now)
{
    struct words missing = not_done(c->arena, &t->moves, now);
    const char *reboot = put_reboot_due(c, t);
    note_unplanned(c, t, now);
    put_int(c->result, "packages_changed", (int64_t)(t->moves.count - missing.count));
    if (missing.count)
        put_words(c->result, "not_changed", &missing);
    if (missing.count || t->ended.status)
        return transaction_fail(c, t,
                                arena_printf(c->arena, "%zu of %zu packages are as planned.",
                                             t->moves.count - missing.count, t->moves.count));
    say(c, "Changed %zu package%s on %s, as planned. %s", t->moves.count, plural(t->moves.count), t->host->name,
        reboot);
    return true;
}
