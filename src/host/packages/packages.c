#include "host/packages/packages.h"

#define RUN_MS (INT64_C(4) * 3600000)
#define EACH_ONES_FILES(list) "for name; do echo \"${name%:*}\"; " list " \"$name\" | grep ^/; done; :"

static struct words apt_choose(struct arena *a, const struct wish *wish)
{
    struct words argv = words_of(a, wish->names.count                   ? WORDS("install", "--only-upgrade")
                                    : wish->full || wish->security_only ? WORDS("dist-upgrade")
                                                                        : WORDS("upgrade", "--with-new-pkgs"));

    words_extend(a, &argv, &wish->names);
    return argv;
}

/* With --mark-auto, a new dependency can still be removed with what needed it. */
static struct words apt_pin(struct arena *a, const struct packages *moves)
{
    struct words argv = words_of(a, WORDS("install", "--no-install-recommends", "--mark-auto"));
    bool removes = false;

    EACH (p, moves) {
        const char *name =
            p->arch && !text_is(p->arch, "all") ? arena_printf(a, "%s:%s", p->name, p->arch) : p->name;

        removes |= p->move == MOVE_REMOVE;
        words_add(a, &argv,
                  p->move == MOVE_REMOVE ? arena_printf(a, "%s-", name)
                                         : arena_printf(a, "%s=%s", name, p->version));
    }
    if (!removes)
        words_add(a, &argv, "--no-remove");
    return argv;
}

static struct words dnf_choose(struct arena *a, const struct wish *wish)
{
    struct words argv = words_of(a, WORDS("upgrade", wish->security_only ? "--security" : NULL));

    words_extend(a, &argv, &wish->names);
    return argv;
}

/* Dependencies are not named, or dnf would keep them for ever. */
static struct words dnf_pin(struct arena *a, const struct packages *moves)
{
    bool only_removes = ALL(p, moves, p->move == MOVE_REMOVE);
    struct words argv = words_of(a, WORDS(only_removes ? "remove" : "install"));

    EACH (p, moves)
        if (only_removes || (p->move != MOVE_REMOVE && !p->dependency))
            words_addf(a, &argv, "%s-%s.%s", p->name, p->version, p->arch);
    return argv;
}

/* Unasked, zypper skips the patches that suggest a reboot, as those for the kernel do. */
static struct words zypper_choose(struct arena *a, const struct wish *wish)
{
    struct words argv =
        words_of(a, wish->security_only ? WORDS("patch", "--with-interactive", "--category", "security")
                    : wish->full && !wish->names.count ? WORDS("dist-upgrade")
                                                       : WORDS("update"));

    words_extend(a, &argv, &wish->names);
    return argv;
}

static struct words zypper_pin(struct arena *a, const struct packages *moves)
{
    struct words argv = words_of(a, WORDS("install", "--no-recommends", "--oldpackage"));

    EACH (p, moves)
        words_addf(a, &argv, "%s%s.%s=%s", p->move == MOVE_REMOVE ? "!" : "", p->name, p->arch, p->version);
    return argv;
}

static const struct manager managers[] = {
    {.name = "apt",
     .refresh = "exec apt-get -q -o APT::Update::Error-Mode=any update",
     .list_installed = "exec dpkg-query -W -f '${db:Status-Abbrev} ${Package} ${Architecture} ${Version}\\n'",
     .list_files = EACH_ONES_FILES("dpkg-query -L"),
     .list_offered = "exec apt-cache pkgnames",
     .simulate = "exec apt-get --simulate -o APT::Get::AutomaticRemove=false \"$@\"",
     .apply = apt_apply_sh,
     .hold = "exec apt-mark \"$@\"",
     .choose = apt_choose,
     .pin = apt_pin,
     .parse = apt_parse},
    {.name = "dnf",
     .refresh = dnf_refresh_sh,
     .list_installed = dnf_list_sh,
     .list_files = EACH_ONES_FILES("rpm -ql"),
     .list_offered = "exec dnf --cacheonly -q repoquery --qf '%{name}\\n'",
     .simulate = "exec dnf --cacheonly --assumeno \"$@\" 2>&1",
     .apply = "shift; exec dnf -y '--setopt=*.metadata_expire=-1' \"$@\"",
     .hold = dnf_hold_sh,
     .choose = dnf_choose,
     .pin = dnf_pin,
     .parse = dnf_parse},
    {.name = "zypper",
     .refresh = "ZYPP_LOCK_TIMEOUT=600 exec zypper --non-interactive refresh",
     .list_installed = zypper_list_sh,
     .list_files = EACH_ONES_FILES("rpm -ql"),
     .list_offered = "all=$(zypper --non-interactive --no-refresh --xmlout search --type package) && "
                     "echo \"$all\" | sed -n 's/^<solvable.* name=\"\\([^\"]*\\)\".*/\\1/p'",
     .simulate = "verb=$1; shift; ZYPP_LOCK_TIMEOUT=30 "
                 "exec zypper --non-interactive --no-refresh --xmlout \"$verb\" --dry-run \"$@\"",
     .apply = zypper_apply_sh,
     .hold = zypper_hold_sh,
     .choose = zypper_choose,
     .pin = zypper_pin,
     .parse = zypper_parse},
};

static void show_line(void *call, const char *line)
{
    progress(call, -1, "%s", line);
}

bool packages_run(struct call *c, const struct host *host, const char *script, const struct words *argv,
                  struct output *ret)
{
    return detached_run(
        c->w, host, &(struct detached){PACKAGE_WORK, words_argv(c->arena, argv), script, RUN_MS, show_line, c},
        ret);
}

bool packages_install(struct call *c, const struct host *host, const char *const names[], const char *held_unit)
{
    struct words argv = words_of(c->arena, WORDS(held_unit ? held_unit : ""));
    struct output ended;

    words_add_all(c->arena, &argv, names);
    progress(c, -1, "Installing %s", names[0]);
    if (!packages_run(c, host, apt_install_sh, &argv, &ended))
        return false;
    ended.err = bytes_of(text_last_line(c->arena, ended.out.data));
    return ended.status == 0 || host_fail(c->w, host, "apt-get install", &ended);
}

const struct manager *manager_named(const char *name)
{
    for (size_t i = 0; i < COUNT(managers); i++)
        if (text_is(name, managers[i].name))
            return &managers[i];
    return NULL;
}

struct packages packages_parse_installed(struct arena *a, const char *printed)
{
    struct words lines = text_split(a, printed, "\n"), patterns = {0};
    struct word_set held = {0};
    struct packages installed = {0};

    EACH (line, &lines) {
        const char *hold = text_after(*line, "hold ");

        if (hold && strpbrk(hold, "*?["))
            words_add(a, &patterns, hold);
        else if (hold)
            set_add(a, &held, hold);
    }
    EACH (line, &lines) {
        struct words f = text_split(a, *line, " ");

        /* dpkg also lists those of which nothing, or only the configuration, is left. */
        if (f.count != 4 || strchr("nc", f.items[0][1]))
            continue;
        const char *name = f.items[1], **pattern = FIND(glob, &patterns, text_matches(name, *glob));
        packages_add(a, &installed,
                     (struct package){name, f.items[2], f.items[3] + (text_starts(f.items[3], "0:") ? 2 : 0),
                                      .unfinished = !strchr("iWt", f.items[0][1]),
                                      .held_by = pattern                                      ? *pattern
                                                 : *f.items[0] == 'h' || set_has(&held, name) ? name
                                                                                              : NULL});
    }
    return installed;
}

static const char *key_of(struct arena *a, const char *name, const char *arch, const char *version)
{
    return arena_printf(a, "%s\n%s\n%s", name, arch ? arch : "\t", version ? version : "\t");
}

void packages_add(struct arena *a, struct packages *list, struct package package)
{
    struct package *kept = NEW(a, struct package);

    *PUSH(a, list) = *kept = package;
    for (int given = 0; given < 4; given++)
        lookup_add(a, &list->index,
                   key_of(a, package.name, given & 1 ? package.arch : NULL, given & 2 ? package.version : NULL),
                   kept);
}

const struct package *packages_find(const struct packages *list, const char *name, const char *arch,
                                    const char *version)
{
    SCOPED(arena_done) struct arena scratch = {0};

    return name ? lookup_find(&list->index, key_of(&scratch, name, arch, version)) : NULL;
}
