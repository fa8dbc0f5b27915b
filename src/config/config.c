#include "config/config.h"
#include "config/patterns.h"

#include "base/lookup.h"
#include "base/memory.h"
#include "base/system/environment.h"
#include "base/system/fs.h"
#include "config/ansible.h"
#include "config/config_file.h"
#include "config/table.h"

static const char *const roles[] = {"viewer", "operator", "admin", NULL};
static const char *const tiers[] = {"green", "yellow", "red", "black", NULL};
static const char *const approvals[] = {"human", "chat", "hook", NULL};

static int position(const char *name, const char *const names[])
{
    for (int i = 0; names[i]; i++)
        if (text_is(name, names[i]))
            return i + 1;
    return 0;
}

const char *role_name(enum role role)
{
    return role ? roles[role - 1] : NULL;
}

enum role role_named(const char *name)
{
    return position(name, roles);
}

const char *tier_name(enum tier tier)
{
    return tier ? tiers[tier - 1] : NULL;
}

static enum tier tier_named(const char *name)
{
    return position(name, tiers);
}

const char *approval_name(enum approval approval)
{
    return approval ? approvals[approval - 1] : NULL;
}

const char *setting_absolute(struct arena *a, const json_t *value)
{
    const char *path = json_string_value(value);

    return *path == '/' ? NULL
                        : arena_printf(a, "must hold absolute paths, and %s does not start with /", path);
}

const char *config_check_destination(struct arena *a, const json_t *value)
{
    const char *destination = json_string_value(value), *at = strrchr(destination, '@');
    const char *machine = at ? at + 1 : destination, *colon = strchr(machine, ':');

    if (*destination == '-' || *machine == '-' || !*machine || !text_made_of(destination, "._-@:"))
        return arena_printf(a, "must be [user@]host, not %s", destination);
    return colon && colon == strrchr(machine, ':') ? "cannot hold a port: use the key port" : NULL;
}

static const char *check_host(struct arena *a, const json_t *host)
{
    static const char *const ssh_only[] = {"port", "identity", "known_hosts", "ssh_config"};

    if (get(host, "root") && (get(host, "ssh") || get(host, "sudo")))
        return "has root, so it cannot have ssh or sudo";
    for (size_t i = 0; i < COUNT(ssh_only); i++)
        if (get(host, "root") && get(host, ssh_only[i]))
            return arena_printf(a, "has root, so it cannot have %s", ssh_only[i]);
    return NULL;
}

static const char *check_approval(struct arena *a, const json_t *approval)
{
    (void)a;
    return text_is(get_text(approval, "by"), "hook") && !get(approval, "hook")
               ? "is by hook, so it needs the key hook"
               : NULL;
}

static const char *check_rule(struct arena *a, const json_t *rule)
{
    (void)a;
    if (get(rule, "hosts") && !json_array_size(get(rule, "hosts")))
        return "has a rule with an empty list of hosts";
    if (get_int(rule, "approvers") > 1 && (text_in(get_text(rule, "tier"), WORDS("green", "yellow")) ||
                                           text_in(get_text(rule, "approval"), WORDS("chat", "hook"))))
        return "has a rule that asks for two people, and also lets it run without them";
    return get(rule, "tier") || get(rule, "approval") || get(rule, "approvers")
               ? NULL
               : "has a rule with neither tier nor approval, and no approvers";
}

static const char *check_one_name(struct arena *a, const json_t *value)
{
    const char *name = json_string_value(value);

    return strchr(name, ',') ? arena_printf(a, "holds `%s` as one name: write a list in [brackets]", name)
                             : NULL;
}

static const char *check_variable(struct arena *a, const json_t *value)
{
    const char *name = json_string_value(value);

    return text_made_of(name, "_*") ? NULL : arena_printf(a, "must hold names of variables, not `%s`", name);
}

#define PATTERNS(key, kind) \
    { \
        key, SET_TEXT, .list = true, .expand = patterns_of_##kind \
    }

static const struct setting host_settings[] = {
    {"ssh", SET_TEXT, .check = config_check_destination},
    {"port", SET_INT, .min = 1, .max = 65535},
    {"identity", SET_PATH, .secret = true},
    {"known_hosts", SET_PATH, .trusted = true},
    {"ssh_config", SET_PATH, .trusted = true},
    {"sudo", SET_BOOL},
    {"root", SET_PATH},
    {"revert_after", SET_DURATION, .min = 5000, .max = 3600000},
    {"groups", SET_TEXT, .list = true, .check = check_one_name},
    {0},
};

static const struct setting approval_settings[] = {
    {"by", SET_TEXT, .choices = approvals},
    {"ttl", SET_DURATION},
    {"elicit", SET_BOOL},
    {"hook", SET_PATH, .trusted = true},
    {"hook_timeout", SET_DURATION, .max = 3600000},
    {0},
};

static const struct setting rule_settings[] = {
    {"tool", SET_TEXT, .required = true},
    {"action", SET_TEXT},
    PATTERNS("hosts", hosts),
    {"tier", SET_TEXT, .choices = tiers},
    {"approval", SET_TEXT, .choices = approvals},
    {"approvers", SET_INT, .min = 1, .max = 2},
    {0},
};

static const struct setting protected_settings[] = {
    {"reads", SET_TEXT, .choices = WORDS("allow", "deny")},
    {0},
};

static const struct setting fleet_settings[] = {
    {"concurrency", SET_INT, .min = 1, .max = 1000},
    {"batch", SET_INT, .min = 1, .max = 1000},
    {"hook_each", SET_BOOL},
    {"unasked", SET_INT, .min = 1, .max = HOSTS_LIMIT},
    {0},
};

static const struct setting limit_settings[] = {
    {"result_bytes", SET_INT, .min = 2000, .max = 4000000},
    {"memory_mib", SET_INT, .min = 64, .max = 1048576},
    {0},
};

static const struct setting core_settings[] = {
    {"role", SET_TEXT, .choices = roles},
    {"read_only", SET_BOOL},
    {"safe_mode", SET_BOOL},
    {"approval", SET_MAP, .members = approval_settings, .check = check_approval},
    {"policy", SET_MAP, .list = true, .members = rule_settings, .check = check_rule},
    {"protected", SET_MAP, .members = protected_settings},
    {"files", SET_MAP,
     .members = (const struct setting[]){PATTERNS("readable", paths),
                                         PATTERNS("secret", secrets),
                                         {"outside", SET_TEXT, .choices = WORDS("ask", "deny")},
                                         {0}}},
    {"limits", SET_MAP, .members = limit_settings},
    {"pass_env", SET_TEXT, .list = true, .check = check_variable},
    {"inventory", SET_PATH, .list = true, .trusted = true},
    {"fleet", SET_MAP, .members = fleet_settings},
    {"hosts", SET_NAMED, .members = host_settings, .check = check_host},
    {0},
};

static void locate_state(struct arena *a, struct config *config)
{
    const char *state = env_value("OPSGATE_STATE_DIR");

    /* Not XDG_STATE_HOME: MCP clients drop it, and the server and the shell must meet in one database. */
    config->state_dir = fs_absolute(a, state ? state : "~/.local/state/opsgate", NULL);
    words_add(a, &config->trusted, config->state_dir);
    words_add(a, &config->secret_files, config->state_dir);
}

static struct host host_from(struct arena *a, const char *name, const json_t *entry)
{
    bool is_local = strcasecmp(name, "local") == 0;

    return (struct host){
        .name = is_local ? "local" : name,
        .ssh = get(entry, "ssh") || get(entry, "root") || get(entry, "is_local") || is_local
                   ? get_text(entry, "ssh")
                   : name,
        .root = get_text(entry, "root"),
        .port = (int)get_int(entry, "port"),
        .identity = get_text(entry, "identity"),
        .known_hosts = get_text(entry, "known_hosts"),
        .ssh_config = get_text(entry, "ssh_config"),
        .sudo = get_bool(entry, "sudo"),
        .revert_ms = get(entry, "revert_after") ? get_int(entry, "revert_after") : USUAL_REVERT_MS,
        .groups = get_words(a, entry, "groups"),
        .settings = entry,
        .ssh_extra = get_words(a, entry, "ssh_extra"),
        .unusable = get_text(entry, "unusable"),
    };
}

/* The keys of the config file win, and the groups of both count. */
static void merge_entry(json_t *entry, const json_t *own)
{
    if (get(own, "ssh") || get(own, "root"))
        for (const char *const *key = WORDS("ssh", "is_local", "unusable"); *key; key++)
            json_object_del(entry, *key);
    EACH_MEMBER (key, value, own)
        if (text_is(key, "groups"))
            json_array_extend(put_array(entry, key), value);
        else
            put(entry, key, value);
}

/* Those of the inventory, and then those that only the config file has. NULL on failure. */
static const json_t *host_entries(struct work *w, struct config *config)
{
    struct arena *a = w->arena;
    struct words sources = get_words(a, config->settings, "inventory");
    json_t *entries, *spellings = new_object(a);

    if (!sources.count)
        return get(config->settings, "hosts") ? get(config->settings, "hosts") : new_object(a);
    if (!ansible_read(w, &sources, config, &entries))
        return NULL;
    EACH_MEMBER (name, entry, entries) {
        const char *other = get_text(spellings, text_lower(a, name));

        if (other) {
            work_fail(w, ERR_INVALID_ARGUMENT, NULL,
                      "The inventory's hosts %s and %s differ only in letter case." NEXT "Spell them alike.",
                      other, name);
            return NULL;
        }
        put_text(spellings, text_lower(a, name), name);
        words_add_all(a, &config->secret_files, WORDS(get_text(entry, "identity")));
        for (const char *const *key = WORDS("identity", "known_hosts", "ssh_config"); *key; key++)
            words_add_all(a, &config->trusted, WORDS(get_text(entry, *key)));
    }
    EACH_MEMBER (name, own, get(config->settings, "hosts")) {
        const char *spelt = get_text(spellings, text_lower(a, name));

        merge_entry(put_object(entries, spelt ? spelt : name), own);
    }
    return entries;
}

static bool take_hosts(struct work *w, struct config *config)
{
    const json_t *entries = host_entries(w, config);

    if (!entries)
        return false;
    /* Many hosts name one key and one file of known hosts, and each call goes through these lists. */
    config->trusted = set_of(w->arena, &config->trusted).words;
    config->secret_files = set_of(w->arena, &config->secret_files).words;
    hosts_add(w->arena, &config->hosts, (struct host[]){host_from(w->arena, "local", NULL)});
    EACH_MEMBER (name, entry, entries) {
        struct host host = host_from(w->arena, name, entry);

        if (!text_is(host.name, "local"))
            hosts_add(w->arena, &config->hosts, &host);
        else if (host.ssh || host.root)
            return fail(w, ERR_INVALID_ARGUMENT,
                        "%s: the host local is this machine, so it cannot have ssh or root." NEXT
                        "Give that host another name.",
                        config->file);
        else
            config->hosts.items[0] = host;
    }
    return true;
}

static bool take_policy(struct work *w, struct config *config)
{
    EACH_ITEM (entry, get(config->settings, "policy")) {
        struct policy_rule rule = {
            text_swap(w->arena, text_lower(w->arena, get_text(entry, "tool")), ".", '_'),
            get_text(entry, "action"),
            get_words(w->arena, entry, "hosts"),
            tier_named(get_text(entry, "tier")),
            position(get_text(entry, "approval"), approvals),
            (int)get_int(entry, "line"),
            (int)get_int(entry, "approvers"),
        };

        if (rule.approval == APPROVAL_HOOK && !config->approval.hook)
            return fail(w, ERR_INVALID_ARGUMENT,
                        "%s, line %d: the policy rule for %s asks for a hook, and none is set." NEXT
                        "Set approval.hook.",
                        config->file, rule.line, rule.tool);
        *PUSH(w->arena, &config->policy) = rule;
    }
    return true;
}

/* A value that is not clearly "off" means on. */
static bool switched_on(const char *variable)
{
    bool on = true;

    return env_value(variable) && (!text_to_bool(env_value(variable), &on) || on);
}

static const char *const *list_of(struct arena *a, const json_t *map, const char *key)
{
    struct words list = get_words(a, map, key);

    return words_argv(a, &list);
}

static void take_values(struct arena *a, struct config *config)
{
    static const char *const usual_readable[] = {"/etc", "/var/log", "/proc", "/sys", "/usr", "/boot", NULL};
    const json_t *all = config->settings, *approval = get(all, "approval"), *files = get(all, "files");

    config->role = get(all, "role") ? role_named(get_text(all, "role")) : ROLE_ADMIN;
    config->read_only = get_bool(all, "read_only");
    config->safe_mode = get_bool(all, "safe_mode") || switched_on("OPSGATE_SAFE_MODE") ||
                        switched_on("QUICKLIFY_SAFE_MODE") || switched_on("KASTELL_SAFE_MODE");
    config->protected_reads_denied = text_is(get_text(get(all, "protected"), "reads"), "deny");
    config->result_bytes = (size_t)config_number(config, "limits", "result_bytes", 32000);
    config->approval.by = get(approval, "by") ? position(get_text(approval, "by"), approvals) : APPROVAL_HUMAN;
    config->approval.ttl_ms = config_number(config, "approval", "ttl", 3600000);
    config->approval.hook = get_text(approval, "hook");
    config->readable = get(files, "readable") ? list_of(a, files, "readable") : usual_readable;
    config->outside_asks =
        get(files, "outside") ? text_is(get_text(files, "outside"), "ask") : !get(files, "readable");
    config->secret = list_of(a, files, "secret");
}

const struct setting *config_table(struct arena *a, const struct setting *extra)
{
    return settings_join(a, core_settings, extra);
}

bool config_load(struct work *w, const char *file, const struct setting *extra, struct config *ret)
{
    struct settings read = {0};
    struct bytes text;

    *ret = (struct config){0};
    if (!config_locate(w, file, ret))
        return false;
    locate_state(w->arena, ret);
    if (ret->file && (!config_read_trusted(w, ret, "config file", ret->file, &text) ||
                      !settings_parse(w, ret->file, text, config_table(w->arena, extra), &read)))
        return false;
    ret->settings = read.values;
    ret->entries = read.entries;
    words_extend(w->arena, &ret->trusted, &read.trusted);
    words_extend(w->arena, &ret->secret_files, &read.secret);
    take_values(w->arena, ret);
    if (!take_hosts(w, ret) || !take_policy(w, ret))
        return false;
    /* These two hold for the whole process. */
    struct words passed = get_words(w->arena, ret->settings, "pass_env");
    environment_configure(&read.secret_variables, &passed);
    memory_limit_to(config_number(ret, "limits", "memory_mib", 0) * (int64_t)MIB);
    return true;
}

const struct host *config_host(const struct config *config, const char *name)
{
    return hosts_find(&config->hosts, name);
}

int64_t config_number(const struct config *config, const char *map, const char *key, int64_t usual)
{
    const json_t *value = get(get(config->settings, map), key);

    return value ? json_integer_value(value) : usual;
}
