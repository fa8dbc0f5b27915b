#include "toolsets/storage/disks/smart.h"
#include "toolsets/storage/disks/usage.h"
#include "toolsets/storage/storage.h"

#define USES_SHOWN 4

struct list_args {
    const struct host *host;
    bool only_unassigned, health;
    int64_t offset;
};

static void put_membership(json_t *row, struct membership in, const struct block *disk)
{
    const struct member *member = block_whole(in.member->block) == disk ? in.member : NULL;

    put_text(row, "role", "raid_member");
    put_text(row, "raid_name", in.array->name);
    if (member && member->slot >= 0)
        put_int(row, "raid_slot", member->slot);
    put_text(row, "member_state", member ? member->state : NULL);
}

static void put_role(struct layout *layout, json_t *row, struct block *disk)
{
    static const char *const roles[] = {
        [USE_LIVE] = "in_use", [USE_AT_BOOT] = "in_use", [USE_UNKNOWN] = "unknown", [USE_DORMANT] = "has_data"};
    struct uses uses = first_uses_of(layout, disk);
    const struct use *weightiest = NULL;
    struct words told = {0};

    EACH (use, &uses) {
        if (!weightiest || use->kind < weightiest->kind || (use->in.array && !weightiest->in.array))
            weightiest = use;
        if (told.count < USES_SHOWN)
            words_add_once(layout->arena, &told, use->what);
    }
    if (weightiest && weightiest->in.array)
        put_membership(row, weightiest->in, disk);
    else
        put_text(row, "role",
                 weightiest           ? roles[weightiest->kind]
                 : layout->gaps.count ? "unknown"
                                      : "unassigned");
    if (told.count)
        put_words(row, "uses", &told);
}

static json_t *disk_row(struct layout *layout, struct block *disk)
{
    json_t *row = new_object(layout->arena);

    put_disk_identity(row, disk);
    put_text(row, "name", disk->name);
    put_text_or_null(row, "firmware", disk->firmware);
    put_int(row, "logical_block_size", disk->logical_block_size);
    put_int(row, "physical_block_size", disk->physical_block_size);
    put_bool(row, "rotational", disk->rotational);
    put_text(row, "nvme_ctrl", disk->controller);
    put_role(layout, row, disk);
    return row;
}

static void put_health(struct arena *a, json_t *row, const struct block *disk, const char *section)
{
    struct work aside = {a};
    struct smart smart;
    bool read = smart_parse(&aside, disk, section, &smart), awake = read && !smart.asleep;
    json_t *health = put_object(row, "health");

    put_text(health, "status", health_name(awake ? smart.status : HEALTH_UNKNOWN));
    put_text(health, "summary", awake ? smart.summary : read ? "it is asleep" : aside.failure.message);
}

/* The kernel keeps no SMART verdict. It costs a program for each disk, so it is read only on request. */
static bool list_run(struct call *c, void *args)
{
    const struct list_args *a = args;
    struct layout *layout = layout_load(c->w, a->host, LAYOUT_ALL);
    struct block_list disks = {0};
    json_t *rows = new_array(c->arena);

    if (!layout)
        return false;
    if (!survey_has(layout->survey, "/sys/block"))
        return fail(c->w, ERR_UNSUPPORTED, "%s shows no /sys/block." NEXT "Make the host's /sys visible.",
                    a->host->name);
    EACH (block, &layout->blocks.all)
        if (block_is_disk(*block) && !disk_is_hidden(c, *block))
            *PUSH(c->arena, &disks) = *block;
    /* Before the probe, which reads each disk. */
    struct output smart;
    if (a->health &&
        !host_must(c->w, a->host,
                   &(struct command){(const char *const[]){NULL}, smart_sh, .timeout_ms = 180000}, &smart))
        return false;
    const json_t *sections = a->health ? smart_sections(c->arena, smart.out.data) : NULL;
    usage_probe(layout, &disks);
    EACH (disk, &disks) {
        json_t *row = disk_row(layout, *disk);

        if (sections)
            put_health(c->arena, row, *disk, get_text(sections, (*disk)->path));
        if (!a->only_unassigned || (text_is(get_text(row, "role"), "unassigned") && (*disk)->size_bytes))
            json_array_append(rows, row);
    }
    EACH (gap, &layout->gaps)
        note(c, "%s So no disk counts as unassigned.", *gap);
    if (a->host->root)
        note(c, "%s is a folder of files, so what is written on its disks was not looked at.", a->host->name);
    say(c, "%zu %sdisk%s on %s.", json_array_size(rows), a->only_unassigned ? "unassigned " : "",
        plural(json_array_size(rows)), a->host->name);
    result_page(c, "disks", rows, a->offset, 0);
    return true;
}

const struct tool tool_disk_list = {
    .name = "disk_list",
    .summary = "List disks and what uses each.",
    .example = "{\"host\":\"local\",\"only_unassigned\":true}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args, {HOST_FIELD(struct list_args)},
           {FIELD(struct list_args, only_unassigned), .help = "Only blank, unused ones."},
           {FIELD(struct list_args, health), .help = "With SMART; slower."}, {OFFSET_FIELD(struct list_args)}),
    .run = list_run,
};

struct smart_args {
    const struct host *host;
    const char *disk_id;
    const struct block *disk;
};

static bool smart_resolve(struct call *c, void *args)
{
    struct smart_args *a = args;

    return (a->disk = resolve_whole_disk(c, a->host, a->disk_id)) != NULL;
}

static bool smart_run(struct call *c, void *args)
{
    const struct smart_args *a = args;
    struct output said;
    struct smart smart;

    if (!host_must(c->w, a->host, &(struct command){WORDS(a->disk->path), smart_sh}, &said))
        return false;
    if (!smart_parse(c->w, a->disk, get_text(smart_sections(c->arena, said.out.data), a->disk->path), &smart)) {
        if (c->w->failure.code == ERR_NOT_FOUND)
            c->w->failure.code = ERR_UNSUPPORTED;
        return false;
    }
    say(c, "%s: %s.", a->disk->path, smart.asleep ? "it is asleep" : smart.summary);
    put_text(c->result, "disk_id", a->disk->path);
    put_text_or_null(c->result, "model", a->disk->model);
    put_text_or_null(c->result, "serial", a->disk->serial);
    put_text_or_null(c->result, "firmware", a->disk->firmware);
    put_text_or_null(c->result, "nvme_ctrl", a->disk->controller);
    put_text(c->result, "source", smart.source);
    put_text(c->result, "status", health_name(smart.status));
    put(c->result, "health", smart.health);
    return true;
}

const struct tool tool_disk_get_smart = {
    .name = "disk_get_smart",
    .summary = "Read a disk's SMART health.",
    .example = "{\"host\":\"local\",\"disk_id\":\"/dev/nvme0n1\"}",
    .tier = TIER_GREEN,
    PARAMS(struct smart_args, {HOST_FIELD(struct smart_args)}, {DISK_FIELD(struct smart_args)}),
    .resolve = smart_resolve,
    .run = smart_run,
};
