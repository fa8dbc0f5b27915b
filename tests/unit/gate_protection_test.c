/* What the protected list covers, under each kind's spellings. */
#include "made_up.h"

#include "gate/protect/protect.h"

static bool covers(struct arena *a, const char *list, struct target target)
{
    const struct gate *gate = made_up_gate(a, arena_printf(a, HOSTS "protected: {%s}\n", list), "");

    return target_is_protected(&call_new(a, gate, &model, "", NULL)->call, &target);
}

TEST(each_kind_is_matched_under_its_spellings)
{
    static const struct {
        const char *list;
        enum resource kind;
        const char *covered[4], *free[3];
    } cases[] = {
        {"services: [docker]",
         RESOURCE_SERVICE,
         {"docker.service", "Docker.socket", "docker@1.service"},
         {"docker2", "containerd"}},
        {"services: ['pg@main']", RESOURCE_SERVICE, {"pg@main.service", "pg@.service"}, {"pg@test.service"}},
        {"paths: [/srv/ledger/]",
         RESOURCE_PATH,
         {"/srv/ledger", "/srv//ledger/a", "/srv/x/../ledger"},
         {"/srv/ledgers", "/srv"}},
        {"paths: ['/srv/*.db']", RESOURCE_PATH, {"/srv/a.db", "/srv/a.db/wal"}, {"/srv/a.DB", "/srv/a.dbx"}},
        {"guests: [103, 'db-*']", RESOURCE_GUEST, {"103", "0103", "DB-1"}, {"1030", "web"}},
        {"disks: [/dev/sda]", RESOURCE_DISK, {"sda", "/dev/sda"}, {"sdaa"}},
        {"arrays: [md0]", RESOURCE_ARRAY, {"/dev/md0"}, {"md01"}},
        {"servers: ['web[01:03]']", RESOURCE_SERVER, {"web02"}, {"web04"}},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        for (const char *const *name = cases[i].covered; *name; name++) {
            assert_true(covers(a, cases[i].list, (struct target){cases[i].kind, NULL, *name}));
            assert_false(covers(a, cases[i].list, (struct target){RESOURCE_OTHER, NULL, *name}));
        }
        for (const char *const *name = cases[i].free; *name; name++)
            assert_false(covers(a, cases[i].list, (struct target){cases[i].kind, NULL, *name}));
    }
}

TEST(a_target_counts_with_its_aliases_its_labels_and_what_it_takes_down)
{
    struct words prod = words_of(a, WORDS("Prod/eu"));

    assert_true(
        covers(a, "guests: [db]", (struct target){RESOURCE_GUEST, NULL, "103", words_of(a, WORDS("db"))}));
    assert_true(covers(a, "pools: [prod]", (struct target){RESOURCE_GUEST, NULL, "103", .pools = prod}));
    assert_false(covers(a, "pools: [prod]", (struct target){RESOURCE_GUEST, NULL, "103", .tags = prod}));
    assert_true(
        covers(a, "paths: [/srv/ledger]", (struct target){RESOURCE_PATH, NULL, "/srv", .takes_down = true}));
}

TEST(a_protected_host_is_found_by_its_address)
{
    struct target machine = {RESOURCE_HOST, NULL, "other", .addresses = words_of(a, WORDS("127.0.0.3"))};

    assert_true(covers(a, "hosts: [db]", machine));
    assert_true(covers(a, "hosts: [127.0.0.3]", machine));
    assert_false(covers(a, "hosts: [front]", machine));
}

TEST(a_change_is_refused_under_every_name_and_a_read_only_when_asked)
{
    static const char *const cases[][4] = {
        {"hosts: [db]", "file_write", WRITE("db"), "deny red protected"},
        {"hosts: [db]", "file_write", WRITE("twin"), "deny red protected"},
        {"hosts: [db]", "file_write", WRITE("web,twin"), "deny red protected"},
        {"hosts: [db]", "file_write", WRITE("web"), "ask red tier"},
        {"hosts: [front]", "file_write", WRITE("web"), "deny red protected"},
        {"paths: [/etc]", "file_write", WRITE("web"), "deny red protected"},
        {"services: [app]", "file_write",
         "{'host': 'web', 'path': '/etc/systemd/system/app.service', 'content': ''}", "deny red protected"},
        {"hosts: [db]", "file_read", "{'host': 'twin', 'path': '/etc/app.conf'}", "allow green tier"},
        {"hosts: [db], reads: deny", "file_read", "{'host': 'twin', 'path': '/etc/app.conf'}",
         "deny green protected"},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct gate *gate =
            made_up_gate(a, arena_printf(a, HOSTS "protected: {%s}\n", cases[i][0]), APP_CONF);

        assert_string_equal(verdict_of(a, gate, cases[i][1], cases[i][2]), cases[i][3]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_is_matched_under_its_spellings),
        cmocka_unit_test(a_target_counts_with_its_aliases_its_labels_and_what_it_takes_down),
        cmocka_unit_test(a_protected_host_is_found_by_its_address),
        cmocka_unit_test(a_change_is_refused_under_every_name_and_a_read_only_when_asked),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
