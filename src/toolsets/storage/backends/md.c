#include "toolsets/storage/backends/md.h"

#include "base/formats/path.h"
#include "host/kernel.h"

#define MD "/sys/block/md*/md/"
#define NAMED_LINK "/dev/md/*[!0-9]*"
#define SLOT_LIMIT 4096

void md_want(struct survey *s)
{
    survey_want_files(s, WORDS(MD "level", MD "raid_disks", MD "uuid", MD "chunk_size", MD "component_size",
                               MD "layout", MD "metadata_version", MD "array_state", MD "degraded",
                               MD "sync_action", MD "sync_completed", MD "sync_speed", MD "sync_speed_m??",
                               MD "sync_min", MD "sync_max", MD "resync_start", MD "mismatch_cnt",
                               MD "stripe_cache_size", MD "group_thread_cnt", MD "dev-*/state", MD "dev-*/slot",
                               MD "dev-*/bad_blocks", "/proc/mdstat", "/run/mdadm/map"));
    survey_want_names(s, WORDS("/sys/block/md*/md", "/etc/mdadm", MDADM_FILES));
}

const char *md_config_file(const struct layout *layout)
{
    bool debian = survey_has(layout->survey, "/etc/mdadm/mdadm.conf") ||
                  (survey_has(layout->survey, "/etc/mdadm") && !survey_has(layout->survey, "/etc/mdadm.conf"));

    return debian ? "/etc/mdadm/mdadm.conf" : "/etc/mdadm.conf";
}

static const char *attribute(const struct layout *layout, const struct array *array, const char *file)
{
    const char *text = survey_file(layout->survey, "/sys/block/%s/md/%s", array->block->name, file);

    return text && *text ? text : NULL;
}

/* From a kernel name to the one in mdadm's map. */
static struct lookup read_map(struct layout *layout)
{
    struct words lines = text_split(layout->arena, survey_file(layout->survey, "/run/mdadm/map"), "\n");
    struct lookup names = {0};

    EACH (line, &lines) {
        struct words fields = text_split(layout->arena, *line, " ");

        if (fields.count == 4 && text_matches(fields.items[3], NAMED_LINK))
            lookup_add(layout->arena, &names, fields.items[0], path_name(fields.items[3]));
    }
    return names;
}

static const char *name_of(const struct lookup *map, const struct block *block)
{
    const char *mapped = lookup_find(map, block->name);

    if (mapped)
        return mapped;
    EACH (link, &block->links)
        if (text_matches(*link, NAMED_LINK))
            return path_name(*link);
    return block->name;
}

static struct array *add_array(struct layout *layout, const struct lookup *map, const char *kernel_name)
{
    struct block *block = blocks_ensure(layout->arena, &layout->blocks, kernel_name);
    struct array *array = PUSH(layout->arena, &layout->arrays);

    *array = (struct array){&md_backend,
                            name_of(map, block),
                            .block = block,
                            .size_bytes = block->size_bytes,
                            .percent = -1,
                            .tuning = new_object(layout->arena),
                            .details = new_object(layout->arena)};
    return array;
}

static int64_t slot_count(const char *text)
{
    return MIN(MAX(text_int(text), 0), SLOT_LIMIT);
}

static int64_t bytes_of_kib(const char *text)
{
    return amount_in(text, 52) * 1024;
}

static void set_level(struct array *array, const char *level)
{
    array->level = text_starts(level, "raid") ? level + strlen("raid") : level;
}

static enum process process_of(const char *action)
{
    return text_is(action, "resync")                       ? PROCESS_INIT
           : text_in(action, WORDS("recover", "recovery")) ? PROCESS_RECON
           : text_in(action, WORDS("check", "repair"))     ? PROCESS_CHECK
           : text_is(action, "reshape")                    ? PROCESS_RESHAPE
                                                           : PROCESS_NONE;
}

static void read_members(struct layout *layout, struct array *array)
{
    struct words files = survey_paths(layout->survey, "/sys/block/%s/md/dev-*/state",
                                      path_as_glob(layout->arena, array->block->name));

    EACH (file, &files) {
        const char *folder = path_parent(layout->arena, *file),
                   *slot = survey_file(layout->survey, "%s/slot", folder);
        struct words flags = text_split(layout->arena, survey_file(layout->survey, "%s", *file), ",");
        struct member member = {
            blocks_ensure(layout->arena, &layout->blocks, path_name(folder) + strlen("dev-")),
            slot && isdigit((unsigned char)*slot) ? text_int(slot) : -1};

        member.state = words_have(&flags, "faulty")    ? "faulty"
                       : words_have(&flags, "journal") ? "journal"
                       : words_have(&flags, "in_sync") ? "online"
                       : member.slot >= 0              ? "rebuilding"
                                                       : "spare";
        const char *bad_blocks = survey_file(layout->survey, "%s/bad_blocks", folder);
        member.has_errors =
            member_works(&member) && (words_have(&flags, "write_error") || (bad_blocks && *bad_blocks));
        *PUSH(layout->arena, &array->members) = member;
    }
}

static size_t count_members(const struct array *array, const char *state)
{
    size_t count = 0;

    EACH (member, &array->members)
        count += text_is(member->state, state);
    return count;
}

static bool has_lost_a_pair(const struct array *array)
{
    bool works[SLOT_LIMIT / 2] = {0};

    EACH (member, &array->members)
        if (member->slot >= 0 && member->slot < array->slots && member_works(member))
            works[member->slot / 2] = true;
    return memchr(works, false, (size_t)array->slots / 2) != NULL;
}

/* `layout` is RAID 10's; 258 is the usual one, two near copies. */
static bool has_lost_data(const struct array *array, int64_t layout)
{
    if (!array->missing)
        return false;
    if (text_is(array->level, "1"))
        return array->missing >= array->slots;
    if (!text_is(array->level, "10"))
        return array->missing > (text_is(array->level, "6") ? 2 : 1);
    return array->missing >= array->slots || (layout == 258 && array->slots % 2 == 0 && has_lost_a_pair(array));
}

static void name_states(struct arena *a, struct array *array, bool down, bool owes_init)
{
    static const char *const running[] = {NULL, "initing", "reconstructing", "checking", "restriping"};
    struct words *states = &array->states;

    words_add(a, states, down ? "offline" : "online");
    if (array->missing > 0)
        words_add(a, states, "degraded");
    if (down)
        return;
    if (array->running)
        words_add(a, states, running[array->running]);
    if (!array->running && owes_init)
        words_add(a, states, "need_init");
    if (!array->running &&
        (count_members(array, "rebuilding") || (array->missing && count_members(array, "spare"))))
        words_add(a, states, "need_recon");
    if (ANY(member, &array->members, member->has_errors))
        words_add(a, states, "device_errors");
    if (array->frozen)
        words_add(a, states, "frozen");
    /* Mirrors differ harmlessly where pages changed during a write. */
    if (array->mismatches > 0 && !array->running && text_in(array->level, WORDS("4", "5", "6")))
        words_add(a, states, "mismatched");
}

static void read_geometry(struct layout *layout, struct array *array)
{
    const struct level *level = level_named(&md_backend, array->level);

    array->slots = slot_count(attribute(layout, array, "raid_disks"));
    array->missing = slot_count(attribute(layout, array, "degraded"));
    array->member_bytes = bytes_of_kib(attribute(layout, array, "component_size"));
    if (!level || text_is(array->level, "1"))
        return;
    array->strip_kib = text_int(attribute(layout, array, "chunk_size")) / 1024;
    array->data_drives =
        text_is(array->level, "10") && array->slots % 2 == 0 ? array->slots / 2 : array->slots - level->parity;
}

static void read_progress(struct layout *layout, struct array *array)
{
    const char *action = attribute(layout, array, "sync_action"),
               *done = attribute(layout, array, "sync_completed");
    const char *slash = done ? strchr(done, '/') : NULL;
    int64_t total = slash ? text_int(text_trim(layout->arena, slash + 1)) : 0;

    array->running = process_of(action);
    array->frozen = text_is(action, "frozen");
    array->check_cut_short = text_int(attribute(layout, array, "sync_min")) > 0 ||
                             text_int(attribute(layout, array, "sync_max")) > 0;
    array->mismatches = text_int(attribute(layout, array, "mismatch_cnt"));
    if (total > 0 && text_int(done) >= 0 && text_int(done) <= total)
        array->percent = (int)(100 * (double)text_int(done) / (double)total);
    put_text(array->details, "sync_action", action);
    if (action)
        put_int(array->details, "mismatch_cnt", array->mismatches);
    if (array->running)
        put_int(array->details, "sync_speed_kib", text_int(attribute(layout, array, "sync_speed")));
}

static void read_array(struct layout *layout, struct array *array)
{
    const char *state = attribute(layout, array, "array_state"),
               *owed = attribute(layout, array, "resync_start");

    array->uuid = attribute(layout, array, "uuid");
    set_level(array, attribute(layout, array, "level"));
    read_geometry(layout, array);
    read_members(layout, array);
    read_progress(layout, array);
    put_text(array->details, "array_state", state);
    put_int(array->details, "raid_disks", array->slots);
    for (const char *const *name = WORDS(MD_TUNING); *name; name++) {
        const char *value = attribute(layout, array, *name);

        if (value)
            put_int(array->tuning, *name, strstr(value, "system") ? 0 : text_int(value));
    }
    bool down = text_in(state, WORDS("inactive", "clear", "broken", "suspended"));
    if (!down &&
        !text_in(state, WORDS("clean", "active", "active-idle", "write-pending", "read-auto", "readonly"))) {
        words_add(layout->arena, &array->states, state ? state : "unreadable");
        return;
    }
    /* Its state says "clean" with drives missing too. */
    if (!down && !text_in(array->level, WORDS("0", "linear")) && !attribute(layout, array, "degraded"))
        words_add(layout->arena, &array->states, "unreadable");
    name_states(layout->arena, array,
                down || has_lost_data(array, text_int(attribute(layout, array, "layout"))),
                attribute(layout, array, "sync_action") && owed && !text_is(owed, "none"));
    if (text_is(state, "readonly"))
        words_add(layout->arena, &array->states, "read_only");
}

static void take_mdstat_token(struct layout *layout, struct array *array, const char *token, const char *next)
{
    if (text_matches(token, "[a-z]*\\[[0-9]*]*")) {
        const char *name = arena_strndup(layout->arena, token, strcspn(token, "["));

        *PUSH(layout->arena, &array->members) =
            (struct member){blocks_ensure(layout->arena, &layout->blocks, name), -1,
                            strstr(token, "(F)")   ? "faulty"
                            : strstr(token, "(S)") ? "spare"
                                                   : "online"};
    } else if (text_starts(token, "raid") || text_is(token, "linear")) {
        set_level(array, token);
    } else if (text_matches(token, "\\[[0-9]*/[0-9]*]")) {
        array->slots = slot_count(token + 1);
        array->missing = array->slots - slot_count(strchr(token, '/') + 1);
    } else if (text_is(next, "blocks")) {
        array->size_bytes = bytes_of_kib(token);
    } else if (process_of(token)) {
        array->running = process_of(token);
    } else if (text_matches(token, "*[0-9]%")) {
        array->percent = (int)MIN(text_int(token + (*token == '=')), 100);
    }
}

/* For a support bundle that holds /proc/mdstat and no sysfs. */
static void read_from_mdstat(struct layout *layout, const struct lookup *map, const char *paragraph)
{
    struct words tokens = text_split(layout->arena, paragraph, " \t\r\n");

    if (tokens.count < 3 || survey_has(layout->survey, "/sys/block/%s/md", tokens.items[0]))
        return;
    struct array *array = add_array(layout, map, tokens.items[0]);
    for (size_t i = 2; i < tokens.count; i++)
        take_mdstat_token(layout, array, tokens.items[i], i + 1 < tokens.count ? tokens.items[i + 1] : NULL);
    if (text_in(tokens.items[2], WORDS("active", "inactive", "broken")))
        name_states(layout->arena, array, !text_is(tokens.items[2], "active") || has_lost_data(array, 0),
                    strstr(paragraph, "resync=") != NULL);
}

static void read_mdstat(struct layout *layout, const struct lookup *map)
{
    for (const char *at = survey_file(layout->survey, "/proc/mdstat"), *end; at && *at;
         at = end + (*end != '\0')) {
        for (end = at + strcspn(at, "\n"); *end && (end[1] == ' ' || end[1] == '\t');)
            end += 1 + strcspn(end + 1, "\n");
        if (text_starts(at, "md"))
            read_from_mdstat(layout, map, arena_strndup(layout->arena, at, (size_t)(end - at)));
    }
}

void md_read(struct layout *layout)
{
    struct words folders = survey_paths(layout->survey, "/sys/block/md*/md");
    struct lookup map = read_map(layout);

    EACH (folder, &folders) {
        const char *metadata = survey_file(layout->survey, "%s/metadata_version", *folder);
        bool is_container = metadata && text_matches(metadata, "external:[a-z]*");

        if (!is_container && !text_is(survey_file(layout->survey, "%s/array_state", *folder), "clear"))
            read_array(layout, add_array(layout, &map, path_name(path_parent(layout->arena, *folder))));
    }
    read_mdstat(layout, &map);
}
