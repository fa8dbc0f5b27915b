#include "host/revert/lockout.h"
#include "host/units/config_tests.h"
#include "unit.h"

static const char *risk(struct arena *a, const char *path)
{
    const struct lockout_risk *found = lockout_of_file(a, path);

    return found ? arena_printf(a, "%s %s%s%s", found->what, found->part,
                                found->takes_effect_at_once ? " now" : "", found->check ? " checked" : "")
                 : "none";
}

TEST(each_distribution_has_its_files_that_lock_out)
{
    static const char *const cases[][2] = {
        {"/etc/ssh/sshd_config.d/50-cloud.conf", "sshd sshd checked"},
        {"/etc/bash.bashrc", "login shells now"},
        {"/etc/netplan/50-cloud.yaml", "network netplan"},
        {"/etc/sudoers.d/ops", "sudo sudo now checked"},
        {"/etc/sudo.conf", "sudo sudo now"},
        /* RHEL */
        {"/etc/bashrc", "login shells now"},
        {"/etc/profile.d/proxy.sh", "login shells now"},
        {"/etc/sysconfig/sshd", "sshd sshd"},
        {"/etc/sysconfig/nftables.conf", "firewall nftables checked"},
        {"/etc/sysconfig/network-scripts/ifcfg-eth0", "network ifcfg"},
        {"/etc/crypto-policies/back-ends/opensshserver.config", "sshd sshd"},
        {"/usr/share/crypto-policies/DEFAULT/opensshserver.txt", "sshd sshd"},
        {"/etc/authselect/password-auth", "login accounts now"},
        {"/etc/selinux/config", "login accounts now"},
        /* SUSE */
        {"/etc/sysconfig/ssh", "sshd sshd"},
        {"/usr/etc/ssh/sshd_config", "sshd sshd checked"},
        {"/usr/lib/pam.d/sshd", "login accounts now"},
        {"/usr/etc/sudoers", "sudo sudo now checked"},
        {"/etc/bash.bashrc.local", "login shells now"},
        /* Alpine */
        {"/etc/conf.d/sshd", "sshd sshd"},
        {"/etc/conf.d/iptables", "firewall iptables"},
        {"/etc/init.d/networking", "network ifupdown"},
        {"/etc/nftables.nft", "firewall nftables checked"},
        /* A unit's own files */
        {"/etc/systemd/system/ssh.socket.d/port.conf", "sshd sshd"},
        {"/etc/systemd/system/nftables.service.d/rules.conf", "firewall nftables"},
        {"/etc/systemd/system/service.d/all.conf", "sshd sshd"},
        {"/etc/systemd/system/nginx.service", "none"},
        {"/etc/sysconfig/httpd", "none"},
        {"/etc/nginx/nginx.conf", "none"},
        {"/etc/hosts", "none"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(arena_printf(a, "%s: %s", cases[i][0], risk(a, cases[i][0])),
                            arena_printf(a, "%s: %s", cases[i][0], cases[i][1]));
}

static const char *parts(struct arena *a, const char *unit)
{
    struct words direct = {0}, generated = {0};

    lockout_parts_of_unit(a, unit, &direct, &generated);
    return arena_printf(a, "%s/%s", words_join(a, &direct, " "), words_join(a, &generated, " "));
}

TEST(a_unit_proves_only_the_files_that_it_reads)
{
    assert_string_equal(parts(a, "ssh.service"), "sshd/");
    assert_string_equal(parts(a, "sssd.service"), "sssd/");
    assert_string_equal(parts(a, "ufw.service"), "ufw/");
    assert_string_equal(parts(a, "systemd-networkd.service"), "network/netplan");
    assert_string_equal(parts(a, "nginx.service"), "/");
}

/* The commands, with | between words and ; between commands. */
static const char *tests_of(struct arena *a, const char *id, const char *service, const char *environment_file)
{
    struct unit_start start =
        unit_start_parse(a, &(struct unit){id}, arena_printf(a, "[Service]\n%s", service));
    struct words lines = {0};

    unit_start_add_environment(a, &start, environment_file);
    struct config_tests tests = config_tests_for(a, id, &start);
    EACH (command, &tests.commands)
        words_add(a, &lines, words_join(a, command, "|"));
    return words_join(a, &lines, ";");
}

TEST(a_config_test_gets_the_config_that_the_unit_names)
{
    static const char *const cases[][4] = {
        {"nginx.service", "ExecStart=/usr/sbin/nginx -g 'daemon on; master_process on;'", "",
         "/usr/sbin/nginx|-t|-g|daemon on; master_process on;"},
        {"web@shop.service", "ExecStart=/usr/sbin/nginx \\\r\n# note\r\n  -c \"/etc/my sites/%i.conf\"\r\n", "",
         "/usr/sbin/nginx|-t|-c|/etc/my sites/shop.conf"},
        {"nginx.service", "ExecStart=/usr/sbin/nginx\n[Service]\nExecStart=\nExecStart=-/opt/nginx -c/b.conf",
         "", "/opt/nginx|-t|-c|/b.conf"},
        {"edge.service", "ExecStart=/bin/sh -c 'ulimit -n 9 && exec nginx -c ${CONF}'", "CONF=/c.conf",
         "nginx|-t|-c|/c.conf"},
        {"haproxy.service",
         "Environment=\"CONFIG=/a.cfg\" \"MORE=-S /s\"\nExecStart=/usr/sbin/haproxy -Ws -f $CONFIG -p /p $MORE",
         "# CONFIG=/no\nMORE=\"-f /conf.d\"\n", "/usr/sbin/haproxy|-c|-f|/a.cfg|-f|/conf.d"},
        {"httpd.service", "ExecStart=/usr/sbin/httpd $OPTIONS -DFOREGROUND", "OPTIONS=-f conf/b.conf",
         "/usr/sbin/httpd|-f|conf/b.conf|-D|FOREGROUND|-t"},
        {"apache2.service", "ExecStart=/usr/sbin/apachectl start", "", "/usr/sbin/apachectl|-t"},
        {"ssh.service", "ExecStart=/usr/sbin/sshd -Df /x $SSHD_OPTS", "SSHD_OPTS=", "/usr/sbin/sshd|-t|-f|/x"},
        {"named.service", "ExecStart=/usr/sbin/named -f $OPTIONS", "OPTIONS='-u bind -c /n.conf -t /jail'",
         "named-checkconf|-t|/jail|/n.conf"},
        {"caddy.service", "ExecStart=/usr/bin/caddy run --environ --config=/C", "",
         "/usr/bin/caddy|validate|--config=/C"},
        {"postfix.service", "ExecStart=/usr/sbin/postfix -c /etc/out start", "",
         "postconf|-c|/etc/out|-n;postconf|-c|/etc/out|-M;/usr/sbin/postfix|-c|/etc/out|check"},
        {"nftables.service", "ExecStart=/sbin/nft -f /etc/sysconfig/nftables.conf", "",
         "/sbin/nft|-c|-f|/etc/sysconfig/nftables.conf"},
        {"haproxy.service", "ExecStart=/usr/local/bin/start-proxy", "",
         "haproxy|-c|-f|/etc/haproxy/haproxy.cfg"},
        {"rule.service", "ExecStart=/sbin/nft add table t", "", ""},
        {"caddy-api.service", "ExecStart=/usr/bin/caddy run --resume", "", ""},
        {"nginx.service", "ExecStart=/usr/bin/docker run nginx", "", ""},
        {"app.service", "ExecStart=/bin/sleep infinity\n[Other]\nExecStart=/usr/sbin/nginx", "", ""},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(tests_of(a, cases[i][0], cases[i][1], cases[i][2]), cases[i][3]);
}

TEST(any_unit_file_can_be_read)
{
    for (int round = 0; round < 3000; round++) {
        const char *text =
            draw_text(a,
                      WORDS("\nExecStart=", "\nEnvironment=", "nginx", "/bin/sh -c ", "exec ", "env ", " ", "'",
                            "\"", "\\", "$", "${", "}", "A", "=", "%", "%i", "-c", "\n"),
                      14);
        const char *tests = tests_of(a, "web@.service", text, text);

        assert_true(!*tests || strstr(tests, "nginx|-t"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_distribution_has_its_files_that_lock_out),
        cmocka_unit_test(a_unit_proves_only_the_files_that_it_reads),
        cmocka_unit_test(a_config_test_gets_the_config_that_the_unit_names),
        cmocka_unit_test(any_unit_file_can_be_read),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
