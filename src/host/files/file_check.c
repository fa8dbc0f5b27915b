#include "host/files/file_check.h"

#include "base/formats/path.h"
#include "host/containers/compose.h"
#include "host/files/crontab.h"
#include "host/units/unit_files.h"

#define CHECK_MS 120000
#define STATUS_NOT_FOUND 127
#define COMPOSE_CHECK "docker compose config"
#define FSTAB_CHECK "findmnt --verify"

/* The files that could lock us out have their checks in host/revert/lockout.c. */
static const struct {
    const char *const *globs;
    const char *command, *unit;
} kinds[] = {
    {WORDS("/etc/fstab"), FSTAB_CHECK},
    {WORDS("/etc/systemd/system/*.service", "/etc/systemd/system/*.timer", "/etc/systemd/system/*.socket",
           "/etc/systemd/system/*.mount", "/etc/systemd/system/*.path"),
     "systemd-analyze verify"},
    {WORDS("/etc/logrotate.conf", "/etc/logrotate.d/*"), "logrotate --debug"},
    {WORDS("/etc/apt/apt.conf", "/etc/apt/apt.conf.d/*"), "apt-config dump"},
    {WORDS("/etc/apt/sources.list", "/etc/apt/sources.list.d/*"), "apt-get indextargets"},
    {WORDS("/etc/default/grub", "/etc/default/grub.d/*.cfg"), "sh -n"},
    {COMPOSE_FILES, COMPOSE_CHECK},
    {WORDS("/etc/nginx/*"), .unit = "nginx"},
    {WORDS("/etc/apache2/*"), .unit = "apache2"},
    {WORDS("/etc/httpd/*"), .unit = "httpd"},
    {WORDS("/etc/haproxy/*"), .unit = "haproxy"},
    {WORDS("/etc/caddy/*"), .unit = "caddy"},
    {WORDS("/etc/lighttpd/*"), .unit = "lighttpd"},
    {WORDS("/etc/php-fpm.*"), .unit = "php-fpm"},
    {WORDS("/etc/squid/*"), .unit = "squid"},
    {WORDS("/etc/fail2ban/*"), .unit = "fail2ban"},
    {WORDS("/etc/bind/named.conf*", "/etc/named.conf"), .unit = "named"},
    {WORDS("/etc/unbound/*"), .unit = "unbound"},
    {WORDS("/etc/nsd/*.conf"), .unit = "nsd"},
    {WORDS("/etc/dnsmasq.*"), .unit = "dnsmasq"},
    {WORDS("/etc/postfix/*.cf"), .unit = "postfix"},
    {WORDS("/etc/dovecot/*"), .unit = "dovecot"},
    {WORDS("/etc/prometheus/*.y*ml"), .unit = "prometheus"},
};

bool file_check_find(struct arena *a, const struct host *host, const char *path, struct file_check *ret)
{
    *ret = (struct file_check){host, path};
    for (size_t i = 0; i < COUNT(kinds) && !ret->command && !ret->unit; i++)
        if (text_matches_any(path, kinds[i].globs))
            *ret = (struct file_check){host, path, kinds[i].command, kinds[i].unit};
    /* Debian has a unit for each version. */
    if (text_matches(path, "/etc/php/*/fpm/*"))
        ret->unit = arena_printf(a, "php%s-fpm", text_split(a, path, "/").items[2]);
    return ret->command || ret->unit;
}

const char *file_check_name(struct arena *a, const struct file_check *check)
{
    return check->command ? check->command : arena_printf(a, "the config test of %s", check->unit);
}

static bool ask_daemon(struct call *c, const struct file_check *check, struct config_result *ret)
{
    struct words name = words_of(c->arena, WORDS(check->unit));
    struct unit_files files = {0};
    struct units units;

    if (!units_among(c, check->host, &name, &units) ||
        (units.count && !unit_files_read(c, check->host, units.items, &files)))
        return false;
    /* Without systemd, the program's usual config is tested. */
    return config_test(c, check->host,
                       units.count ? units.items : &(struct unit){unit_full_name(c->arena, check->unit), ""},
                       files.text, ret);
}

static bool ask(struct call *c, const struct file_check *check, struct config_result *ret)
{
    struct output said;

    if (check->unit)
        return ask_daemon(c, check, ret);
    if (!host_run(c->w, check->host,
                  &(struct command){WORDS(check->command, check->path), file_check_sh, .timeout_ms = CHECK_MS,
                                    .name = check->command},
                  &said))
        return false;
    *ret = said.status == STATUS_NOT_FOUND
               ? (struct config_result){CONFIG_UNTESTED, check->command, "it is not installed"}
               : (struct config_result){said.status ? CONFIG_FAILED : CONFIG_PASSED, check->command,
                                        (text_is(check->command, COMPOSE_CHECK)
                                             ? compose_last_words
                                             : config_last_words)(c->arena, &said)};
    return true;
}

bool file_check_before(struct call *c, struct file_check *check, bool exists)
{
    /* A daemon's config may be broken in another file, or by the absence of this one. */
    bool reads_others = check->unit || text_starts(check->command, "apt");

    return (!exists && !reads_others) || ask(c, check, &check->before);
}

static size_t complaints(struct arena *a, const struct config_result *result)
{
    return text_split(a, result->detail, "\n").count;
}

bool file_check_after(struct call *c, struct file_check *check)
{
    const struct config_result *before = &check->before, *after = &check->after;

    if (!ask(c, check, &check->after))
        return false;
    /* Most programs stop at their first fault. findmnt lists them all, and each can stop the boot. */
    bool is_worse =
        before->verdict != CONFIG_FAILED ||
        (text_is(check->command, FSTAB_CHECK) && complaints(c->arena, after) > complaints(c->arena, before));
    return after->verdict != CONFIG_FAILED || !is_worse ||
           fail(c->w, ERR_FAILED,
                "`%s` refuses the new content: %s" NEXT
                "Correct it and try again. If it needs another file, write that one first.",
                after->command, after->detail);
}

const char *file_check_report(struct call *c, const struct file_check *check)
{
    const struct config_result *after = &check->after;

    switch (after->verdict) {
    case CONFIG_HAS_NO_TEST:
        note(c, "It was not checked: no unit %s starts a program whose test opsgate knows.", check->unit);
        break;
    case CONFIG_UNTESTED:
        note(c, "It was not checked with `%s`: %s.", after->command, after->detail);
        break;
    case CONFIG_PASSED:
        put_printf(c->result, "config_test", "`%s` passed.", after->command);
        if (after->detail && *after->detail)
            note(c, "`%s` remarks: %s", after->command, after->detail);
        break;
    case CONFIG_FAILED:
        put_printf(c->result, "config_test", "`%s` failed: %s", after->command, after->detail);
        return " The config was refused before, and still is: see config_test.";
    }
    return "";
}

void file_check_text(struct call *c, const char *path, struct bytes before, struct bytes after)
{
    bool is_drop_in = text_is(path_parent(c->arena, path), "/etc/cron.d");
    const char *why;

    /* Docker has had a check of its own only since version 23. */
    if (text_is(path, "/etc/docker/daemon.json") && *text_trim(c->arena, after.data) &&
        !json_parse(c->arena, after, &why)) {
        if (*text_trim(c->arena, before.data) && !json_parse(c->arena, before, NULL))
            plan_warn(c, "%s would still not be JSON, so Docker would not start.", path);
        else
            plan_block(c, "%s would not be JSON, so Docker would not start. Check its commas and quotes.",
                       path);
    }
    /* No program checks these. */
    if ((is_drop_in || text_is(path, "/etc/crontab")) && (why = crontab_problem(c->arena, after.data)))
        plan_warn(c, "cron may ignore all of %s: %s.", path, why);
    if (is_drop_in && !text_made_of(path_name(path), "_-"))
        plan_warn(c, "Debian's cron ignores a file whose name has more than letters, digits, _ and -.");
}
