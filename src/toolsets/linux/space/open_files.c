#include "toolsets/linux/space/open_files.h"

#include "base/formats/path.h"
#include "host/kernel.h"

#include <sys/stat.h>

#define DELETED_SHOWN 5

struct open_files open_files_seen(struct call *c, const struct host *host)
{
    struct open_files open = {0};
    struct output said;

    if (!host_must(c->w, host,
                   &(struct command){.script = open_files_scan_sh, .timeout_ms = 20000, .limit = 64 * MIB},
                   &said))
        return (struct open_files){.gap = work_clear_error(c->w)};
    struct words lines = text_split(c->arena, said.out.data, "\n");
    if (!text_starts(said.out.data, "0\n"))
        open.gap = "Without root, only this account's processes can be seen.";
    EACH (line, &lines) {
        struct words f = text_split(c->arena, S_ISREG(strtoul(*line, NULL, 16)) ? *line : NULL, " ");

        if (f.count == 5)
            *PUSH(c->arena, &open) =
                (struct open_file){f.items[1], text_int(f.items[4]), text_int(f.items[2]),
                                   amount_in(f.items[3], 44) * 512, path_join(c->arena, "/proc", f.items[4])};
    }
    return open;
}

const struct survey *holders_look(struct call *c, const struct host *host)
{
    struct survey *s = survey_new(c->w, host);

    survey_want_files(s, WORDS("/proc/[0-9]*/comm", "/proc/[0-9]*/cgroup"));
    return survey_take(s, 0) ? s : NULL;
}

struct holder process_holder(struct arena *a, const struct survey *holders, int64_t pid)
{
    struct words units = parse_cgroup_services(a, survey_file(holders, "/proc/%" PRId64 "/cgroup", pid));
    const char *unit = units.count ? units.items[0] : NULL;

    return (struct holder){process_label(a, survey_file(holders, "/proc/%" PRId64 "/comm", pid), pid, unit),
                           unit};
}

static int largest_first(const void *one, const void *other)
{
    const struct open_file *a = one, *b = other;

    return (a->disk_bytes < b->disk_bytes) - (a->disk_bytes > b->disk_bytes);
}

static void put_deleted(struct call *c, const struct host *host, const struct survey *holders,
                        const struct open_file *file)
{
    json_t *row = push_object(put_array(c->result, "deleted_but_open"));
    struct holder holder = process_holder(c->arena, holders, file->pid);
    struct output said;

    if (host_must(c->w, host, &(struct command){WORDS("readlink", file->descriptor)}, &said))
        put_text(row, "path", text_trim(c->arena, said.out.data));
    work_clear_error(c->w);
    put_int(row, "disk_bytes", file->disk_bytes);
    put_text(row, "held_by", holder.label);
    if (holder.unit)
        suggest(c, "It holds a deleted file, whose space comes back when it lets go.", "restart_service",
                WORDS("service", holder.unit));
}

void open_files_put_deleted(struct call *c, const struct host *host, const char *device)
{
    struct open_files open = open_files_seen(c, host);
    const char *prefix = arena_printf(c->arena, "%s:", device);
    const struct survey *holders = NULL;
    struct word_set shown = {0};

    SORT(&open, largest_first);
    EACH (file, &open) {
        if (file->links || file->disk_bytes < (int64_t)MIB || !text_starts(file->inode, prefix) ||
            shown.words.count == DELETED_SHOWN || !set_add(c->arena, &shown, file->inode))
            continue;
        if (!holders && !(holders = holders_look(c, host))) {
            open.gap = work_clear_error(c->w);
            break;
        }
        put_deleted(c, host, holders, file);
    }
    if (open.gap)
        note(c, "Deleted files that are still open may take space too. %s", open.gap);
}
