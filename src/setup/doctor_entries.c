/* Entries of protected, files and policy that are well formed and yet have no effect. */
#include "setup/doctor_entries.h"

#include "base/formats/path.h"
#include "gate/tool/doctor.h"
#include "transport/shell/survey.h"

static const char *const path_lists[] = {"protected.paths", "files.secret", "files.readable", NULL};

static const struct named_list {
    const char *key;
    enum resource kind;
    const char *const *globs;
    const char *script; /* prints more names */
} named_lists[] = {
    {"protected.services", RESOURCE_SERVICE,
     WORDS("/etc/systemd/system/*", "/run/systemd/system/*", "/usr/lib/systemd/system/*",
           "/lib/systemd/system/*", "/usr/local/lib/systemd/system/*", "/etc/init.d/*"),
     "systemctl list-units --all --plain --full --no-legend | cut -d' ' -f1"},
    {"protected.containers", RESOURCE_CONTAINER, WORDS(NULL),
     "for runtime in docker podman; do $runtime ps -a --no-trunc --format '{{.Names}} {{.ID}} {{printf "
     "\"%.12s\" .ID}} {{.Labels}}'; done | tr ',=:[]' ' '"},
    {"protected.users", RESOURCE_USER, WORDS(NULL), "cut -d: -f1,3 /etc/passwd | tr : ' '"},
    {"protected.disks", RESOURCE_DISK, WORDS("/sys/class/block/*", "/dev/disk/*/*", "/dev/mapper/*"),
     "lsblk -rno SERIAL,WWN; cat /sys/block/*/wwid /sys/block/*/device/wwid /sys/block/*/serial"},
    {"protected.arrays", RESOURCE_ARRAY,
     WORDS("/sys/class/block/md*", "/sys/class/block/xi_*", "/dev/md/*", "/dev/disk/*/md-*"),
     "zfs list -Ho name; zpool list -Ho guid; mdadm --detail --scan | tr = ' '"},
};

/* A star also crosses slashes, so of a glob only the folder before it is looked for. */
static const char *fixed_part(struct arena *a, const char *pattern)
{
    size_t length = strcspn(pattern, "*?[\\");

    return pattern[length] ? path_parent(a, arena_strndup(a, pattern, length)) : pattern;
}

static struct words path_patterns(struct arena *a, const struct config *config)
{
    struct words patterns = {0};

    for (const char *const *key = path_lists; *key; key++)
        EACH_ITEM (entry, get(config->entries, *key))
            EACH_ITEM (pattern, get(entry, "patterns"))
                words_add(a, &patterns, json_string_value(pattern));
    return patterns;
}

static struct words names_found(struct arena *a, const struct survey *s, const struct named_list *list)
{
    const struct output *said = survey_output(s, list->key);
    struct words names = text_split(a, said ? said->out.data : "", " \n");

    for (const char *const *glob = list->globs; *glob; glob++) {
        struct words paths = survey_paths(s, "%s", *glob);

        EACH (path, &paths)
            words_add_all(a, &names, WORDS(*path, path_name(*path), text_after(path_name(*path), "xi_")));
    }
    return names;
}

bool doctor_look_for_entries(struct work *w, const struct config *config, const struct host *host,
                             json_t *matched)
{
    struct arena *a = w->arena;
    struct words patterns = path_patterns(a, config);
    struct survey *s = survey_new(w, host);
    bool any = patterns.count;

    EACH (pattern, &patterns)
        if (**pattern == '/')
            survey_want_names(s, WORDS(path_as_glob(a, fixed_part(a, *pattern))));
    for (const struct named_list *list = named_lists; list < named_lists + COUNT(named_lists); list++)
        if (get(config->entries, list->key)) {
            survey_want_names(s, list->globs);
            survey_want(s, list->key, &(struct command){.script = list->script});
            any = true;
        }
    if (any && !survey_take(s, 0))
        return false;
    EACH (pattern, &patterns)
        if (**pattern != '/' || text_is(fixed_part(a, *pattern), "/") ||
            survey_has(s, "%s", fixed_part(a, *pattern)))
            for (const char *const *key = path_lists; *key; key++)
                put_bool(put_object(matched, *key), *pattern, true);
    for (const struct named_list *list = named_lists; list < named_lists + COUNT(named_lists); list++)
        doctor_match_entries(a, config, list->key, list->kind, names_found(a, s, list), matched);
    return true;
}

static void match_hosts(struct arena *a, const struct config *config, const struct hosts *hosts,
                        json_t *matched)
{
    struct words names = config->inventory_groups, servers = {0};

    names = words_of(a, words_argv(a, &names));
    EACH (host, hosts) {
        words_add_all(a, &names, WORDS(host->name, host_machine(host)));
        words_extend(a, &names, &host->groups);
        words_extend(a, &names, &host->aliases);
        if (host->aliases.count) {
            words_add(a, &servers, host->name);
            words_extend(a, &servers, &host->aliases);
        }
    }
    doctor_match_entries(a, config, "protected.hosts", RESOURCE_HOST, names, matched);
    doctor_match_entries(a, config, "protected.servers", RESOURCE_SERVER, servers, matched);
}

static bool takes_all_hosts_of(const struct config *config, const struct policy_rule *first,
                               const struct policy_rule *later)
{
    EACH (pattern, &later->hosts) {
        const struct host *host = config_host(config, *pattern);
        bool taken = !first->hosts.count;

        EACH (own, &first->hosts)
            taken |= host_is_meant(host ? host : &(struct host){*pattern}, *own);
        if (!taken)
            return false;
    }
    return later->hosts.count || !first->hosts.count;
}

static void check_rules(struct arena *a, const struct config *config, json_t *checks)
{
    EACH (later, &config->policy)
        for (const struct policy_rule *first = config->policy.items; first < later; first++)
            if (text_matches(later->tool, first->tool) &&
                (!first->action || (later->action && text_matches(later->action, first->action))) &&
                takes_all_hosts_of(config, first, later)) {
                doctor_report(checks, "policy", DIAGNOSIS_WARN,
                              arena_printf(a,
                                           "Line %d: the rule for %s never applies, since the one on line %d "
                                           "takes all its calls.",
                                           later->line, later->tool, first->line),
                              "The first rule that matches wins, so put the narrower one first.");
                break;
            }
}

void doctor_check_entries(struct arena *a, const struct config *config, const struct hosts *hosts,
                          json_t *matched, json_t *checks)
{
    static const char *const answering = "on the hosts that answered";

    match_hosts(a, config, hosts, matched);
    doctor_report_unmatched(a, config, "protected.hosts", matched, "among the hosts, groups and addresses",
                            checks);
    doctor_report_unmatched(a, config, "protected.servers", matched, "among the registered servers", checks);
    for (size_t i = 0; i < COUNT(named_lists); i++)
        doctor_report_unmatched(a, config, named_lists[i].key, matched, answering, checks);
    for (const char *const *key = path_lists; *key; key++)
        doctor_report_unmatched(a, config, *key, matched, answering, checks);
    check_rules(a, config, checks);
}
