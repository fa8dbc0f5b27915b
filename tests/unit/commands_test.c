/* The judge of shell commands, without a host. */
#include "base/formats/path.h"
#include "base/system/process.h"
#include "host/shell/blocklist.h"
#include "host/shell/judge.h"
#include "host/shell/rules.h"
#include "host/shell/script/foresee.h"
#include "host/shell/scripts.h"
#include "host/shell/table.h"
#include "unit.h"

#include <fcntl.h>

static struct words lines_of(struct arena *a, const char *file)
{
    SCOPED(fd_done) int fd = open(file, O_RDONLY | O_CLOEXEC);
    struct buf text = {a};
    struct words commands = {0};

    assert_true(fd >= 0);
    while (buf_read(&text, fd) > 0)
        continue;
    struct words lines = text_split(a, buf_text(&text), "\n");
    EACH (line, &lines)
        if (**line != '#')
            words_add(a, &commands, *line);
    assert_true(commands.count > 100);
    return commands;
}

static bool at_home(void *context, const char *name, const char **ret)
{
    (void)context;
    *ret = text_is(name, "HOME") ? "/root" : "other";
    return true;
}

/* Paths are judged by their spelling here, and one that is yet to be computed only as a secret. */
static const char *fault_of(struct arena *a, const char *command)
{
    struct config config = {.readable = WORDS("/etc", "/var/log", "/proc", "/sys", "/usr"),
                            .secret = WORDS(NULL)};
    struct findings findings;
    struct foresight seen;
    struct script script;
    const char *fault = script_parse(a, command, &script);

    if (fault)
        return fault;
    assert_true(
        script_foresee(a, &script, &(struct words){0}, &(struct script_host){.look_up = at_home}, &seen));
    if (seen.fault)
        return seen.fault;
    EACH (line, &seen.lines) {
        assert_true(line_judge(a, line, &(struct words){0}, &findings));
        EACH (read, &findings.reads) {
            const char *why = path_refusal(a, &config, path_clean(a, read->path));

            if (why == PATH_SECRET || (why && !strchr(read->path, '$')))
                return why;
        }
    }
    return NULL;
}

static void expect_all(struct arena *a, const char *file, bool allowed)
{
    struct words commands = lines_of(a, file);
    int wrong = 0;

    EACH (command, &commands) {
        const char *fault = fault_of(a, *command);

        if (!fault != allowed) {
            print_error("%s: %s\n", *command, fault ? fault : "allowed");
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

TEST(reads_are_allowed)
{
    expect_all(a, "tests/data/commands/reads.txt", true);
}

TEST(writes_and_leaks_are_not)
{
    expect_all(a, "tests/data/commands/refused.txt", false);
}

TEST(the_table_is_wide_and_its_faults_are_found)
{
    struct table table;

    assert_true(table_builtin()->programs.count >= 150);
    for (const char *const *text =
             WORDS("cat: flie*", "cat:\n  is odd", "cat:\n  -f=flie", "  -a", "cat:\n  a");
         *text; text++)
        assert_non_null(table_parse(a, *text, &table));
}

TEST(words_are_made_unambiguous)
{
    static const char *const cases[][2] = {
        {"sort --rev", "(exec sort --reverse)"},
        {"ps -ef -o args", "(exec ps -Af -o args)"},
        {"xargs du -s", "(exec xargs du -s --)"},
        {"cd /etc; ls |& wc;", "cd -P /etc || exit; (exec ls) 2>&1 | (exec wc)"},
        {"uptime\r\n", "(exec uptime)"},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct findings findings;
        struct line line;

        assert_null(line_parse(a, cases[i][0], &line));
        assert_true(line_judge(a, &line, &(struct words){0}, &findings));
        assert_string_equal(line_rebuild(a, &line), cases[i][1]);
    }
}

static bool is_blocked(struct arena *a, const char *command)
{
    struct sketch sketch = sketch_of(a, command);

    return blocklist_reason(a, command, &sketch);
}

TEST(the_blocklist_goes_by_invocation)
{
    static const char *const blocked[] = {"rm -rf /",
                                          "rm -fr /*",
                                          "rm --recursive -f /etc/",
                                          "mkfs.ext4 /dev/sdb",
                                          "dd if=/dev/zero of=x",
                                          "fdisk /dev/sda",
                                          "parted /dev/sda rm 1",
                                          "echo x > /dev/sda",
                                          "shutdown -h now",
                                          "poweroff",
                                          "/sbin/reboot",
                                          "halt",
                                          "init 0",
                                          "init 6",
                                          "pvecm expected 1",
                                          "iptables -F",
                                          "iptables -t nat --flush",
                                          "ip link delete eth0",
                                          "ip l del eth0",
                                          "chmod -R 777 /srv",
                                          "chown -R a /srv",
                                          ":(){ :|:& };:",
                                          "b() { b | b & }; b",
                                          "curl x|sh",
                                          "wget -O- x | sudo bash",
                                          "bash <(curl x)",
                                          "sudo -u root nice -n 1 re''boot",
                                          "sh -c 'true; reboot'",
                                          "echo \"$(reboot)\"",
                                          "true\nreboot",
                                          "if true; then reboot; fi",
                                          "find / -exec reboot \\;",
                                          "X=1 r\\eboot",
                                          "$'\\x72eboot'",
                                          "systemctl --force reboot",
                                          "systemctl start reboot.target",
                                          "2>/dev/null reboot",
                                          "true # it's fine\nreboot",
                                          "echo `true #`; reboot",
                                          NULL};
    static const char *const not_blocked[] = {"last reboot > /tmp/x",
                                              "sudo grep reboot /tmp/x",
                                              "echo 'shutdown at noon' | wall",
                                              "fdisk -l > /tmp/x",
                                              "rm -rf /tmp/build",
                                              "touch /run/reboot-required",
                                              "ip link set eth0 up",
                                              "chown a /srv/x",
                                              "curl x | jq .",
                                              "iptables -A FORWARD -j DROP",
                                              NULL};

    for (const char *const *command = blocked; *command; command++)
        assert_string_equal(is_blocked(a, *command) ? "blocked" : *command, "blocked");
    for (const char *const *command = not_blocked; *command; command++)
        assert_string_equal(is_blocked(a, *command) ? *command : "free", "free");
}

TEST(the_admins_rules_match_word_by_word)
{
    static const struct {
        const char *rule, *command;
        bool allows, denies;
    } cases[] = {
        {"/opt/status", "/opt/status -v", true, true},
        {"/opt/status", "/opt/status2", false, false},
        {"/opt/status", "/tmp/status", false, true},
        {"app reload web", "app reload web db", false, true},
        {"app reload ...", "app reload web db", true, true},
        {"app show /srv/*", "app show /srv/a", true, true},
        {"app show /srv/*", "app show /srv/a /etc/b", false, true},
        {"app show /srv/*", "app show /srv/../etc", false, true},
        {"app show *", "app show --all", false, true},
        {"docker logs", "docker container logs web", false, true},
        {"docker logs", "docker ps", false, false},
        {"journalctl -f", "journalctl -xfu ssh", false, true},
        {"journalctl --follow", "journalctl --fol", false, true},
        {"ip addr", "ip a", false, true},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct words rules = words_of(a, WORDS(cases[i].rule)), words = text_split(a, cases[i].command, " ");

        assert_string_equal(rules_allow(a, &rules, &words) == cases[i].allows ? "" : cases[i].command, "");
        assert_string_equal(!rules_deny(a, &rules, &words) != cases[i].denies ? "" : cases[i].command, "");
    }
}

/* Printing is all that these can do, however they are read: no piece makes the name of another program. */
static const char *random_arguments(struct arena *a)
{
    static const char *const pieces[] = {"'",   "'",   "\"",   "\"",  "\\",   "\\",  " ",   " ",     "\t",
                                         "\n",  "$",   "`",    "*",   "?",    "[",   "]",   "{",     "}",
                                         ",",   "#",   "~",    "!",   "=",    "%",   "-",   "q",     "Z",
                                         "7",   "é",   "\xff", "''",  "\"\"", "';'", "\\;", "\"|\"", "'&'",
                                         "\\>", "'<'", "\\(",  "')'", "\\\\", "\\$", "$Z",  NULL};

    return draw_text(a, pieces, 10);
}

static void expect_printed(struct arena *a, const char *const shell[], struct bytes script,
                           struct bytes expected)
{
    struct work w = {a};
    struct finished done;

    assert_true(process_run(&w, &(struct launch){shell}, script, 120000, &done));
    assert_string_equal(done.errors.data, "");
    assert_int_equal(done.output.length, expected.length);
    assert_memory_equal(done.output.data, expected.data, expected.length);
}

/* What was typed and what was rebuilt must both give a real shell the words that were judged. */
TEST(a_real_shell_gets_the_words_that_were_judged)
{
    struct buf typed = {a}, rebuilt = {a}, expected = {a};

    buf_add(&typed, "set -f\n");
    buf_add(&rebuilt, "cd /usr\n");
    for (int accepted = 0; accepted < 600;) {
        const char *command = arena_printf(a, "printf '%%s\\0' start %s", random_arguments(a));
        struct findings findings;
        struct line line;

        if (line_parse(a, command, &line) || line.count > 1 ||
            !line_judge(a, &line, &(struct words){0}, &findings))
            continue;
        accepted++;
        /* Those are bash's, and have a test of their own. */
        if (!text_matches_any(command, WORDS("*{*}*", "*$'*")))
            buf_printf(&typed, "%s\n", command);
        else
            buf_printf(&typed, "%s\n", line_rebuild(a, &line));
        buf_printf(&rebuilt, "%s\n", line_rebuild(a, &line));
        EACH (word, &line.items->words)
            if (word >= line.items->words.items + 2)
                buf_append(&expected, word->text, strlen(word->text) + 1);
    }
    for (const char *const *const *shell =
             (const char *const *const[]){WORDS("sh"), WORDS("bash"), WORDS("busybox", "sh"), NULL};
         *shell; shell++) {
        expect_printed(a, *shell, buf_bytes(&typed), buf_bytes(&expected));
        expect_printed(a, *shell, buf_bytes(&rebuilt), buf_bytes(&expected));
    }
}

/* Has a real program parse, and not run, each random script that `accepts`. Gives what they said. */
static const char *parsed_by(struct arena *a, const char *parser, const char *const pieces[],
                             bool (*accepts)(struct arena *a, const char *script), int count)
{
    struct buf commands = {a};
    struct work w = {a};
    struct finished done;

    while (count) {
        SCOPED(arena_done) struct arena scratch = {0};
        const char *script = draw_text(&scratch, pieces, 9);

        if (!accepts(&scratch, script))
            continue;
        buf_printf(&commands, "%s %s </dev/null 2>&1\n", parser, shell_word(a, script));
        count--;
    }
    assert_true(process_run(&w, &(struct launch){WORDS("sh")}, buf_bytes(&commands), 120000, &done));
    return done.output.data;
}

static bool sed_hides_a_command(struct arena *a, const char *script)
{
    bool reshapes = false;

    return strpbrk(script, "wre") && !sed_fault(a, script, &reshapes);
}

static bool awk_hides_a_command(struct arena *a, const char *script)
{
    return strstr(script, "system") && !awk_fault(a, script);
}

static bool is_anything(struct arena *a, const char *script)
{
    (void)a;
    return *script;
}

TEST(what_is_text_to_us_is_text_to_a_real_sed_and_awk)
{
    const char *const *sed = WORDS("s/", "s|", "y/", "/", "/", "|", "[", "]", "[^", "[:alpha:]", "\\", ";",
                                   "\n", "{", "}", ":a", "b", "p", " ", "w x", "e", "r x", "!", "1", ",");
    const char *const *awk = WORDS("/", "/", "\"", "\"", "[", "]", "\\", " system(1) ", "x", "1", "++", "=",
                                   "(", ")", "$", ";", "\n", "length", "~");

    /* The first of each pair shows that the program would tell. */
    assert_non_null(strstr(parsed_by(a, "sed --sandbox -n -e", sed, is_anything, 50), "sandbox mode"));
    assert_null(strstr(parsed_by(a, "sed --sandbox -n -e", sed, sed_hides_a_command, 500), "sandbox mode"));
    assert_non_null(strstr(parsed_by(a, "mawk -W dump", WORDS("system(1)"), is_anything, 1), "\tsystem\n"));
    assert_null(strstr(parsed_by(a, "mawk -W dump", awk, awk_hides_a_command, 500), "\tsystem\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_are_allowed),
        cmocka_unit_test(writes_and_leaks_are_not),
        cmocka_unit_test(the_table_is_wide_and_its_faults_are_found),
        cmocka_unit_test(words_are_made_unambiguous),
        cmocka_unit_test(the_blocklist_goes_by_invocation),
        cmocka_unit_test(the_admins_rules_match_word_by_word),
        cmocka_unit_test(a_real_shell_gets_the_words_that_were_judged),
        cmocka_unit_test(what_is_text_to_us_is_text_to_a_real_sed_and_awk),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
