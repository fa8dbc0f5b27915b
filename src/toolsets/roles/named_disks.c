#include "toolsets/roles/named_disks.h"

#include "base/formats/path.h"
#include "base/lookup.h"
#include "toolsets/roles/risks.h"
#include "transport/shell/survey.h"

static const char *const link_folders[] = {"/dev/mapper",
                                           "/dev/md",
                                           "/dev/disk/by-id",
                                           "/dev/disk/by-path",
                                           "/dev/disk/by-uuid",
                                           "/dev/disk/by-label",
                                           "/dev/disk/by-partuuid",
                                           "/dev/disk/by-partlabel",
                                           NULL};

struct mention {
    const char *word;
    bool among_disks; /* its key says that it is one, so a link's name counts too */
    bool given_over;  /* the role may write over it */
};

struct mentions {
    struct mention *items;
    size_t count;
};

static bool formats_disks(struct arena *a, const struct request *r)
{
    const json_t *code = identifiers_in(a, r->source.code);

    for (const char *const *word =
             WORDS("blivet", "parted", "sgdisk", "sfdisk", "wipefs", "mkfs", "mkswap", "lvg", "pvcreate",
                   "mdadm", "zpool", "luks_device", "luksFormat", "blkdiscard");
         *word; word++)
        if (get(code, *word))
            return true;
    return strstr(r->source.code, "filesystem:") || text_is(r->role->short_name, "storage");
}

static struct mentions find_mentions(struct arena *a, const struct request *r)
{
    struct leaves leaves = variables_leaves(a, risks_open_variables(a, r));
    struct mentions mentions = {0};

    EACH (leaf, &leaves) {
        struct words words = text_split(a, json_string_value(leaf->value), " \t\r\n;,|&<>()='\"`");
        bool is_disk = text_matches_any(leaf->key, WORDS("*disk", "*disks"));
        bool among_disks = is_disk || text_matches_any(leaf->key, WORDS("*dev", "*device", "*devices", "*pvs"));

        EACH (word, &words)
            if (among_disks || text_matches_any(*word, WORDS("/dev/?*", "[hsv]d[a-z]*", "xvd[a-z]*",
                                                             "nvme[0-9]*", "mmcblk[0-9]*", "md[0-9]*",
                                                             "dm-[0-9]*", "loop[0-9]*", "[nr]bd[0-9]*")))
                *PUSH(a, &mentions) = (struct mention){*word, among_disks, is_disk};
    }
    return mentions;
}

/* LVM's /dev/GROUP/VOLUME is GROUP-VOLUME to the device mapper, with each dash of their own doubled. */
static const char *mapper_name(struct arena *a, const char *path)
{
    struct buf name = {a};

    for (const char *at = path + strlen("/dev/"); *at; at++)
        buf_add(&name, *at == '-' ? "--" : *at == '/' ? "-" : (char[]){*at, '\0'});
    return buf_text(&name);
}

/* The device that the word stands for on the host, or NULL. */
static const char *device_named(struct arena *a, const struct survey *s, const struct word_set *kernel_names,
                                const struct mention *mention)
{
    const char *word = mention->word, *path = *word == '/' ? path_clean(a, word) : path_join(a, "/dev", word);

    if (set_has(kernel_names, path) || (path_within(path, "/dev") && survey_has(s, "%s", path)))
        return path;
    if (text_matches(path, "/dev/*/*") && survey_has(s, "/dev/mapper/%s", mapper_name(a, path)))
        return path_join(a, "/dev/mapper", mapper_name(a, path));
    for (const char *const *folder = link_folders; mention->among_disks && *folder; folder++)
        if (survey_has(s, "%s/%s", *folder, word))
            return path_join(a, *folder, word);
    return NULL;
}

bool named_disks_resolve(struct call *c, const struct request *r)
{
    struct arena *a = c->arena;
    struct mentions mentions = find_mentions(a, r);
    struct survey *s = survey_new(c->w, r->host);
    struct word_set kernel_names = {0};
    struct lookup targets = {0};

    if (!mentions.count)
        return true;
    survey_want_names(
        s, WORDS("/sys/block/*", "/sys/block/*/*/partition", "/dev/disk/*/*", "/dev/mapper/*", "/dev/md/*"));
    if (!survey_take(s, 0))
        return false;
    struct words found = survey_paths(s, "/sys/block/*"), parts = survey_paths(s, "/sys/block/*/*/partition");
    EACH (part, &parts)
        words_add(a, &found, path_parent(a, *part));
    EACH (folder, &found)
        set_add(a, &kernel_names, path_join(a, "/dev", path_name(*folder)));
    bool formats = formats_disks(a, r);
    EACH (mention, &mentions) {
        const char *device = device_named(a, s, &kernel_names, mention);
        struct target *target = device ? lookup_find(&targets, device) : NULL;

        if (!device)
            continue;
        if (!target)
            lookup_add(a, &targets, device, target = target_add(c, RESOURCE_DISK, r->host, device));
        target->affected_only = true;
        target->takes_down |= formats || mention->given_over;
    }
    return true;
}
