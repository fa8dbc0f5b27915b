/* A host's files that opsgate edits, and the kernel's. An edit changes what it is meant to, and nothing else.
 */
#include "fuzz.h"

#include "base/formats/octal.h"
#include "host/files/file_edit.h"
#include "host/firewall/ufw.h"
#include "host/kernel.h"
#include "host/memory.h"
#include "host/mount_table.h"
#include "host/sshd/config.h"
#include "toolsets/linux/logs/log_time.h"
#include "toolsets/linux/network/yaml_edit.h"
#include "toolsets/storage/shares/exports.h"

static struct export_lines exports_of(struct arena *a, const char *text)
{
    struct export_lines lines = {0};

    exports_parse(a, &lines, "/etc/exports", text);
    return lines;
}

static const char *export_text(struct arena *a, const struct export_line *line)
{
    return export_format(a, line->path, &line->clients);
}

static void take_exports(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    struct export_lines lines = exports_of(a, input.data);
    size_t done = 0, length = strlen(input.data);

    EACH (line, &lines) {
        MUST(line->at >= done && line->tail_at >= line->at && line->tail_at <= line->at + line->length);
        MUST((done = line->at + line->length) <= length && (line->clients.count || line->problem));
        EACH (client, &line->clients) {
            export_host_may_match(client->host, "127.0.0.1");
            export_flavours(a, &client->options);
        }
        struct export_lines again = exports_of(a, export_text(a, line));
        MUST(line->problem || (again.count == 1 && text_is(export_text(a, again.items), export_text(a, line))));
    }
    if (!lines.count)
        return;
    exports_clients_of(a, &lines, lines.items->path);
    MUST(exports_of(a, arena_printf(a, "%.*s%s", (int)lines.items->at, input.data,
                                    input.data + lines.items->at + lines.items->length))
             .count == lines.count - 1);
    struct export_lines longer = exports_of(a, with_line_added(a, input.data, "/added one(ro)"));
    MUST(longer.count == lines.count + 1 && text_is(longer.items[lines.count].path, "/added"));
}

static void take_mounts(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    struct mount_table fstab = {0}, others = {0};
    size_t length = strlen(input.data);

    mount_table_add_fstab(a, &fstab, "/etc/fstab", input.data);
    EACH (mount, &fstab) {
        MUST(mount->at + mount->length <= length);
        mounted_option(mount, "logdev");
    }
    mount_table_add_mountinfo(a, &others, input.data);
    mount_table_add_unit(a, &others, "/etc/systemd/system/srv.mount", input.data);
    mount_table_holder(&others, "/srv/data");
    mounts_by_path(a, fstab);
    const char *encoded = octal_encode(a, input.data);
    MUST(!strpbrk(encoded, " \t\n\"#") && text_is(octal_decode(a, encoded), input.data));
}

static void take_netplan(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    json_t *before = yaml_to_json(w, "50.yaml", input.data), *empty = new_array(a);
    json_t *link = get(get(get(before, "network"), "ethernets"), "eth0");

    if (!before) {
        must_explain(w);
        return;
    }
    if (!json_array_size(get(link, "addresses")))
        return;
    const char *edited =
        yaml_with_value(a, input.data, WORDS("network", "ethernets", "eth0", "addresses"), empty);
    /* Only rare forms, such as an explicit key or a block of text, may be refused. */
    MUST(edited || strpbrk(input.data, "?|>&!"));
}

static void take_sshd(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    const char *text = input.data, *yielding = sshd_file_yielding(a, SSHD_CONFIG, text, true);
    struct words ports = sshd_ports(a, text), addresses = sshd_file_values(a, text, "listenaddress");

    MUST(text_is(yielding, sshd_file_yielding(a, SSHD_CONFIG, yielding, true)));
    MUST(sshd_file_values(a, yielding, "allowusers").count == sshd_file_values(a, text, "allowusers").count);
    EACH (address, &addresses)
        sshd_address_has_port(*address);
    sshd_file_includes(a, &(struct sshd_part){.text = text});
    sshd_file_exceptions(a, &(struct sshd_part){.text = text}, "passwordauthentication");
    sshd_password_way(a, text);
    sshd_weakness(a, text);
    sshd_own_file(a, text, &ports);
    sshd_socket_listeners(a, text);
}

static void take_ufw(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    struct ufw ufw = {true, true};
    struct words old_ports = words_of(a, WORDS("22"));
    json_t *saved = new_object(a);

    ufw_read_defaults(a, input.data, &ufw);
    ufw_read_rules(a, input.data, &ufw.rules);
    EACH (rule, &ufw.rules)
        ufw_rule_put(a, new_object(a), rule);
    struct ufw_change mirror = ufw_mirror(a, &ufw, &old_ports, "2222"), needed = ufw_needed(a, &ufw, &mirror);
    struct ufw after = ufw_after(a, &ufw, &needed);
    MUST(ufw_shuts(&after, "80", "tcp") == ufw_shuts(&ufw, "80", "tcp"));
    ufw_listing(a, &after);
    ufw_change_save(saved, &needed);
    struct ufw_change loaded = ufw_change_load(a, saved);
    MUST(ufw_commands(a, &loaded).count == ufw_commands(a, &needed).count);
}

static void take_kernel_file(struct work *w, struct bytes input)
{
    struct memory memory;
    struct process_stat process;
    double load[3];

    if (parse_memory(w->arena, input.data, input.data, &memory))
        MUST(memory.total_kb > 0 && memory.used_pct >= 0 && memory.used_pct <= 100);
    parse_loadavg(w->arena, input.data, load);
    parse_process_stat(w->arena, input.data, &process);
    parse_proc_address(w->arena, input.data, strcspn(input.data, ":"), false);
    os_release_value(w->arena, input.data, "ID");
    count_cpus(input.data);
}

static void take_log_line(struct work *w, struct bytes input)
{
    (void)w;
    log_line_time(input.data, (struct log_zone){"CET", 3600000}, INT64_C(1800000000000));
}

const struct parser edited_parsers[] = {
    {'e', take_exports}, {'m', take_mounts},      {'n', take_netplan},  {'s', take_sshd},
    {'u', take_ufw},     {'k', take_kernel_file}, {'l', take_log_line}, {0},
};
