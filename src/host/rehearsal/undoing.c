/* The files that a rehearsal named: saved before the real run, compared after it, and put back by plan_undo. */
#include "base/digest.h"
#include "base/formats/path.h"
#include "base/formats/utf8.h"
#include "host/files/system_paths.h"
#include "host/rehearsal/rehearsal.h"
#include "transport/files/many_files.h"

#define SAVED_LIMIT (16 * MIB)
#define TAR_BYTES_A_FILE 2048
#define TAR_MS 300000
#define NAMED_AT_MOST 10
#define CHANGES_SHOWN 200
#define ONLY_FILES "What the command does beyond those files stays."

/* Others write these all the time, and their lines must not be lost to an undo. */
static bool is_passing(const struct file_effect *effect)
{
    return path_within(effect->path, "/var/cache") ||
           (path_within(effect->path, "/var/log") && effect->before && effect->after &&
            effect->after->size >= effect->before->size && effect->after->mode == effect->before->mode &&
            text_is(effect->after->ids, effect->before->ids));
}

static const char *why_no_undo(const struct rehearsal *r)
{
    if (r->cannot || r->cut_short || r->status)
        return "Without a rehearsal that succeeds, opsgate cannot know what the command changes.";
    if (ANY(effect, &r->effects, path_is_live_data(effect->path)))
        return "It changes the files of a database or of a guest's disk, which cannot be put back while those "
               "run.";
    if (ANY(effect, &r->effects, !utf8_valid(bytes_of(effect->path))))
        return "It changes a file whose name is no text.";
    return ALL(effect, &r->effects, is_passing(effect)) ? "The rehearsal found no file to put back." : NULL;
}

json_t *rehearsal_notes(struct arena *a, const struct rehearsal *r)
{
    json_t *notes = new_object(a), *files = put_object(notes, "files");

    put_bool(notes, "complete", !why_no_undo(r));
    EACH (effect, &r->effects)
        if (!is_passing(effect) && utf8_valid(bytes_of(effect->path)) &&
            json_object_size(files) < REHEARSED_FILES_LIMIT)
            put_text(files, effect->path, state_key(a, effect->after));
    return notes;
}

struct words rehearsal_paths(struct arena *a, const json_t *notes)
{
    struct words paths = {0};

    EACH_MEMBER (path, state, get(notes, "files"))
        words_add(a, &paths, path);
    return paths;
}

static const char *first_few(struct arena *a, struct words words)
{
    size_t more = words.count - MIN(words.count, NAMED_AT_MOST);

    words.count -= more;
    return arena_printf(a, "%s%s", words_join(a, &words, ", "),
                        more ? arena_printf(a, " and %zu more", more) : "");
}

static int by_size(const void *one, const void *other)
{
    int64_t first = (*(struct path_state *const *)one)->size,
            second = (*(struct path_state *const *)other)->size;

    return (first > second) - (first < second);
}

/* The smallest first, so that as many as can be are saved. A socket or a device cannot be. */
static struct words choose_saved(struct arena *a, struct path_states *states, struct words *ret_unsaved)
{
    struct words saved = {0};
    size_t used = 0;

    SORT(states, by_size);
    EACH (each, states) {
        size_t size = (*each)->type == 'f' ? (size_t)(*each)->size : 0;
        bool fits = strchr("fdl", (*each)->type) && used + size <= SAVED_LIMIT;

        used += fits ? size : 0;
        words_add(a, fits ? &saved : ret_unsaved, (*each)->path);
    }
    words_sort(&saved);
    return saved;
}

static void promise(struct call *c, const char *command, const struct words *unsaved)
{
    const char *how = arena_printf(
        c->arena, "plan_undo puts back the files that the rehearsal named%s. " ONLY_FILES,
        unsaved->count ? arena_printf(c->arena, ", but for these, since at most 16 MiB are saved: %s",
                                      first_few(c->arena, *unsaved))
                       : "");

    put_text(plan_undo(c, "execute_ssh", how), "command", command);
}

void rehearsal_promise_undo(struct call *c, const struct rehearsal *r, const char *command)
{
    struct path_states before = {0};
    struct words unsaved = {0};

    if (why_no_undo(r)) {
        plan_no_undo(c, why_no_undo(r));
        return;
    }
    EACH (effect, &r->effects)
        if (effect->before && !is_passing(effect))
            *PUSH(c->arena, &before) = (struct path_state *)effect->before;
    choose_saved(c->arena, &before, &unsaved);
    promise(c, command, &unsaved);
}

static json_t *keys_of(struct arena *a, const struct words *paths, const struct path_states *states)
{
    json_t *keys = new_object(a);

    EACH (path, paths)
        put_text(keys, *path, state_key(a, lookup_find(&states->by_path, *path)));
    return keys;
}

bool rehearsal_save(struct call *c, const struct host *host, const json_t *notes, const char *command)
{
    struct arena *a = c->arena;
    struct words paths = rehearsal_paths(a, notes), unsaved = {0};
    struct output packed = {.out = bytes_of("")};
    struct path_states states;

    if (!get_bool(notes, "complete"))
        return true;
    if (!states_look(c->w, host, &paths, &states))
        return false;
    struct words saved = choose_saved(a, &states, &unsaved);
    if (saved.count &&
        !host_must(c->w, host,
                   &(struct command){WORDS("tar", "-cf", "-", "-P", "--numeric-owner", "--acls", "--xattrs",
                                           "--xattrs-include=*", "--hard-dereference", "--no-recursion",
                                           "--null", "-T", "-"),
                                     .input = paths_as_input(a, &saved), .timeout_ms = TAR_MS,
                                     .limit = 2 * SAVED_LIMIT + saved.count * TAR_BYTES_A_FILE},
                   &packed))
        return fail(c->w, ERR_FAILED,
                    "The files that the undo needs could not be saved, so nothing was run. %s" NEXT "%s",
                    c->w->failure.message, c->w->failure.hint);
    promise(c, command, &unsaved);
    json_t *kept = plan_save(c);
    put(kept, "files", keys_of(a, &paths, &states));
    EACH (path, &unsaved)
        json_object_del(get(kept, "files"), *path);
    put_words(kept, "unsaved", &unsaved);
    put_text(kept, "tar", base64_of(a, packed.out));
    return true;
}

static const char *difference(const char *rehearsed, const char *real)
{
    if (text_is(real, "absent"))
        return "it is absent";
    if (text_is(rehearsed, "absent"))
        return "it is still there";
    size_t head = (size_t)(strchr(strchr(strchr(real, ' ') + 1, ' ') + 1, ' ') - real);
    return strncmp(rehearsed, real, head + 1) != 0 ? "its kind, mode or owner differs" : "its content differs";
}

void rehearsal_compare(struct call *c, const struct host *host, const json_t *notes)
{
    struct work aside = work_for_cleanup(c->w);
    struct words paths = rehearsal_paths(c->arena, notes), differing = {0};
    struct path_states states;

    if (!get_bool(notes, "complete"))
        return;
    if (!states_look(&aside, host, &paths, &states)) {
        note(c, "Its effect was not compared with the rehearsal's. %s", aside.failure.message);
        return;
    }
    json_t *left = keys_of(c->arena, &paths, &states);
    put(plan_save(c), "left", left);
    EACH_MEMBER (path, rehearsed, get(notes, "files"))
        if (!json_equal(rehearsed, get(left, path)))
            words_addf(c->arena, &differing, "%s (%s)", path,
                       difference(json_string_value(rehearsed), get_text(left, path)));
    put_bool(c->result, "as_rehearsed", !differing.count);
    if (differing.count)
        note(c, "The effect differs from the rehearsal's for %s. It may have changed other files too.",
             first_few(c->arena, differing));
}

/* tar and rm would follow a link that has taken a folder's place since. */
static bool check_folders(struct call *c, const struct putting_back *p, const struct words *paths)
{
    struct word_set folders = {0}, put_back = set_of(c->arena, &p->to_remove);
    struct words real;

    EACH (path, paths)
        set_add(c->arena, &folders, path_parent(c->arena, *path));
    if (!files_resolve(&(struct file_view){c->w, p->host}, &folders.words, &real))
        return false;
    for (size_t at = 0; at < real.count; at++) {
        const char *folder = folders.words.items[at], *above = folder;

        while (above[1] && !set_has(&put_back, above))
            above = path_parent(c->arena, above);
        if (!text_is(real.items[at], folder) && !above[1])
            plan_block(c, "%s has become a link to %s since.", folder, real.items[at]);
    }
    return true;
}

bool put_back_plan(struct call *c, struct putting_back *p)
{
    struct arena *a = c->arena;
    struct words paths = rehearsal_paths(a, c->restore), unsaved = get_words(a, c->restore, "unsaved"),
                 later = {0};
    struct path_states states;

    if (!states_look(c->w, p->host, &paths, &states))
        return false;
    const json_t *now = keys_of(a, &paths, &states), *left = get(c->restore, "left");
    words_sort(&paths);
    EACH (path, &paths) {
        const char *wanted = get_text(get(c->restore, "files"), *path), *found = get_text(now, *path);

        if (text_is(wanted, found))
            continue;
        words_add(a, &p->differing, *path);
        if (*found != 'a' && *wanted != *found)
            words_add(a, &p->to_remove, *path);
        if (left && !text_is(found, get_text(left, *path)))
            words_add(a, &later, *path);
        if (p->differing.count <= CHANGES_SHOWN)
            put_text(plan_change(c,
                                 *found == 'a'    ? "create"
                                 : *wanted == 'a' ? "delete"
                                                  : "modify",
                                 "path", *path),
                     "before", state_text(a, lookup_find(&states.by_path, *path)));
    }
    plan_describe(c, "Put back %zu path%s on %s as before the command.", p->differing.count,
                  plural(p->differing.count), p->host->name);
    plan_rests_on(c, "the files", json_canonical(a, now));
    plan_no_undo(c, "Run the command again instead.");
    plan_warn(c, ONLY_FILES " No service is reloaded.");
    if (unsaved.count)
        plan_warn(c, "These were too large to save, and are not put back: %s.", first_few(a, unsaved));
    if (later.count)
        plan_warn(c, "These have changed again since, and that is lost too: %s.", first_few(a, later));
    if (!p->differing.count)
        plan_nothing_to_do(
            c, "The files on %s are as they were before that command.%s", p->host->name,
            unsaved.count ? arena_printf(a, " These were too large to save: %s.", first_few(a, unsaved)) : "");
    return check_folders(c, p, &p->differing) && rehearsal_name_targets(c, p->host, &p->differing);
}

bool put_back_run(struct call *c, const struct putting_back *p)
{
    struct arena *a = c->arena;
    struct bytes packed = base64_decode(a, get_text(c->restore, "tar"));
    struct words deepest_first = {0};

    for (size_t at = p->to_remove.count; at-- > 0;)
        words_add(a, &deepest_first, p->to_remove.items[at]);
    return host_must(c->w, p->host,
                     &(struct command){.script = files_take_away_sh,
                                       .input = paths_as_input(a, &deepest_first),
                                       .changes = true,
                                       .timeout_ms = TAR_MS,
                                       .name = "rm"},
                     NULL) &&
           (!packed.length ||
            host_must(c->w, p->host,
                      &(struct command){WORDS("tar", "-xpf", "-", "-P", "--numeric-owner", "--acls", "--xattrs",
                                              "--xattrs-include=*"),
                                        .input = packed, .changes = true, .timeout_ms = TAR_MS},
                      NULL));
}

bool put_back_verify(struct call *c, const struct putting_back *p)
{
    struct words unsaved = get_words(c->arena, c->restore, "unsaved"), wrong = {0};
    struct path_states states;

    if (!states_look(c->w, p->host, &p->differing, &states))
        return fail(c->w, ERR_OUTCOME_UNKNOWN,
                    "The files were sent, but could not be checked. %s" NEXT "Look at them with file_list.",
                    c->w->failure.message);
    EACH (path, &p->differing)
        if (!text_is(state_key(c->arena, lookup_find(&states.by_path, *path)),
                     get_text(get(c->restore, "files"), *path)))
            words_add(c->arena, &wrong, *path);
    if (unsaved.count)
        note(c, "These were too large to save, and were not put back: %s.", first_few(c->arena, unsaved));
    say(c, "Put back %zu path%s on %s. " ONLY_FILES, p->differing.count, plural(p->differing.count),
        p->host->name);
    return !wrong.count || fail(c->w, ERR_FAILED,
                                "The others were put back, but these are not as they were: %s." NEXT
                                "A new folder stays while something else is in it. file_list shows them.",
                                first_few(c->arena, wrong));
}
