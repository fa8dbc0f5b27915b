/* What the user's SSH config names. */
#include "base/formats/path.h"
#include "base/lookup.h"
#include "base/system/environment.h"
#include "base/system/fs.h"
#include "transport/shell/ssh.h"

#define INCLUDE_DEPTH 16

struct reading {
    struct arena *arena;
    struct word_set read, files, aliases;
    struct word_set commands; /* the lines that run a program or use a variable */
};

/* Splits at blanks and `=`, except between double quotes. */
static struct words config_words(struct arena *a, const char *line)
{
    struct words words = {0};

    while (*(line += strspn(line, " \t\r=")) && *line != '#') {
        bool quoted = *line == '"';
        size_t length = strcspn(line + quoted, quoted ? "\"" : " \t\r=");

        words_add(a, &words, arena_strndup(a, line + quoted, length));
        line += quoted + length;
        line += quoted && *line;
    }
    return words;
}

/* Tokens such as %h differ by host, so they become wildcards. */
static const char *named_file(struct arena *a, const char *word, const char *base)
{
    struct buf path = {a};

    for (; *word; word++)
        if (*word != '%' || !word[1])
            buf_char(&path, *word);
        else
            buf_add(&path, *++word == 'd' ? fs_home(a) : *word == '%' ? "%" : "*");
    return fs_absolute(a, buf_text(&path), base);
}

/* Each file once, since two that include each other would be read without end. */
static void follow_config(struct reading *r, const char *file, const char *base, int depth)
{
    static const char *const keys[] = {"include",
                                       "identityfile",
                                       "certificatefile",
                                       "userknownhostsfile",
                                       "globalknownhostsfile",
                                       "revokedhostkeys",
                                       NULL};
    struct arena *a = r->arena;
    struct bytes text;

    if (depth > INCLUDE_DEPTH || !set_add(a, &r->read, path_join(a, base, file)) ||
        fs_read(a, file, 4 * MIB, &text) < 0)
        return;
    struct words lines = bytes_split(a, text, '\n');
    EACH (line, &lines) {
        struct words words = config_words(a, text_after_bom(*line));
        const char *key = words.count ? text_lower(a, words.items[0]) : "";

        if (words.count && (strchr(*line, '$') || text_matches_any(key, WORDS("*command", "match", "sendenv"))))
            set_add(a, &r->commands, *line);
        for (size_t i = 1; i < words.count && text_is(key, "host"); i++)
            if (!strpbrk(words.items[i], "*?!"))
                set_add(a, &r->aliases, words.items[i]);
        for (size_t i = 1; i < words.count && text_in(key, keys); i++) {
            const char *named = named_file(a, words.items[i], base);
            struct words included = text_is(key, "include") ? fs_glob(a, "/", named) : (struct words){0};

            set_add(a, &r->files, named);
            EACH (other, &included)
                follow_config(r, *other, base, depth + 1);
        }
    }
}

void ssh_trusted_files(struct arena *a, const struct hosts *hosts, struct words *files)
{
    const char *own = fs_absolute(a, "~/.ssh", NULL);
    struct reading r = {a};

    words_add_all(a, files,
                  WORDS(own, "/etc/ssh/ssh_config", "/etc/ssh/ssh_config.d", "/etc/ssh/ssh_known_hosts",
                        "/etc/ssh/ssh_known_hosts2"));
    follow_config(&r, "/etc/ssh/ssh_config", "/etc/ssh", 0);
    follow_config(&r, path_join(a, own, "config"), own, 0);
    EACH (host, hosts)
        if (host->ssh_config)
            follow_config(&r, host->ssh_config, own, 0);
    words_extend(a, files, &r.files.words);
}

const char *const *ssh_environment(struct arena *a, const struct host *host)
{
    const char *own = fs_absolute(a, "~/.ssh", NULL);
    struct reading r = {a};

    follow_config(&r, host->ssh_config ? host->ssh_config : path_join(a, own, "config"), own, 0);
    if (!host->ssh_config)
        follow_config(&r, "/etc/ssh/ssh_config", "/etc/ssh", 0);
    EACH (option, &host->ssh_extra)
        set_add(a, &r.commands, *option);
    return environment_for(a, words_join(a, &r.commands.words, "\n"));
}

struct words ssh_aliases(struct arena *a, const char *config)
{
    struct reading r = {a};

    follow_config(&r, config, fs_absolute(a, "~/.ssh", NULL), 0);
    return r.aliases.words;
}
