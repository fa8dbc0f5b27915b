/* quicklify's folder: servers.json, and backups/SERVER/ID/. */
#include "base/clock.h"
#include "base/formats/path.h"
#include "base/system/fs.h"
#include "toolsets/cloud/import/intake.h"
#include "toolsets/cloud/providers/provider.h"

#include <sys/stat.h>

#define FILE_LIMIT (4 * MIB)
#define RECORD_LIMIT 2000

/* Trimmed. An id may have become a number in an editor. NULL when it is absent, empty or of another type. */
static const char *field(struct arena *a, const json_t *record, const char *key)
{
    const json_t *value = get(record, key);

    if (json_is_integer(value))
        return arena_printf(a, "%" PRId64, get_int(record, key));
    const char *text = json_is_string(value) ? text_trim(a, json_string_value(value)) : "";
    return *text ? text : NULL;
}

static const char *slug(struct arena *a, const json_t *record, const char *key)
{
    const char *text = field(a, record, key);

    return text && strlen(text) <= 100 && text_made_of(text, "._-") ? text : NULL;
}

static const char *bad_field(struct arena *a, const json_t *record, const char *key, const char *wanted)
{
    if (!get(record, key))
        return arena_printf(a, "It has no %s.", key);
    return arena_printf(a, "Its %s is %.80s, and must be %s.", key, json_compact(a, get(record, key)), wanted);
}

/* A key that is spelt otherwise would read as absent, and an absent mode means coolify. */
static json_t *with_plain_keys(struct arena *a, const json_t *record)
{
    json_t *plain = new_object(a);

    EACH_MEMBER (key, value, record)
        if (!json_is_null(value))
            put(plain, text_lower(a, text_trim(a, key)), value);
    return plain;
}

static const char *read_mode(struct arena *a, const json_t *record, const char **ret)
{
    const char *mode = get(record, "mode") ? field(a, record, "mode") : "coolify",
               *platform = field(a, record, "platform");

    if (!mode || !text_in(*ret = text_lower(a, mode), server_modes))
        return bad_field(a, record, "mode", "coolify or bare");
    if (platform && strcasecmp(platform, "coolify") != 0 && text_is(*ret, "coolify"))
        return bad_field(a, record, "platform", "coolify, unless its mode is bare");
    return NULL;
}

const char *quicklify_record(struct arena *a, const json_t *record, struct server *ret)
{
    if (!json_is_object(record))
        return "It is not an object.";
    record = with_plain_keys(a, record);
    const char *provider = field(a, record, "provider"), *created = field(a, record, "createdat");

    *ret = (struct server){.name = field(a, record, "name"),
                           .provider = provider ? text_lower(a, provider) : "",
                           .id = slug(a, record, "id"),
                           .ip = field(a, record, "ip"),
                           .region = slug(a, record, "region"),
                           .size = slug(a, record, "size")};
    if (!ret->name || syntax_server_name(ret->name))
        return bad_field(a, record, "name", syntax_server_name(""));
    if (!provider_named(ret->provider))
        return bad_field(a, record, "provider", "hetzner, digitalocean, vultr or linode");
    if (!ret->id || !text_made_of(ret->id, "-"))
        return bad_field(a, record, "id", "letters, digits and hyphens");
    if (text_in(ret->ip, WORDS("pending", "0.0.0.0")))
        ret->ip = NULL;
    if (ret->ip ? syntax_server_ip(ret->ip) != NULL : server_is_manual(ret))
        return bad_field(a, record, "ip", syntax_server_ip(""));
    ret->state = ret->ip ? SERVER_READY : SERVER_PENDING;
    if (created &&
        (!text_matches(created, "2[0-9][0-9][0-9]-*") || !clock_parse_moment(created, 0, &ret->created_ms)))
        ret->created_ms = 0;
    return read_mode(a, record, &ret->mode);
}

static const json_t *read_records(struct call *c, const char *file)
{
    struct bytes text = {0};
    struct stat info;
    const char *why = NULL;
    int status = stat(file, &info) < 0   ? -errno
                 : S_ISREG(info.st_mode) ? fs_read(c->arena, file, FILE_LIMIT, &text)
                                         : -EINVAL;

    if (status < 0) {
        work_fail(c->w, status == -ENOENT ? ERR_NOT_FOUND : ERR_INVALID_ARGUMENT, NULL,
                  "Cannot read %s: %s." NEXT
                  "Name the folder that holds servers.json, such as ~/.quicklify or ~/.kastell.",
                  file,
                  status == -EFBIG    ? "it is larger than 4 MiB"
                  : status == -EINVAL ? "it is no regular file"
                                      : strerror(-status));
        return NULL;
    }
    const json_t *records = json_parse(c->arena, text, &why);
    if (text_starts(text.data, "\xff\xfe") || text_starts(text.data, "\xfe\xff"))
        why = "it is saved as UTF-16, not UTF-8";
    else if (records && !json_is_array(records))
        why = "it is JSON, but not a list";
    else if (json_array_size(records) > RECORD_LIMIT)
        why = "it has more than 2,000 records";
    else if (records)
        return records;
    work_fail(c->w, ERR_INVALID_ARGUMENT, NULL,
              "%s is no list of servers: %s." NEXT "Nothing was imported. Repair the file, then try again.",
              file, why);
    return NULL;
}

/* `owners` maps each name in the file to what that server is called here, or to null when that is not clear. */
static void offer_records(struct call *c, const json_t *records, struct intake *in, json_t *owners)
{
    EACH_ITEM (record, records) {
        struct server server = {0};
        const char *problem = quicklify_record(c->arena, record, &server), *name_here = NULL;
        const char *what = server.name
                               ? arena_printf(c->arena, "record %zu (%.80s)", record_at + 1, server.name)
                               : arena_printf(c->arena, "record %zu", record_at + 1);

        if (problem)
            intake_skip(in, what, problem);
        else
            name_here = intake_offer(c, in, &server, what);
        if (server.name)
            put_text_or_null(owners, server.name,
                             !get(owners, server.name) || text_is(get_text(owners, server.name), name_here)
                                 ? name_here
                                 : NULL);
    }
}

static struct words folders_in(struct arena *a, const char *folder, struct intake *in)
{
    struct words names, folders = {0};
    int status = fs_list(a, folder, &names);
    struct stat info;

    if (status < 0 && status != -ENOENT)
        intake_skip(in, folder, strerror(-status));
    EACH (name, &names)
        if (**name != '.' && stat(path_join(a, folder, *name), &info) == 0 && S_ISDIR(info.st_mode))
            words_add(a, &folders, *name);
    return folders;
}

static void offer_backups(struct call *c, const char *folder, const char *server, struct intake *in)
{
    struct words ids = folders_in(c->arena, folder, in);
    const char *destination = backups_folder(c->arena, c->config, server);

    EACH (id, &ids) {
        const char *what = arena_printf(c->arena, "backup %s/%s", path_name(folder), *id);
        struct work aside = {c->arena};
        struct backup backup;

        if (syntax_backup_id(*id))
            intake_skip(in, what,
                        arena_printf(c->arena, "Its folder's name must be %s.", syntax_backup_id(*id)));
        else if (backup_read(&(struct work){c->arena}, destination, *id, &backup))
            continue;
        else if (backup_read(&aside, folder, *id, &backup))
            *PUSH(c->arena, &in->backups) = (struct old_backup){server, backup};
        else
            intake_skip(in, what,
                        aside.failure.code == ERR_NOT_FOUND ? "It has no manifest.json."
                                                            : aside.failure.message);
    }
}

/* Those of a server that is gone come along too. But none may land under another server's name. */
static void offer_all_backups(struct call *c, const char *root, const json_t *owners, struct intake *in)
{
    struct words names = folders_in(c->arena, root, in);

    EACH (name, &names) {
        const char *what = arena_printf(c->arena, "backups of %s", *name);

        if (get_text(owners, *name))
            offer_backups(c, path_join(c->arena, root, *name), get_text(owners, *name), in);
        else if (get(owners, *name))
            intake_skip(in, what,
                        "A record of that name was skipped or repeats, so whose they are is not clear.");
        else if (syntax_server_name(*name) || intake_has_name(in, *name))
            intake_skip(in, what, "No record has that name, and here it is invalid or another server's.");
        else
            offer_backups(c, path_join(c->arena, root, *name), *name, in);
    }
}

bool intake_from_quicklify(struct call *c, const char *path, struct intake *in)
{
    struct stat info;
    bool is_export = stat(path, &info) == 0 && !S_ISDIR(info.st_mode);
    const json_t *records = read_records(c, is_export ? path : path_join(c->arena, path, "servers.json"));
    json_t *owners = new_object(c->arena);

    if (!records)
        return false;
    offer_records(c, records, in, owners);
    if (!is_export)
        offer_all_backups(c, path_join(c->arena, path, "backups"), owners, in);
    return true;
}
