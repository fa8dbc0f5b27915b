#include "base/formats/path.h"
#include "host/files/file_edit.h"
#include "toolsets/storage/backends/md.h"

static void judge(struct call *c, const struct array_design *design)
{
    int64_t strip = design->strip_size;

    if (text_is_digits(design->name) || text_matches(design->name, "md[0-9]*") ||
        text_matches(design->name, "d[0-9]*"))
        plan_block(c, "mdadm reads %s as a device's number. Choose another name.", design->name);
    if (strip && (strip < 4 || (strip & (strip - 1))))
        plan_block(c, "On md, strip_size must be a power of two from 4 KiB up.");
}

/* sysfs and mdadm.conf write the same digits with different separators. */
static const char *digits_of(struct arena *a, const char *uuid)
{
    struct words parts = text_split(a, text_lower(a, uuid), ":-. ");

    return words_join(a, &parts, "");
}

static bool notes_array(struct arena *a, const char *entry, const char *uuid)
{
    struct words words = text_split(a, text_lower(a, entry), " \t\r\n");

    return ANY(word, &words,
               text_starts(*word, "uuid=") && text_is(words.items[0], "array") &&
                   text_is(digits_of(a, *word + strlen("uuid=")), digits_of(a, uuid)));
}

/* An entry goes on over the lines that start with a blank. */
static const char *without_array(struct arena *a, const char *text, const char *uuid)
{
    struct buf kept = {a};

    for (const char *at = text, *end; at && *at; at = end) {
        end = at;
        do {
            end += strcspn(end, "\n");
            end += *end == '\n';
        } while (*end == ' ' || *end == '\t');
        if (!notes_array(a, arena_strndup(a, at, (size_t)(end - at)), uuid))
            buf_append(&kept, at, (size_t)(end - at));
    }
    return text ? buf_text(&kept) : NULL;
}

/* `name` is NULL to forget the array. */
static bool note_for_boot(struct layout *layout, const char *name, const char *uuid)
{
    struct arena *a = layout->arena;
    struct file_edit config;

    if (!file_edit_load(layout->w, layout->host, md_config_file(layout), &config))
        return false;
    config.after = without_array(a, config.before, uuid);
    if (name)
        config.after =
            with_line_added(a, config.after, arena_printf(a, "ARRAY /dev/md/%s UUID=%s", name, uuid));
    return file_edit_save(layout->w, &config);
}

static bool note_new_array(struct layout *layout, const char *name)
{
    struct output said;

    if (!host_must(layout->w, layout->host,
                   &(struct command){
                       WORDS("mdadm", "--detail", "--export", path_join(layout->arena, "/dev/md", name))},
                   &said))
        return false;
    const char *uuid = text_value(layout->arena, said.out.data, "MD_UUID", '=');
    return uuid ? note_for_boot(layout, name, uuid)
                : fail(layout->w, ERR_FAILED, "mdadm shows no UUID for it." NEXT "Look at it with raid_list.");
}

/* --run answers mdadm's questions. --force starts a RAID 5 whole; else its first pass looks like a failure. */
static bool create(struct layout *layout, const struct array_design *design)
{
    struct arena *a = layout->arena;
    struct words argv =
        words_of(a, WORDS("mdadm", "--create", path_join(a, "/dev/md", design->name), "--run", "--force",
                          "--metadata=1.2", arena_printf(a, "--name=%s", design->name),
                          arena_printf(a, "--level=%s", design->level),
                          arena_printf(a, "--raid-devices=%zu", design->drives.count)));

    if (!text_is(design->level, "0"))
        words_add(a, &argv, "--bitmap=internal");
    if (design->strip_size)
        words_addf(a, &argv, "--chunk=%" PRId64, design->strip_size);
    EACH (drive, &design->drives)
        words_add(a, &argv, (*drive)->path);
    if (!layout_change(layout, words_argv(a, &argv)))
        return false;
    return note_new_array(layout, design->name) ||
           fail(layout->w, ERR_FAILED,
                "The array was made, but is not noted in %s. %s" NEXT
                "Add its line from `mdadm --detail --scan` there, or it may have another name after a reboot.",
                md_config_file(layout), layout->w->failure.message);
}

static bool set(struct layout *layout, const struct array *array, const char *file, const char *value)
{
    const char *path = arena_printf(layout->arena, "/sys/block/%s/md/%s", array->block->name, file);
    struct output said;

    return host_run(layout->w, layout->host,
                    &(struct command){WORDS("tee", path),
                                      .input = bytes_of(arena_printf(layout->arena, "%s\n", value)),
                                      .changes = true, .timeout_ms = 120000},
                    &said) &&
           (said.status == 0 ||
            host_fail(layout->w, layout->host, arena_printf(layout->arena, "Setting %s", file), &said));
}

static bool tune(struct layout *layout, const struct array *array, const json_t *tuning)
{
    EACH_MEMBER (name, value, tuning) {
        bool is_default = text_starts(name, "sync_speed") && !json_integer_value(value);

        if (!set(layout, array, name, is_default ? "system" : json_compact(layout->arena, value)))
            return false;
    }
    return true;
}

/*
 * `idle` thaws the array, and md then does whatever it owes. A scrub would resume where the last one stopped.
 * md resets sync_max only when a pass completes, so a bound beyond any disk tells a whole scrub from a stopped
 * one.
 */
static bool start(struct layout *layout, const struct array *array, enum process process)
{
    if (process == PROCESS_CHECK)
        return set(layout, array, "sync_min", "0") && set(layout, array, "sync_max", "4611686018427387904") &&
               set(layout, array, "sync_action", "check");
    return set(layout, array, "sync_action", "idle");
}

static bool stop(struct layout *layout, const struct array *array, enum process process)
{
    return set(layout, array, "sync_action", process == PROCESS_CHECK ? "idle" : "frozen");
}

/* The kernel lets go of a drive a moment after it has failed. */
static bool release(struct layout *layout, const struct array *array, const struct block *replaced)
{
    for (int attempt = 0; !layout_change(layout, WORDS("mdadm", "--manage", array->block->path, "--remove",
                                                       replaced->unlisted ? "detached" : replaced->path));
         attempt++)
        if (attempt == 5 || layout->w->failure.code != ERR_FAILED || !work_sleep(layout->w, 1000))
            return false;
    work_clear_error(layout->w);
    return true;
}

/* A drive that still works stays in until its copy is whole, so the array never loses redundancy. */
static bool replace(struct layout *layout, const struct array *array, const struct member *old,
                    const struct block *new)
{
    const char *device = array->block->path;

    return (!array->frozen || set(layout, array, "sync_action", "idle")) &&
           (!text_is(old->state, "absent") ||
            layout_change(layout, WORDS("mdadm", "--manage", device, "--fail", "detached"))) &&
           layout_change(layout, WORDS("mdadm", "--manage", device, "--add", new->path)) &&
           (!text_is(old->state, "online") ||
            layout_change(layout, WORDS("mdadm", "--manage", device, "--replace", old->block->path, "--with",
                                        new->path)));
}

static bool unload(struct layout *layout, const struct array *array)
{
    return layout_change(layout, WORDS("mdadm", "--stop", array->block->path));
}

/* Never --force or --run. An array that mdadm.conf does not note is found by the name on its drives. */
static bool restore(struct layout *layout, const struct restoration *wish)
{
    return layout_change(layout, wish->name ? WORDS("sh", "-c", md_find_unloaded_sh, "mdadm", wish->name)
                                            : WORDS("mdadm", "--assemble", "--scan"));
}

static bool destroy(struct layout *layout, const struct array *array)
{
    struct words argv = words_of(layout->arena, WORDS("mdadm", "--zero-superblock"));

    EACH (member, &array->members)
        if (!member->block->unlisted)
            words_add(layout->arena, &argv, member->block->path);
    if (!unload(layout, array))
        return false;
    if ((argv.count == 2 || layout_change(layout, words_argv(layout->arena, &argv))) &&
        (!array->uuid || note_for_boot(layout, NULL, array->uuid)))
        return true;
    return fail(layout->w, layout->w->failure.code == ERR_OUTCOME_UNKNOWN ? ERR_OUTCOME_UNKNOWN : ERR_FAILED,
                "The array was stopped, but not wholly removed. %s" NEXT
                "disk_list shows which drives still hold its metadata; check %s too.",
                layout->w->failure.message, md_config_file(layout));
}

const struct backend md_backend = {
    .name = "md",
    .levels = (const struct level[]){{"0", 2}, {"1", 2}, {"5", 3, 0, 1}, {"6", 4, 0, 2}, {"10", 4}, {0}},
    .arguments = WORDS(MD_TUNING),
    .scrubs = true,
    .copies_live_drives = true,
    .judge = judge,
    .create = create,
    .tune = tune,
    .start = start,
    .stop = stop,
    .replace = replace,
    .release = release,
    .unload = unload,
    .restore = restore,
    .destroy = destroy,
};
