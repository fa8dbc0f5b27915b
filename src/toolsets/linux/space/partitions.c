#include "toolsets/linux/space/partitions.h"

#define KERNEL_SECTOR 512
#define ALIGNMENT ((int64_t)MIB)
/* Far beyond any disk, and small enough to multiply. */
#define SECTOR_LIMIT ((int64_t)1 << 44)

static int64_t bounded(const char *text)
{
    return MAX(0, MIN(text_int(text), SECTOR_LIMIT));
}

static const char *field(const char *line, const char *name)
{
    const char *at = strstr(line, name);

    return at ? at + strlen(name) + strspn(at + strlen(name), " ") : "";
}

/* "/dev/sda2 : start= 2048, size= 4096, type=83" */
static struct table_entry entry_of(const char *line)
{
    const char *number = strstr(line, " : start=");

    if (!number)
        return (struct table_entry){0};
    while (number > line && isdigit((unsigned char)number[-1]))
        number--;
    return (struct table_entry){text_int(number), bounded(field(line, "start=")),
                                bounded(field(line, " size="))};
}

struct partition partition_read(struct arena *a, const char *text)
{
    struct partition p = {text_value(a, text, "disk", '='), text,
                          bounded(text_value(a, text, "sector_size", '=')),
                          .bytes = bounded(text_value(a, text, "sectors", '=')) * KERNEL_SECTOR,
                          .limit = "its table is not one of GPT or DOS that agrees with the kernel"};
    const char *label = text_value(a, text, "label", ':');
    struct words lines = text_split(a, text, "\n");
    bool is_dos = text_is(label, "dos");

    p.most_bytes = p.bytes;
    if (!p.disk || p.sector_size < KERNEL_SECTOR || p.sector_size > 65536 || !(is_dos || text_is(label, "gpt")))
        return p;
    int64_t start = bounded(text_value(a, text, "first", '=')) * KERNEL_SECTOR / p.sector_size,
            disk_end = bounded(text_value(a, text, "disk_sectors", '=')) * KERNEL_SECTOR / p.sector_size,
            /* GPT keeps a second table at the end. */
        end = is_dos ? MIN(disk_end, (int64_t)UINT32_MAX) : disk_end - ALIGNMENT / p.sector_size;
    const char *limit = is_dos && end < disk_end ? "a DOS table ends there" : "its disk ends there";
    EACH (line, &lines) {
        struct table_entry entry = entry_of(*line);
        const char *type = field(*line, "type=");

        if (entry.number && entry.number == text_int(text_value(a, text, "number", '=')) &&
            entry.start == start)
            p.own = entry;
        else if (is_dos && entry.start < start && start < entry.start + entry.size &&
                 text_in(arena_strndup(a, type, strcspn(type, ", ")), WORDS("5", "f", "85")))
            p.extended = entry;
        else if (entry.start > start && entry.start < end + ALIGNMENT / p.sector_size) {
            /* A logical partition has its own table somewhere in the gap before it. */
            end = MIN(end, is_dos && entry.number > 4 ? start : entry.start);
            limit = arena_printf(a, "partition %" PRId64 " follows it", entry.number);
        }
    }
    if (!p.own.number)
        return p;
    p.limit = limit;
    p.most_bytes = MAX(MAX(p.bytes, p.own.size * p.sector_size),
                       end * p.sector_size / ALIGNMENT * ALIGNMENT - start * p.sector_size);
    return p;
}

int64_t partition_fit(const struct partition *p, int64_t bytes)
{
    int64_t start = p->own.start * p->sector_size,
            end = (start + bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;

    return MIN(p->most_bytes, MAX(end - start, p->own.size * p->sector_size));
}

static void add_entry(struct arena *a, struct words *argv, const struct table_entry *entry, int64_t end)
{
    words_addf(a, argv, "%" PRId64, entry->number);
    words_addf(a, argv, "%" PRId64, entry->start);
    words_addf(a, argv, "%" PRId64, end - entry->start);
}

const char *const *partition_arguments(struct arena *a, const struct partition *p, int64_t bytes)
{
    struct words argv = words_of(a, WORDS(p->disk));
    int64_t end = p->own.start + bytes / p->sector_size;

    if (p->extended.number && p->extended.start + p->extended.size < end)
        add_entry(a, &argv, &p->extended, end);
    add_entry(a, &argv, &p->own, end);
    return words_argv(a, &argv);
}
