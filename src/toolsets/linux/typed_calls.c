#include "toolsets/linux/typed_calls.h"

#include "base/formats/path.h"
#include "host/accounts.h"
#include "host/files/acl.h"
#include "host/files/modes.h"
#include "host/files/system_paths.h"
#include "host/shell/grammar.h"
#include "host/units/unit_risks.h"
#include "host/units/units.h"
#include "toolsets/linux/packages/transaction.h"
#include "toolsets/linux/typed_system_calls.h"

#define CALLS_LIMIT 20

/* One command of the line. */
struct typed {
    struct arena *arena;
    const char *program, *folder; /* of a leading cd, or NULL */
    struct words options;         /* -rf as -r and -f */
    struct words operands;
    json_t *calls;
};

static json_t *add_call(struct typed *t, const char *tool, const char *action)
{
    json_t *call = push_object(t->calls), *arguments = put_object(call, "arguments");

    put_text(call, "tool", tool);
    put_text(arguments, "action", action);
    return arguments;
}

static bool has_option(const struct typed *t, const char *const names[])
{
    return ANY(option, &t->options, text_in(*option, names));
}

static bool has_only(const struct typed *t, const char *const names[])
{
    return ALL(option, &t->options, text_in(*option, names));
}

/* Takes a word out of the operands' front. NULL when there is none. */
static const char *take(struct typed *t)
{
    if (!t->operands.count)
        return NULL;
    t->operands.count--;
    return *t->operands.items++;
}

/* Without a cd, where a relative path starts is not known. */
static bool put_path(const struct typed *t, json_t *arguments, const char *key, const char *path)
{
    const char *whole = *path == '/' || !t->folder ? path : path_join(t->arena, t->folder, path);

    put_text(arguments, key, whole);
    return *whole == '/' && !strstr(whole, "/..");
}

/* What file_manage would refuse by the path alone. */
static bool is_beyond_it(struct arena *a, const json_t *arguments)
{
    const char *path = path_clean(a, get_text(arguments, "path"));

    return (get_bool(arguments, "recursive") && path_has_many_owners(a, path)) ||
           (text_in(get_text(arguments, "action"), WORDS("move", "remove")) && path_must_stay(a, path));
}

/* One call of file_manage for each operand that is left. `key` is optional. */
static bool for_each_path(struct typed *t, const char *action, const char *key, const char *value,
                          bool recursive)
{
    EACH (path, &t->operands) {
        json_t *arguments = add_call(t, "file_manage", action);

        if (!put_path(t, arguments, "path", *path))
            return false;
        if (key)
            put_text(arguments, key, value);
        if (recursive)
            put_bool(arguments, "recursive", true);
        if (is_beyond_it(t->arena, arguments))
            return false;
    }
    return t->operands.count;
}

static bool change_rights(struct typed *t)
{
    bool is_mode = text_is(t->program, "chmod"), is_group = text_is(t->program, "chgrp");
    const char *value = take(t);

    /* A tree that is open to everyone is a repair that nobody should be led to. */
    if (is_mode && value && has_option(t, WORDS("-R", "--recursive")) && (mode_after(value, S_IFREG) & S_IWOTH))
        return false;
    return value &&
           !(is_mode    ? syntax_mode
             : is_group ? syntax_account
                        : syntax_owner)(value) &&
           has_only(t, WORDS("-R", "--recursive", "-v", "-c")) &&
           for_each_path(t, is_mode ? "chmod" : "chown",
                         is_mode    ? "mode"
                         : is_group ? "group"
                                    : "owner",
                         value, has_option(t, WORDS("-R", "--recursive")));
}

static bool change_attribute(struct typed *t)
{
    const char *value = t->options.count == 1 ? t->options.items[0] : t->options.count ? NULL : take(t);

    return text_in(value, WORDS("+i", "-i", "+a", "-a")) && for_each_path(t, "attr", "attribute", value, false);
}

static bool change_acl(struct typed *t)
{
    bool removes = has_option(t, WORDS("-x", "--remove"));
    struct words entries = text_split(t->arena, take(t), ",");
    struct acl list;

    if (has_option(t, WORDS("-d", "--default")))
        EACH (entry, &entries)
            *entry = arena_printf(t->arena, "d:%s", *entry);
    const char *text = words_join(t->arena, &entries, ",");
    return removes != has_option(t, WORDS("-m", "--modify")) &&
           has_only(t, WORDS("-m", "--modify", "-x", "--remove", "-d", "--default", "-R", "--recursive")) &&
           !syntax_acl(text) && acl_parse(t->arena, text, &list) &&
           ALL(entry, &list, entry->removes == removes) &&
           for_each_path(t, "acl", "acl", text, has_option(t, WORDS("-R", "--recursive")));
}

static bool make_folders(struct typed *t)
{
    const char *mode = has_option(t, WORDS("-m")) ? take(t) : NULL;

    return has_only(t, WORDS("-p", "--parents", "-v", "-m")) && (!mode || !syntax_mode(mode)) &&
           for_each_path(t, "mkdir", mode ? "mode" : NULL, mode, false);
}

static bool remove_names(struct typed *t)
{
    return has_only(t, WORDS("-f", "-v")) && for_each_path(t, "remove", NULL, NULL, false);
}

static bool make_link(struct typed *t)
{
    if (t->operands.count != 2 || !has_option(t, WORDS("-s", "--symbolic")) ||
        !has_only(t, WORDS("-s", "--symbolic", "-f", "-n", "-T", "-v")))
        return false;
    const char *target = t->operands.items[0], *name = t->operands.items[1];
    json_t *arguments = add_call(t, "file_manage", "link");
    put_text(arguments, "target", target);
    return put_path(t, arguments, "path",
                    text_ends(name, "/") || text_is(name, ".") ? path_join(t->arena, name, path_name(target))
                                                               : name);
}

static bool carry_file(struct typed *t)
{
    bool copies = text_is(t->program, "cp");

    if (t->operands.count != 2 || !has_only(t, copies ? WORDS("-p", "-a", "-v", "-n") : WORDS("-v", "-n")))
        return false;
    json_t *arguments = add_call(t, "file_manage", copies ? "copy" : "move");
    return put_path(t, arguments, "path", t->operands.items[0]) &&
           put_path(t, arguments, "to", t->operands.items[1]) && !is_beyond_it(t->arena, arguments);
}

static bool send_signal(struct typed *t)
{
    /* The numbers that are the same on every Linux. */
    static const char *const numbered[][2] = {
        {"1", "HUP"}, {"2", "INT"}, {"3", "QUIT"}, {"9", "KILL"}, {"15", "TERM"}};
    const char *signal = !t->options.count            ? "TERM"
                         : has_option(t, WORDS("-s")) ? take(t)
                                                      : t->options.items[0] + 1;

    signal = text_starts(signal, "SIG") ? signal + 3 : signal;
    for (size_t i = 0; i < COUNT(numbered); i++)
        signal = text_is(signal, numbered[i][0]) ? numbered[i][1] : signal;
    EACH (pid, &t->operands) {
        json_t *arguments = add_call(t, "process_signal", NULL);

        if (!text_is_digits(*pid) || text_int(*pid) < 2)
            return false;
        put_int(arguments, "pid", text_int(*pid));
        put_text(arguments, "signal", signal);
    }
    return t->operands.count && t->options.count < 2 &&
           text_in(signal, WORDS("TERM", "KILL", "HUP", "INT", "QUIT", "USR1", "USR2", "STOP", "CONT"));
}

static bool control_units(struct typed *t, const char *verb)
{
    bool now = has_option(t, WORDS("--now")), restarts = text_is(verb, "restart");

    if (!has_only(t, WORDS("--now", "-q", "--quiet", "--no-pager")) ||
        (now && !text_in(verb, WORDS("enable", "disable"))))
        return false;
    if (text_is(verb, "daemon-reload"))
        return add_call(t, "service_control", "daemon_reload") && !t->operands.count;
    if (!restarts &&
        !text_in(verb, WORDS("start", "stop", "reload", "enable", "disable", "mask", "unmask", "reset-failed")))
        return false;
    EACH (unit, &t->operands) {
        json_t *arguments = add_call(t, restarts ? "restart_service" : "service_control",
                                     restarts ? NULL : text_swap(t->arena, verb, "-", '_'));

        if (syntax_unit(*unit) || unit_name_ends_uptime(unit_full_name(t->arena, *unit)) ||
            (restarts && !text_ends(unit_full_name(t->arena, *unit), ".service")))
            return false;
        put_text(arguments, "service", *unit);
        if (now)
            put_bool(arguments, "now", true);
    }
    return t->operands.count;
}

static bool systemctl(struct typed *t)
{
    return control_units(t, take(t));
}

static bool service(struct typed *t)
{
    return t->operands.count == 2 && control_units(t, t->operands.items[--t->operands.count]);
}

static bool manage_packages(struct typed *t)
{
    const char *verb = take(t);
    bool repairs = text_is(verb, "install") && has_option(t, WORDS("-f", "--fix-broken")) && !t->operands.count;

    if (repairs)
        return add_call(t, "package_manage", "repair");
    put_words(add_call(t, "package_manage", verb), "packages", &t->operands);
    return text_in(verb,
                   text_is(t->program, "apt-mark") ? WORDS("hold", "unhold") : WORDS("install", "remove")) &&
           t->operands.count &&
           has_only(t, WORDS("-y", "--yes", "--assumeyes", "-q", "--quiet", "-n", "--non-interactive")) &&
           ALL(name, &t->operands, !syntax_package(*name) && !text_ends(*name, "-"));
}

static bool dpkg(struct typed *t)
{
    return has_option(t, WORDS("--configure")) && has_option(t, WORDS("-a", "--pending")) &&
           t->options.count == 2 && !t->operands.count && add_call(t, "package_manage", "repair");
}

/* Only in the folder of a leading cd, since -f may name other files than the project's own. */
static bool control_project(struct typed *t)
{
    const char *verb = take(t);

    return text_in(verb, WORDS("up", "down", "pull")) && !t->operands.count &&
           has_only(t, text_is(verb, "up") ? WORDS("-d", "--detach") : WORDS(NULL)) && t->folder &&
           put_path(t, add_call(t, "container_control", verb), "folder", t->folder);
}

static bool control_containers(struct typed *t)
{
    const char *verb = take(t);

    if (text_is(verb, "compose") && text_is(t->program, "docker"))
        return control_project(t);
    verb = text_is(verb, "container") ? take(t) : verb;
    EACH (name, &t->operands)
        put_text(add_call(t, "container_control", text_is(verb, "rm") ? "remove" : verb), "container", *name);
    return text_in(verb, WORDS("start", "stop", "restart", "rm")) && t->operands.count && !t->options.count;
}

/* Without -a, usermod's -G also takes groups away, and its -L leaves keys working. Neither has a counterpart.
 */
static bool change_user(struct typed *t)
{
    bool joins = t->options.count == 2 && has_option(t, WORDS("-a", "--append")) &&
                 has_option(t, WORDS("-G", "--groups"));

    if (t->operands.count != 2 || !(joins || (t->options.count == 1 && has_option(t, WORDS("-s", "--shell")))))
        return false;
    json_t *arguments = add_call(t, "user_manage", joins ? "groups" : "shell");
    struct words groups = text_split(t->arena, t->operands.items[0], ",");
    put_text(arguments, "user", t->operands.items[1]);
    if (joins)
        put_words(arguments, "groups", &groups);
    return joins || put_path(t, arguments, "shell", t->operands.items[0]);
}

static bool sysctl(struct typed *t)
{
    EACH (setting, &t->operands) {
        const char *sign = strchr(*setting, '=');
        json_t *arguments = add_call(t, "system_configure", "sysctl");

        if (!sign || !sign[1])
            return false;
        put_text(arguments, "name", arena_strndup(t->arena, *setting, (size_t)(sign - *setting)));
        put_text(arguments, "value", sign + 1);
    }
    return t->operands.count && has_only(t, WORDS("-w", "--write", "-q"));
}

static bool set_zone_or_name(struct typed *t)
{
    const char *verb = take(t);

    if (t->operands.count != 1 || t->options.count || !text_in(verb, WORDS("set-timezone", "set-hostname")))
        return false;
    put_text(add_call(t, "system_configure", text_after(verb, "set-")), "value", t->operands.items[0]);
    return true;
}

/* Without -P it would last only until the reboot, which no typed tool does. */
static bool set_boolean(struct typed *t)
{
    struct words words = text_split(t->arena, words_join(t->arena, &t->operands, " "), "= ");
    json_t *arguments = add_call(t, "system_configure", "selinux_boolean");

    if (words.count != 2)
        return false;
    put_text(arguments, "name", words.items[0]);
    put_text(arguments, "value", words.items[1]);
    return t->options.count && has_only(t, WORDS("-P"));
}

static bool restore_labels(struct typed *t)
{
    return t->operands.count && has_option(t, WORDS("-R", "-r")) && has_only(t, WORDS("-R", "-r", "-v")) &&
           ALL(path, &t->operands,
               put_path(t, add_call(t, "system_configure", "selinux_relabel"), "value", *path));
}

/* semanage port -a -t TYPE -p PROTOCOL NUMBER, with the two options in either order. */
static bool label_port(struct typed *t)
{
    const char *options = words_join(t->arena, &t->options, "");
    bool type_first = text_matches(options, "-[am]-t-p");

    if (!text_is(take(t), "port") || t->operands.count != 3 ||
        !(type_first || text_matches(options, "-[am]-p-t")))
        return false;
    json_t *arguments = add_call(t, "system_configure", "selinux_port");
    put_text(arguments, "name", t->operands.items[!type_first]);
    put_printf(arguments, "value", "%s/%s", t->operands.items[2], t->operands.items[type_first]);
    return text_made_of(t->operands.items[2], "");
}

static const struct {
    const char *const *programs;
    bool (*translate)(struct typed *t);
} counterparts[] = {
    {WORDS("chmod", "chown", "chgrp"), change_rights},
    {WORDS("setfacl"), change_acl},
    {WORDS("chattr"), change_attribute},
    {WORDS("mkdir"), make_folders},
    {WORDS("rm", "rmdir", "unlink"), remove_names},
    {WORDS("ln"), make_link},
    {WORDS("mv", "cp"), carry_file},
    {WORDS("kill"), send_signal},
    {WORDS("systemctl"), systemctl},
    {WORDS("service"), service},
    {WORDS("apt", "apt-get", "apt-mark", "dnf", "yum", "zypper"), manage_packages},
    {WORDS("dpkg"), dpkg},
    {WORDS("sysctl"), sysctl},
    {WORDS("timedatectl", "hostnamectl"), set_zone_or_name},
    {WORDS("setsebool"), set_boolean},
    {WORDS("restorecon"), restore_labels},
    {WORDS("semanage"), label_port},
    {WORDS("usermod"), change_user},
    {WORDS("docker", "podman"), control_containers},
    {WORDS("docker-compose"), control_project},
};

static bool sort_words(struct typed *t, const struct word *word, const struct word *end)
{
    for (bool options_ended = false; word < end; word++) {
        const char *text = word->text;
        bool is_mode = text_is(t->program, "chmod") && !t->operands.count && text_matches(text, "-[rwxXst]*");

        if (word->glob)
            return false;
        if (options_ended || *text != '-' || is_mode)
            words_add(t->arena, &t->operands, text);
        else if (text_is(text, "--"))
            options_ended = true;
        else if (text[1] == '-' || text_is(t->program, "kill"))
            words_add(t->arena, &t->options, text);
        else
            while (*++text)
                words_addf(t->arena, &t->options, "-%c", *text);
    }
    return true;
}

static bool translate(struct typed *t, const struct stage *stage)
{
    const struct word *word = stage->words.items, *end = word + stage->words.count;

    /* Whether the host is entered as root is its own setting. */
    if (word < end && text_is(word->text, "sudo"))
        word += word + 1 < end && text_is(word[1].text, "-n") ? 2 : 1;
    if (word == end || stage->settings.count || (stage->joint && !text_in(stage->joint, WORDS("&&", ";"))))
        return false;
    t->program = path_name(word->text);
    for (size_t i = 0; i < COUNT(counterparts); i++)
        if (text_in(t->program, counterparts[i].programs))
            return sort_words(t, word + 1, end) && counterparts[i].translate(t);
    while (++word < end && !word->glob)
        words_add(t->arena, &t->operands, word->text);
    return word == end && typed_system_call(t->arena, t->program, t->operands, t->calls);
}

json_t *typed_calls_for(struct arena *a, const char *text)
{
    json_t *calls = new_array(a);
    struct line line;

    if (line_parse(a, text, &line) ||
        !ALL(stage, &line, translate(&(struct typed){a, .folder = line.folder, .calls = calls}, stage)) ||
        typed_calls_are_open(calls) || json_array_size(calls) > CALLS_LIMIT)
        json_array_clear(calls);
    return calls;
}
