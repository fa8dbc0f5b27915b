/* The interpreter of scripts, with a host that can do nothing but print. */
#include "base/system/process.h"
#include "host/shell/script/foresee.h"
#include "unit.h"

struct printer {
    struct arena *arena;
    const char *value; /* what `hostname` prints */
    struct {
        struct line *items;
        size_t count;
    } lines; /* all others that the judge admitted */
};

/* It knows printf '<%s>' and what needs no host. */
static bool print(void *context, struct arena *scratch, struct script_step *one)
{
    struct printer *p = context;
    const struct phrase *words = &one->line.items->words;
    struct buf out = {scratch};
    struct findings findings;

    if (!line_judge(p->arena, &one->line, &(struct words){0}, &findings))
        return false;
    if (text_is(words->items->text, "hostname"))
        buf_add(&out, p->value);
    else if (text_is(words->items->text, "printf"))
        for (size_t i = 2; i < words->count; i++)
            buf_printf(&out, "<%s>", words->items[i].text);
    else
        *PUSH(p->arena, &p->lines) = one->line;
    one->out = buf_bytes(&out);
    step_answer(scratch, one);
    return true;
}

static struct ending run(struct printer *p, const char *text)
{
    struct script script;
    const char *fault = script_parse(p->arena, text, &script);

    if (fault)
        return (struct ending){-1, fault};
    return script_run(p->arena, &script, &(struct script_host){p, .shown_bytes = MIB, .run = print});
}

static const char *one_of(struct arena *a, const char *const choices[])
{
    struct words all = words_of(a, choices);

    return all.count ? all.items[draw(all.count)] : "";
}

/* Each @W becomes a word, each @C a command and each @L a list of them. */
static const char *grown(struct arena *a, const char *form, int depth, bool for_bash)
{
    const char *const *plain_words =
        WORDS("q", "''", "'r s'", "\" t \"", "\\ ", "${x}", "\"$x\"", "${y}", "\"$y\"", "u:v", ":", "${x:-d}",
              "${y:+e}", "\"${x#*:}\"", "\"${y%% *}\"", "${#x}", "$((n * 3 - 7 / 2))", "$((n > 1 && n % 2))",
              "';'", "\"'\"", "'$x'", "\\$y", "\"\\\"\"", "'\n'", "k#", "'|'");
    const char *const *words = WORDS("@W@W", "@W@W", "$( @L\n)", "\"$( @L\n)\"", for_bash ? "{a,@W}" : "w",
                                     for_bash ? "{1..3}" : "w", for_bash ? "$'\\t'" : "w");
    const char *const *plain_commands =
        WORDS("printf '<%s>' - @W @W", "printf '<%s>' - @W", "true", "false", "x=@V", "y=@V", "n=$((n + 1))",
              "[ \"$x\" = \"$y\" ]", "test -z \"$x\"", "printf '<%s>' $?", "f @W", "IFS=': '");
    const char *const *commands = WORDS(
        "if @L; then @L; fi", "if @L\nthen @L\nelif @L; then @L; else @L; fi", "for x in @W @W; do @L; done",
        "for y in 1 2 3; do @C && continue; @C || break; @L; done", "{ @L; }", "( @L )", "( @L; exit 3 )",
        "{ @L; } >/dev/null", "{ ! { @L; }; }", "case \"$x\" in q*|'') @L;; *:*) @L;; esac",
        "{ @L; echo; } | while read -r x y; do @L; done", "( set -e; @L; @L )",
        /* bash 5.2 misreads a here-document within $( ). */
        for_bash ? "true" : "{ read -r x y <<END # it's\n$y $n \\$\nEND\n}",
        for_bash ? "[[ $x == q* || ! -n $y ]]" : "true");
    struct buf text = {a};

    for (const char *at = form; *at; at++) {
        bool goes_deeper = depth < 4 && !draw(3);

        if (*at != '@' || at[1] == '"')
            buf_char(&text, *at);
        else if (*++at == 'L')
            buf_add(&text, grown(a, one_of(a, WORDS("@C", "@C; @C", "@C && @C", "@C || @C", "@C # it's\n@C")),
                                 depth, for_bash));
        else if (*at == 'V')
            buf_add(&text, one_of(a, plain_words));
        else
            buf_add(&text, grown(a,
                                 one_of(a, *at == 'W' ? (goes_deeper ? words : plain_words)
                                                      : (goes_deeper ? commands : plain_commands)),
                                 depth + goes_deeper, for_bash));
    }
    return buf_text(&text);
}

static void compare_with(struct arena *a, const char *const shell[], bool for_bash)
{
    struct words scripts = {0}, expected = {0};
    struct buf all = {a};
    struct work w = {a};
    struct finished done;

    while (scripts.count < 400) {
        const char *script =
            grown(a, "x=q; y='a b:c'; n=1; f() { printf '<%s>' $# \"$@\"; }\n@L\n@L\n@L", 0, for_bash);
        struct ending ending = run(&(struct printer){a}, script);

        assert_string_equal(ending.status < 0 ? script : "", "");
        /* Shells differ on set -e around a substitution, and on $? after one in the same command. */
        if (strstr(script, "$( ") && (strstr(script, "set -e") || strstr(script, "$?")))
            continue;
        /* So they do on a set -e that comes after a `!`. */
        if (strstr(script, "! {") && strstr(script, "set -e"))
            continue;
        words_add(a, &scripts, script);
        words_addf(a, &expected, "%s=%d", ending.out.data, ending.status);
        buf_printf(&all, "(eval %s); printf '=%%s\\0' $?\n", shell_word(a, script));
    }
    assert_true(process_run(&w, &(struct launch){shell}, buf_bytes(&all), 120000, &done));
    struct words printed = bytes_split(a, done.output, '\0');
    assert_int_equal(printed.count, scripts.count);
    for (size_t i = 0; i < printed.count && i < scripts.count; i++) {
        if (!text_is(printed.items[i], expected.items[i]))
            print_error("%s\n", scripts.items[i]);
        assert_string_equal(expected.items[i], printed.items[i]);
    }
}

TEST(a_random_script_does_what_it_does_in_a_real_shell)
{
    compare_with(a, WORDS("bash"), true);
    compare_with(a, WORDS("sh"), false);
}

static const char *hostile_value(struct arena *a)
{
    return draw_text(a,
                     WORDS("-", "--", "-l", "-o", "-e", "--all", "+D", "a", "x", " ", " ", "\n", ";", "|",
                           "$(id)", "`id`", "'", "\"", "*", "{}", "=", "LANG=C", "id", "status", ">", "\\"),
                     4);
}

/* In each form the value stands where an operand does. */
static void check_stays_operand(struct arena *a, const char *form, const char *value, int *admitted)
{
    struct printer p = {a, value};

    run(&p, arena_printf(a, "v=$(hostname); %s", form));
    EACH (line, &p.lines) {
        const struct phrase *words = &line->items->words;

        ++*admitted;
        assert_int_equal(line->count, 1);
        assert_true(text_starts(form, words->items->text));
        EACH (word, words) {
            assert_null(word->glob);
            if (word->origin)
                assert_string_equal(text_matches(word->text, "[-+]?*") ? word->text : "", "");
        }
    }
}

TEST(a_value_never_becomes_an_option_or_a_program)
{
    int admitted = 0;

    for (int round = 0; round < 400; round++)
        for (const char *const *form = WORDS("ls $v", "ls \"$v\"", "sort $v /etc/hosts", "find $v -name a",
                                             "ps $v", "ps -p 1 $v", "systemctl status $v", "sudo ls $v$v",
                                             "lsof $v", "git log $v", "tail ${v#a} /etc/hosts", "du ${v:+$v}");
             *form; form++)
            check_stays_operand(a, *form, hostile_value(a), &admitted);
    assert_true(admitted > 1000);
    for (const char *const *form =
             WORDS("$v", "sudo $v", "env $v id", "timeout 1 $v", "xargs $v", "systemctl $v");
         *form; form++)
        for (const char *const *value = WORDS("id", "LANG=C", "status", "ls", "--version"); *value; value++) {
            struct printer p = {a, *value};

            run(&p, arena_printf(a, "v=$(hostname); %s", *form));
            assert_int_equal(p.lines.count, 0);
        }
}

TEST(every_script_comes_to_an_end)
{
    static const char *const cases[][2] = {
        {"while :; do :; done", "20,000 steps"},
        {"for a in {1..999}; do for b in {1..999}; do x=1; done; done", "20,000 steps"},
        {"x=ab; while :; do x=$x$x; done", "16 MiB"},
        {"echo {1..99}{1..99}{1..99}", "too long"},
        {"echo {1..1001}", "too long"},
        {"echo $($($($($($($($($($($($($(id)))))))))))))", "too deeply"},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *fault = run(&(struct printer){a}, cases[i][0]).fault;

        assert_string_equal(fault && strstr(fault, cases[i][1]) ? "" : cases[i][0], "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_random_script_does_what_it_does_in_a_real_shell),
        cmocka_unit_test(a_value_never_becomes_an_option_or_a_program),
        cmocka_unit_test(every_script_comes_to_an_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
