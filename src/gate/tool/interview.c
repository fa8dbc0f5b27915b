#include "gate/tool/interview.h"

#include "base/formats/path.h"
#include "base/formats/utf8.h"
#include "base/system/fs.h"
#include "config/secret.h"

#include <sys/stat.h>

void interview_tell(struct interview *i, const char *format, ...)
{
    i->show(i, FORMATTED(i->arena, format));
}

const json_t *interview_flag(struct interview *i, const char *name)
{
    if (name)
        json_object_del(i->unused, name);
    return name ? get(i->flags, name) : NULL;
}

static const char *spelt(struct interview *i, const char *flag)
{
    return arena_printf(i->arena, "--%s", text_swap(i->arena, flag, "_", '-'));
}

static const char *problem_with(struct arena *a, const struct query *query, struct words *answers)
{
    if (query->required && !answers->count)
        return "is needed";
    EACH (answer, answers) {
        *answer = text_trim(a, *answer);
        const char *problem = !**answer ? "has an empty part"
                              : !utf8_valid(bytes_of(*answer)) || utf8_has_hidden(*answer)
                                  ? "holds a control or invisible character"
                              : query->check ? query->check(a, keep(a, json_text(*answer)))
                                             : NULL;
        if (problem)
            return problem;
    }
    return NULL;
}

static bool take_answers(struct interview *i, const struct query *query, const char *separators,
                         struct words *ret)
{
    struct arena *a = i->arena;
    const json_t *given = interview_flag(i, query->flag);
    const char *typed, *problem;

    if (given || !i->read) {
        *ret = json_is_array(given)
                   ? get_words(a, i->flags, query->flag)
                   : text_split(a, given ? json_string_value(given) : query->preset, separators);
        return !(problem = problem_with(a, query, ret)) ||
               fail(i->w, ERR_INVALID_ARGUMENT, "%s %s." NEXT "See `opsgate init --help`.",
                    spelt(i, query->flag), problem);
    }
    const char *prompt =
        query->required ? arena_printf(a, "%s: ", query->prompt)
                        : arena_printf(a, "%s [%s]: ", query->prompt, query->preset ? query->preset : "none");
    while (i->read(i, prompt, false, &typed)) {
        *ret = text_split(a, !*typed ? query->preset : strcasecmp(typed, "none") ? typed : NULL, separators);
        if (!(problem = problem_with(a, query, ret)))
            return true;
        interview_tell(i, "The answer %s.", problem);
    }
    return false;
}

bool interview_text(struct interview *i, struct query query, const char **ret)
{
    struct words answers = {0};
    bool taken = take_answers(i, &query, "", &answers);

    *ret = answers.count ? answers.items[0] : NULL;
    return taken;
}

bool interview_list(struct interview *i, struct query query, struct words *ret)
{
    return take_answers(i, &query, ",", ret);
}

bool interview_yes(struct interview *i, const char *prompt, bool *answer)
{
    const char *typed;

    prompt = arena_printf(i->arena, "%s %s ", prompt, *answer ? "[Y/n]" : "[y/N]");
    while (i->read) {
        if (!i->read(i, prompt, false, &typed))
            return false;
        typed = text_lower(i->arena, typed);
        if (!text_in(typed, WORDS("", "y", "yes", "n", "no")))
            continue;
        *answer = *typed ? *typed == 'y' : *answer;
        break;
    }
    return true;
}

bool interview_secret(struct interview *i, const char *flag, const char *prompt, const char **ret)
{
    const char *file = json_string_value(interview_flag(i, flag));

    if (file)
        return secret_read_file(i->w, text_is(file, "-") ? "/dev/stdin" : fs_absolute(i->arena, file, NULL),
                                ret);
    if (!i->read)
        return fail(i->w, ERR_INVALID_ARGUMENT,
                    "%s is needed." NEXT "Name a file that holds the secret, or - for standard input.",
                    spelt(i, flag));
    while (i->read(i, arena_printf(i->arena, "%s (not shown): ", prompt), true, ret)) {
        if (**ret && !utf8_has_hidden(*ret))
            return true;
        interview_tell(i, "That was empty, or held a control character.");
    }
    return false;
}

bool interview_protect(struct interview *i, const char *kind, struct query query)
{
    struct words names;

    query.flag = arena_printf(i->arena, "protect_%s", kind);
    if (!interview_list(i, query, &names))
        return false;
    /* "a b" as one name would protect neither. */
    if (!text_is(kind, "paths"))
        names = text_split(i->arena, words_join(i->arena, &names, " "), " ");
    if (names.count)
        put_words(interview_section(i, "protected", "Never changed, whoever approves. Names or globs."), kind,
                  &names);
    return true;
}

bool interview_trust(struct interview *i, const struct unknown_key *s)
{
    const char *typed;

    if (words_have(&s->vouched, s->fingerprint))
        return true;
    if (s->vouched.count)
        return fail(i->w, ERR_PRECONDITION_FAILED,
                    "The fingerprint of %s is %s, which is not what %s gives." NEXT "That may be an attack. %s",
                    s->what, s->fingerprint, spelt(i, s->flag), s->how_to_check);
    if (!i->read)
        return fail(i->w, ERR_PRECONDITION_FAILED,
                    "Nobody has confirmed %s, whose fingerprint is %s." NEXT "%s Then give it with %s.",
                    s->what, s->fingerprint, s->how_to_check, spelt(i, s->flag));
    interview_tell(i, "The fingerprint of %s is\n  %s\n%s", s->what, s->fingerprint, s->how_to_check);
    do {
        if (!i->read(i, "Is it the same? Type yes or no, or paste it: ", false, &typed))
            return false;
    } while (text_in(text_lower(i->arena, typed), WORDS("", "y")));
    return strcasecmp(typed, "yes") == 0 || text_is(typed, s->fingerprint) ||
           fail(i->w, ERR_PRECONDITION_FAILED, "You did not confirm %s." NEXT "It is not trusted.", s->what);
}

bool interview_go_on(struct interview *i)
{
    if (!i->read || work_stopped(i->w))
        return false;
    interview_tell(i, "%s\n%s", i->w->failure.message, i->w->failure.hint);
    work_clear_error(i->w);
    return true;
}

json_t *interview_section(struct interview *i, const char *key, const char *comment)
{
    put_text(i->comments, key, comment);
    return put_object(i->draft, key);
}

json_t *interview_host(struct interview *i, const char *name)
{
    return put_object(
        interview_section(i, "hosts",
                          "The machines that the model may look at, and ask to change. `local` is this one.\n"
                          "They are reached with ssh, by key, and must show a known host key."),
        name);
}

static bool holds_privately(struct arena *a, const char *path, const struct stat *seen, struct bytes content)
{
    struct bytes old;

    return S_ISREG(seen->st_mode) && !(seen->st_mode & 077) && seen->st_uid == geteuid() &&
           fs_read(a, path, MIB, &old) == 0 && bytes_equal(old, content);
}

/* An earlier config, kept as a backup, still needs the files that it names. */
const char *interview_save(struct interview *i, const char *name, const char *content)
{
    const char *first = path_join(i->arena, i->folder, name), *path = first;
    struct stat seen;

    for (int copy = 2; lstat(path, &seen) == 0; copy++) {
        if (holds_privately(i->arena, path, &seen, bytes_of(content)))
            return path;
        path = arena_printf(i->arena, "%s.%d", first, copy);
    }
    *PUSH(i->arena, &i->files) = (struct private_file){path, bytes_of(content)};
    return path;
}
