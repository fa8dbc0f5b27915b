/* Roles, tiers and the admin's rules. */
#include "made_up.h"

#define READ "{'host': 'web', 'path': '/etc/app.conf'}"

TEST(the_first_rule_that_fits_sets_the_tier)
{
    static const char *const cases[][4] = {
        {"[]", "file_write", WRITE("web"), "ask red tier"},
        {"[]", "file_read", READ, "allow green tier"},
        {"[{tool: file_write, tier: yellow}]", "file_write", WRITE("web"), "allow yellow policy"},
        {"[{tool: file_write, tier: green}]", "file_write", WRITE("web"), "allow yellow policy"},
        {"[{tool: 'file_*', tier: red}]", "file_read", READ, "ask red policy"},
        {"[{tool: file_write, tier: black}, {tool: '*', tier: yellow}]", "file_write", WRITE("web"),
         "deny black policy"},
        {"[{tool: file_write, hosts: [front], tier: yellow}]", "file_write", WRITE("web"),
         "allow yellow policy"},
        {"[{tool: file_write, hosts: [front], tier: yellow}]", "file_write", WRITE("db"), "ask red tier"},
        {"[{tool: file_write, hosts: [db], tier: black}]", "file_write", WRITE("web,db"), "deny black policy"},
        {"[{tool: file_write, tier: yellow}]", "file_write", WRITE("web,db"), "ask red many_hosts"},
        {"[{tool: '*', tier: red}]", "host_reboot", "{'host': 'web'}", "deny black black"},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct gate *gate = made_up_gate(a, arena_printf(a, HOSTS "policy: %s\n", cases[i][0]), APP_CONF);

        assert_string_equal(verdict_of(a, gate, cases[i][1], cases[i][2]), cases[i][3]);
    }
}

TEST(read_only_refuses_what_a_rule_would_free)
{
    const struct gate *gate = made_up_gate(
        a, HOSTS "read_only: true\npolicy: [{tool: file_write, tier: yellow}]\ncommands: {unlisted: ask}\n",
        APP_CONF);

    assert_string_equal(verdict_of(a, gate, "file_write", WRITE("web")), "deny yellow read_only");
    assert_string_equal(verdict_of(a, gate, "execute_ssh", "{'host': 'web', 'command': 'uptime'}"),
                        "allow yellow tier");
    assert_string_equal(verdict_of(a, gate, "execute_ssh", "{'host': 'web', 'command': 'sync'}"),
                        "deny red read_only");
}

TEST(safe_mode_refuses_what_destroys)
{
    const struct gate *gate = made_up_gate(a, HOSTS "safe_mode: true\n", APP_CONF);

    assert_string_equal(verdict_of(a, gate, "file_delete", "{'host': 'web', 'paths': ['/srv/old']}"),
                        "deny red safe_mode");
    assert_string_equal(verdict_of(a, gate, "file_write", WRITE("web")), "ask red tier");
}

TEST(a_caller_stays_within_its_role_and_its_hosts)
{
    const struct gate *gate = made_up_gate(a, HOSTS, APP_CONF);
    struct caller viewer = model, limited = model;

    viewer.role = ROLE_VIEWER;
    limited.hosts = words_of(a, WORDS("front"));
    assert_string_equal(outcome_of(a, gate_call(a, gate, &viewer, "file_read", quoted(a, READ))), "ok");
    assert_string_equal(outcome_of(a, gate_call(a, gate, &viewer, "file_write", quoted(a, WRITE("web")))),
                        "PERMISSION_DENIED role");
    assert_string_equal(outcome_of(a, gate_call(a, gate, &limited, "file_write", quoted(a, WRITE("web")))),
                        "APPROVAL_REQUIRED");
    assert_string_equal(outcome_of(a, gate_call(a, gate, &limited, "file_write", quoted(a, WRITE("db")))),
                        "PERMISSION_DENIED hosts");
    assert_int_equal(world.changes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_rule_that_fits_sets_the_tier),
        cmocka_unit_test(read_only_refuses_what_a_rule_would_free),
        cmocka_unit_test(safe_mode_refuses_what_destroys),
        cmocka_unit_test(a_caller_stays_within_its_role_and_its_hosts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
