/* Which rule goes where, in each firewall and in its saved file. The lab has the real programs. */
#include "made_up.h"

#include "host/firewall/steps.h"

#define ROOT "@run 0 on_nftables\nuid=0\n"
#define ENABLED(unit) "@run 0 systemctl show\nId=" unit "\nUnitFileState=enabled\n"
#define IPTABLES(rules) "@run 0 iptables-save\n*filter\n:INPUT ACCEPT [0:0]\n" rules "COMMIT\n"
#define NFT "@run 0 --check\n@run 0 --stateless\n"
#define UFW(tuples) \
    "@run 0 on_nftables\nuid=0\nufw=yes\n" IPTABLES(":ufw-user-input - [0:0]\n-A INPUT -j ufw-user-input\n") \
        ENABLED("ufw.service") "@file /etc/ufw/ufw.conf\nENABLED=yes\n@file /etc/ufw/user.rules\n" tuples
#define ZONES(rich) \
    "docker (active)\n  target: ACCEPT\n  interfaces: docker0\n\nhome\n  target: default\n  services: " \
    "mdns\n\n" \
    "public (default, active)\n  target: default\n  interfaces: eth0\n  sources: \n  services: ssh\n  ports: " \
    "53/udp\n" \
    "  rich rules: \n" rich
#define FIREWALLD(rich) \
    ROOT ENABLED("firewalld.service") "@run 0 --list-all-zones\n" ZONES( \
        rich) "@run 0 <port\n" \
              "/usr/lib/firewalld/services/ssh.xml:  <port protocol=\"tcp\" port=\"22\"/>\n"

static const json_t *ask(struct arena *a, const char *parts, const char *tool, const char *arguments)
{
    const struct gate *gate = made_up_gate(a, HOSTS, arena_printf(a, "@run 0 docker ps\n%s", parts));

    return gate_call(a, gate, &model, tool,
                     quoted(a, arena_printf(a, "{'host': 'web'%s%s}", *arguments ? ", " : "", arguments)));
}

/* The rules that come and go, or why none does. */
static const char *planned(struct arena *a, const char *parts, const char *arguments)
{
    const json_t *said = ask(a, parts, "firewall_manage", arguments),
                 *changes = get(get(said, "plan"), "changes");
    struct words told = {0};

    if (!text_is(outcome_of(a, said), "APPROVAL_REQUIRED"))
        return outcome_of(a, said);
    EACH_ITEM (one, changes)
        if (get(one, "before"))
            words_addf(a, &told, "-%s", get_text(one, "before"));
        else if (get(one, "after"))
            words_addf(a, &told, "%s: %s%s%s%s", get_text(one, "resource_id"), get_text(one, "after"),
                       get(one, "goes_before") ? " < " : "",
                       get(one, "goes_before") ? get_text(one, "goes_before") : "",
                       get_bool(one, "outlasts_reboot") ? "" : " (for now)");
    return words_join(a, &told, "; ");
}

#define ALLOW_80 "'action': 'allow', 'port': 80"
#define GUARDED \
    ROOT IPTABLES("-A INPUT -i lo -j ACCEPT\n-A INPUT -m state --state ESTABLISHED -j ACCEPT\n-A INPUT -s " \
                  "192.0.2.9/32 -j DROP\n" \
                  "-A INPUT -j f2b-sshd\n-A INPUT -s 192.0.2.0/24 -p tcp -m tcp --dport 25 -j ACCEPT\n" \
                  "-A INPUT -p tcp -m multiport --dports 22,25 -j ACCEPT\n-A INPUT -j REJECT --reject-with " \
                  "icmp-host-prohibited\n")
#define SHUT_80 "-A INPUT -p tcp -m tcp --dport 80 -j DROP\n"
#define NFT_INPUT(rules) \
    "table inet filter { # handle 1\n chain input { # handle 1\n type filter hook input priority filter; " \
    "policy drop;\n" rules "}\n}\n"

TEST(a_rule_goes_where_it_decides_and_leaves_exceptions_ahead)
{
    static const char *const cases[][3] = {
        {GUARDED, ALLOW_80,
         "iptables INPUT: -p tcp -m tcp --dport 80 -j ACCEPT < -j REJECT --reject-with icmp-host-prohibited "
         "(for now)"},
        {GUARDED, "'action': 'deny', 'port': 25",
         "iptables INPUT: ! -i lo -p tcp -m tcp --dport 25 -j DROP < -p tcp -m multiport --dports 22,25 -j "
         "ACCEPT (for now)"},
        {GUARDED, "'action': 'deny', 'from': '192.0.2.77/25'",
         "iptables INPUT: -s 192.0.2.0/25 -j DROP < -s 192.0.2.0/24 -p tcp -m tcp --dport 25 -j ACCEPT (for "
         "now)"},
        {GUARDED, "'action': 'deny', 'from': '192.0.2.9'", "ok"},
        {ROOT IPTABLES(SHUT_80), ALLOW_80,
         "--p tcp -m tcp --dport 80 -j DROP; iptables INPUT: -p tcp -m tcp --dport 80 -j ACCEPT (for now)"},
        {ROOT IPTABLES(""), ALLOW_80, "ok"},
        {ROOT NFT, "'action': 'deny', 'from': '2001:DB8::1'",
         "nftables inet opsgate input: ip6 saddr 2001:db8::1 drop (for now)"},
        {ROOT NFT NFT_INPUT("ct state vmap { established : accept, invalid : drop } # handle 2\nip saddr "
                            "@banned drop # handle 3\n"
                            "tcp dport { 22, 70-90 } counter drop comment \"no accept\" # handle 4\n")
             ENABLED("nftables.service") "@file /etc/nftables.conf\ninclude \"/etc/nft.d/*\"\n@file "
                                         "/etc/nft.d/in\n" NFT_INPUT(""),
         ALLOW_80,
         "nftables inet filter input: tcp dport 80 accept < tcp dport { 22, 70-90 } counter drop comment \"no "
         "accept\""},
        {UFW("### tuple ### deny tcp 1:1000 0.0.0.0/0 any 0.0.0.0/0 in\n"), ALLOW_80,
         "ufw user: allow 80/tcp < deny 1:1000/tcp"},
        {UFW("### tuple ### limit tcp 80 0.0.0.0/0 any 0.0.0.0/0 in\n"), ALLOW_80, "ok"},
        {UFW("### tuple ### allow tcp 80 0.0.0.0/0 any 0.0.0.0/0 in\n") NFT NFT_INPUT(""), ALLOW_80,
         "PRECONDITION_FAILED"},
        {FIREWALLD(""), ALLOW_80, "firewalld public: port 80/tcp"},
        {FIREWALLD("\trule port port=\"1-1000\" protocol=\"tcp\" reject\n"), ALLOW_80,
         "firewalld public: rule priority=\"-1\" port port=\"80\" protocol=\"tcp\" accept"},
        {FIREWALLD(""), "'action': 'deny', 'port': 53, 'protocol': 'udp'",
         "-port 53/udp; firewalld public: rule port port=\"53\" protocol=\"udp\" drop"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(planned(a, cases[i][0], cases[i][1]), cases[i][2]);
}

TEST(a_rule_to_delete_is_named_exactly_or_refused)
{
    static const char *const cases[][2] = {
        {"'action': 'delete', 'port': 80", "INVALID_ARGUMENT"},
        {"'action': 'delete', 'port': 80, 'chain': 'OUTPUT'", "--p tcp --dport 80 -j ACCEPT"},
        {"'action': 'delete', 'rule': '-p tcp --dport 80 -j DROP'", "--p tcp -m tcp --dport 80 -j DROP"},
        {"'action': 'delete', 'rule': '-j DOCKER'", "NOT_FOUND"},
        {"'action': 'delete', 'port': 81", "NOT_FOUND"},
        {"'action': 'delete'", "INVALID_ARGUMENT"},
        {"'action': 'deny', 'port': '80,81'", "INVALID_ARGUMENT"},
        {"'action': 'deny', 'port': 65536", "INVALID_ARGUMENT"},
        {"'action': 'deny', 'port': '80 -j ACCEPT'", "INVALID_ARGUMENT"},
        {"'action': 'deny', 'from': '0.0.0.0/0'", "INVALID_ARGUMENT"},
        {"'action': 'deny', 'from': 'web'", "INVALID_ARGUMENT"},
        {"'action': 'deny', 'port': 80, 'firewall': 'ufw'", "NOT_FOUND"},
        {"'action': 'deny', 'port': 80, 'chain': 'IN'", "NOT_FOUND"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(
            planned(a, ROOT IPTABLES(SHUT_80 "-A OUTPUT -p tcp --dport 80 -j ACCEPT\n-A FORWARD -j DOCKER\n"),
                    cases[i][0]),
            cases[i][1]);
}

TEST(what_cannot_be_seen_is_no_empty_list)
{
    const json_t *said = ask(a, FIREWALLD("") "@run 1 iptables-save\nno lock\n", "firewall_list", "");

    assert_string_equal(get_text(said, "in_charge"), "firewalld");
    assert_int_equal(json_array_size(get(said, "rules")), 2);
    assert_string_equal(get_text(json_array_get(get(said, "rules"), 0), "rule"), "service ssh (22/tcp)");
    assert_non_null(strstr(json_compact(a, get(said, "notes")), "no lock"));
    assert_string_equal(outcome_of(a, ask(a, ROOT "@run 1 iptables-save\nno lock\n", "firewall_list", "")),
                        "FAILED");
    assert_string_equal(outcome_of(a, ask(a, ROOT, "firewall_list", "")), "UNSUPPORTED");
    assert_string_equal(outcome_of(a, ask(a, "@run 0 on_nftables\nuid=7\n", "firewall_list", "")),
                        "PRECONDITION_FAILED");
}

static const char *edited(struct arena *a, const char *text)
{
    struct firewall f = {&nftables_driver};
    struct rule_steps steps = {0};

    nftables_read(a, text, NULL, NULL, &f.live);
    nftables_read(a, text, "file", NULL, &f.saved);
    steps_add_rule(a, &f, f.live.chains.items[0], &(struct traffic){FAMILY_BOTH, "tcp", "80"}, EFFECT_ADMITS,
                   &steps);
    return steps_edit_file(a, &f, &steps, "file", text);
}

TEST(a_file_keeps_all_but_the_rule)
{
    static const char *const cases[][2] = {
        {"table t {\n\tchain c {\n\t\tiif lo accept\n\t}\n}\n",
         "table t {\n\tchain c {\n\t\tiif lo accept\n\t\ttcp dport 80 accept\n\t}\n}\n"},
        {"table t {\n set s { type inet_service; elements = { 1,\n 2 } }\n chain c {\n  tcp dport http drop # "
         "why\n  # All }\n  drop\n }\n}",
         "table t {\n set s { type inet_service; elements = { 1,\n 2 } }\n chain c {\n  tcp dport 80 accept\n  "
         "# All }\n  drop\n }\n}"},
        {"table t { chain c { tcp dport 80 drop; log prefix \"a;}\"; } }",
         "table t { chain c { log prefix \"a;}\"; \ntcp dport 80 accept\n} }"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(edited(a, cases[i][0]), cases[i][1]);
}

TEST(any_text_is_read_to_its_end)
{
    for (int round = 0; round < 3000; round++) {
        const char *text =
            draw_text(a,
                      WORDS("table t {", "chain c {", "}", "{", "\n", " ", ";", "#", "\"", "\\", "tcp dport ",
                            "80", "jump ", "c", "drop", "ct state vmap", "-A INPUT ", "-j ", "*nat\n", ":",
                            "COMMIT", "rule ", "  ports: ", "/", ","),
                      25);
        struct ruleset set = {0};
        const struct filter_rule *by;

        nftables_read(a, text, "file", NULL, &set);
        iptables_read(a, text, FAMILY_V4, "file", &set);
        firewalld_read(a, text, &(struct firewalld_facts){"public"}, &set);
        EACH (chain, &set.chains) {
            assert_true(ALL(rule, &(*chain)->rules, rule->key && rule->at + rule->length <= strlen(text)));
            chain_shuts(a, &set, *chain, &(struct traffic){FAMILY_BOTH, "tcp", "80"}, &by);
        }
    }
}

TEST(an_undo_puts_rules_back_in_their_places_among_later_ones)
{
    struct firewall f = {&iptables_driver}, later = {&iptables_driver};
    struct rule_steps steps = {0}, back = {0};
    json_t *saved = new_array(a);

    iptables_read(a, SHUT_80 "-A INPUT -j LOG\n" SHUT_80, FAMILY_V4, NULL, &f.live);
    const struct chain *input = f.live.chains.items[0];
    steps_delete_rule(a, &f, rule_id(a, &f, input, input->rules.items), &steps);
    steps_save(&f, &steps, saved);
    iptables_read(a, "-A INPUT -j NEW\n-A INPUT -j LOG\n", FAMILY_V4, NULL, &later.live);
    assert_null(steps_invert(a, &later, saved, &back));
    assert_string_equal(iptables_driver.commands(a, &later, &back).items->input.data,
                        "*filter\n" SHUT_80 "-I INPUT 2 -p tcp -m tcp --dport 80 -j DROP\nCOMMIT\n");
    back = (struct rule_steps){0};
    assert_null(steps_invert(a, &f, saved, &back));
    assert_int_equal(back.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_goes_where_it_decides_and_leaves_exceptions_ahead),
        cmocka_unit_test(a_rule_to_delete_is_named_exactly_or_refused),
        cmocka_unit_test(what_cannot_be_seen_is_no_empty_list),
        cmocka_unit_test(a_file_keeps_all_but_the_rule),
        cmocka_unit_test(any_text_is_read_to_its_end),
        cmocka_unit_test(an_undo_puts_rules_back_in_their_places_among_later_ones),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
