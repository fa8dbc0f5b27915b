#include "host/shell/named.h"

#include "base/formats/path.h"
#include "base/lookup.h"
#include "gate/tool/inventory.h"
#include "gate/tool/paths.h"
#include "gate/tool/protection.h"
#include "host/containers/containers.h"
#include "host/units/units.h"

#define PATHS_LIMIT 200
#define BETWEEN_NAMES " \t\n=,:;&|<>(){}'\"`"

struct naming {
    struct call *call;
    struct file_view file_view;
    const struct sketch *sketch;
    struct words pieces;   /* of the words, parted at punctuation */
    struct words names;    /* of the pieces and the resolved paths, parted at slashes too, in lower case */
    struct words machines; /* those of the names that stand where a machine's may */
    struct word_set added;
};

static struct target *add_once(struct naming *n, enum resource kind, const char *name)
{
    if (!set_add(n->call->arena, &n->added, arena_printf(n->call->arena, "%d %s", kind, name)))
        return NULL;
    struct target *target = target_add(n->call, kind, n->file_view.host, name);
    target->affected_only = true;
    target->guessed = kind == RESOURCE_PATH;
    return target;
}

static bool invokes(const struct naming *n, const char *const programs[])
{
    return ANY(one, n->sketch, text_matches_any(path_name(one->words.items[0]), programs));
}

static void add_names(struct naming *n, const char *piece)
{
    struct words names = text_split(n->call->arena, text_lower(n->call->arena, piece), "/");

    words_extend(n->call->arena, &n->names, &names);
}

/* The parts of a path are no machines, but those of a URL, a network or a folder of machines may be. */
static void add_machines(struct naming *n, const char *piece)
{
    struct words parts = text_split(n->call->arena, text_lower(n->call->arena, piece), "/");
    bool starts_with_one = !strchr(piece, '/') || text_starts(piece, "//") || isdigit((unsigned char)*piece) ||
                           (*piece != '/' && invokes(n, WORDS("curl", "wget")));

    for (size_t i = 0; i < parts.count; i++)
        if (i ? text_in(parts.items[i - 1], WORDS("nodes", "tcp", "udp", "lxc", "qemu", "machines"))
              : starts_with_one)
            words_add(n->call->arena, &n->machines, parts.items[i]);
}

static void add_spellings(struct arena *a, const struct words *folders, const char *piece, struct words *paths)
{
    /* -o/path is an option with a path. */
    piece += *piece == '-' && piece[1] && piece[2] == '/' ? 2 : 0;
    if (*piece == '/')
        words_add_once(a, paths, piece);
    else if (*piece && *piece != '-')
        EACH (folder, folders)
            if (paths->count <= PATHS_LIMIT && (folder != folders->items || strchr(piece, '/')))
                words_add_once(a, paths, path_join(a, *folder, piece));
}

static bool spell_paths(struct naming *n, struct words *ret)
{
    struct arena *a = n->call->arena;
    struct words folders = sketch_folders(a, n->sketch);

    EACH (piece, &n->pieces)
        add_spellings(a, &folders, *piece, ret);
    EACH (word, &n->sketch->words)
        if (**word == '/')
            add_spellings(a, &folders, *word, ret);
    return ret->count <= PATHS_LIMIT || fail(n->call->w, ERR_INVALID_ARGUMENT,
                                             "The command names more than 200 paths, too many to judge." NEXT
                                             "Split it up. file_write writes a whole file.");
}

static bool find_paths(struct naming *n, struct words *ret)
{
    struct arena *a = n->call->arena;
    struct words globs = {0};

    if (!spell_paths(n, ret))
        return false;
    EACH (path, ret)
        if (strpbrk(*path, "*?["))
            words_add(a, &globs, *path);
    struct words *matches = arena_alloc(a, (globs.count + 1) * sizeof *matches);
    if (globs.count && !files_expand(&n->file_view, &globs, matches))
        return false;
    for (size_t i = 0; i < globs.count; i++)
        words_extend(a, ret, &matches[i]);
    return true;
}

static bool touches(const char *path, const struct words *others)
{
    return ANY(other, others, path_covered(path, *other) || path_within(*other, path));
}

/* Each target costs the gate round trips, so of a glob's many matches only the telling ones become targets. */
static bool add_paths(struct naming *n, bool changes)
{
    struct call *c = n->call;
    struct words spelt = {0}, real, watched = protected_entries(c, RESOURCE_PATH), resolved;
    bool takes_down = invokes(n, WORDS("rm", "mv", "find", "rsync", "chmod", "chown", "chgrp", "chattr",
                                       "setfacl", "mount", "umount", "shred", "rmdir"));

    words_extend(c->arena, &watched, &c->config->trusted);
    if (!find_paths(n, &spelt) || !files_resolve(&n->file_view, &spelt, &real) ||
        !files_resolve(&n->file_view, spelt.count ? &watched : &spelt, &resolved))
        return false;
    words_extend(c->arena, &watched, &resolved);
    for (size_t i = 0; i < real.count && i < spelt.count; i++) {
        const char *path = real.items[i];
        struct target *target =
            real.count <= PATHS_LIMIT || touches(path, &watched) ? add_once(n, RESOURCE_PATH, path) : NULL;

        add_names(n, text_starts(path, "/dev/") ? path : "");
        if (target) {
            words_add(c->arena, &target->aliases, spelt.items[i]);
            target->takes_down = takes_down;
        }
        if (changes && (path_is_secret(c->arena, c->config, path) ||
                        path_is_secret(c->arena, c->config, path_clean(c->arena, spelt.items[i]))))
            return path_refuse_secret(c, spelt.items[i], path);
    }
    return true;
}

static bool is_telling_glob(const char *name)
{
    return name[strspn(name, "*?-_")] && name[strspn(name, "*?-_")] != '.';
}

/* `forms` are globs in which % stands for the entry. A name may itself be a glob for the entry. */
static bool is_among(struct arena *a, const struct words *names, const char *entry, const char *const forms[])
{
    entry = text_lower(a, entry);
    for (; *forms; forms++) {
        const char *mark = strchr(*forms, '%');
        const char *glob = arena_printf(a, "%.*s%s%s", (int)(mark - *forms), *forms, entry, mark + 1);

        EACH (name, names)
            if (text_matches(*name, glob) ||
                (!strpbrk(*forms, "*[") && is_telling_glob(*name) && text_matches(glob, *name)))
                return true;
    }
    return false;
}

static bool is_named(const struct naming *n, const char *entry, const char *const forms[])
{
    return is_among(n->call->arena, &n->names, entry, forms);
}

/* Only opsgate calls its own machine `local`. To a command that is a storage, a folder or a keyword. */
static bool is_machine_named(const struct naming *n, const char *name)
{
    return !text_is(name, "local") &&
           is_among(n->call->arena, &n->machines, name, WORDS("%", "*@%", "%.[a-z]*", "*@%.[a-z]*"));
}

/* An entry may mean a machine by another name than the command does. */
static void add_hosts(struct naming *n, enum resource kind)
{
    struct call *c = n->call;
    struct words entries = protected_entries(c, kind);
    struct inventory all =
        entries.count ? inventory_list(c->w, c->gate, INVENTORY_KNOWN) : (struct inventory){0};

    EACH (entry, &entries) {
        if (is_machine_named(n, *entry))
            add_once(n, kind, *entry);
        EACH (host, &all.hosts) {
            const char *address = host_machine(host);

            if (address && (host_is_meant(host, *entry) || text_is(address, *entry)) &&
                (is_machine_named(n, host->name) || is_machine_named(n, address)))
                add_once(n, kind, *entry);
        }
    }
}

static bool add_devices(struct naming *n, enum resource kind)
{
    struct arena *a = n->call->arena;
    struct words entries = protected_entries(n->call, kind), paths = {0}, real;

    EACH (entry, &entries)
        words_add(
            a, &paths,
            **entry == '/'
                ? *entry
                : path_join(a, kind == RESOURCE_ARRAY && !text_matches(*entry, "md[0-9]*") ? "/dev/md" : "/dev",
                            *entry));
    if (!files_resolve(&n->file_view, &paths, &real))
        return false;
    for (size_t i = 0; i < real.count && i < entries.count; i++)
        for (const char *const *name = WORDS(path_name(entries.items[i]), path_name(real.items[i])); *name;
             name++)
            if (is_named(n, *name,
                         text_matches(*name, "*[0-9]") ? WORDS("%", "%p[0-9]*", "%-part*")
                                                       : WORDS("%", "%[0-9]*")))
                add_once(n, kind, entries.items[i]);
    return true;
}

static void add_vmid(struct naming *n, const char *text)
{
    if (text_is_digits(text) && text_int(text) >= 100)
        add_once(n, RESOURCE_GUEST, text);
}

/* A guest called `*` stands for all, where the words do not tell which. */
static void add_guest_arguments(struct naming *n, const struct words *words)
{
    struct arena *a = n->call->arena;
    bool dumps = false;

    EACH (word, words)
        dumps |= text_is(path_name(*word), "vzdump");
    for (size_t i = 1; i < words->count; i++) {
        const char *word = words->items[i], *option = *word == '-' ? word : words->items[i - 1];
        struct words parts = text_split(a, word, "/:,;= ");

        if (*option == '-' && dumps &&
            text_in(option + strspn(option, "-"), WORDS("all", "all=1", "pool", "exclude")))
            add_once(n, RESOURCE_GUEST, "*");
        if (*option == '-' &&
            !text_matches_any(option, WORDS("*vmid*", "*-vms*", "*-newid*", "-n", "--name*", "--")))
            continue;
        EACH (part, &parts) {
            add_vmid(n, *part);
            if (text_in(*part, WORDS("*", "startall", "stopall", "suspendall", "migrateall", "bulk-action")))
                add_once(n, RESOURCE_GUEST, "*");
        }
        if (text_matches(word, "*nodes/*/status") && !strstr(word, "/qemu/") && !strstr(word, "/lxc/"))
            add_once(n, RESOURCE_GUEST, "*");
    }
}

/* The guests that Proxmox's own commands act on are targets whether or not they are protected. */
static void add_guests(struct naming *n)
{
    struct arena *a = n->call->arena;
    struct words entries = protected_entries(n->call, RESOURCE_GUEST);
    bool manages_guests = invokes(n, WORDS("qm*", "pct", "pve*", "vzdump", "ha-manager", "lxc*", "virsh"));

    EACH (one, n->sketch)
        if (text_matches_any(path_name(one->words.items[0]), WORDS("qm", "qmrestore", "pct", "pvesh", "pveum",
                                                                   "vzdump", "ha-manager", "lxc-*")))
            add_guest_arguments(n, &one->words);
    EACH (name, &n->names)
        if (text_matches_any(*name, WORDS("vm-[1-9]*-*", "subvol-[1-9]*-*", "base*-[1-9]*-*",
                                          "pve-container@[1-9]*", "lxc@[1-9]*", "[1-9]*.scope")))
            add_vmid(n, arena_printf(a, "%" PRId64, text_int(strpbrk(*name, "123456789"))));
        else if (text_in(*name, WORDS("pve-guests", "pve-guests.service")))
            add_once(n, RESOURCE_GUEST, "*");
    EACH (entry, &entries)
        if (is_named(n, *entry,
                     WORDS("*vm-%-*", "*vm--%--*", "subvol-%-*", "base*-%-*", "%.conf", "%.scope", "%.pid",
                           "pve-container@%*")) ||
            (manages_guests ? is_named(n, *entry, WORDS("%"))
                            : !text_is_digits(*entry) && is_among(a, &n->machines, *entry, WORDS("%"))))
            add_once(n, RESOURCE_GUEST, *entry);
}

/* A unit goes by its aliases too, and takes down what needs it. Without systemd there are only the names. */
static bool add_units(struct naming *n)
{
    struct call *c = n->call;
    struct words words = {0};
    struct units units;

    EACH (one, n->sketch)
        if (text_in(path_name(one->words.items[0]), WORDS("systemctl", "service")))
            words_add_all(c->arena, &words, words_argv(c->arena, &one->words) + 1);
    if (!units_among(c, n->file_view.host, &words, &units))
        return false;
    EACH (unit, &units) {
        struct words others =
            unit_relatives(c->arena, unit, WORDS("Names", "Triggers", "RequiredBy", "BoundBy", "ConsistsOf"));

        EACH (other, &others)
            add_names(n, *other);
    }
    return true;
}

static bool add_services(struct naming *n)
{
    struct arena *a = n->call->arena;
    struct words entries = protected_entries(n->call, RESOURCE_SERVICE);

    if (entries.count && !add_units(n))
        return false;
    if (invokes(n, WORDS("systemctl", "service", "pkill", "killall", "opsgate")))
        words_add(a, &entries, "opsgate");
    EACH (entry, &entries) {
        bool has_type = text_matches_any(*entry, WORDS("*.service", "*.socket", "*.timer", "*.path"));
        const char *plain =
            has_type ? arena_strndup(a, *entry, (size_t)(strrchr(*entry, '.') - *entry)) : *entry;

        if (is_named(n, plain,
                     WORDS("%", "%d", "%@*", "%.service", "%.socket", "%.sock", "%.timer", "%.path", "%.pid",
                           "%.service.d")))
            add_once(n, RESOURCE_SERVICE, *entry);
    }
    return true;
}

static struct naming naming_of(struct call *c, const struct host *host, const struct sketch *sketch)
{
    struct naming n = {c, {c->w, host}, sketch};

    EACH (word, &sketch->words) {
        struct words pieces = text_split(c->arena, *word, BETWEEN_NAMES);

        EACH (piece, &pieces) {
            words_add(c->arena, &n.pieces, *piece);
            add_names(&n, *piece);
            add_machines(&n, *piece);
        }
    }
    return n;
}

bool named_add_as_spelt(struct call *c, const struct sketch *sketch)
{
    struct naming n = naming_of(c, NULL, sketch);
    struct words paths = {0};

    if (!spell_paths(&n, &paths))
        return false;
    EACH (path, &paths) {
        const char *clean = path_clean(c->arena, *path);

        if (path_is_secret(c->arena, c->config, clean))
            return path_refuse_secret(c, *path, clean);
        target_add_candidate(c, (struct target){RESOURCE_PATH, NULL, clean, .takes_down = true});
    }
    EACH (piece, &n.pieces)
        if (**piece != '/')
            target_add_candidate(c, (struct target){RESOURCE_SERVICE, NULL, *piece, .takes_down = true});
    return true;
}

bool named_add_targets(struct call *c, const struct host *host, const struct sketch *sketch, bool changes)
{
    struct naming n = naming_of(c, host, sketch);

    if (!add_paths(&n, changes) || !add_devices(&n, RESOURCE_ARRAY) || !add_devices(&n, RESOURCE_DISK))
        return false;
    add_hosts(&n, RESOURCE_HOST);
    add_hosts(&n, RESOURCE_SERVER);
    add_guests(&n);
    if (ANY(word, &sketch->words,
            text_matches_any(path_name(*word), WORDS("user*", "*user", "*passwd", "chage", "chsh"))))
        EACH (word, &sketch->words)
            target_add_candidate(c, (struct target){RESOURCE_USER, host, *word});
    if (ANY(word, &sketch->words, text_matches_any(path_name(*word), WORDS("docker*", "podman*"))) &&
        !protected_containers_among(c, host, &sketch->words))
        return false;
    return add_services(&n);
}
