#include "unit.h"

#include "gate/pipeline.h"
#include "redact/redact.h"

static const char *masked(struct arena *a, const char *text)
{
    return redact(a, bytes_of(text)).data;
}

/* In each, %s stands for the secret. */
TEST(values_are_masked_and_their_names_kept)
{
    static const char *const forms[] = {
        "password=%s",
        "  DB_PASSWORD: %s\r\nnext",
        "export API_TOKEN=\"%s\" # mine",
        "{\"apiKey\":\"%s\",\"user\":\"me\"}",
        "{\\\"secret\\\":\\\"%s\\\"}",
        "requirepass %s",
        "# bindpw %s",
        "app --password %s --port 1",
        "app --db-pass=%s -v",
        "GET /x?access_token=%s&page=2",
        "postgres://me:%s@db/x",
        "Authorization: Bearer %s",
        "curl -H 'Authorization: Basic %s' x",
        "<password>%s</password>",
        "define('DB_PASSWORD', '%s');",
        "'secret' => '%s',",
        "PrivateKey = %s",
        "wpa-psk %s",
        "APP_KEY=%s",
        "//srv/share /mnt cifs user=me,password=%s 0 0",
        "key: 1\nclient_secret: |\n  %s\nother: 2",
        "CREATE USER me PASSWORD '%s'",
        "Environment=\"MYSQL_PWD=%s\"",
        "_authToken=%s",
        "$cfg['password'] = '%s';",
        "x \033[3mpassword\033[0m\033[2m=\033[0m%s \033[1mnext",
        "x \033[01;31m\033[Ktoken\033[m\033[K=\033[32m%s\033[0m",
    };

    for (size_t i = 0; i < COUNT(forms); i++)
        assert_string_equal(masked(a, arena_printf(a, forms[i], "s3cr3t-Value")),
                            arena_printf(a, forms[i], REDACTED));
    assert_string_equal(masked(a, "me:$6$salt$0123456789abcdefghijklmnop:19000:0"), "me:" REDACTED ":19000:0");
    assert_string_equal(masked(a, arena_printf(a, "pushed with ghp_%036d.", 7)), "pushed with " REDACTED);
    assert_string_equal(masked(a, "password = two words"), "password = " REDACTED);
}

TEST(ordinary_text_is_left_alone)
{
    static const char *const texts[] = {
        "PasswordAuthentication no",
        "passwd:         files systemd",
        "password\t[success=1 default=ignore]\tpam_unix.so obscure yescrypt",
        "password requisite pam_deny.so",
        "Failed password for root from ::1",
        "sudo: me : PWD=/root ; COMMAND=/bin/ls",
        "me ALL=(ALL) NOPASSWD: ALL",
        "cat: /etc/passwd: No such file",
        "proxy_pass http://backend:8080/;",
        "bypass=always",
        "# Password aging controls",
        "max_tokens = 4096",
        "root:x:0:0:root:/root:/bin/bash",
        "ssh://git@host:22/repo",
        "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
        "PASS_MAX_DAYS\t99999",
        "password_file = /etc/app/pw",
        "password changed for root",
        "echo $1$2",
    };

    for (size_t i = 0; i < COUNT(texts); i++)
        assert_string_equal(masked(a, texts[i]), texts[i]);
}

TEST(masking_keeps_the_lines_and_a_second_pass_shows_no_more)
{
    static const char *const pieces[] = {
        "password", "=",    ": ",     " ",   "\"", "'", "\\",
        "\n",       "\r\n", "canary", "://", "@",  "|", "-----BEGIN PRIVATE KEY-----",
        "-----END", "$6$",  "--",     "<",   ">",  "(", ",",
        "Bearer ",  NULL};

    for (int round = 0; round < 20000; round++) {
        const char *text = draw_text(a, pieces, 12), *once = masked(a, arena_strdup(a, text));

        assert_int_equal(bytes_split(a, bytes_of(once), '\n').count,
                         bytes_split(a, bytes_of(text), '\n').count);
        assert_true(strstr(once, "canary") || !strstr(masked(a, once), "canary"));
    }
}

static json_t *draw_value(struct arena *a, int depth)
{
    json_t *value = draw(2) ? new_array(a) : new_object(a);

    if (!depth || !draw(4))
        return keep(a, draw(5) ? json_text(draw_text(a, WORDS("\xc3\xa9", "\"", "\x01", "plain text "),
                                                     draw(8) ? 10 : 2000))
                               : json_integer(7));
    for (size_t left = draw(draw(6) ? 5 : 60); left; left--)
        if (json_is_array(value))
            json_array_append(value, draw_value(a, depth - 1));
        else
            put(value, arena_printf(a, "key%zu", left), draw_value(a, depth - 1));
    return value;
}

TEST(any_result_can_be_cut_to_its_bound_and_keeps_its_verdict)
{
    for (int round = 0; round < 200; round++) {
        json_t *result = new_object(a);

        put_bool(result, "success", true);
        put(result, "value", draw_value(a, 3));
        bool too_long = json_length(result) > 1750;
        assert_int_equal(result_shrink(a, result, 1750), too_long);
        assert_true(json_length(result) <= 1750 && get_bool(result, "success"));
    }
}

TEST(json_is_written_as_jansson_writes_it)
{
    for (int round = 0; round < 200; round++) {
        json_t *value = keep(a, json_pack("{s:[O,f,f,b,b,n,I],s:{}}", "a\"\\\b\f\n\r\t\x1f\x7f/",
                                          draw_value(a, 2), -1.5e-300, 2.0, 1, 0, (json_int_t)INT64_MIN, ""));
        char *expected = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(15));

        arena_defer(a, free, expected);
        assert_string_equal(json_compact(a, value), expected);
        assert_int_equal(json_length(value), strlen(expected));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_masked_and_their_names_kept),
        cmocka_unit_test(json_is_written_as_jansson_writes_it),
        cmocka_unit_test(ordinary_text_is_left_alone),
        cmocka_unit_test(masking_keeps_the_lines_and_a_second_pass_shows_no_more),
        cmocka_unit_test(any_result_can_be_cut_to_its_bound_and_keeps_its_verdict),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
