#include "store/pins.h"

#include "base/formats/path.h"
#include "base/system/fs.h"
#include "store/engine/sql.h"

/* Beside each file lies a copy of what was last agreed, which tells a change here from a change elsewhere. */
#define AGREED ".shared"

struct pin {
    const char *file, *agreed_file;
    const char *here, *agreed; /* "" when there is none */
};

static const char *folder_of(struct arena *a, const struct store *s)
{
    return path_join(a, store_folder(s), "servers");
}

static bool fail_file(struct work *w, const char *file, int cause)
{
    return fail(w, ERR_UNAVAILABLE,
                "The pinned host key %s cannot be shared: %s." NEXT "Check that file and its folder.", file,
                strerror(cause));
}

static bool read_text(struct work *w, const char *file, const char **ret)
{
    struct bytes text;
    int status = fs_read(w->arena, file, 64 * KIB, &text);

    *ret = status < 0 ? "" : text.data;
    return status == 0 || status == -ENOENT || fail_file(w, file, -status);
}

static bool write_text(struct work *w, const char *file, const char *before, const char *text)
{
    if (text_is(before, text))
        return true;
    fs_make_folders(w->arena, path_parent(w->arena, file), 0700);
    int status = *text ? fs_replace(w->arena, file, bytes_of(text), 0600) : unlink(file) < 0 ? -errno : 0;
    return status == 0 || fail_file(w, file, -status);
}

static bool read_pin(struct work *w, const struct store *s, const char *name, struct pin *ret)
{
    ret->file = path_join(w->arena, folder_of(w->arena, s), name);
    ret->agreed_file = arena_printf(w->arena, "%s" AGREED, ret->file);
    return read_text(w, ret->file, &ret->here) && read_text(w, ret->agreed_file, &ret->agreed);
}

static bool is_pin_name(const char *name)
{
    return text_ends(name, ".hostkey") && !strchr(name, '/');
}

/* An object with an empty text under each name. */
static json_t *pins_here(struct arena *a, const struct store *s)
{
    json_t *names = new_object(a);
    struct words files;

    fs_list(a, folder_of(a, s), &files);
    EACH (file, &files) {
        const char *name =
            arena_strndup(a, *file, strlen(*file) - (text_ends(*file, AGREED) ? strlen(AGREED) : 0));

        if (is_pin_name(name))
            put_text(names, name, "");
    }
    return names;
}

/* A key that the table never had stays: the database may be a new or a restored one. */
static bool settle(struct work *w, struct store *s, const char *name)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct pin pin;
    json_t *row;

    if (!transaction_begin(&t, w, s, SYNCED) || !read_pin(w, s, name, &pin) ||
        !sql_row(w, s, "SELECT content FROM pins WHERE name = ?", VALUES(TEXT(name)), &row))
        return false;
    const char *stored = get_text(row, "content");
    bool ours_is_newer = !stored || text_is(stored, pin.agreed) || (!*stored && !text_is(pin.here, pin.agreed));
    const char *content = ours_is_newer ? pin.here : stored;
    return sql_run(w, s, "INSERT INTO pins VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET content = ?2",
                   VALUES(TEXT(name), TEXT(content))) &&
           write_text(w, pin.file, pin.here, content) && transaction_commit(&t) &&
           write_text(w, pin.agreed_file, pin.agreed, content);
}

/* Without `stored`, only what has changed here. */
static bool settle_all(struct work *w, struct store *s, const json_t *stored)
{
    json_t *names = pins_here(w->arena, s);
    struct pin pin;

    EACH_ITEM (row, stored)
        if (is_pin_name(get_text(row, "name")))
            put(names, get_text(row, "name"), get(row, "content"));
    EACH_MEMBER (name, content, names) {
        if (!read_pin(w, s, name, &pin))
            return false;
        bool is_settled =
            text_is(pin.here, pin.agreed) && (!stored || text_is(pin.here, json_string_value(content)));
        if (!is_settled && !settle(w, s, name))
            return false;
    }
    return true;
}

bool pins_share(struct work *w, struct store *s)
{
    if (!store_is_shared(s))
        return true;
    const json_t *stored = sql_rows(w, s, "SELECT * FROM pins", NULL);
    return stored && settle_all(w, s, stored);
}

bool pins_publish(struct work *w, struct store *s)
{
    return !store_is_shared(s) || settle_all(w, s, NULL);
}
