#include "toolsets/storage/raid/partition_table.h"

#include "toolsets/storage/disks/usage.h"

#define BIOS_BOOT "21686148-6449-6e6f-744e-656564454649"
#define EFI_SYSTEM "c12a7328-f81f-11d2-ba4b-00a0c93ec93b", "ef"
#define GPT_ENTRY_BYTES 128
#define MOST_SECTORS (INT64_C(1) << 44)

/* The fields that count come before the partition's name, which may hold anything. */
static const char *field_of(struct arena *a, const char *fields, const char *key)
{
    const char *at = strstr(fields, key);

    return at ? text_trim(a, arena_strndup(a, at + strlen(key), strcspn(at + strlen(key), ","))) : "";
}

/* `line` is "/dev/sda2 : start=2048, size=4096, type=T, uuid=U, ...", and `fields` its part from the colon. */
static bool add_partition(struct arena *a, struct partition_table *table, struct buf *script, const char *line,
                          const char *fields)
{
    int64_t sector = table->disk->logical_block_size, start = text_int(field_of(a, fields, "start=")),
            size = text_int(field_of(a, fields, "size="));
    const char *digits = fields, *uuid = strstr(fields, ", uuid=");

    while (digits > line && isdigit((unsigned char)digits[-1]))
        digits--;
    if (digits == fields || start <= 0 || size <= 0 || MAX(start, size) > MOST_SECTORS)
        return false;
    *PUSH(a, &table->partitions) =
        (struct partition){text_int(digits), size * sector, text_lower(a, field_of(a, fields, "type=")),
                           text_ends(fields, ", bootable")};
    table->needed_bytes = MAX(table->needed_bytes, (start + size) * sector);
    buf_printf(script, "part%.*s%s\n", (int)(uuid ? (size_t)(uuid - digits) : strlen(digits)), digits,
               uuid ? uuid + 1 + strcspn(uuid + 1, ",") : "");
    return true;
}

static bool parse(struct arena *a, const char *dump, struct partition_table *table)
{
    struct words lines = text_split(a, dump, "\n");
    int64_t sector = table->disk->logical_block_size,
            entries = MIN(MAX(text_int(text_value(a, dump, "table-length", ':')), 128), 65536);
    struct buf script = {a};

    table->label = text_value(a, dump, "label", ':');
    if (!text_in(table->label, WORDS("gpt", "dos")) || sector < 512 || sector > 65536)
        return false;
    EACH (line, &lines) {
        const char *fields = strstr(*line, " : start=");

        if (fields && !add_partition(a, table, &script, *line, fields))
            return false;
        if (text_matches_any(*line, WORDS("label:*", "unit:*", "first-lba:*", "table-length:*", "grain:*")))
            buf_printf(&script, "%s\n", *line);
    }
    /* GPT keeps a second copy of itself at the end. */
    if (text_is(table->label, "gpt"))
        table->needed_bytes += (entries * GPT_ENTRY_BYTES + sector - 1) / sector * sector + sector;
    table->script = buf_text(&script);
    return table->partitions.count > 0;
}

bool partition_table_read(struct layout *layout, struct block *disk, struct partition_table *ret)
{
    struct output said;

    *ret = (struct partition_table){disk};
    return host_must(layout->w, layout->host, &(struct command){WORDS("sfdisk", "--dump", disk->path)},
                     &said) &&
           (parse(layout->arena, said.out.data, ret) ||
            fail(layout->w, ERR_UNSUPPORTED,
                 "%s has no GPT or MBR table that can be copied." NEXT
                 "Partition the new disk by hand, and give a partition as new.",
                 disk->path));
}

/* The lock keeps udev off the disk meanwhile. A used disk may hold signatures at those places. */
bool partition_table_copy(struct layout *layout, const struct partition_table *table, const struct block *to)
{
    return host_must(layout->w, layout->host,
                     &(struct command){WORDS(to->path), partitions_write_sh, bytes_of(table->script), 300000,
                                       .changes = true, .name = "sfdisk"},
                     NULL);
}

struct block *partition_of(const struct block *disk, int64_t number)
{
    if (disk)
        EACH (part, &disk->partitions)
            if ((*part)->partition == number)
                return *part;
    return NULL;
}

const char *partition_path(struct arena *a, const struct block *disk, int64_t number)
{
    return arena_printf(a, "%s%s%" PRId64, disk->path, text_matches(disk->path, "*[0-9]") ? "p" : "", number);
}

bool partition_is_for_boot(const struct partition *partition)
{
    return text_in(partition->type, WORDS(BIOS_BOOT, EFI_SYSTEM));
}

bool partition_is_extended(const struct partition *partition)
{
    return text_in(partition->type, WORDS("5", "f", "85"));
}

static bool carries_system(struct layout *layout, const struct partition_table *table)
{
    struct uses uses = uses_of(layout, table->disk);

    EACH (partition, &table->partitions)
        if (partition->bootable || partition_is_for_boot(partition))
            return true;
    return ANY(use, &uses,
               text_in(use->mount_path, WORDS("/", "/boot")) ||
                   (use->in.array && (words_have(&use->in.array->mountpoints, "/") ||
                                      words_have(&use->in.array->mountpoints, "/boot"))));
}

static void add_efi_steps(struct arena *a, struct words *steps, const struct block *copy,
                          const struct partition *esp)
{
    const char *path = partition_path(a, copy, esp->number);

    if (!esp->rebuilt)
        words_addf(a, steps,
                   "Run `mkfs.vfat -F 32 %s`, and copy the files of a working EFI system partition "
                   "to it. If /etc/fstab names the old one, put the new UUID there.",
                   path);
    words_addf(a, steps,
               "Give the firmware an entry: `efibootmgr --create --disk %s --part %" PRId64
               "`, with the --label and --loader that `efibootmgr -v` shows.",
               copy->path, esp->number);
}

struct words bootloader_steps(struct layout *layout, const struct partition_table *table,
                              const struct block *copy)
{
    struct arena *a = layout->arena;
    const struct partition *esp = NULL;
    struct words steps = {0};

    if (!carries_system(layout, table))
        return steps;
    EACH (partition, &table->partitions)
        if (!esp && text_in(partition->type, WORDS(EFI_SYSTEM)))
            esp = partition;
    if (esp && survey_has(layout->survey, PROXMOX_BOOT_FILE)) {
        const char *path = partition_path(a, copy, esp->number);

        words_addf(a, &steps,
                   "Run `proxmox-boot-tool format %s`, then `proxmox-boot-tool init %s` (add `grub` "
                   "if `proxmox-boot-tool status` shows it), then `proxmox-boot-tool clean`.",
                   path, path);
    } else if (!survey_has(layout->survey, EFI_FOLDER)) {
        words_addf(a, &steps,
                   "The host boots by BIOS: run `grub-install %s` (or grub2-install). On Debian and "
                   "Ubuntu, also choose the disk in `dpkg-reconfigure grub-pc`.",
                   copy->path);
    } else if (esp) {
        add_efi_steps(a, &steps, copy, esp);
    }
    return steps;
}
