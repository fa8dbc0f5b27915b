#include "toolsets/roles/risks.h"

#include "base/formats/path.h"
#include "base/lookup.h"
#include "base/system/fs.h"
#include "gate/tool/paths.h"
#include "gate/tool/protection.h"
#include "redact/known_secrets.h"

#include <sys/stat.h>

#define PATHS_LIMIT 1000
#define FLAGS_LIMIT 40

/* Files on the machine that runs Ansible, by the usual names for them. A bare `template` may name a format. */
static bool is_template(const struct leaf *leaf)
{
    const char *text = json_string_value(leaf->value);

    return text && *text &&
           (text_matches_any(leaf->key, WORDS("*_template", "*_templates", "*template_src", "*_dropins")) ||
            (text_ends(text, ".j2") && !strchr(text, '\n')) ||
            (text_is(leaf->key, "template") && strpbrk(text, "./")));
}

static bool is_controller_path(const struct leaf *leaf)
{
    return is_template(leaf) || (json_string_length(leaf->value) && text_ends(leaf->key, "_fetch_dir"));
}

static void add_affected(struct call *c, struct word_set *seen, enum resource kind, const struct host *host,
                         const char *name)
{
    if (set_add(c->arena, seen, arena_printf(c->arena, "%d %s %s", kind, host->name, name)))
        target_add(c, kind, host, name)->affected_only = true;
}

/* Any word could be a name, so only those that the protected list has are put before the gate. */
static void name_protected(struct call *c, const struct request *r, struct word_set *seen, const char *word)
{
    static const enum resource kinds[] = {RESOURCE_PATH, RESOURCE_SERVICE, RESOURCE_ARRAY, RESOURCE_DISK};

    for (size_t i = 0; i < COUNT(kinds); i++)
        if ((kinds[i] != RESOURCE_PATH || *word == '/') &&
            target_is_protected(c, &(struct target){kinds[i], r->host, word}))
            add_affected(c, seen, kinds[i], r->host, word);
    if (text_in(word, WORDS("opsgate", "opsgate.service")))
        add_affected(c, seen, RESOURCE_SERVICE, r->host, word);
}

static void add_words(struct arena *a, struct word_set *words, const json_t *value)
{
    struct words own = text_split(a, json_string_value(value), " \t\r\n;,|&<>()=:'\"`");

    EACH (word, &own)
        set_add(a, words, *word);
    EACH_ITEM (item, value)
        add_words(a, words, item);
    EACH_MEMBER (key, member, value) {
        set_add(a, words, key);
        add_words(a, words, member);
    }
}

static bool is_whole_path(const char *text)
{
    return text && !syntax_path(text) && !strchr(text, '\n');
}

/* Ansible looks for a relative one in the role, and writes to it beside the play. */
static const char *controller_path(struct call *c, const struct request *r, const struct leaf *leaf)
{
    const char *text = json_string_value(leaf->value);

    if (!strchr("/~", *text) && !strstr(text, ".."))
        return NULL;
    return fs_absolute(c->arena, text,
                       is_template(leaf) ? path_join(c->arena, r->role->folder, "templates")
                                         : path_join(c->arena, c->config->state_dir, "ansible/run/play"));
}

static bool is_default(const struct request *r, const struct leaf *leaf)
{
    return !json_object_getn(r->variables, leaf->where, text_name_length(leaf->where));
}

static bool is_computed_default(const struct request *r, const struct leaf *leaf)
{
    const char *text = json_string_value(leaf->value);

    return text && is_default(r, leaf) && text_matches(text, "*{[{%]*");
}

const json_t *risks_open_variables(struct arena *a, const struct request *r)
{
    json_t *open = keep(a, json_deep_copy(r->effective));

    known_secrets_mask_json(open, &r->secrets);
    return open;
}

bool risks_name_targets(struct call *c, const struct request *r)
{
    struct leaves leaves = variables_leaves(c->arena, r->effective);
    struct word_set words = {0}, seen = {0}, secrets = set_of(c->arena, &r->secrets);

    set_add(c->arena, &words, r->role->short_name);
    EACH (leaf, &leaves) {
        const char *text = json_string_value(leaf->value);
        const char *here = is_controller_path(leaf) ? controller_path(c, r, leaf) : NULL;

        if (is_computed_default(r, leaf))
            continue;
        if (is_whole_path(here))
            add_affected(c, &seen, RESOURCE_PATH, config_host(c->config, "local"), here);
        /* A secret in base64 may start with a slash, and a target's name is shown. */
        else if (is_whole_path(text) && known_secrets_mask(c->arena, text, &r->secrets) == text)
            add_affected(c, &seen, RESOURCE_PATH, r->host, text);
        else if (text_starts(text, "/") && set_has(&secrets, text))
            set_add(c->arena, &words, text);
        if (seen.words.count > PATHS_LIMIT)
            return fail(c->w, ERR_INVALID_ARGUMENT,
                        "role_vars names more than 1,000 paths." NEXT "Split it into several runs.");
    }
    add_words(c->arena, &words, risks_open_variables(c->arena, r));
    EACH (word, &words.words)
        name_protected(c, r, &seen, *word);
    return true;
}

static bool is_switched(const json_t *value, bool to)
{
    bool yes = json_is_true(value);

    if (json_is_integer(value))
        return (json_integer_value(value) != 0) == to;
    return (json_is_boolean(value) ||
            (json_is_string(value) && text_to_bool(json_string_value(value), &yes))) &&
           yes == to;
}

static bool purges(const struct leaf *leaf)
{
    return text_matches_any(leaf->key, WORDS("*_purge", "*_purge_*", "*_remove_unauthorized_*")) &&
           is_switched(leaf->value, true);
}

static const char *risk_of(const struct request *r, const struct leaf *leaf)
{
    const char *text = json_string_value(leaf->value), *key = leaf->key;

    if (text_is(key, "previous") && text_is(text, "replaced"))
        return "is `replaced`, which wipes all existing rules and settings of this kind first";
    if (purges(leaf))
        return "is on, so the role deletes what is there and is not given here";
    if (strstr(key, "reboot") && is_switched(leaf->value, true))
        return "lets the role reboot the host";
    if (text_ends(key, "_secure_logging") && is_switched(leaf->value, false))
        return "is off, so the role no longer hides secrets in its output";
    if (text_ends(key, "_safe_mode") && is_switched(leaf->value, false))
        return "is off, so the role may destroy existing data";
    if (is_controller_path(leaf) && !is_template(leaf))
        return "names a folder on opsgate's own machine that the role may write in. A relative one is kept "
               "under `fetched` in opsgate's state folder";
    /* The rest is about text that the caller chose. */
    if (is_default(r, leaf))
        return NULL;
    if (is_controller_path(leaf))
        return "names a template on opsgate's own machine. Ansible evaluates it there, and a template can run "
               "commands";
    if (text && strstr(key, "cron"))
        return "may go word for word into a crontab, where root runs what follows the five time fields";
    if (text && (strpbrk(text, ";|`") || strstr(text, "$(") || strstr(text, "&&")))
        return "holds shell syntax, which runs if the role puts it into a command unquoted";
    return text && strpbrk(text, "\r\n")
               ? "has several lines, which can add settings to a file that the role writes"
               : NULL;
}

static bool destroys_data(const struct request *r, const struct leaf *leaf)
{
    return (purges(leaf) && !is_default(r, leaf)) ||
           (text_ends(leaf->key, "_safe_mode") && is_switched(leaf->value, false)) ||
           (text_is(r->role->short_name, "storage") && text_is(json_string_value(leaf->value), "absent"));
}

const char *risks_unreadable_source(struct call *c, const struct request *r)
{
    struct leaves leaves = variables_leaves(c->arena, r->variables);
    const char *base = path_join(c->arena, r->role->folder, "files");

    EACH (leaf, &leaves) {
        const char *text = json_string_value(leaf->value);
        struct stat seen;

        if (!text || !*text || (!strchr("/~", *text) && !strstr(text, "../")))
            continue;
        const char *path = fs_real(c->arena, fs_absolute(c->arena, text, base));
        const char *why = path_refusal(c->arena, c->config, path);
        bool is_here = stat(path, &seen) == 0 && S_ISREG(seen.st_mode);
        if (why == PATH_SECRET ||
            (is_here && (why || (path_within(path, "/etc") && !(seen.st_mode & S_IROTH)))))
            return leaf->where;
    }
    return NULL;
}

/* A README's prose has words that only look like variables. Still, code can put a name together, so this
 * refuses nothing. */
static void flag_unread(struct call *c, const struct request *r)
{
    json_t *in_code = identifiers_in(c->arena, r->source.code);
    struct words known = interface_variables(c->arena, r->role, &r->interface, r->entry_point), read = {0};

    json_object_update(in_code, r->interface.defaults);
    json_object_update(in_code, r->source.inherited);
    json_object_update(in_code, (json_t *)interface_options(&r->interface, r->entry_point));
    EACH (name, &known)
        if (json_object_get(in_code, *name))
            words_add(c->arena, &read, *name);
    EACH_MEMBER (name, value, r->variables)
        if (!json_object_get(in_code, name)) {
            const char *nearest = text_nearest(name, &read);

            plan_warn(c, "Only the README mentions %s, and the role's code does not, so it may do nothing.%s",
                      name, nearest ? arena_printf(c->arena, " Did you mean %s?", nearest) : "");
        }
}

static void flag_role(struct call *c, const struct request *r)
{
    const char *source = risks_unreadable_source(c, r);

    if (text_is(r->role->short_name, "timesync"))
        plan_warn(c, "This role rewrites the whole time configuration, also the settings that are not given.");
    if (text_is(r->role->short_name, "firewall") && !json_object_size(r->variables))
        plan_warn(c, "Without variables this role only gathers facts.");
    if (source)
        plan_warn(
            c,
            "%s names a file whose content opsgate may not show. The role can read it and copy it elsewhere.",
            source);
    if (r->undocumented.count)
        plan_warn(c, "The role's code mentions %s, and its README, defaults and argument spec do not.",
                  words_join(c->arena, &r->undocumented, ", "));
    if (r->source.untracked.count)
        plan_warn(c, "It may call roles that this plan is not bound to: %s.",
                  words_join(c->arena, &r->source.untracked, ", "));
}

void risks_flag(struct call *c, const struct request *r)
{
    struct leaves leaves = variables_leaves(c->arena, r->effective);
    size_t flagged = 0;

    flag_role(c, r);
    flag_unread(c, r);
    EACH (leaf, &leaves) {
        const char *risk = risk_of(r, leaf);

        if (risk && ++flagged <= FLAGS_LIMIT)
            plan_warn(c, "%s%s %s.", is_default(r, leaf) ? "By default, " : "", leaf->where, risk);
        if (destroys_data(r, leaf))
            plan_destroys(c);
    }
    if (flagged > FLAGS_LIMIT)
        plan_warn(c, "%zu more values are risky. Read them all.", flagged - FLAGS_LIMIT);
}
