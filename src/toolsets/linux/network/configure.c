#include "base/digest.h"
#include "base/formats/url.h"
#include "host/revert/guard.h"
#include "host/wait.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/network/netplan.h"

#include <arpa/inet.h>

#define REFUSED_STATUS 65
#define SETTLE_MS 10000

struct configure_args {
    const struct host *host;
    const char *interface_id;
    const json_t *static_ip, *bonding, *rdma;
    int64_t mtu, vlan_id;
    struct link_wish wish;
    const char *name; /* of the interface that gets the address */
    struct survey *survey;
    struct {
        struct file_edit *items;
        size_t count;
    } files;
    const char *tidy, *tidy_on_revert;
    const char *yaml;
};

static const char *syntax_interface(const char *text)
{
    return strlen(text) < 16 && isalnum((unsigned char)*text) && text_made_of(text, "._-")
               ? NULL
               : "an interface's name of up to 15 characters";
}

static const char *syntax_address(const char *text)
{
    struct in6_addr address;

    return inet_pton(strchr(text, ':') ? AF_INET6 : AF_INET, text, &address) == 1 ? NULL : "an IP address";
}

static const char *syntax_cidr(const char *text)
{
    char address[INET6_ADDRSTRLEN] = "";
    size_t length = strcspn(text, "/");
    int64_t prefix;

    memcpy(address, text, MIN(length, sizeof address - 1));
    return length < sizeof address && text[length] && !syntax_address(address) &&
                   isdigit((unsigned char)text[length + 1]) && text_to_int(text + length + 1, &prefix) &&
                   prefix >= 1 && prefix <= (strchr(text, ':') ? 128 : 32)
               ? NULL
               : "an address with its prefix length, such as 192.0.2.5/24";
}

/* As the kernel prints it. */
static const char *normal_address(struct arena *a, const char *cidr)
{
    size_t length = strcspn(cidr, "/");
    const char *address = address_normal(a, arena_strndup(a, cidr, length));

    return address ? arena_printf(a, "%s/%" PRId64, address, text_int(cidr + length + 1)) : cidr;
}

static bool read_wish(struct call *c, struct configure_args *a)
{
    const char *address = get_text(a->static_ip, "address");
    struct link_wish *wish = &a->wish;
    struct words distinct = words_of(c->arena, WORDS(a->interface_id));

    *wish = (struct link_wish){a->interface_id,
                               address ? normal_address(c->arena, address) : NULL,
                               get_text(a->static_ip, "gateway"),
                               get_words(c->arena, a->static_ip, "nameservers"),
                               a->mtu,
                               a->vlan_id,
                               get_text(a->bonding, "mode"),
                               get_words(c->arena, a->bonding, "members")};
    a->name = link_wish_name(c->arena, wish);
    EACH (member, &wish->bond_members)
        words_add_once(c->arena, &distinct, *member);
    if (a->rdma)
        return fail(c->w, ERR_UNSUPPORTED,
                    "netplan has no setting for rdma." NEXT
                    "NFS over RDMA is set under [nfsd] in /etc/nfs.conf.");
    const char *fault = !c->restore && !address && !a->mtu && !a->vlan_id && !a->bonding
                            ? "Nothing to change was given."
                        : strlen(a->name) > 15 ? "The VLAN's name would be longer than 15 characters."
                        : distinct.count != wish->bond_members.count + 1
                            ? "A bond's members must differ from each other and from it."
                        : wish->gateway && address && !strchr(address, ':') != !strchr(wish->gateway, ':')
                            ? "The gateway and the address are of different families."
                            : NULL;
    return !fault ||
           fail(c->w, ERR_INVALID_ARGUMENT, "%s" NEXT "Check static_ip, mtu, vlan_id and bonding.", fault);
}

static struct survey *look(struct work *w, const struct host *host)
{
    struct survey *s = survey_new(w, host);

    survey_want_files(s, WORDS(NETPLAN_GLOBS, "/sys/class/net/*/mtu", "/sys/class/net/*/bonding/mode",
                               "/sys/class/net/*/bonding/slaves", "/proc/net/route"));
    survey_want_names(
        s, WORDS("/etc/netplan", "/usr/sbin/netplan", "/sbin/netplan", "/usr/bin/netplan", "/sys/class/net/*"));
    survey_want(s, "ip", &(struct command){WORDS("ip", "-o", "address", "show")});
    return survey_take(s, 0) ? s : NULL;
}

static bool configure_resolve(struct call *c, void *args)
{
    struct configure_args *a = args;

    if (!read_wish(c, a) || !(a->survey = look(c->w, a->host)))
        return false;
    target_add(c, RESOURCE_OTHER, a->host, "the network");
    return survey_has(a->survey, "/usr/sbin/netplan") || survey_has(a->survey, "/sbin/netplan") ||
           survey_has(a->survey, "/usr/bin/netplan") ||
           (a->host->root && survey_has(a->survey, "/etc/netplan")) ||
           fail(c->w, ERR_UNSUPPORTED,
                "%s has no netplan." NEXT "Change its own network files with file_write.", a->host->name);
}

static struct words addresses_of(struct arena *a, const struct survey *s, const char *name)
{
    const struct output *said = survey_output(s, "ip");
    struct words lines = text_split(a, said ? said->out.data : NULL, "\n"), addresses = {0};

    EACH (line, &lines) {
        struct words fields = text_split(a, *line, " ");

        if (fields.count > 3 && text_is(fields.items[1], name))
            words_add(a, &addresses, fields.items[3]);
    }
    return addresses;
}

static bool link_exists(const struct configure_args *a, const char *name)
{
    return survey_has(a->survey, "/sys/class/net/%s", name);
}

/* Shell text that takes away what a return to the old files would leave. */
static const char *leftovers(struct arena *arena, const struct configure_args *a)
{
    struct words lines = {0}, addresses = addresses_of(arena, a->survey, a->name);
    struct words links = words_of(arena, words_argv(arena, &a->wish.bond_members));
    const char *mtu;

    if (a->wish.vlan_id && !link_exists(a, a->name))
        words_add(arena, &lines, shell_line(arena, WORDS("ip", "link", "delete", "dev", a->name)));
    if (a->wish.bond_mode && !link_exists(a, a->interface_id))
        words_add(arena, &lines, shell_line(arena, WORDS("ip", "link", "delete", "dev", a->interface_id)));
    if (a->wish.address && link_exists(a, a->name) && !words_have(&addresses, a->wish.address))
        words_add(arena, &lines,
                  shell_line(arena, WORDS("ip", "address", "delete", a->wish.address, "dev", a->name)));
    words_add(arena, &links, a->name);
    EACH (link, &links)
        if (a->wish.mtu && (mtu = survey_file(a->survey, "/sys/class/net/%s/mtu", *link)))
            words_add(arena, &lines, shell_line(arena, WORDS("ip", "link", "set", "dev", *link, "mtu", mtu)));
    return words_join(arena, &lines, "\n");
}

static struct file_edit *add_file(struct call *c, struct configure_args *a, const char *path)
{
    struct file_edit *file = PUSH(c->arena, &a->files);

    if (!file_edit_load(c->w, a->host, path, file))
        return NULL;
    if (!file->file.exists)
        file->file.mode = S_IFREG | 0600;
    target_add(c, RESOURCE_PATH, a->host, file->file.path);
    plan_rests_on(c, path, file->before ? digest_sha256(c->arena, bytes_of(file->before)) : NULL);
    return file;
}

/* Other files may hold keys and passwords, so of those the plan shows only the settings that go. */
static bool compose(struct call *c, struct configure_args *a, json_t *change)
{
    struct netplan netplan;
    const struct netplan_file *own =
        netplan_read(c->w, a->survey, &netplan) ? netplan_apply_wish(&netplan, &a->wish) : NULL;

    if (!own)
        return false;
    EACH (each, &netplan.files) {
        if (text_is(each->before, each->after))
            continue;
        struct file_edit *file = add_file(c, a, each->path);
        if (!file)
            return false;
        file->after = each->after;
        if (!text_starts(each->path, "/etc/"))
            plan_block(c, "%s sets what this would replace, and is not the admin's file to edit.", each->path);
    }
    put_text(change, "file", own->path);
    put_text(change, "before", own->before ? own->before : "");
    put_text(change, "after", a->yaml = own->after);
    EACH (removed, &netplan.removed)
        plan_warn(c, "This replaces a setting in %s.", *removed);
    a->tidy = "";
    a->tidy_on_revert = leftovers(c->arena, a);
    return true;
}

static bool compose_undo(struct call *c, struct configure_args *a, json_t *change)
{
    EACH_MEMBER (path, saved, get(c->restore, "files")) {
        struct file_edit *file = add_file(c, a, path);

        if (!file)
            return false;
        file->after = get_text(saved, "text");
        push_text(put_array(change, "files_put_back"), path);
        if (!text_is(file->before, get_text(saved, "written")))
            plan_warn(c, "%s has changed since that plan was applied. Those later changes are lost too.", path);
    }
    a->tidy = get_text(c->restore, "tidy");
    a->tidy_on_revert = "";
    return true;
}

static void plan_inverse(struct call *c, const struct configure_args *a)
{
    put_text(plan_undo(c, "network_configure", "plan_undo puts the old files back and applies them."),
             "interface_id", a->interface_id);
    put_text(plan_save(c), "tidy", a->tidy_on_revert);
    EACH (file, &a->files) {
        json_t *saved = put_object(put_object(plan_save(c), "files"), file->file.path);

        put_text(saved, "text", file->before);
        put_text(saved, "written", file->after);
    }
}

static void judge_links(struct call *c, const struct configure_args *a)
{
    struct words links = words_of(c->arena, words_argv(c->arena, &a->wish.bond_members));
    const char *routes = survey_file(a->survey, "/proc/net/route");
    int64_t carrier_mtu = text_int(survey_file(a->survey, "/sys/class/net/%s/mtu", a->interface_id));

    if (!a->wish.bond_mode || link_exists(a, a->interface_id))
        words_add(c->arena, &links, a->interface_id);
    EACH (link, &links) {
        if (!link_exists(a, *link) || text_is(*link, "lo"))
            plan_block(c, "%s has no interface %s to configure. network_list shows them.", a->host->name,
                       *link);
        if (routes && strstr(routes, arena_printf(c->arena, "\n%s\t00000000\t", *link)))
            plan_warn(c, "%s carries the default route.", *link);
    }
    if (a->wish.vlan_id && !a->wish.bond_mode && carrier_mtu && a->wish.mtu > carrier_mtu)
        plan_block(c, "A VLAN's MTU cannot pass that of %s. Raise that first.", a->interface_id);
}

/* NULL when the kernel shows what was asked for. */
static const char *what_is_amiss(struct arena *arena, const struct configure_args *a, const struct survey *s)
{
    struct words addresses = addresses_of(arena, s, a->name);
    struct words members =
        text_split(arena, survey_file(s, "/sys/class/net/%s/bonding/slaves", a->interface_id), " ");

    if (!survey_has(s, "/sys/class/net/%s", a->name))
        return "does not exist";
    if (a->wish.address && !words_have(&addresses, a->wish.address))
        return "lacks the address; it may have no link";
    if (a->wish.mtu && text_int(survey_file(s, "/sys/class/net/%s/mtu", a->name)) != a->wish.mtu)
        return "has another MTU";
    EACH (member, &a->wish.bond_members)
        if (!words_have(&members, *member))
            return "lacks a member of the bond";
    if (a->wish.bond_mode &&
        !text_starts(survey_file(s, "/sys/class/net/%s/bonding/mode", a->interface_id), a->wish.bond_mode))
        return "has another bonding mode";
    return NULL;
}

static bool configure_plan(struct call *c, void *args)
{
    struct configure_args *a = args;
    json_t *change = plan_change(c, "modify", "network_config", a->name);

    plan_describe(c, "%s %s on %s, and apply all of netplan's files.",
                  c->restore ? "Put back the earlier settings of" : "Configure", a->name, a->host->name);
    if (!(c->restore ? compose_undo(c, a, change) : compose(c, a, change)))
        return false;
    if (!c->restore)
        judge_links(c, a);
    plan_inverse(c, a);
    guard_announce(c, a->host);
    if (!c->restore && !a->files.count && !what_is_amiss(c->arena, a, a->survey))
        plan_nothing_to_do(c, "%s is configured that way already.", a->name);
    return true;
}

static bool see_effect(struct call *c, const struct configure_args *a)
{
    const char *amiss = NULL;

    for (struct wait wait = wait_for(SETTLE_MS, 1000, 1000); !c->restore && wait_next(c->w, &wait);) {
        const struct survey *s = look(c->w, a->host);

        if (!s || !(amiss = what_is_amiss(c->arena, a, s)))
            return s != NULL;
    }
    return !amiss || fail(c->w, ERR_FAILED, "After netplan apply, %s %s." NEXT "Look at it with network_list.",
                          a->name, amiss);
}

/* The connection may die in the middle, so a lost reply is left to the new login to judge. */
static bool apply(struct call *c, const struct configure_args *a, bool *ret_answered)
{
    struct output said;

    EACH (file, &a->files)
        if (!file_edit_save(c->w, file))
            return false;
    progress(c, -1, "Applying the network settings");
    *ret_answered =
        host_run(c->w, a->host,
                 &(struct command){WORDS(a->tidy), netplan_apply_sh, .changes = true, .own_connection = true,
                                   .timeout_ms = a->host->revert_ms * 2 / 3},
                 &said);
    if (*ret_answered)
        return said.status == 0 ||
               host_fail(c->w, a->host, said.status == REFUSED_STATUS ? "netplan generate" : "netplan apply",
                         &said);
    return c->w->failure.code == ERR_OUTCOME_UNKNOWN && work_clear_error(c->w);
}

static bool configure_run(struct call *c, void *args)
{
    const struct configure_args *a = args;
    struct guard guard = {a->host, .reverted = "The old settings were put back."};
    bool answered = false;

    EACH (file, &a->files)
        words_add(c->arena, &guard.files, file->file.path);
    words_addf(c->arena, &guard.then, "%s\nnetplan apply", a->tidy_on_revert);
    if (!guard_arm(c->w, &guard))
        return false;
    /* A look that could not be taken is left to the new login too. */
    if (apply(c, a, &answered) && answered && guard_postpone(c->w, &guard) && !see_effect(c, a) &&
        c->w->failure.code != ERR_FAILED)
        work_clear_error(c->w);
    return guard_settle(c, &guard, !c->w->failure.code, a->host);
}

static bool configure_verify(struct call *c, void *args)
{
    const struct configure_args *a = args;

    if (!see_effect(c, a))
        return false;
    say(c, "%s is configured%s.", a->name, a->host->ssh ? ", and a new login got in" : "");
    EACH (file, &a->files)
        if (text_is(file->after, a->yaml) && a->yaml)
            put_text(c->result, "written", file->file.path);
    put_text(c->result, "yaml", a->yaml);
    return true;
}

#define STATIC_IP_MEMBERS \
    (const struct param[]) \
    { \
        {"address", PARAM_TEXT, .required = true, .syntax = syntax_cidr, .help = "CIDR."}, \
            {"gateway", PARAM_TEXT, .syntax = syntax_address, .help = "Default route."}, \
            {"nameservers", PARAM_WORDS, .max = 8, .syntax = syntax_address, .help = "Addresses."}, \
        { \
            0 \
        } \
    }

#define BONDING_MEMBERS \
    (const struct param[]) \
    { \
        {"mode", PARAM_TEXT, .required = true, .help = "Of the bond.", \
         .choices = \
             WORDS("active-backup", "balance-rr", "balance-xor", "802.3ad", "balance-tlb", "balance-alb")}, \
            {"members", \
             PARAM_WORDS, \
             .required = true, \
             .min = 1, \
             .max = 32, \
             .syntax = syntax_interface, \
             .help = "Interfaces."}, \
        { \
            0 \
        } \
    }

const struct tool tool_network_configure = {
    .name = "network_configure",
    .summary = "Set an address, MTU, VLAN or bond with netplan. Reverts on a lock-out.",
    .example = "{\"host\":\"local\",\"interface_id\":\"eth1\",\"static_ip\":{\"address\":\"192.0.2.5/"
               "24\"},\"mtu\":9000}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    .traits = TOOL_JOB,
    .mode_param = "mode",
    PARAMS(struct configure_args, {HOST_FIELD(struct configure_args)},
           {FIELD(struct configure_args, interface_id), .required = true, .syntax = syntax_interface,
            .help = "Or the bond's name."},
           {FIELD(struct configure_args, static_ip), .members = STATIC_IP_MEMBERS, .help = "Replaces the old."},
           {FIELD(struct configure_args, mtu), .min = 576, .max = 9216, .help = "576 to 9216."},
           {FIELD(struct configure_args, vlan_id), .min = 1, .max = 4094, .help = "Adds a VLAN on it."},
           {FIELD(struct configure_args, bonding), .members = BONDING_MEMBERS, .help = "Makes it a bond."},
           {FIELD(struct configure_args, rdma), .help = "Unsupported."}),
    .resolve = configure_resolve,
    .plan = configure_plan,
    .run = configure_run,
    .verify = configure_verify,
};
