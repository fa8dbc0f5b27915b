#include "toolsets/storage/filesystems/mount_options.h"

/* One of each row is in effect: the first, unless /proc/mounts shows another. */
static const char *const *const flags[] = {
    WORDS("rw", "ro"),     WORDS("exec", "noexec"), WORDS("suid", "nosuid"),
    WORDS("dev", "nodev"), WORDS("async", "sync"),  WORDS("strictatime", "relatime", "noatime"),
};

static const char *const *row_of(const char *option)
{
    for (size_t i = 0; i < COUNT(flags); i++)
        if (text_in(option, flags[i]))
            return flags[i];
    return NULL;
}

static const char *in_effect(const struct words *shown, const char *const row[])
{
    const char **found = FIND(option, shown, text_in(*option, row));

    return found ? *found : row[0];
}

static bool overrules(const char *option, const char *other)
{
    size_t length = strcspn(option, "=");

    return row_of(option) ? row_of(option) == row_of(other)
                          : length == strcspn(other, "=") && !strncmp(option, other, length);
}

const char *syntax_mount_options(const char *text)
{
    SCOPED(arena_done) struct arena a = {0};
    struct words options = text_split(&a, text, ",");

    if (!options.count || *text == '-' || strlen(text) > 1000 || !text_made_of(text, ",=._-:/@%+"))
        return "options parted by commas, such as ro,noatime";
    if (ANY(option, &options, text_matches_any(*option, WORDS("pass=*", "password*"))))
        return "free of passwords, since all can read /etc/fstab; name a file with credentials=";
    return ANY(option, &options,
               text_matches_any(*option,
                                WORDS("remount", "*bind", "move", "*helper=*", "[xX]-mount.*", "loop=*")))
               ? "free of remount, bind, move, helpers and X-mount, which opsgate chooses itself"
               : NULL;
}

struct words mount_options_merged(struct arena *a, const struct words *old, const struct words *more)
{
    struct words merged = {0};

    EACH (option, old)
        if (!ANY(other, more, overrules(*other, *option)))
            words_add(a, &merged, *option);
    words_extend(a, &merged, more);
    return merged;
}

const char *mount_option_missing(const struct words *shown, const struct words *wanted)
{
    const char **missing =
        FIND(option, wanted, row_of(*option) && !text_is(*option, in_effect(shown, row_of(*option))));

    return missing ? *missing : NULL;
}

bool mount_options_are_flags(const struct words *options)
{
    return ALL(option, options, row_of(*option));
}

bool mount_options_inverse(struct arena *a, const struct words *shown, const struct words *wanted,
                           struct words *ret)
{
    *ret = (struct words){0};
    EACH (option, wanted) {
        const char **old = FIND(other, shown, overrules(*option, *other));

        if (!old && !row_of(*option))
            return false;
        words_add(a, ret, old ? *old : row_of(*option)[0]);
    }
    return true;
}

bool mount_options_restrict(const struct words *options)
{
    return ANY(option, options, text_in(*option, WORDS("ro", "noexec", "nosuid", "nodev")));
}
