#include "toolsets/linux/health/full_disk.h"

#include "base/formats/path.h"
#include "gate/tool/protection.h"
#include "host/causes/diagnosis.h"
#include "host/kernel.h"
#include "toolsets/linux/space/open_files.h"

/* A part that holds less than this of what is used explains nothing. */
#define SHARE 0.1

static void add_evidence(struct arena *a, struct finding *finding, const char *more)
{
    finding->evidence =
        arena_printf(a, "%s%s %s", finding->evidence, text_ends(finding->evidence, ".") ? "" : ".", more);
}

static const char *reclaimable(const char *folder)
{
    return path_within(folder, "/var/log/journal")                                          ? "journal"
           : text_matches_any(folder, WORDS("/var/cache/apt/archives", "/var/cache/dnf/*")) ? "package_cache"
                                                                                            : NULL;
}

static void explain_folder(struct health_run *k, const char *printed, bool of_inodes, double used,
                           struct finding *finding)
{
    struct arena *a = k->arena;
    const char *top = text_value(a, printed, "folder", '='), *folder = top ? strchr(top, '/') : NULL,
               *largest = text_value(a, printed, "largest", '='), *file = largest ? strchr(largest, '/') : NULL;
    int64_t amount = amount_in(top, 50) * (of_inodes ? 1 : 1024), file_bytes = amount_in(largest, 50) * 512;

    if (!folder || (double)amount < SHARE * used || name_is_hidden(k->c, RESOURCE_PATH, folder))
        return;
    add_evidence(a, finding,
                 of_inodes ? arena_printf(a, "%s holds %" PRId64 " files.", folder, amount)
                 : file && file_bytes > amount / 2
                     ? arena_printf(a, "%s takes %s.", file, text_size(a, file_bytes))
                     : arena_printf(a, "The files in %s take %s.", folder, text_size(a, amount)));
    const char *call =
        reclaimable(folder) ? offered_call(k->c, "space_reclaim", WORDS("what", reclaimable(folder))) : NULL;
    finding->recommended_action = "Check what of it may go, and what makes it grow.";
    finding->fix_hint = call ? call : call_line(k->c, "file_list", WORDS("path", folder, "limit", "10"));
}

static void explain_deleted(struct health_run *k, const char *device, double used, struct finding *finding)
{
    struct open_files open = open_files_seen(k->c, k->host);
    const char *prefix = arena_printf(k->arena, "%s:", device);
    const struct open_file *largest = NULL;

    EACH (file, &open)
        if (!file->links && text_starts(file->inode, prefix) &&
            (!largest || file->disk_bytes > largest->disk_bytes))
            largest = file;
    const struct survey *holders =
        largest && (double)largest->disk_bytes >= SHARE * used ? holders_look(k->c, k->host) : NULL;
    work_clear_error(k->c->w);
    struct holder holder = holders ? process_holder(k->arena, holders, largest->pid) : (struct holder){0};
    if (!holder.label || name_is_hidden(k->c, RESOURCE_SERVICE, holder.unit))
        return;
    add_evidence(k->arena, finding,
                 arena_printf(k->arena, "A deleted file of %s is still held open by %s.",
                              text_size(k->arena, largest->disk_bytes), holder.label));
    const char *call = holder.unit && !text_matches_any(holder.unit, WORDS("ssh*", "cron*", "user@*"))
                           ? offered_call(k->c, "restart_service", WORDS("service", holder.unit))
                           : offered_call(k->c, "process_signal",
                                          WORDS("pid", arena_printf(k->arena, "%" PRId64, largest->pid)));
    finding->recommended_action = "The space comes back when that process lets go of it.";
    finding->fix_hint = call ? call : finding->fix_hint;
}

/* A volume cannot shrink again, so it is not given all that a large group has. */
static void explain_room(struct health_run *k, const struct mounted *mount, const char *lvm, double used,
                         struct finding *finding)
{
    struct arena *a = k->arena;
    int64_t free_bytes = amount_in(lvm, 62), gib = (int64_t)(used / 2 / (double)(KIB * MIB)) + 1;
    const char *by = gib < free_bytes / (int64_t)(KIB * MIB) ? arena_printf(a, "%" PRId64 "G", gib) : "all",
               *call = offered_call(k->c, "volume_grow", WORDS("path", mount->path, "by", by));

    add_evidence(a, finding,
                 arena_printf(a, "It is the LVM volume%s, whose group has %s free.", strchr(lvm, ' '),
                              text_size(a, free_bytes)));
    finding->recommended_action = arena_printf(a, "%s Or grow the volume.", finding->recommended_action);
    /* Space that can simply be given back comes first. */
    if (call && text_starts(finding->fix_hint, "file_list "))
        finding->fix_hint = call;
}

void full_disk_explain(struct health_run *k, const struct mounted *mount, bool of_inodes, double used,
                       struct finding *finding)
{
    struct arena *a = k->arena;
    struct output said;

    if (!host_run(k->c->w, k->host,
                  &(struct command){WORDS(mount->path, mount->source, of_inodes ? "--inodes" : "-k"),
                                    full_disk_sh, .timeout_ms = 20000},
                  &said)) {
        note(k->c, "What fills %s could not be looked for. %s", mount->path, work_clear_error(k->c->w));
        return;
    }
    const char *lvm = text_value(a, said.out.data, "lvm", '='),
               *device = text_value(a, said.out.data, "device", '=');
    explain_folder(k, said.out.data, of_inodes, used, finding);
    if (text_value(a, said.out.data, "partial", '='))
        add_evidence(a, finding, "Not all of it was measured in 5 s.");
    if (!of_inodes && device)
        explain_deleted(k, device, used, finding);
    if (text_int(lvm) > 0 && strchr(lvm, ' '))
        explain_room(k, mount, lvm, of_inodes ? 0 : used, finding);
}
