/* From a host's variables to the way in. What cannot be followed is not guessed: the host is unusable. */
#include "base/system/fs.h"
#include "config/ansible_parts.h"

#define TEMPLATE_STEPS 100
#define VALUE_BYTES (16 * KIB)

struct login {
    struct arena *arena;
    const char *name, *folder;
    const json_t *layers;
    json_t *entry;
    int steps;
};

static const char *give_up(struct login *l, const char *format, ...) PRINTF(2);

static const char *give_up(struct login *l, const char *format, ...)
{
    if (!get(l->entry, "unusable"))
        put_text(l->entry, "unusable", FORMATTED(l->arena, format));
    return NULL;
}

static const char *raw_value(const struct login *l, const char *variable)
{
    if (text_is(variable, "inventory_hostname"))
        return l->name;
    if (text_is(variable, "inventory_hostname_short"))
        return arena_strndup(l->arena, l->name, strcspn(l->name, "."));
    if (text_is(variable, "inventory_dir"))
        return l->folder;
    for (size_t at = json_array_size(l->layers); at--;) {
        const json_t *value = get(json_array_get(l->layers, at), variable);

        if (value)
            return json_is_null(value) || json_is_string(value) ? json_string_value(value)
                                                                : json_compact(l->arena, value);
    }
    return NULL;
}

/* With each plain {{ variable }} filled in. NULL when it is not set, or needs more than that. */
static const char *value_of(struct login *l, const char *variable)
{
    const char *text = raw_value(l, variable), *open, *close;

    while (text && (open = strstr(text, "{{")) && (close = strstr(open, "}}"))) {
        const char *inner =
            raw_value(l, text_trim(l->arena, arena_strndup(l->arena, open + 2, (size_t)(close - open - 2))));

        if (!inner || ++l->steps > TEMPLATE_STEPS || strlen(text) > VALUE_BYTES)
            return give_up(l, "%s is a template that only Ansible can fill in", variable);
        text = arena_printf(l->arena, "%.*s%s%s", (int)(open - text), text, inner, close + 2);
    }
    if (text && (strstr(text, "(encrypted)") || strstr(text, "{%")))
        return give_up(l, "%s is encrypted, or a template that only Ansible can fill in", variable);
    return text && *text ? text : NULL;
}

/* Ansible prefers the spelling with `ssh_`, wherever either is set. */
static const char *setting(struct login *l, const char *key)
{
    const char *value = value_of(l, arena_printf(l->arena, "ansible_ssh_%s", key));

    return value ? value : value_of(l, arena_printf(l->arena, "ansible_%s", key));
}

static void put_path(struct login *l, const char *key, const char *path)
{
    if (path && !get(l->entry, key))
        put_text(l->entry, key, fs_absolute(l->arena, path, l->folder));
}

static void take_option(struct login *l, const char *option)
{
    size_t length = strcspn(option, "= \t");
    const char *name = text_lower(l->arena, arena_strndup(l->arena, option, length));
    const char *value = option + length + strspn(option + length, "= \t");

    /* Keys are always checked, so a setting that is meant to forget them would only lock us out. */
    if (text_is(name, "userknownhostsfile"))
        put_path(l, "known_hosts", text_is(value, "/dev/null") ? NULL : value);
    else if (text_is(name, "identityfile"))
        put_path(l, "identity", value);
    else
        push_text(put_array(l->entry, "ssh_extra"), option);
}

static void take_arguments(struct login *l, const char *variable)
{
    const char *text = value_of(l, variable);
    struct words words = {0};

    if (text && !ansible_split(l->arena, text, &words))
        give_up(l, "a quote in %s is not closed", variable);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];

        if (text_in(word, WORDS("-C", "-q", "-A", "-T")))
            continue;
        if (!text_matches(word, "-[oJFi]*") || (!word[2] && i + 1 == words.count)) {
            give_up(l, "%s holds %.20s, and only -o, -J, -F and -i are followed", variable, word);
            return;
        }
        const char *value = word[2] ? word + 2 : words.items[++i];
        if (word[1] == 'F' || word[1] == 'i')
            put_path(l, word[1] == 'F' ? "ssh_config" : "identity", value);
        else
            take_option(l, word[1] == 'J' ? arena_printf(l->arena, "ProxyJump=%s", value) : value);
    }
}

static void take_destination(struct login *l)
{
    const char *machine = setting(l, "host"), *user = setting(l, "user"), *port = setting(l, "port");
    int64_t number;

    machine = machine ? machine : l->name;
    const char *destination = user ? arena_printf(l->arena, "%s@%s", user, machine) : machine;
    if (config_check_destination(l->arena, keep(l->arena, json_text(destination))))
        give_up(l, "ansible_host and ansible_user do not make a plain [user@]host%s",
                strchr(destination, '#') ? ": under [group:vars], a # comment is a part of an unquoted value"
                                         : "");
    else
        put_text(l->entry, "ssh", destination);
    if (port && text_to_int(port, &number) && number >= 1 && number <= 65535)
        put_int(l->entry, "port", number);
    else if (port)
        give_up(l, "ansible_port is no number from 1 to 65535");
}

static void take_become(struct login *l)
{
    const char *become = value_of(l, "ansible_become");
    bool yes = false;

    if (!become || !text_to_bool(become, &yes) || !yes)
        return;
    const char *method = value_of(l, "ansible_become_method"), *user = value_of(l, "ansible_become_user");
    if ((method && !text_ends(method, "sudo")) || (user && !text_is(user, "root")))
        give_up(l, "it is set to become another user than root, or not through sudo");
    else
        put_bool(l->entry, "sudo", true);
}

/* Only roles need it, so a value that is no plain path leaves the host usable, and the search to Ansible. */
static void take_python(const struct login *l)
{
    struct login aside = {l->arena, l->name, l->folder, l->layers, new_object(l->arena)};
    const char *path = value_of(&aside, "ansible_python_interpreter");

    if (text_starts(path, "/") && text_made_of(path, "/._-+"))
        put_text(l->entry, "python", path);
}

void ansible_login(struct arena *a, const char *name, const json_t *layers, const char *folder, json_t *entry)
{
    struct login l = {a, name, folder, layers, entry};
    const char *connection = value_of(&l, "ansible_connection"),
               *plain = text_after(connection, "ansible.builtin.");

    connection = plain ? plain : connection;
    take_become(&l);
    take_python(&l);
    if (text_is(connection, "local")) {
        put_bool(entry, "is_local", true);
        return;
    }
    if (connection && !text_in(connection, WORDS("ssh", "smart", "paramiko", "paramiko_ssh")))
        give_up(&l, "its ansible_connection is %.50s, and not ssh", connection);
    take_destination(&l);
    put_path(&l, "identity", setting(&l, "private_key_file"));
    for (const char *const *variable =
             WORDS("ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args");
         *variable; variable++)
        take_arguments(&l, *variable);
}
