#include "transport/files/many_files.h"

#include "base/digest.h"
#include "base/formats/path.h"
#include "base/lookup.h"

static bool ask(const struct file_view *l, const char *script, const char *const first[],
                const struct words *names, struct output *ret)
{
    struct arena *a = l->w->arena;
    struct words argv = words_of(a, WORDS(l->elevated ? "sudo" : "", l->folder ? l->folder : "/"));

    words_add_all(a, &argv, first);
    words_extend(a, &argv, names);
    struct command command = {words_argv(a, &argv), script};
    return l->run ? l->run(l->context, &command, ret) : host_run(l->w, l->host, &command, ret);
}

static bool fail_too_many(const struct file_view *l, const char *what)
{
    return fail(l->w, ERR_INVALID_ARGUMENT,
                "%s on %s stands for more than 20,000 files, too many to judge." NEXT "Name fewer at a time.",
                what, l->host->name);
}

static bool check_rights(const struct file_view *l, const char *program, const struct output *said)
{
    if (said->status == 126 || said->status == 127)
        return host_fail(l->w, l->host, program, said);
    /* Even root is kept from parts of /proc and /sys, and then so is the reader. */
    struct words complaints = text_split(l->w->arena, l->elevated ? said->err.data : "", "\n");
    EACH (complaint, &complaints)
        if (strstr(*complaint, "Permission denied") &&
            !text_matches_any(*complaint, WORDS("*'/proc/*", "*'/sys/*")))
            return fail(l->w, ERR_FAILED,
                        "opsgate cannot see what sudo would read on %s: %s" NEXT
                        "Set sudo: true for this host.",
                        l->host->name, *complaint);
    return true;
}

bool files_expand(const struct file_view *l, const struct words *globs, struct words *ret)
{
    struct output said;
    size_t at = 0, total = 0;

    if (!ask(l, files_expand_sh, WORDS(NULL), globs, &said))
        return false;
    struct words names = bytes_split(l->w->arena, said.out, '\0');
    EACH (name, &names) {
        if (at == globs->count)
            break;
        if (++total > MANY_FILES_LIMIT + globs->count)
            return fail_too_many(l, globs->items[at]);
        if (!**name)
            at++;
        else if (!text_is(*name, globs->items[at]))
            words_add(l->w->arena, &ret[at], *name);
    }
    return at == globs->count || host_fail(l->w, l->host, "The shell", &said);
}

bool files_walk(const struct file_view *l, const char *folder, bool follow_links, struct words *ret)
{
    struct output said;

    if (!ask(l, files_walk_sh, WORDS(follow_links ? "-L" : "-H", folder), &(struct words){0}, &said))
        return false;
    *ret = bytes_split(l->w->arena, said.out, '\0');
    if (said.truncated || ret->count > MANY_FILES_LIMIT)
        return fail_too_many(l, folder);
    /* 1 is for what could not be entered. Anything else may have cut the list short. */
    return said.status > 1 ? host_fail(l->w, l->host, "find", &said) : check_rights(l, "find", &said);
}

bool files_resolve(const struct file_view *l, const struct words *paths, struct words *ret)
{
    struct output said;

    *ret = (struct words){0};
    for (const char *const *script = WORDS(files_resolve_at_once_sh, files_resolve_singly_sh);
         *script && ret->count != paths->count; script++) {
        if (!ask(l, *script, WORDS(NULL), paths, &said))
            return false;
        *ret = said.status ? (struct words){0} : bytes_split(l->w->arena, said.out, '\0');
    }
    if (ret->count != paths->count)
        return host_fail(l->w, l->host, "readlink", &said);
    for (size_t i = 0; i < ret->count; i++) {
        if (*ret->items[i] != '/' || strchr(ret->items[i], '\n') || strchr(paths->items[i], '\n'))
            return fail(l->w, ERR_FAILED,
                        "%s on %s does not resolve to a plain path." NEXT "Leave that file out.",
                        paths->items[i], l->host->name);
        ret->items[i] = path_clean(l->w->arena, ret->items[i]);
    }
    return true;
}

bool files_stat(const struct file_view *l, const struct words *paths, json_t **ret)
{
    struct arena *a = l->w->arena;
    struct word_set names = {0};
    struct output said;

    EACH (path, paths)
        for (const char *name = *path; set_add(a, &names, name);)
            name = path_parent(a, name);
    if (!ask(l, files_stat_sh, WORDS(NULL), &names.words, &said) || !check_rights(l, "stat", &said))
        return false;
    struct words lines = text_split(a, said.out.data, "\n");
    *ret = new_object(a);
    EACH (line, &lines) {
        const char *size = strchr(*line, ' '), *id = size ? strchr(size + 1, ' ') : NULL;
        const char *name = strstr(*line, " /");

        if (id && name > id)
            json_object_set_new_nocheck(*ret, name + 1,
                                        json_pack("{sIsIss%}", "mode", (json_int_t)strtoul(*line, NULL, 16),
                                                  "size", (json_int_t)text_int(size + 1), "id", id + 1,
                                                  (size_t)(name - id - 1)));
    }
    return (get(*ret, "/") && !said.truncated) || host_fail(l->w, l->host, "stat", &said);
}

/* A random way to spell the root, so that no file's content can pass for the heading of another. */
static const char *unguessable_root(struct arena *a)
{
    struct buf root = {a};

    for (const char *digit = random_hex(a, 24); *digit; digit++)
        buf_add(&root, *digit & 1 ? "/." : "//.");
    return buf_text(&root);
}

bool files_sample(const struct file_view *l, const struct words *paths, size_t limit, bool from_end,
                  struct bytes *ret)
{
    struct arena *a = l->w->arena;
    const char *root = unguessable_root(a), *program = from_end ? "tail" : "head";
    struct bytes mark = bytes_of(arena_printf(a, "==> %s", root));
    struct words spelt = {0};
    struct output said;

    EACH (path, paths)
        words_addf(a, &spelt, "%s%s", root, *path);
    if (!ask(l, files_sample_sh, WORDS(program, arena_printf(a, "%zu", limit)), &spelt, &said) ||
        !check_rights(l, program, &said))
        return false;
    /* 123 is for a file that could not be read. Anything else may have cut the list short. */
    if (said.truncated || (said.status && said.status != 123))
        return host_fail(l->w, l->host, "Searching the files for secrets",
                         &(struct output){said.status, bytes_of(""), said.err});
    const char *end = said.out.data + said.out.length,
               *at = memmem(said.out.data, said.out.length, mark.data, mark.length);
    for (size_t i = 0; i < spelt.count; i++) {
        const char *heading = arena_printf(a, "==> %s <==\n", spelt.items[i]);
        const char *content = at ? text_after(at, heading) : NULL;

        ret[i] = bytes_of("");
        if (!content)
            continue;
        at = memmem(content, (size_t)(end - content), mark.data, mark.length);
        size_t length = (size_t)((at ? at : end) - content);
        /* A line break parts each heading from the file before it. */
        ret[i] = (struct bytes){content, length - (at && length)};
    }
    return !at || fail(l->w, ERR_FAILED,
                       "%s on %s printed a file's name in a form that opsgate cannot read." NEXT
                       "Leave out the files with unusual names.",
                       program, l->host->name);
}
