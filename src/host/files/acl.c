#include "host/files/acl.h"

#define ALL_RIGHTS 07

static const char *const tag_names[] = {"user", "group", "mask", "other"};

static bool parse_entry(struct arena *a, const char *text, struct acl_entry *ret)
{
    struct words parts = bytes_split(a, bytes_of(text), ':');

    *ret = (struct acl_entry){parts.count && text_in(parts.items[0], WORDS("d", "default"))};
    const char **field = parts.items + ret->is_default;
    size_t count = parts.count - ret->is_default;
    if (count < 2 || count > 3)
        return false;
    while (!text_is(field[0], tag_names[ret->tag]) && (*field[0] != *tag_names[ret->tag] || field[0][1]))
        if (ret->tag++ == ACL_OTHER)
            return false;
    /* The mask and the others may go without the empty name. */
    bool is_short = count == 2 && ret->tag >= ACL_MASK;
    const char *rights = is_short ? field[1] : count == 3 ? field[2] : "";
    ret->who = is_short ? "" : field[1];
    ret->removes = !*rights;
    ret->x_if_any = strchr(rights, 'X');
    ret->rights = (strchr(rights, 'r') ? 4 : 0) | (strchr(rights, 'w') ? 2 : 0) | (strchr(rights, 'x') ? 1 : 0);
    if (text_matches(rights, "[0-7]"))
        ret->rights = (mode_t)text_int(rights);
    else if (rights[strspn(rights, "rwxX-")])
        return false;
    return *ret->who ? ret->tag < ACL_MASK && *ret->who != '-' && text_made_of(ret->who, "._-@$")
                     : !ret->removes;
}

bool acl_parse(struct arena *a, const char *text, struct acl *ret)
{
    struct words entries = text_split(a, text, ",\n");

    *ret = (struct acl){0};
    return entries.count && ALL(entry, &entries, parse_entry(a, text_trim(a, *entry), PUSH(a, ret)));
}

const char *syntax_acl(const char *text)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct acl list;

    return acl_parse(&scratch, text, &list) && list.count <= 32
               ? NULL
               : "up to 32 ACL entries such as u:app:rw,d:g:dev:rX, or u:app to remove one";
}

static int in_order(const void *one, const void *other)
{
    const struct acl_entry *a = one, *b = other;

    if (a->is_default != b->is_default)
        return a->is_default - b->is_default;
    return a->tag != b->tag ? (int)a->tag - (int)b->tag : strcmp(a->who, b->who);
}

const char *acl_text(struct arena *a, struct acl list)
{
    struct words entries = {0};

    SORT(&list, in_order);
    EACH (e, &list)
        words_addf(a, &entries, "%s%s:%s:%c%c%c", e->is_default ? "default:" : "", tag_names[e->tag], e->who,
                   e->rights & 4 ? 'r' : '-', e->rights & 2 ? 'w' : '-', e->rights & 1 ? 'x' : '-');
    return words_join(a, &entries, ",");
}

static struct acl_entry *find(const struct acl *list, struct acl_entry like)
{
    return FIND(entry, list, in_order(entry, &like) == 0);
}

static struct acl_entry unnamed(bool is_default, enum acl_tag tag)
{
    return (struct acl_entry){is_default, tag, ""};
}

static void set(struct arena *a, struct acl *list, struct acl_entry entry)
{
    struct acl_entry *there = find(list, entry);

    *(there ? there : PUSH(a, list)) = entry;
}

static bool is_masked(const struct acl_entry *entry)
{
    return *entry->who || entry->tag == ACL_GROUP;
}

/* For the access list or the default one, if the changes touch it. */
static void complete(struct arena *a, struct acl *list, const struct acl *changes, bool is_default)
{
    struct acl_entry mask = unnamed(is_default, ACL_MASK);

    if (!ANY(e, list, e->is_default == is_default) || !ANY(e, changes, e->is_default == is_default))
        return;
    for (enum acl_tag tag = ACL_USER; tag <= ACL_OTHER; tag++) {
        const struct acl_entry *own = find(list, unnamed(false, tag));

        if (tag != ACL_MASK && own && !find(list, unnamed(is_default, tag)))
            set(a, list, (struct acl_entry){is_default, tag, "", own->rights});
    }
    EACH (e, list)
        mask.rights |= e->is_default == is_default && is_masked(e) ? e->rights : 0;
    if (!find(changes, mask) && (find(list, mask) || ANY(e, list, e->is_default == is_default && *e->who)))
        set(a, list, mask);
}

struct acl acl_changed(struct arena *a, const struct acl *old, const struct acl *changes, mode_t mode)
{
    struct acl list = {0}, effective = {0};

    EACH (entry, old)
        *PUSH(a, &list) = *entry;
    EACH (change, changes) {
        struct acl_entry entry = *change, *there = find(&list, entry);

        if ((entry.is_default && !S_ISDIR(mode)) || (entry.removes && !there))
            continue;
        entry.rights |= entry.x_if_any && (S_ISDIR(mode) || (mode & 0111));
        if (entry.removes)
            memmove(there, there + 1, (size_t)(list.items + --list.count - there) * sizeof *there);
        else
            set(a, &list, entry);
        *PUSH(a, &effective) = entry;
    }
    complete(a, &list, &effective, false);
    complete(a, &list, &effective, true);
    return list;
}

static mode_t rights_of(const struct acl *list, struct acl_entry like, mode_t otherwise)
{
    const struct acl_entry *entry = find(list, like);

    return entry ? entry->rights : otherwise;
}

mode_t acl_mode(const struct acl *list, mode_t old)
{
    return (old & ~(mode_t)0777) | rights_of(list, unnamed(false, ACL_USER), 0) << 6 |
           rights_of(list, unnamed(false, ACL_MASK), rights_of(list, unnamed(false, ACL_GROUP), 0)) << 3 |
           rights_of(list, unnamed(false, ACL_OTHER), 0);
}

static mode_t in_effect(const struct acl *list, struct acl_entry like)
{
    return rights_of(list, like, 0) & rights_of(list, unnamed(like.is_default, ACL_MASK), ALL_RIGHTS);
}

mode_t acl_gain(const struct acl *before, const struct acl *after, const struct acl *except)
{
    mode_t gain = 0;

    EACH (e, after)
        /* What a new default list copies from the file is no gain. */
        if (is_masked(e) && !(except && find(except, *e)) && (*e->who || find(before, *e)))
            gain |= in_effect(after, *e) & ~in_effect(before, *e);
    return gain;
}
