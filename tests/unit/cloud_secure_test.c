#include "unit.h"

#include "host/firewall/ufw.h"
#include "host/sshd/config.h"

#define TUPLE "### tuple ### "
#define ALL_RULES " 0.0.0.0/0 any 0.0.0.0/0 "
#define OUT "# Now set in 00-opsgate.conf: "
#define INCLUDE "Include /etc/ssh/sshd_config.d/*.conf\n"
#define HARD "passwordauthentication no\npubkeyauthentication yes\nusepam yes\n"

static struct ufw active_with(struct arena *a, const char *rules)
{
    struct ufw ufw = {.installed = true, .active = true};

    ufw_read_defaults(a, NULL, &ufw);
    ufw_read_rules(a, rules, &ufw.rules);
    return ufw;
}

static const char *commands_of(struct arena *a, struct ufw_change change)
{
    struct words commands = ufw_commands(a, &change);

    return words_join(a, &commands, "; ");
}

TEST(every_kind_of_rule_is_shown)
{
    static const char *const cases[][2] = {
        {"allow tcp 22" ALL_RULES "in", "{'port':22,'protocol':'tcp','action':'ALLOW','from':'Anywhere'}"},
        {"limit any 53 ::/0 any ::/0 in\r",
         "{'port':53,'protocol':'any','action':'LIMIT','from':'Anywhere','v6':true}"},
        {"reject_log udp 1:9 0.0.0.0/0 any 10.0.0.0/8 in_eth0 comment=6869",
         "{'port':'1:9','protocol':'udp','action':'REJECT','from':'10.0.0.0/"
         "8','interface':'eth0','comment':'hi'}"},
        {"allow tcp 80,443" ALL_RULES "Nginx%20Full - in",
         "{'port':'80,443','protocol':'tcp','action':'ALLOW','from':'Anywhere','app':'Nginx Full'}"},
        {"route:deny any any 10.1.0.1 any 0.0.0.0/0 in", "{'port':'any','protocol':'any','action':'DENY','from'"
                                                         ":'Anywhere','to':'10.1.0.1','direction':'routed'}"},
        {"deny tcp 25" ALL_RULES "out",
         "{'port':25,'protocol':'tcp','action':'DENY','from':'Anywhere','direction':'out'}"},
        {"allow tcp", "{'raw':'allow tcp'}"},
        {"tarpit tcp 22" ALL_RULES "in", "{'raw':'tarpit tcp 22" ALL_RULES "in'}"},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct ufw ufw = active_with(a, arena_printf(a, "*filter\n" TUPLE "%s\n-A x\n", cases[i][0]));
        json_t *shown = new_object(a);

        assert_int_equal(ufw.rules.count, 1);
        ufw_rule_put(a, shown, ufw.rules.items);
        assert_string_equal(text_swap(a, json_compact(a, shown), "\"", '\''), cases[i][1]);
    }
}

TEST(the_first_rule_for_all_settles_a_port)
{
    struct ufw ufw =
        active_with(a, TUPLE "deny tcp 25" ALL_RULES "in\n" TUPLE "allow tcp 20:30" ALL_RULES "in\n" TUPLE
                             "allow tcp 99" ALL_RULES "out\n" TUPLE "allow any 53 0.0.0.0/0 any 10.0.0.1 in\n");

    assert_true(ufw_shuts(&ufw, "25", "tcp"));
    assert_false(ufw_shuts(&ufw, "22", "tcp"));
    assert_true(ufw_shuts(&ufw, "22", "udp"));
    assert_true(ufw_shuts(&ufw, "99", "tcp"));
    assert_false(ufw_shuts(&ufw, "53", "udp"));
    assert_null(ufw_decider(&ufw, "53", "udp"));
    ufw_read_defaults(a, "#DEFAULT_INPUT_POLICY=\"DROP\"\r\nDEFAULT_INPUT_POLICY=\"accept\"\r\n", &ufw);
    assert_false(ufw_shuts(&ufw, "99", "tcp"));
    assert_true(ufw_shuts(&ufw, "25", "tcp"));
}

TEST(a_moved_port_is_no_wider_than_the_old)
{
    struct words old = words_of(a, WORDS("22"));
    struct ufw ufw = active_with(a, TUPLE "deny any 22 0.0.0.0/0 any 10.0.0.9 in\n" TUPLE
                                          "allow any any 0.0.0.0/0 any 10.0.0.1 in\n" TUPLE
                                          "allow tcp 22" ALL_RULES "in_wg0\n" TUPLE "limit tcp 22" ALL_RULES
                                          "OpenSSH - in\n" TUPLE "limit tcp 22 ::/0 any ::/0 OpenSSH - in\n");

    assert_string_equal(commands_of(a, ufw_mirror(a, &ufw, &old, "2222")),
                        "deny from 10.0.0.9 to any port 2222 proto tcp; "
                        "allow in on wg0 from any to any port 2222 proto tcp; limit 2222/tcp");
}

static const char *sorted_listing(struct arena *a, const struct ufw *ufw)
{
    struct words lines = text_split(a, ufw_listing(a, ufw), "\n");

    words_sort(&lines);
    return words_join(a, &lines, "\n");
}

TEST(a_saved_inverse_takes_any_change_back)
{
    const char *const *tuples =
        WORDS(TUPLE "allow tcp 22" ALL_RULES "in\n", TUPLE "allow tcp 22 ::/0 any ::/0 in\n",
              TUPLE "limit_log any 53" ALL_RULES "in_eth0\n", TUPLE "deny udp 7 10.0.0.2 9 10.0.0.0/8 in\n",
              TUPLE "allow tcp 80 ::/0 any fd00::/8 in comment=6869\n");

    for (int round = 0; round < 500; round++) {
        struct ufw before = active_with(a, draw_text(a, tuples, 5));
        bool on = draw(2);
        struct ufw_change wish = {.incoming = draw(2) ? "allow" : "deny", .enable = on, .disable = !on};
        json_t *saved = new_object(a);

        before.active = draw(2);
        ufw_read_rules(a, draw_text(a, tuples, 3), &wish.add);
        ufw_read_rules(a, draw_text(a, tuples, 3), &wish.drop);
        struct ufw_change change = ufw_needed(a, &before, &wish), inverse = ufw_inverse(&before, &change);
        struct ufw after = ufw_after(a, &before, &change);
        assert_string_equal(commands_of(a, ufw_needed(a, &after, &change)), "");
        ufw_change_save(saved, &inverse);
        inverse = ufw_change_load(a, saved);
        struct ufw again = ufw_after(a, &after, &inverse);
        assert_string_equal(sorted_listing(a, &again), sorted_listing(a, &before));
    }
}

TEST(lines_that_would_beat_the_drop_in_are_commented_out)
{
    const char *usual = INCLUDE "PasswordAuthentication yes\n#Port 22\n";
    const char *early = "permitrootlogin=yes\r\n\tPORT 22\r\nMatch User git\r\n  MaxAuthTries 9";

    assert_string_equal(sshd_file_yielding(a, SSHD_CONFIG, usual, true), usual);
    assert_string_equal(
        sshd_file_yielding(a, SSHD_CONFIG, "MaxAuthTries 9\n\nInclude sshd_config.d/*\nPort 22", true),
        OUT "MaxAuthTries 9\n\nInclude sshd_config.d/*\n" OUT "Port 22");
    assert_string_equal(sshd_file_yielding(a, SSHD_CONFIG, "MaxAuthTries 9\nPort 22\n", false),
                        "Include " SSHD_OWN_FILE "\nMaxAuthTries 9\nPort 22\n");
    assert_string_equal(sshd_file_yielding(a, SSHD_CONFIG ".d/00-a.conf", early, true),
                        OUT "permitrootlogin=yes\r\n" OUT "\tPORT 22\r\nMatch User git\r\n  MaxAuthTries 9");
    assert_string_equal(sshd_file_yielding(a, SSHD_CONFIG ".d/50-a.conf", early, false), early);
}

TEST(a_second_edit_changes_nothing)
{
    const char *const *lines =
        WORDS(INCLUDE, "Port 22\n", "Match all\n", "MaxAuthTries 9\r\n", "\n", "# x", "=\"");

    for (int round = 0; round < 500; round++) {
        const char *once = sshd_file_yielding(a, SSHD_CONFIG, draw_text(a, lines, 8), true);

        assert_string_equal(sshd_file_yielding(a, SSHD_CONFIG, once, true), once);
        assert_int_equal(sshd_file_values(a, once, "port").count, 0);
    }
}

TEST(effective_settings_are_judged_and_never_loosened)
{
    const char *strict = HARD "permitrootlogin no\nmaxauthtries 2\nport 22\nlistenaddress [::]:2200\n";
    struct words ports = sshd_ports(a, strict);
    struct words blocks = sshd_file_exceptions(
        a,
        &(struct sshd_part){
            .text = "PasswordAuthentication yes\nMatch User a\n passwordauthentication no\nmatch User "
                    "b\r\n PasswordAuthentication=YES"},
        "passwordauthentication");

    assert_true(sshd_address_has_port("[::1]:22") && sshd_address_has_port("10.0.0.1:22"));
    assert_false(sshd_address_has_port("fd00::22") || sshd_address_has_port("10.0.0.1"));
    assert_null(sshd_weakness(a, strict));
    assert_non_null(strstr(sshd_own_file(a, strict, &ports),
                           "PermitRootLogin no\nPubkeyAuthentication yes\nMaxAuthTries 2\nPort 2200\n"));
    assert_string_equal(sshd_value(a, "permitrootlogin without-password\n", "permitrootlogin"),
                        "prohibit-password");
    assert_string_equal(sshd_weakness(a, HARD "kbdinteractiveauthentication yes\n"),
                        "KbdInteractiveAuthentication yes");
    assert_string_equal(sshd_weakness(a, HARD "permitrootlogin no\nmaxauthtries 6\n"), "MaxAuthTries 6");
    assert_string_equal(words_join(a, &blocks, "|"), "match User b");
}

TEST(open_ports_are_read_from_docker_ss_and_systemd)
{
    struct listeners docker = listeners_of_docker(
        a, "coolify 9000/tcp, 0.0.0.0:8000->8080/tcp, :::8000->8080/tcp\nidle \ndb 127.0.0.1:5432->5432/tcp\n"
           "realtime 0.0.0.0:6001-6002->6001-6002/tcp, [::]:6001-6002->6001-6002/tcp, [::1]:9->9/udp\n");
    struct listeners ss = listeners_of_ss(a, "udp UNCONN 0 0 127.0.0.53%lo:53 0.0.0.0:*\n"
                                             "tcp LISTEN 0 128 [::]:22 [::]:* users:((\"sshd\",pid=7,fd=4))\n");
    struct listeners socket = sshd_socket_listeners(a, "Listen=0.0.0.0:22 (Stream)\nListen=[::]:23 (Stream)\n");

    assert_int_equal(docker.count, 2);
    assert_string_equal(listener_on(&docker, "6002", "tcp")->owner, "realtime");
    assert_null(listener_on(&docker, "8080", "tcp"));
    assert_true(listener_is_local(listener_on(&ss, "53", "udp")));
    assert_string_equal(listener_on(&ss, "22", "tcp")->owner, "sshd");
    assert_true(listener_is_everywhere(listener_on(&socket, "23", "tcp")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_rule_is_shown),
        cmocka_unit_test(the_first_rule_for_all_settles_a_port),
        cmocka_unit_test(a_moved_port_is_no_wider_than_the_old),
        cmocka_unit_test(a_saved_inverse_takes_any_change_back),
        cmocka_unit_test(lines_that_would_beat_the_drop_in_are_commented_out),
        cmocka_unit_test(a_second_edit_changes_nothing),
        cmocka_unit_test(effective_settings_are_judged_and_never_loosened),
        cmocka_unit_test(open_ports_are_read_from_docker_ss_and_systemd),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
