#include "host/firewall/firewalls.h"

#include "base/digest.h"
#include "base/formats/path.h"
#include "gate/tool/paths.h"
#include "gate/tool/protection.h"
#include "host/firewall/ufw.h"
#include "host/units/unit_risks.h"

#define LOOK_MS 120000
#define MISSING 127
#define MOST_INCLUDES 50
#define FIREWALLD_CONF "/etc/firewalld/firewalld.conf"
#define UNITS \
    "ufw.service", "firewalld.service", "nftables.service", "netfilter-persistent.service", \
        "iptables.service", "ip6tables.service"
#define NFTABLES_FILES "/etc/nftables.conf", "/etc/sysconfig/nftables.conf"
/* Of Debian, RHEL and Arch. */
#define IPV4_FILES "/etc/iptables/rules.v4", "/etc/sysconfig/iptables", "/etc/iptables/iptables.rules"
#define IPV6_FILES "/etc/iptables/rules.v6", "/etc/sysconfig/ip6tables", "/etc/iptables/ip6tables.rules"

struct look {
    struct call *c;
    const struct host *host;
    const char *wanted_unit, *facts;
    const struct survey *s;
    struct firewalls *all;
};

/* NULL for a program that is not there, and with a gap for one that fails. */
static const char *printed(const struct look *l, const char *key)
{
    const struct output *said = survey_output(l->s, key);

    if (said && said->status == 0)
        return said->out.data;
    if (!said || said->status != MISSING)
        words_addf(l->c->arena, &l->all->gaps, "The rules that %s shows could not be read: %.300s", key,
                   said ? text_trim(l->c->arena, said->err.data) : "it did not answer in time.");
    return NULL;
}

/* Its part of what `systemctl show` printed, or "". An alias shows under the unit's own name. */
static const char *unit_shown(const struct look *l, const char *unit)
{
    const struct output *said = survey_output(l->s, "units");
    struct arena *a = l->c->arena;

    for (const char *at = said ? said->out.data : "", *end; *at; at = end + strspn(end, "\n")) {
        end = strstr(at, "\n\n");
        end = end ? end : at + strlen(at);
        const char *part = arena_strndup(a, at, (size_t)(end - at));

        if (text_is(text_value(a, part, "Id", '='), unit))
            return part;
    }
    return "";
}

/* True when the unit's saved rules count: it runs, will at a boot, or is about to be started. */
static bool take_unit(const struct look *l, struct firewall *f, const char *unit)
{
    const char *shown = unit_shown(l, unit);
    bool enabled = text_is(text_value(l->c->arena, shown, "UnitFileState", '='), "enabled");

    if (!enabled && !text_is(text_value(l->c->arena, shown, "ActiveState", '='), "active") &&
        !text_is(unit, l->wanted_unit))
        return false;
    f->starts_at_boot = enabled && (!f->unit || f->starts_at_boot);
    f->unit = f->unit ? f->unit : unit;
    return true;
}

static const char *saved_text(const struct look *l, const struct survey *s, struct firewall *f,
                              const char *path)
{
    const char *text = survey_file(s, "%s", path);

    if (!text || words_have(&f->files, path))
        return NULL;
    if (path_refusal(l->c->arena, l->c->config, path) == PATH_SECRET ||
        name_is_hidden(l->c, RESOURCE_PATH, path)) {
        words_addf(l->c->arena, &l->all->gaps, "The saved rules in %s may not be shown.", path);
        return NULL;
    }
    words_add(l->c->arena, &f->files, path);
    return text;
}

static void see_iptables_family(const struct look *l, struct firewall *f, enum family family)
{
    struct arena *a = l->c->arena;
    bool v4 = family == FAMILY_V4;
    const char *live = printed(l, v4 ? "iptables-save" : "ip6tables-save"), *text = NULL;

    if (!live)
        return;
    f->active = true;
    if (strstr(survey_output(l->s, v4 ? "iptables-save" : "ip6tables-save")->err.data, "legacy tables present"))
        words_addf(a, &l->all->gaps, "%s-legacy has rules too, which were not read.",
                   v4 ? "iptables" : "ip6tables");
    iptables_read(a, live, family, NULL, &f->live);
    struct chain *input = ruleset_ensure(a, &f->live, "", "INPUT", family);
    if (!input->policy)
        *input = (struct chain){"INPUT", "", family, "ACCEPT", .incoming = true, .absent = true};
    if (!take_unit(l, f, "netfilter-persistent.service") &&
        !take_unit(l, f, v4 ? "iptables.service" : "ip6tables.service"))
        return;
    for (const char *const *path = v4 ? WORDS(IPV4_FILES) : WORDS(IPV6_FILES); *path && !text; path++)
        if ((text = saved_text(l, l->s, f, *path)))
            iptables_read(a, text, family, *path, &f->saved);
}

/* The files that the unit gives to nft -f, else the usual one. */
static struct words nftables_first_file(const struct look *l)
{
    struct arena *a = l->c->arena;
    struct words commands = unit_commands(a, unit_shown(l, "nftables.service"), "ExecStart=");

    EACH (command, &commands) {
        struct words argv = text_split(a, *command, " ");

        for (size_t i = 1; i < argv.count; i++)
            if (text_is(argv.items[i - 1], "-f") && *argv.items[i] == '/')
                return words_of(a, WORDS(argv.items[i]));
    }
    return words_of(a, WORDS(NFTABLES_FILES));
}

static bool see_saved_nftables(const struct look *l, struct firewall *f)
{
    struct arena *a = l->c->arena;
    struct words globs = nftables_first_file(l);

    for (size_t i = 0; i < globs.count; i++) {
        const char *glob = *globs.items[i] == '/' ? globs.items[i] : path_join(a, "/etc", globs.items[i]);
        const struct survey *s = l->s;

        if (i == MOST_INCLUDES) {
            words_addf(a, &l->all->gaps, "Only the first %d includes of nftables were read.", MOST_INCLUDES);
            break;
        }
        if (!text_in(glob, WORDS(NFTABLES_FILES))) {
            struct survey *more = survey_new(l->c->w, l->host);

            survey_want_files(more, WORDS(glob));
            if (!survey_take(more, 0))
                return false;
            s = more;
        }
        struct words paths = survey_paths(s, "%s", glob);
        EACH (path, &paths) {
            const char *text = saved_text(l, s, f, *path);
            struct words includes = text ? nftables_read(a, text, *path, NULL, &f->saved) : (struct words){0};

            words_extend(a, &globs, &includes);
        }
    }
    return true;
}

static bool see_nftables(const struct look *l, const struct firewall *iptables)
{
    struct arena *a = l->c->arena;
    struct firewall f = {&nftables_driver, true};
    const char *live = printed(l, "nft");

    if (!live)
        return true;
    nftables_read(a, live, NULL, text_value(a, l->facts, "on_nftables", '=') ? &iptables->live : NULL, &f.live);
    nftables_offer_chain(a, &f.live);
    if (take_unit(l, &f, "nftables.service") && !see_saved_nftables(l, &f))
        return false;
    *PUSH(a, l->all) = f;
    return true;
}

/* ufw itself takes the presence of its chain to mean that it is active. */
static void see_ufw(const struct look *l, struct firewall *iptables)
{
    struct arena *a = l->c->arena;
    struct firewall f = {&ufw_driver, ruleset_find(a, &iptables->live, "ufw-user-input", FAMILY_V4) != NULL};
    const char *conf = survey_file(l->s, UFW_CONF),
               *enabled = conf ? text_value(a, conf, "ENABLED", '=') : NULL;

    if (!text_value(a, l->facts, "ufw", '='))
        return;
    ufw_read_chains(a, l->s, &f.live);
    if (enabled && strcasestr(enabled, "yes")) {
        take_unit(l, &f, "ufw.service");
        f.saved = f.live;
    }
    f.unit = "ufw.service";
    f.files = words_of(a, WORDS(UFW_RULE_FILES));
    *PUSH(a, l->all) = f;
    /* Those policies are ufw's. */
    EACH (chain, &iptables->live.chains)
        if (f.active && !*(*chain)->table)
            (*chain)->shut_by_default = false;
}

static const char *default_interface(struct arena *a, const char *routes)
{
    struct words lines = text_split(a, routes, "\n");
    const char **line = FIND(one, &lines, text_starts(strchr(*one, '\t'), "\t00000000\t"));

    return line ? arena_strndup(a, *line, strcspn(*line, "\t")) : NULL;
}

static void see_firewalld(const struct look *l, struct firewall *iptables)
{
    struct arena *a = l->c->arena;
    const char *live = printed(l, "firewall-cmd"), *saved = printed(l, "firewall-cmd --permanent"),
               *conf = survey_file(l->s, FIREWALLD_CONF),
               *zone = conf ? text_value(a, conf, "DefaultZone", '=') : NULL;
    struct firewall f = {&firewalld_driver, live != NULL};

    if (!live && !saved)
        return;
    struct firewalld_facts facts = {zone ? text_trim(a, zone) : "public",
                                    default_interface(a, survey_file(l->s, "/proc/net/route")),
                                    printed(l, "grep")};
    firewalld_read(a, live, &facts, &f.live);
    firewalld_read(a, saved, &facts, &f.saved);
    take_unit(l, &f, "firewalld.service");
    *PUSH(a, l->all) = f;
    /* Its older back end fills iptables's own chains. */
    if (f.active && ruleset_find(a, &iptables->live, "INPUT_ZONES", FAMILY_V4))
        iptables->active = false;
}

static const struct survey *survey_of(struct work *w, const struct host *host, const char *unit)
{
    struct survey *s = survey_new(w, host);

    survey_want_files(
        s, WORDS(UFW_FILES, FIREWALLD_CONF, NFTABLES_FILES, IPV4_FILES, IPV6_FILES, "/proc/net/route"));
    survey_want(s, "id", &(struct command){WORDS("facts"), firewall_facts_sh});
    survey_want(
        s, "units",
        &(struct command){WORDS("systemctl", "show", "-p", "Id,ActiveState,UnitFileState,ExecStart", UNITS)});
    survey_want(s, "nft", &(struct command){WORDS("nft", "--handle", "--stateless", "list", "ruleset")});
    survey_want(s, "iptables-save", &(struct command){WORDS("iptables-save")});
    survey_want(s, "ip6tables-save", &(struct command){WORDS("ip6tables-save")});
    survey_want(s, "ss", &(struct command){WORDS("ss", "-Hlntup")});
    survey_want(s, "grep", &(struct command){WORDS("services"), firewalld_services_sh});
    survey_want_last(s, "firewall-cmd", &(struct command){WORDS("live"), firewalld_zones_sh});
    survey_want_last(
        s, "firewall-cmd --permanent",
        &(struct command){WORDS(text_is(unit, "firewalld.service") ? "offline" : "saved"), firewalld_zones_sh});
    return survey_take(s, LOOK_MS) ? s : NULL;
}

bool firewalls_look(struct call *c, const struct host *host, const char *unit, struct firewalls *ret)
{
    struct look l = {c, host, unit, .s = survey_of(c->w, host, unit), .all = ret};
    struct firewall iptables = {&iptables_driver};

    if (!l.s || !(l.facts = survey_text(l.s, "id")))
        return false;
    if (!text_is(text_value(c->arena, l.facts, "uid", '='), "0"))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "Only root can see the firewall of %s." NEXT
                    "Log in as root, or set sudo: true for this host.",
                    host->name);
    const struct output *sockets = survey_output(l.s, "ss");
    *ret = (struct firewalls){.survey = l.s,
                              .listeners = listeners_of_ss(c->arena, sockets ? sockets->out.data : NULL)};
    see_iptables_family(&l, &iptables, FAMILY_V4);
    see_iptables_family(&l, &iptables, FAMILY_V6);
    see_ufw(&l, &iptables);
    see_firewalld(&l, &iptables);
    if (!see_nftables(&l, &iptables))
        return false;
    if (iptables.active)
        *PUSH(c->arena, ret) = iptables;
    if (ANY(f, ret, f->active))
        return true;
    return ret->gaps.count
               ? fail(c->w, ERR_FAILED,
                      "The firewall of %s cannot be seen. %s" NEXT "Remove that cause, then try again.",
                      host->name, ret->gaps.items[0])
               : fail(c->w, ERR_UNSUPPORTED,
                      "%s has neither nft nor iptables, so its rules cannot be seen." NEXT
                      "Install nftables with package_manage.",
                      host->name);
}

const struct firewall *firewalls_named(const struct firewalls *all, const char *name)
{
    return FIND(f, all, text_is(f->driver->name, name));
}

static bool chain_filters(const struct chain *chain)
{
    return chain->incoming && (chain->shut_by_default || ANY(rule, &chain->rules, !rule->managed));
}

const struct firewall *firewalls_in_charge(const struct firewalls *all)
{
    const struct firewall *found = FIND(f, all, f->active && f->driver->saving != SAVES_IN_FILE);

    found = found ? found : FIND(f, all, f->active && ANY(chain, &f->live.chains, chain_filters(*chain)));
    return found ? found
                 : FIND(f, all,
                        f->active && f->unit &&
                            ANY(chain, &f->live.chains, (*chain)->incoming && !(*chain)->absent));
}

const char *rule_id(struct arena *a, const struct firewall *f, const struct chain *chain,
                    const struct filter_rule *rule)
{
    return arena_printf(a, "r%.8s", DIGEST_OF(a, f->driver->name, chain->name, rule->key));
}

const char *chain_label(struct arena *a, const struct firewall *f, const struct chain *chain)
{
    return chain->families == FAMILY_V6 && f->driver != &nftables_driver
               ? arena_printf(a, "%s (IPv6)", chain->name)
               : chain->name;
}

struct ruleset steps_chains(struct arena *a, const struct rule_steps *steps, bool saved)
{
    struct ruleset set = {0};

    EACH (one, steps)
        if (one->saved == saved && !ANY(chain, &set.chains, *chain == one->chain))
            *PUSH(a, &set.chains) = (struct chain *)one->chain;
    return set;
}
