/* What never runs, with any approval. It is judged by what is invoked, so `last reboot` is not on it. */
#include "host/shell/blocklist.h"

#include "base/formats/path.h"
#include "host/shell/judge.h"

#define ENDS_UPTIME "powers the machine off or reboots it"
#define DESTROYS_DISK "can destroy what is on a disk"

struct blocked {
    const char *programs;       /* globs, parted by blanks */
    const char *first, *second; /* when set, an argument must match one of these */
    const char *harm;
};

static const struct blocked blocklist[] = {
    {"mkfs mkfs.* mke2fs fdisk sfdisk cfdisk gdisk sgdisk parted", NULL, NULL, DESTROYS_DISK},
    {"dd", "if=* of=/dev/*", NULL, DESTROYS_DISK},
    {"shutdown poweroff reboot halt", NULL, NULL, ENDS_UPTIME},
    {"init telinit", "0 6", NULL, ENDS_UPTIME},
    {"systemctl", "reboot poweroff halt kexec soft-reboot", NULL, ENDS_UPTIME},
    {"systemctl", "start restart isolate",
     "*reboot.target poweroff.target halt.target kexec.target runlevel[06].target ctrl-alt-del.target "
     "systemd-reboot* systemd-poweroff* systemd-halt*",
     ENDS_UPTIME},
    {"pvecm", "e ex exp expe expec expect expecte expected", NULL, "overrides the cluster's quorum"},
    {"iptables ip6tables iptables-* ip6tables-*", "-F* -[vnw]F* --fl --flu --flus --flush", NULL,
     "empties the firewall"},
    {"ip", "l li lin link", "d de del dele delet delete", "removes a network interface"},
    {"chmod", "-R* -[a-z]*R* --rec*", "777 0777 a+rwx a=rwx ugo+rwx ugo=rwx", "opens a whole tree to everyone"},
    {"chown", "-R* -[a-zA-Z]*R* --rec*", NULL, "changes the owner of a whole tree"},
};

static const char *matching_word(struct arena *a, const struct words *words, const char *globs)
{
    struct words list = text_split(a, globs, " ");
    const char *const *patterns = words_argv(a, &list);

    for (size_t i = 1; i < words->count; i++)
        if (text_matches_any(words->items[i], patterns))
            return words->items[i];
    return NULL;
}

static const char *entry_reason(struct arena *a, const struct blocked *entry, const struct words *words)
{
    const char *program = path_name(words->items[0]);
    struct words itself = words_of(a, WORDS("", program));

    if (!matching_word(a, &itself, entry->programs))
        return NULL;
    const char *first = entry->first ? matching_word(a, words, entry->first) : "";
    const char *second = entry->second ? matching_word(a, words, entry->second) : "";
    if (!first || !second)
        return NULL;
    return arena_printf(a, "`%s` %s.", text_trim(a, arena_printf(a, "%s %s %s", program, first, second)),
                        entry->harm);
}

/* The root, a folder right below it, or all that is in one. */
static const char *removal_reason(struct arena *a, const struct words *words)
{
    if (!text_is(path_name(words->items[0]), "rm") || !matching_word(a, words, "-[rR]* -[a-zA-Z]*[rR]* --r*"))
        return NULL;
    for (size_t i = 1; i < words->count; i++) {
        const char *word = words->items[i], *path = path_clean(a, word);

        path = text_ends(path, "/*") ? path_parent(a, path) : path;
        if ((*word == '/' || text_is(word, "*")) && !strchr(path + 1, '/') && !text_is(path, "/tmp"))
            return arena_printf(a, "`rm -r %s` removes a whole part of the system.", word);
    }
    return NULL;
}

static const char *download_reason(struct arena *a, const char *text, const struct sketch *sketch)
{
    const char *downloader = NULL, *shell = NULL;
    bool substitutes = strstr(text, "$(") || strstr(text, "<(") || strchr(text, '`');

    EACH (one, sketch) {
        const char *program = path_name(one->words.items[0]);

        if (text_in(program, WORDS("curl", "wget")))
            downloader = program;
        if (is_shell(program) && (substitutes || (one->is_fed && downloader)))
            shell = program;
    }
    return downloader && shell ? arena_printf(a, "`%s` into `%s` runs a download unseen.", downloader, shell)
                               : NULL;
}

/* NAME(){ NAME|NAME& }, whatever the name and the blanks. */
static bool has_fork_bomb(struct arena *a, const char *text)
{
    struct words parts = text_split(a, text, " \t\n");
    const char *dense = words_join(a, &parts, "");

    for (const char *at = dense; (at = strstr(at, "(){"));) {
        const char *name = at += 3;
        size_t length = strcspn(name, "|(");

        if ((at > dense + 3 && at[-4] == ':') ||
            (length && name[length] == '|' && !strncmp(name + length + 1, name, length) &&
             name[2 * length + 1] == '&'))
            return true;
    }
    return false;
}

const char *blocklist_reason(struct arena *a, const char *text, const struct sketch *sketch)
{
    EACH (one, sketch) {
        SCOPED(arena_done) struct arena scratch = {0};
        const char *reason = removal_reason(&scratch, &one->words);

        for (size_t i = 0; i < COUNT(blocklist) && !reason; i++)
            reason = entry_reason(&scratch, &blocklist[i], &one->words);
        if (reason && !invocation_only_reads(&scratch, &one->words))
            return arena_strdup(a, reason);
    }
    EACH (target, &sketch->written)
        if (text_matches_any(path_clean(a, *target),
                             WORDS("/dev/[shv]d[a-z]*", "/dev/xvd*", "/dev/nvme*", "/dev/md*", "/dev/mmcblk*",
                                   "/dev/dm-*", "/dev/mapper/*", "/dev/disk/*")))
            return arena_printf(a, "`> %s` " DESTROYS_DISK ".", *target);
    return has_fork_bomb(a, text) ? "`:(){` starts a fork bomb." : download_reason(a, text, sketch);
}
