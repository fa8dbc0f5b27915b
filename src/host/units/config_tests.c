#include "host/units/config_tests.h"

#include "base/formats/path.h"
#include "base/formats/utf8.h"
#include "host/units/unit_risks.h"
#include "redact/redact.h"

#define TEST_MS 120000
#define WORDS_SHOWN 1500
/* The shell's statuses. setpriv fails with the second. */
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127

struct program {
    const char *const *daemons; /* globs for the program in ExecStart */
    const char *const *units;   /* globs for units that may start it through a script; may be NULL */
    /*
     * DAEMON is that program, or the first of `daemons`. OPTIONS is those of `options` that the unit passes,
     * with their values, and FILE is the value of `file_option`.
     */
    const char *const *tests;
    const char *const *options;
    const char *file_option;
    const char *usual;    /* where the test must be told the config: the arguments for a unit that names none */
    const char *explains; /* a command that says what is wrong, where the test fails without a word */
};

/*
 * Only tests that fail where the daemon would, and that leave a running one alone. Those of nginx, Apache,
 * PHP-FPM, Postfix and Caddy create a missing log or working folder, as their start does.
 */
static const struct program programs[] = {
    {WORDS("nginx", "openresty", "angie"), WORDS("nginx.service"), WORDS("DAEMON -t OPTIONS"),
     WORDS("-c", "-p", "-g", "-e")},
    {WORDS("apachectl", "apache2ctl", "apache2", "httpd"), WORDS("apache2.service", "httpd.service"),
     WORDS("DAEMON OPTIONS -t"), WORDS("-f", "-d", "-D", "-C", "-c")},
    {WORDS("haproxy"), WORDS("haproxy.service"), WORDS("DAEMON -c OPTIONS"), WORDS("-f", "-C", "-L"),
     .usual = "-f /etc/haproxy/haproxy.cfg"},
    {WORDS("caddy"), WORDS("caddy.service"), WORDS("DAEMON validate OPTIONS"),
     WORDS("--config", "-c", "--adapter", "-a", "--envfile"), .usual = "--config /etc/caddy/Caddyfile"},
    {WORDS("lighttpd"), WORDS("lighttpd.service"), WORDS("DAEMON -tt OPTIONS"), WORDS("-f", "-m"),
     .usual = "-f /etc/lighttpd/lighttpd.conf"},
    {WORDS("php-fpm*"), NULL, WORDS("DAEMON -t OPTIONS"),
     WORDS("--fpm-config", "-y", "--prefix", "-p", "-c", "-d")},
    {WORDS("squid"), WORDS("squid.service"), WORDS("DAEMON -k parse OPTIONS"), WORDS("-f", "-n")},
    {WORDS("sshd"), WORDS("ssh.service", "sshd.service"), WORDS("DAEMON -t OPTIONS"),
     WORDS("-f", "-o", "-h", "-c", "-p")},
    {WORDS("nft"), NULL, WORDS("DAEMON -c OPTIONS"),
     WORDS("-f", "--file", "-I", "--includepath", "-D", "--define"), .usual = ""},
    {WORDS("fail2ban-server"), WORDS("fail2ban.service"), WORDS("DAEMON OPTIONS -t"), WORDS("-c")},
    {WORDS("named"), WORDS("named.service", "bind9.service"), WORDS("named-checkconf OPTIONS FILE"),
     WORDS("-t"), "-c"},
    {WORDS("unbound"), WORDS("unbound.service"), WORDS("unbound-checkconf FILE"), .file_option = "-c"},
    {WORDS("nsd"), WORDS("nsd.service"), WORDS("nsd-checkconf FILE"), .file_option = "-c",
     .usual = "-c /etc/nsd/nsd.conf"},
    {WORDS("dnsmasq"), NULL, WORDS("DAEMON --test OPTIONS"), WORDS("-C", "--conf-file", "-7", "--conf-dir")},
    /* Debian starts dnsmasq through a script, which knows the options. */
    {WORDS("/usr/share/dnsmasq/systemd-helper", "/etc/init.d/dnsmasq"), NULL, WORDS("DAEMON checkconfig"),
     .explains = "dnsmasq --test -7 /etc/dnsmasq.d,.dpkg-dist,.dpkg-old,.dpkg-new"},
    /* postconf comes first, since `postfix check` tells only the mail log what is wrong. */
    {WORDS("postfix"), WORDS("postfix.service"),
     WORDS("postconf OPTIONS -n", "postconf OPTIONS -M", "DAEMON OPTIONS check"), WORDS("-c")},
    {WORDS("postmulti"), NULL,
     WORDS("DAEMON OPTIONS -x postconf -n", "DAEMON OPTIONS -x postconf -M", "DAEMON OPTIONS -p check"),
     WORDS("-i", "-g"), .explains = "postconf -n"},
    {WORDS("dovecot"), WORDS("dovecot.service"), WORDS("doveconf -n OPTIONS"), WORDS("-c")},
    {WORDS("prometheus"), WORDS("prometheus.service"), WORDS("promtool check config FILE"),
     .file_option = "--config.file", .usual = "--config.file /etc/prometheus/prometheus.yml"},
};

/* The value if the word at `*at` is this option: -f x, -fx, -Df x, --file x or --file=x. It moves past it. */
static const char *option_value(const char *const **at, const char *option)
{
    const char *word = **at, *rest = text_after(word, option);
    bool is_long = option[1] == '-';
    bool ends_cluster = !is_long && *word == '-' && text_made_of(word + 1, "") && text_ends(word, option + 1);

    if (rest && *rest)
        return is_long ? text_after(rest, "=") : rest;
    return (rest || ends_cluster) && (*at)[1] ? *++*at : NULL;
}

struct config_arguments {
    struct words options;
    const char *file;
};

static struct config_arguments pick_arguments(struct arena *a, const struct program *program,
                                              const char *const *at)
{
    struct config_arguments picked = {0};

    for (; *at; at++) {
        const char *value = program->file_option ? option_value(&at, program->file_option) : NULL;

        if (value)
            picked.file = value;
        for (const char *const *option = program->options; !value && option && *option; option++)
            /* --file=x stays one word, as dnsmasq needs it. */
            if ((value = option_value(&at, *option)))
                words_add_all(a, &picked.options,
                              (*option)[1] == '-' && value != *at ? WORDS(*at) : WORDS(*option, value));
    }
    return picked;
}

static bool is_unit_of(const struct program *program, const char *unit)
{
    return program->units && text_matches_any(unit, program->units);
}

static void add_tests(struct arena *a, struct config_tests *tests, const struct program *program,
                      const char *unit, const char *const argv[])
{
    struct config_arguments picked = pick_arguments(a, program, argv + 1);

    if (program->usual && !picked.options.count && !picked.file) {
        struct words usual = text_split(a, program->usual, " ");

        if (!is_unit_of(program, unit))
            return;
        picked = pick_arguments(a, program, words_argv(a, &usual));
    }
    tests->explains = text_split(a, program->explains, " ");
    for (const char *const *test = program->tests; *test; test++) {
        struct words pattern = text_split(a, *test, " "), command = {0};

        EACH (word, &pattern)
            words_add_all(a, &command,
                          text_is(*word, "DAEMON")    ? WORDS(argv[0])
                          : text_is(*word, "OPTIONS") ? words_argv(a, &picked.options)
                          : text_is(*word, "FILE")    ? WORDS(picked.file)
                                                      : WORDS(*word));
        *PUSH(a, &tests->commands) = command;
    }
}

static const struct program *program_called(const char *path)
{
    for (size_t i = 0; i < COUNT(programs); i++)
        if (text_matches_any(path_name(path), programs[i].daemons) || text_in(path, programs[i].daemons))
            return &programs[i];
    return NULL;
}

static const struct program *program_of_unit(const char *unit)
{
    for (size_t i = 0; i < COUNT(programs); i++)
        if (is_unit_of(&programs[i], unit))
            return &programs[i];
    return NULL;
}

struct config_tests config_tests_for(struct arena *a, const char *unit, struct unit_start *start)
{
    const struct program *program;
    struct config_tests tests = {0};

    EACH (command, &start->commands) {
        struct words words = unit_start_words(a, start, command->line);

        if (!words.count)
            continue;
        /* Its config is inside, and the host's own copy of the program says nothing about it. */
        if (text_in(path_name(words.items[0]),
                    WORDS("docker", "docker-compose", "podman", "nerdctl", "chroot")))
            return tests;
        if ((program = program_called(words.items[0]))) {
            add_tests(a, &tests, program, unit, words_argv(a, &words));
            tests.privileged = command->privileged;
            return tests;
        }
    }
    if ((program = program_of_unit(unit))) {
        /* A script that is given a config most likely hands it on. */
        struct words words = start->commands.count ? unit_start_words(a, start, start->commands.items[0].line)
                                                   : (struct words){0};
        struct words argv = words_of(a, WORDS(program->daemons[0]));

        if (words.count && !text_in(path_name(words.items[0]), WORDS("sh", "bash", "dash")))
            words_add_all(a, &argv, words_argv(a, &words) + 1);
        add_tests(a, &tests, program, unit, words_argv(a, &argv));
        tests.by_name = true;
    }
    return tests;
}

bool config_tests_may_apply(struct arena *a, const struct unit *unit)
{
    struct words commands = unit_commands(a, unit->properties, "ExecStart=");
    struct words words = text_split(a, words_join(a, &commands, " "), " ");

    EACH (word, &words)
        if (program_called(*word))
            return true;
    return program_of_unit(unit->id) != NULL;
}

static bool read_environment(struct call *c, const struct host *host, struct unit_start *start)
{
    struct survey *s = survey_new(c->w, host);
    struct words globs = {0};

    EACH (glob, &start->environment_files)
        if (**glob == '/')
            words_add(c->arena, &globs, *glob);
    survey_want_files(s, words_argv(c->arena, &globs));
    if (globs.count && !survey_take(s, 0))
        return false;
    EACH (glob, &globs) {
        struct words paths = survey_paths(s, "%s", *glob);

        EACH (path, &paths)
            if (survey_file(s, "%s", *path))
                unit_start_add_environment(c->arena, start, survey_file(s, "%s", *path));
    }
    return true;
}

static struct bytes exports(struct arena *a, const json_t *environment)
{
    struct buf text = {a};

    EACH_MEMBER (name, value, environment)
        buf_printf(&text, "export %s=%s\n", name, shell_word(a, json_string_value(value)));
    return buf_bytes(&text);
}

/* Masked before it is cut, while a secret still has its name. */
const char *config_last_words(struct arena *a, const struct output *said)
{
    struct bytes all = redact(a, utf8_repair(a, *text_trim(a, said->err.data) ? said->err : said->out));

    return text_trim(a, all.data + (all.length > WORDS_SHOWN ? utf8_fit(all, all.length - WORDS_SHOWN) : 0));
}

/* Why the test would not see what the service sees, or NULL. */
static const char *obstacle(struct arena *a, const struct unit_start *start, const struct words *command)
{
    if (start->special)
        return arena_printf(a, "the unit sets %s, which only systemd can apply", start->special);
    EACH (word, command)
        if (strpbrk(*word, "%$`"))
            return "its options hold a value that is filled in only at the start";
    return NULL;
}

/* Why this failure may be the test's own, and not the service's; or NULL. */
static const char *excuse(struct arena *a, const struct unit *unit, const struct unit_start *start,
                          const char *said)
{
    EACH (folder, &start->runtime_folders)
        if (!text_is(unit_property(a, unit, "ActiveState"), "active") &&
            strstr(said, arena_printf(a, "/run/%s", *folder)))
            return "it needs a folder in /run that is there only while the service runs";
    if (start->has_more_rights && (strcasestr(said, "permission denied") || strcasestr(said, "/credentials/")))
        return "it needs rights or credentials that only systemd gives the service";
    return NULL;
}

static bool run_as_unit(struct call *c, const struct host *host, const struct unit_start *start,
                        const struct words *command, struct output *ret)
{
    struct words argv = words_of(c->arena, WORDS(start->user, start->group, start->folder));

    words_extend(c->arena, &argv, command);
    return host_run(c->w, host,
                    &(struct command){words_argv(c->arena, &argv), config_test_run_sh,
                                      exports(c->arena, start->environment), TEST_MS,
                                      .name = words_argv(c->arena, command)[0]},
                    ret);
}

bool config_test(struct call *c, const struct host *host, const struct unit *unit, const char *files,
                 struct config_result *ret)
{
    struct arena *a = c->arena;
    struct unit_start start = unit_start_parse(a, unit, files);
    struct output said, explained;

    *ret = (struct config_result){CONFIG_HAS_NO_TEST};
    if (!read_environment(c, host, &start))
        return false;
    struct config_tests tests = config_tests_for(a, unit->id, &start);
    if (tests.privileged)
        start.user = "";
    EACH (command, &tests.commands) {
        *ret = (struct config_result){CONFIG_UNTESTED, shell_line(a, words_argv(a, command)),
                                      obstacle(a, &start, command), tests.by_name};
        if (ret->detail)
            return true;
        if (!run_as_unit(c, host, &start, command, &said))
            return false;
        ret->verdict = said.status == 0 ? CONFIG_PASSED : CONFIG_UNTESTED;
        ret->detail = said.status == 0 ? NULL : config_last_words(a, &said);
        /* A helper program that is missing leaves the tests after it. */
        if (said.status == 0 || said.status == STATUS_NOT_FOUND)
            continue;
        if (said.status == STATUS_CANNOT_RUN)
            return true;
        if (!*ret->detail && tests.explains.count) {
            if (!run_as_unit(c, host, &start, &tests.explains, &explained))
                return false;
            ret->detail = explained.status ? config_last_words(a, &explained) : "";
        }
        const char *why = excuse(a, unit, &start, ret->detail);
        *ret = (struct config_result){why ? CONFIG_UNTESTED : CONFIG_FAILED, ret->command,
                                      why ? why : ret->detail};
        return true;
    }
    return true;
}
