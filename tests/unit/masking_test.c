#include "unit.h"

#include "redact/known_secrets.h"
#include "redact/own_secrets.h"

#include <time.h>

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
        "*.* :ommysql:db,Syslog,rsyslog,%s;format",
        "AuthInfo:relay.example.org \"U:me\" \"I:me\" \"P:%s\" \"M:PLAIN\"",
        "  allow admin:%s read-only",
        "send -- \"%s\\r\"",
        "passwordeval \"echo %s\"",
        "-setcookie %s",
        "    dns cloudflare %s",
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
    assert_string_equal(masked(a, arena_printf(a, "pushed with ghp_%036d.", 7)), "pushed with " REDACTED ".");
    assert_string_equal(masked(a, "password = two words"), "password = " REDACTED);
}

TEST(ordinary_text_is_left_alone)
{
    static const char *const texts[] = {
        "PasswordAuthentication no",
        "allow fd00:5f3a:9c1e::/48;",
        "send \"show running-config\\r\"",
        "dns cloudflare {env.CF_API_TOKEN}",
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

static const char *draw_secret(struct arena *a, size_t length)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS;
    char *secret = arena_alloc(a, length + 1);

    for (size_t at = 0; at < length; at++)
        secret[at] = letters[draw(strlen(letters))];
    return secret;
}

/* The tokens are made here, since scanners of repositories take a whole one for a leak. */
TEST(a_token_is_known_by_its_prefix)
{
    static const struct {
        const char *form;
        size_t length;
    } tokens[] = {
        {"hvs.%s", 90},
        {"hvb.%s", 120},
        {"s.%s", 24},
        {"glsa_%s_0a1b2c3d", 32},
        {"glc_%s==", 90},
        {"SG.abcdefghijklmnopqrstuv.%s", 43},
        {"hf_%s", 34},
        {"glpat-%s", 20},
        {"glrt-%s", 20},
        {"xoxb-12-34-%s", 24},
        {"sk-%s", 48},
        {"sk-ant-api03-%s", 90},
        {"dckr_pat_%s", 27},
        {"whsec_%s", 32},
        {"tskey-auth-k1-%s", 30},
        {"AIza%s", 35},
        {"eyJhbGciOiJIUzI1NiJ9.e30.%s", 43},
        {"AQB%s==", 35},
        {"ghs_%s", 3000},
    };

    for (size_t i = 0; i < COUNT(tokens); i++) {
        const char *token = arena_printf(a, tokens[i].form, draw_secret(a, tokens[i].length));

        assert_string_equal(masked(a, arena_printf(a, "sent (%s) twice", token)), "sent (" REDACTED ") twice");
    }
    assert_string_equal(masked(a, arena_printf(a, "as 123456789:AA%s", draw_secret(a, 33))),
                        "as 123456789:" REDACTED);
    for (const char *const *name =
             WORDS("npm_config_fetch_retry_mintimeout_in_seconds", "key-value-store-for-the-staging-site",
                   "hf_hub_download_timeout_seconds", "s.getElementsByTagNameNSList");
         *name; name++)
        assert_string_equal(masked(a, *name), *name);
}

TEST(a_long_value_is_masked_to_its_end)
{
    const char *secret = draw_secret(a, 1500);

    for (const char *const *form =
             WORDS("token=%s next=1", "key: \"%s\"", "app --token %s -v", "<secret>%s</secret>",
                   "Authorization: Bearer %s", "got Bearer %s from x", "redis-cli -a %s ping",
                   "- name: TOKEN\n  value: %s", "db://me:%s@host/", "Cookie: id=%s; a=b");
         *form; form++)
        assert_string_equal(masked(a, arena_printf(a, *form, secret)), arena_printf(a, *form, REDACTED));
}

/* Where the sign is weak, the value must look generated too. */
TEST(a_generated_value_needs_only_a_weak_sign)
{
    for (const char *const *form = WORDS(
             "the password that bob got was then %s", "Log in with this token:\n\n  %s\n", "192.0.2.5 %s 3\n",
             "https://chat.example/hooks/%s", "GET /back?code=%s&state=1", "https://%s@errors.example/42");
         *form; form++) {
        const char *plain = arena_printf(a, *form, "administrator");

        assert_string_equal(masked(a, arena_printf(a, *form, "Xq7zK2vbW9tLm4Rd")),
                            arena_printf(a, *form, REDACTED));
        assert_string_equal(masked(a, plain), plain);
    }
}

static double seconds_to_mask(struct arena *a, const char *piece, size_t size)
{
    struct buf text = {a};

    for (size_t length = 0; length < size; length += strlen(piece))
        buf_add(&text, piece);
    clock_t start = clock();
    redact(a, buf_bytes(&text));
    return (double)(clock() - start) / CLOCKS_PER_SEC;
}

/* Sixteen times the text would take 256 times as long if a rule read on to the end from each piece. */
TEST(the_time_is_linear_in_a_text_that_repeats_an_unfinished_form)
{
    for (const char *const *piece =
             WORDS("password=\"a\"b,", "--token \"a\"b", "password: ", "://a:", "a:b@", "<password>",
                   "mysql -p", "Cookie: a=", "{SHA}", "eyJa.", "login(\"a\", ", "data:\n",
                   "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----\n", "\033[0");
         *piece; piece++)
        if (seconds_to_mask(a, *piece, 128 * KIB) > 64 * seconds_to_mask(a, *piece, 8 * KIB) + 0.05)
            assert_string_equal(*piece, "a piece that takes linear time");
}

#define BEGIN "-----BEGIN PRIVATE KEY-----"
#define END "-----END PRIVATE KEY-----"

TEST(a_key_ends_at_the_first_line_that_is_no_part_of_it)
{
    const char *line = draw_secret(a, 64), *last = draw_secret(a, 12);

    for (const char *const *form = WORDS(
             BEGIN "\n%s\n%s\n" END "\nnext\n", BEGIN "\r\n%s\r\n%s\r\nERROR: cut short\r\nnext\r\n",
             "app[1]: " BEGIN "\napp[1]: %s\napp[1]: %s\napp[1]: " END "\napp[1]: ready\n",
             "the start is not here\n%s\n%s\n" END "\n", BEGIN "\nProc-Type: 4,ENCRYPTED\n\n%s\n%s\n" END);
         *form; form++)
        assert_string_equal(masked(a, arena_printf(a, *form, line, last)),
                            arena_printf(a, *form, REDACTED, REDACTED));
    assert_string_equal(
        masked(a, arena_printf(a, "{\"pem\": \"" BEGIN "\\n%s\\n%s\\n" END "\\n\", \"id\": 7}", line, last)),
        "{\"pem\": \"" BEGIN REDACTED END "\\n\", \"id\": 7}");
    const char *mention = "want " BEGIN "\nerror in request 9f86d081884c7d659a2feaa0c55ad015\nretrying\n";
    assert_string_equal(masked(a, mention), mention);
}

TEST(a_found_value_is_ordinary_only_if_it_could_be_a_word)
{
    for (const char *const *word =
             WORDS("postgres", "mysql", "nginx", "wordpress", "Admin", "home-assistant", "5432", "rabbitmq",
                   "keycloak", "nextcloud", "grafana", "zabbix", "root");
         *word; word++)
        assert_true(known_secret_is_ordinary(bytes_of(*word)));
    for (const char *const *word = WORDS("hunter2", "qzkvhtbw", "correct horse", "48213377", "pa$$word"); *word;
         word++)
        assert_false(known_secret_is_ordinary(bytes_of(*word)));
}

TEST(our_own_token_needs_no_name_beside_it)
{
    const char *token = draw_secret(a, 40), *text = arena_printf(a, "a%sb postgresql-server", token);

    assert_string_equal(masked(a, text), text);
    own_secrets_add(token);
    own_secrets_add("postgresql-server");
    assert_string_equal(masked(a, text), "a" REDACTED "b postgresql-server");
}

/* Results are masked more than once on their way out, and an edit is matched against what was shown. */
TEST(a_second_pass_changes_nothing_in_any_mix_of_statements)
{
    static const char *const lines[] = {"password = Xq7zK2vb\n",
                                        "token: 3000\n",
                                        "secret:\n",
                                        "  Xq7zK2vb\n",
                                        "key: |\n",
                                        "- name: API_TOKEN\n",
                                        "  value: Xq7zK2vb\n",
                                        "mysql -pXq7zK2vb shop\n",
                                        "curl -u a:Xq7zK2vb \\\n",
                                        "Cookie: sid=Xq7zK2vb; a=b\r\n",
                                        "Authorization: Custom Xq7zK2vb\n",
                                        "<password>Xq7zK2vb</password>\n",
                                        BEGIN "\n",
                                        END "\n",
                                        "\n",
                                        "# password: see the vault\n",
                                        "db://a:Xq7zK2vb@db/\n",
                                        "private_key: >\n",
                                        "plain words here\n",
                                        NULL};

    for (int round = 0; round < 5000; round++) {
        const char *once = masked(a, draw_text(a, lines, 8));

        assert_string_equal(masked(a, once), once);
    }
}

/* Each text is a block of its own size, so the sanitizer sees any read outside it. */
TEST(spans_are_in_order_apart_and_within_one_line)
{
    static const char *const pieces[] = {"password",
                                         "token",
                                         "key",
                                         "name",
                                         "value",
                                         "Cookie",
                                         "Authorization",
                                         "mysql",
                                         "curl",
                                         "-p",
                                         "-u",
                                         "--",
                                         "createUser",
                                         "login",
                                         "user",
                                         "hdr",
                                         "hooks",
                                         "tokens",
                                         "AUTH",
                                         "?code",
                                         "MD5",
                                         "echo",
                                         "data",
                                         "=",
                                         ":",
                                         ": ",
                                         " ",
                                         "  ",
                                         "\t",
                                         "\"",
                                         "'",
                                         "\"\"\"",
                                         "\\",
                                         "\n",
                                         "\n",
                                         "\r\n",
                                         "Xq7zK2vb",
                                         "a",
                                         "5432",
                                         "://",
                                         "@",
                                         "|",
                                         BEGIN,
                                         END,
                                         "$",
                                         "${",
                                         "{",
                                         "}",
                                         "[",
                                         "]",
                                         "<",
                                         ">",
                                         "</",
                                         "<<EOT",
                                         "EOT",
                                         "(",
                                         ")",
                                         ",",
                                         ";",
                                         "&",
                                         "#",
                                         "- ",
                                         "/",
                                         "*",
                                         ".",
                                         "hooks.slack.com/services/",
                                         "{SHA}",
                                         "\033[0m",
                                         BOM,
                                         NULL};

    for (int round = 0; round < 60000; round++) {
        SCOPED(arena_done) struct arena scratch = {0};
        struct bytes text = bytes_of(arena_strdup(&scratch, draw_text(&scratch, pieces, 14)));
        struct spans spans = redact_find(&scratch, text);
        size_t done = 0;

        EACH (span, &spans) {
            if (span->at < done || !span->length || span->length > text.length - span->at ||
                memchr(text.data + span->at, '\n', span->length))
                assert_string_equal(text.data, "a text with sound spans");
            done = span->at + span->length;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_masked_and_their_names_kept),
        cmocka_unit_test(ordinary_text_is_left_alone),
        cmocka_unit_test(masking_keeps_the_lines_and_a_second_pass_shows_no_more),
        cmocka_unit_test(a_token_is_known_by_its_prefix),
        cmocka_unit_test(a_long_value_is_masked_to_its_end),
        cmocka_unit_test(a_generated_value_needs_only_a_weak_sign),
        cmocka_unit_test(the_time_is_linear_in_a_text_that_repeats_an_unfinished_form),
        cmocka_unit_test(a_key_ends_at_the_first_line_that_is_no_part_of_it),
        cmocka_unit_test(a_found_value_is_ordinary_only_if_it_could_be_a_word),
        cmocka_unit_test(our_own_token_needs_no_name_beside_it),
        cmocka_unit_test(a_second_pass_changes_nothing_in_any_mix_of_statements),
        cmocka_unit_test(spans_are_in_order_apart_and_within_one_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
