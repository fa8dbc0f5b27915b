/* A rehearsal as the approver sees it. Nobody else does, since the command may have read secrets. */
#include "base/formats/path.h"
#include "gate/tool/paths.h"
#include "host/rehearsal/rehearsal.h"
#include "redact/redact.h"

#define ROWS_LIMIT 100
#define NAMES_LIMIT 2000
#define OUTPUT_SHOWN 4000

static const char *const noise[] = {
    "/var/cache",
    "/var/log",
    "/var/backups",
    "/var/lib/apt",
    "/var/lib/dpkg",
    "/var/lib/rpm",
    "/var/lib/dnf",
    "/var/lib/zypp",
    "/var/lib/ucf",
    "/var/lib/systemd",
    "/usr/share/doc",
    "/usr/share/man",
    "/usr/share/locale",
    "/etc/ld.so.cache",
    "/etc/*-",
    "*.lock",
    "*/__pycache__",
    "*/.cache",
    NULL,
};

static const char *action_of(const struct file_effect *effect)
{
    return !effect->before ? "create" : effect->after ? "modify" : "delete";
}

/* A log that goes or shrinks is what the command is for. */
static bool is_noise(const struct file_effect *effect)
{
    bool loses = effect->before && (!effect->after || effect->after->size < effect->before->size);

    return path_covered_by(effect->path, noise) &&
           !(loses && path_covered_by(effect->path, WORDS("/var/log", "/var/backups")));
}

static bool may_show(struct call *c, const struct path_state *state)
{
    if (!state)
        return true;
    enum exposure exposure = path_exposure(
        c->arena, c->config, &(struct file_info){state->path, true, .mode = S_IFREG | state->mode});
    return state->type == 'f' && (state->text || !state->size) &&
           (exposure == EXPOSURE_READABLE || (exposure == EXPOSURE_OUTSIDE && c->config->outside_asks));
}

static struct bytes text_of(const struct path_state *state)
{
    return bytes_of(state && state->text ? state->text : "");
}

/* A name or a link's target is the command's to choose, and so may hold anything that it has read. */
static const char *masked(struct call *c, const char *text)
{
    return text ? redact(c->arena, bytes_of(text)).data : NULL;
}

static json_t *add_row(struct call *c, const struct file_effect *effect)
{
    const struct path_state *either = effect->after ? effect->after : effect->before;
    json_t *row = plan_change(c, action_of(effect),
                              either->type == 'd'   ? "directory"
                              : either->type == 'l' ? "link"
                                                    : "file",
                              masked(c, effect->path));
    bool is_rewritten = !effect->before || !effect->after || !text_is(effect->before->sum, effect->after->sum);

    put_text(row, "before", masked(c, state_text(c->arena, effect->before)));
    put_text(row, "after", masked(c, state_text(c->arena, effect->after)));
    if (either->type != 'f' || !is_rewritten)
        return row;
    if (may_show(c, effect->before) && may_show(c, effect->after))
        plan_diff(c, row,
                  &(struct edit){masked(c, effect->path), text_of(effect->before), text_of(effect->after)});
    else
        put_text(row, "content", "Not shown: it is a secret, outside files.readable, large, or no text.");
    return row;
}

struct folding {
    struct call *c;
    size_t names;
};

static void fold_into(struct folding *f, json_t *row, const struct file_effect *effect)
{
    put_int(row, "file_count", get_int(row, "file_count") + 1);
    if (f->names++ < NAMES_LIMIT)
        push_text(put_array(row, "files"),
                  arena_printf(f->c->arena, "%s %s", action_of(effect), masked(f->c, effect->path)));
}

static void show_effects(struct call *c, const struct effects *effects)
{
    struct arena *a = c->arena;
    struct folding folding = {c};
    struct effects noisy = {0};
    struct word_set noisy_folders = {0};
    json_t *gone = new_object(a), *more = NULL;
    size_t rows = 0;

    EACH (effect, effects) {
        json_t *row = effect->after ? NULL : get(gone, path_parent(a, effect->path));

        if (row) {
            fold_into(&folding, row, effect);
        } else if (is_noise(effect)) {
            *PUSH(a, &noisy) = *effect;
            continue;
        } else if (rows++ < ROWS_LIMIT) {
            row = add_row(c, effect);
        } else {
            more = more ? more : plan_change(c, "modify", "files", "further files");
            fold_into(&folding, more, effect);
        }
        if (row && !effect->after && effect->before->type == 'd')
            put(gone, effect->path, row);
    }
    if (!noisy.count)
        return;
    json_t *row = plan_change(c, "modify", "files", "caches, locks, logs and package records");
    /* Few enough to name, so that nothing can hide among them. */
    EACH (effect, &noisy)
        set_add(a, &noisy_folders, masked(c, noisy.count <= 20 ? effect->path : path_parent(a, effect->path)));
    put_int(row, "file_count", (int64_t)noisy.count);
    noisy_folders.words.count = MIN(noisy_folders.words.count, ROWS_LIMIT);
    put_words(row, noisy.count <= 20 ? "files" : "folders", &noisy_folders.words);
}

static const char *verdict_of(struct arena *a, const struct rehearsal *r)
{
    size_t count = r->effects.count;

    if (r->cut_short)
        return arena_printf(a,
                            "It was cut short: %s. What it would change is not known; below is only what it "
                            "had changed by then.",
                            r->cut_short);
    if (r->status)
        return arena_printf(a,
                            "It ended with status %d. That may be for want of the network, a service or a "
                            "right, so the real run "
                            "may change more than is shown below.",
                            r->status);
    return count ? arena_printf(a, "It ended with status 0, and changed %zu path%s.", count, plural(count))
                 : "It ended with status 0, and changed no file.";
}

void rehearsal_show(struct call *c, const struct rehearsal *r, json_t *change)
{
    struct arena *a = c->arena;
    struct words called = {0};

    if (r->cannot) {
        put_printf(change, "rehearsal", "None, and nothing was run: %s%s", masked(c, r->cannot),
                   text_ends(r->cannot, ".") ? "" : ".");
        return;
    }
    put_text(change, "rehearsal", masked(c, verdict_of(a, r)));
    const char *output = masked(c, r->output);
    if (*output)
        put_printf(change, "output", "%.*s%s", OUTPUT_SHOWN, output,
                   strlen(output) > OUTPUT_SHOWN ? "[cut]" : "");
    if (r->cut_short || r->status)
        plan_warn(c, "The rehearsal did not succeed, so it does not tell what the command would change.");
    EACH (line, &r->called)
        if (called.count < ROWS_LIMIT)
            words_add_once(a, &called, arena_printf(a, "%.300s", masked(c, *line)));
    if (called.count)
        plan_warn(c, "It would also run, not rehearsed: %s", words_join(a, &called, "; "));
    if (r->unseen.count)
        plan_warn(c, "These filesystems were empty and read-only in the rehearsal: %s.",
                  words_join(a, &r->unseen, ", "));
    plan_warn(c, "A rehearsal shows only files outside /run and /dev. It had no network, services, devices or "
                 "other processes, "
                 "and a command can behave otherwise with them.");
    show_effects(c, &r->effects);
}
