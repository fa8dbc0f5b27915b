#include "toolsets/cloud/providers/driver.h"
#include "unit.h"

static struct machine machine_of(struct arena *a, const struct provider *provider, const char *json)
{
    struct machine machine = {0};

    provider->driver->read_machine(a, json_revive(a, json), &machine);
    return machine;
}

TEST(the_public_address_is_picked)
{
    struct machine linode = machine_of(
        a, &linode_provider, "{\"ipv4\":[\"192.168.130.4\",\"203.0.113.7\"],\"ipv6\":\"2001:db8::5/128\"}");
    struct machine hetzner = machine_of(a, &hetzner_provider,
                                        "{\"public_net\":{\"ipv4\":null,\"ipv6\":{\"ip\":\"2001:db8:1::/64\"}},"
                                        "\"labels\":{\"opsgate\":\"\",\"env\":\"live\"}}");

    assert_string_equal(linode.ip, "203.0.113.7");
    assert_string_equal(linode.ipv6, "2001:db8::5");
    assert_null(hetzner.ip);
    assert_string_equal(hetzner.ipv6, "2001:db8:1::1");
    assert_string_equal(words_join(a, &hetzner.tags, " "), "opsgate env=live");
}

TEST(only_a_whole_mark_names_an_owner)
{
    assert_string_equal(snapshot_name_owner(a, "opsgate-47-1772270100000"), "47");
    assert_string_equal(snapshot_name_owner(a, "opsgate-cb67-46-1772270100000"), "cb67-46");
    for (const char *const *name = WORDS("", "opsgate-", "opsgate-47-1", "opsgate-47-1772270100000 copy",
                                         "quicklify-1772270100000", "opsgate-1772270100000");
         *name; name++)
        assert_null(snapshot_name_owner(a, *name));
}

/* A new reference, made of the words that the drivers look for, in any arrangement. */
static json_t *scrambled(size_t depth)
{
    static const char *const words[] = {
        "id",           "name",     "status",     "error",        "errors",        "details",
        "fields",       "messages", "message",    "reason",       "links",         "meta",
        "next",         "pages",    "public_net", "ipv4",         "ipv6",          "ip",
        "labels",       "tags",     "networks",   "v4",           "created",       "action",
        "actions",      "running",  "active",     "power_status", "server_status", "ok",
        "description",  "::/64",    "",           "type",         "snapshot",      "capabilities",
        "created_from", "opsgate-", "size",       "specs"};
    size_t kind = draw(depth ? 7 : 3);

    if (kind < 3)
        return kind == 0   ? json_null()
               : kind == 1 ? json_integer((json_int_t)draw(5))
                           : json_string(words[draw(COUNT(words))]);
    json_t *value = kind == 3 ? json_array() : json_object();
    for (size_t left = draw(4 * depth); left; left--)
        if (kind == 3)
            json_array_append_new(value, scrambled(depth - 1));
        else
            json_object_set_new(value, words[draw(COUNT(words))], scrambled(depth - 1));
    return value;
}

TEST(a_reply_of_any_shape_is_up_only_if_it_says_so)
{
    for (int round = 0; round < 2000; round++) {
        const json_t *reply = keep(a, scrambled(4));
        const struct driver *driver = provider_named(provider_names[round % 4])->driver;
        const char *next = driver->next_page(a, reply, 1);
        struct machine machine = {0};

        driver->read_machine(a, reply, &machine);
        driver->read_snapshot(a, reply, &(struct cloud_snapshot){0});
        driver->read_complaint(a, reply);
        driver->read_region(reply);
        assert_true(machine.state != MACHINE_UP ||
                    text_in(get_text(reply, "status"), WORDS("running", "active")));
        assert_true(!next || text_made_of(next, "=%-._~"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_public_address_is_picked),
        cmocka_unit_test(only_a_whole_mark_names_an_owner),
        cmocka_unit_test(a_reply_of_any_shape_is_up_only_if_it_says_so),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
