#include "host/shell/forecast.h"

#include "base/formats/path.h"
#include "host/revert/area_guard.h"
#include "redact/redact.h"

#define QUESTIONS_LIMIT 10
#define ANSWER_MS 60000

struct asking {
    struct call *c;
    const struct host *host;
    json_t *change;
    size_t asked;
};

/* With `binds`, an approval holds only while the answer does: a pid or a rule's number may come to mean
 * another. */
static bool ask(struct asking *k, const char *subject, const char *const argv[], bool binds)
{
    struct call *c = k->c;
    struct output said;

    if (k->asked++ >= QUESTIONS_LIMIT)
        return true;
    if (!host_run(c->w, k->host, &(struct command){argv, forecast_sh, .timeout_ms = ANSWER_MS}, &said))
        return false;
    struct words lines = text_split(c->arena, redact(c->arena, said.out).data, "\n");
    EACH (line, &lines) {
        struct words words = text_split(c->arena, *line, " \t");

        *line = arena_printf(c->arena, "%.300s", words_join(c->arena, &words, " "));
    }
    if (!lines.count)
        words_add(c->arena, &lines, "None was found.");
    if (lines.count > 1)
        put_words(k->change, subject, &lines);
    else
        put_text(k->change, subject, lines.items[0]);
    if (binds)
        plan_rests_on(c, subject, lines.items[0]);
    return true;
}

static bool is_plain(const char *word)
{
    return isalnum((unsigned char)*word) && text_made_of(word, "_.+:=~-");
}

static bool ask_of_kill(struct asking *k, const struct words *words)
{
    for (size_t at = 1; at < words->count; at++)
        if (text_is_digits(words->items[at]) && !text_in(words->items[at - 1], WORDS("-s", "-n")) &&
            !ask(k, arena_printf(k->c->arena, "process %s", words->items[at]),
                 WORDS("process", words->items[at]), true))
            return false;
    return true;
}

/* nft delete rule [FAMILY] TABLE CHAIN handle N */
static bool ask_of_nft(struct asking *k, const struct words *spelt)
{
    struct words words = text_split(k->c->arena, words_join(k->c->arena, spelt, " "), " ");
    const char *const *word = words_argv(k->c->arena, &words);

    if ((words.count != 7 && words.count != 8) || !text_in(word[1], WORDS("delete")) ||
        !text_is(word[2], "rule") || !text_is(word[words.count - 2], "handle") ||
        !text_is_digits(word[words.count - 1]) ||
        !ALL(one, &((struct words){words.items + 1, words.count - 1}), is_plain(*one)))
        return true;
    return ask(k, arena_printf(k->c->arena, "rule %s", word[words.count - 1]),
               WORDS("nft", word[words.count - 1], word[3], word[4], words.count == 8 ? word[5] : NULL), true);
}

static bool ask_of_iptables(struct asking *k, const struct words *words)
{
    const char *const *word = words_argv(k->c->arena, words), *table = "filter";

    for (size_t at = 1; at + 1 < words->count; at++)
        if (text_in(word[at], WORDS("-t", "--table")))
            table = word[at + 1];
    for (size_t at = 1; at + 2 < words->count; at++)
        if (text_in(word[at], WORDS("-D", "--delete", "-R", "--replace")) && is_plain(word[at + 1]) &&
            text_is_digits(word[at + 2]) && is_plain(table))
            return ask(k, arena_printf(k->c->arena, "rule %s of %s", word[at + 2], word[at + 1]),
                       WORDS("iptables", path_name(word[0]), table, word[at + 1], word[at + 2]), true);
    return true;
}

static bool ask_of_ufw(struct asking *k, const struct words *words)
{
    const char *number = words->items[words->count - 1];

    return words->count < 3 || !text_is(words->items[words->count - 2], "delete") || !text_is_digits(number) ||
           ask(k, arena_printf(k->c->arena, "rule %s", number), WORDS("ufw", number), true);
}

/* An option such as -o can make apt run anything, even in a simulation. */
static bool ask_of_apt(struct asking *k, const struct words *words)
{
    struct words argv = words_of(k->c->arena, WORDS("apt"));
    const char *verb = NULL;

    for (size_t at = 1; at < words->count; at++) {
        const char *word = words->items[at];

        if (!is_plain(word) &&
            !text_in(word, WORDS("-y", "--yes", "-q", "-qq", "-qy", "-f", "--purge", "--reinstall",
                                 "--autoremove", "--fix-broken", "--only-upgrade", "--no-install-recommends")))
            return true;
        verb = verb || *word == '-' ? verb : word;
        if (!text_starts(word, "-q"))
            words_add(k->c->arena, &argv, word);
    }
    /* apt's upgrade also installs what the new versions need, and apt-get's does not. */
    if (text_is(path_name(words->items[0]), "apt") && text_is(verb, "upgrade"))
        words_add(k->c->arena, &argv, "--with-new-pkgs");
    return !text_in(verb, WORDS("install", "remove", "purge", "autoremove", "upgrade", "dist-upgrade",
                                "full-upgrade")) ||
           ask(k, arena_printf(k->c->arena, "as things are now, apt's %s", verb),
               words_argv(k->c->arena, &argv), false);
}

static const struct {
    const char *const *programs;
    bool (*ask)(struct asking *k, const struct words *words);
} subjects[] = {
    {WORDS("kill"), ask_of_kill},
    {WORDS("nft"), ask_of_nft},
    {WORDS("iptables", "ip6tables"), ask_of_iptables},
    {WORDS("ufw"), ask_of_ufw},
    {WORDS("apt", "apt-get"), ask_of_apt},
};

bool forecast_add(struct call *c, const struct host *host, const struct sketch *sketch, json_t *change)
{
    struct asking k = {c, host, change};

    EACH (one, sketch)
        for (size_t at = 0; at < COUNT(subjects); at++)
            if (text_in(path_name(one->words.items[0]), subjects[at].programs) &&
                !subjects[at].ask(&k, &one->words))
                return false;
    return true;
}

static unsigned area_named(const char *name)
{
    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        if (text_is(area->name, name))
            return area_bit(area);
    return 0;
}

unsigned areas_of_paths(struct arena *a, const struct words *paths)
{
    unsigned areas = 0;

    EACH (path, paths) {
        const struct lockout_risk *risk = **path == '/' ? lockout_of_file(a, path_clean(a, *path)) : NULL;

        areas |= risk ? area_named(risk->what) : 0;
    }
    return areas;
}

static unsigned areas_of_program(struct arena *a, const struct words *words)
{
    const char *program = path_name(words->items[0]);
    unsigned areas = 0;

    if (text_matches_any(program, WORDS("nft", "iptables*", "ip6tables*", "ufw", "firewall-cmd", "ipset")))
        return area_named("firewall");
    if (text_in(program, WORDS("ip", "ifconfig", "route", "ifup", "ifdown", "nmcli", "netplan", "networkctl",
                               "ethtool", "tc")))
        return area_named("network");
    if (!text_in(program, WORDS("systemctl", "service", "pkill", "killall")))
        return 0;
    EACH (word, words) {
        const struct lockout_area *area =
            lockout_of_unit(strchr(*word, '.') ? *word : arena_printf(a, "%s.service", *word));

        areas |= area ? area_bit(area) : 0;
    }
    return areas;
}

unsigned forecast_areas(struct arena *a, const struct sketch *sketch)
{
    unsigned areas = areas_of_paths(a, &sketch->words) | areas_of_paths(a, &sketch->written);

    EACH (one, sketch)
        areas |= areas_of_program(a, &one->words);
    return areas;
}
