/* Health of drives, by their SMART. */
#include "toolsets/storage/disks/smart.h"
#include "toolsets/storage/storage.h"
#include "toolsets/storage/targets.h"

static void want_drives(struct survey *s)
{
    blocks_want(s);
    survey_want_last(s, "SMART", &(struct command){(const char *const[]){NULL}, smart_sh});
}

/* Whether it is healthy. Only one that is not gets a finding. */
static bool judge_drive(struct health_run *k, const struct block *disk, const char *section)
{
    struct work aside = {k->arena};
    struct smart smart;
    bool read = smart_parse(&aside, disk, section, &smart);

    if (read ? smart.asleep || smart.status == HEALTH_OK : aside.failure.code == ERR_UNSUPPORTED)
        return read && !smart.asleep;
    health_report(k, (struct finding){arena_printf(k->arena, "drive_health_%s", disk->name),
                                      block_label(k->arena, disk), read ? smart.status : HEALTH_UNKNOWN,
                                      read ? smart.summary : "not checked", "no fault", "The drive may fail.",
                                      aside.failure.message, read ? "Plan to replace it." : aside.failure.hint,
                                      call_line(k->c, "disk_get_smart", WORDS("disk_id", disk->path))});
    return false;
}

static bool judge_drives(struct health_run *k)
{
    struct blocks blocks = blocks_seen(k->arena, k->host, k->survey);
    const json_t *sections = NULL;
    size_t healthy = 0;

    EACH (block, &blocks.all) {
        if (!block_is_disk(*block) || !text_matches_any((*block)->name, WORDS("nvme*", "sd*")) ||
            !(*block)->size_bytes || disk_is_hidden(k->c, *block))
            continue;
        if (!sections && !survey_text(k->survey, "SMART"))
            return false;
        sections = sections ? sections : smart_sections(k->arena, survey_text(k->survey, "SMART"));
        healthy += judge_drive(k, *block, get_text(sections, (*block)->path));
    }
    if (healthy)
        health_report(k, (struct finding){"drive_health", "Drives", HEALTH_OK,
                                          arena_printf(k->arena, "%zu report no fault", healthy)});
    return true;
}

const struct health_family health_drives = {"drive_health", "Drives",    PROFILE_STANDARD,
                                            NULL,           want_drives, judge_drives};
