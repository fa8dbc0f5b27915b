#include "toolsets/storage/shares/shares.h"

#include "base/formats/octal.h"
#include "base/formats/path.h"
#include "gate/tool/protection.h"
#include "toolsets/storage/storage.h"

bool share_resolve(struct call *c, const struct host *host, const char *path, struct share *ret)
{
    struct arena *a = c->arena;

    *ret = (struct share){layout_load(c->w, host, LAYOUT_FILES), .path = path_clean(a, path)};
    if (!ret->layout || !file_inspect(c->w, host, path, &ret->folder))
        return false;
    if (ret->layout->exports_gap)
        return fail(c->w, ERR_PRECONDITION_FAILED, "%s on %s cannot be read." NEXT "Check its owner and mode.",
                    ret->layout->exports_gap, host->name);
    if (!exports_clients_of(a, &ret->layout->exports, ret->path).count)
        ret->path = ret->folder.path;
    ret->clients = exports_clients_of(a, &ret->layout->exports, ret->path);
    ret->live = exports_clients_of(a, &ret->layout->live_exports, ret->folder.path).count;
    /* An export reaches all that lies below it. */
    target_add(c, RESOURCE_PATH, host, ret->folder.path)->takes_down = true;
    return true;
}

bool share_require(struct call *c, const struct share *share)
{
    return share->clients.count || share->live ||
           fail(c->w, ERR_NOT_FOUND, "%s does not export %s." NEXT "share_list shows its shares.",
                share->layout->host->name, share->path);
}

bool share_require_root(struct call *c, const struct share *share)
{
    const struct host *host = share->layout->host;
    struct words roots = get(storage_settings(host), "export_roots")
                             ? get_words(c->arena, storage_settings(host), "export_roots")
                             : words_of(c->arena, WORDS("/srv", "/mnt", "/export", "/data"));
    const char *root;

    EACH (each, &roots)
        if (path_covered(share->folder.path, path_clean(c->arena, *each)))
            return true;
    /* A root may be a link itself. */
    if (!file_same_as(c->w, host, share->folder.path, &roots, false, &root))
        return false;
    return root || fail(c->w, ERR_INVALID_ARGUMENT,
                        "%s is outside the export roots of %s (%s)." NEXT
                        "Choose a folder under one of them; the admin sets them in storage.export_roots.",
                        share->folder.path, host->name, words_join(c->arena, &roots, ", "));
}

bool nfs_is_serving(const struct survey *s)
{
    return text_int(survey_file(s, "/proc/fs/nfsd/threads")) > 0;
}

struct words nfs_versions(struct arena *a, const struct survey *s)
{
    struct words listed = text_split(a, survey_file(s, "/proc/fs/nfsd/versions"), " \n");
    bool lacks_first = words_have(&listed, "-4.0");
    struct word_set on = {0};

    EACH (version, &listed)
        if (**version == '+' && !(text_is(*version, "+4") && lacks_first))
            set_add(a, &on, text_is(*version, "+4.0") ? "4" : *version + 1);
    return on.words;
}

bool nfs_listens_on_rdma(const struct survey *s)
{
    const char *ports = survey_file(s, "/proc/fs/nfsd/portlist");

    return ports && strstr(ports, "rdma");
}

struct list_args {
    const struct host *host;
    int64_t offset;
};

static void add_line(struct arena *a, json_t *row, const struct export_line *line)
{
    struct export_clients clients = {0};

    EACH (client, &line->clients)
        *PUSH(a, &clients) =
            (struct export_client){client->host, export_options_in_effect(a, &client->options)};
    put_text(row, "path", line->path);
    put_export_clients(row, "clients", &clients);
    if (!get(row, "file"))
        put_text(row, "file", line->file);
    if (line->problem)
        push_text(put_array(row, "problems"),
                  arena_printf(a, "%s line %d: %s", line->file, line->number, line->problem));
}

static json_t *shares_by_path(struct call *c, const struct layout *layout)
{
    json_t *shares = new_object(c->arena);
    bool table_known = survey_file(layout->survey, "/var/lib/nfs/etab");

    EACH (line, &layout->exports) {
        json_t *row = put_object(shares, octal_encode(c->arena, line->path));

        add_line(c->arena, row, line);
        put(row, "active", table_known ? json_false() : json_null());
    }
    EACH (line, &layout->live_exports) {
        json_t *row = put_object(shares, octal_encode(c->arena, line->path));

        if (!get(row, "file") || text_is(get_text(row, "file"), line->file))
            add_line(c->arena, row, line);
        put_bool(row, "active", true);
    }
    return shares;
}

static bool list_run(struct call *c, void *args)
{
    const struct list_args *a = args;
    const struct layout *layout = layout_load(c->w, a->host, LAYOUT_FILES);
    json_t *rows = new_array(c->arena);

    if (!layout)
        return false;
    if (layout->exports_gap && !layout->exports.count)
        return fail(c->w, ERR_FAILED, "%s on %s cannot be read." NEXT "Check its owner and mode.",
                    layout->exports_gap, a->host->name);
    if (layout->exports_gap)
        note(c, "%s cannot be read, so shares may be missing.", layout->exports_gap);
    const json_t *shares = shares_by_path(c, layout);
    EACH_MEMBER (path, row, shares)
        if (*path != '/' || !name_is_hidden(c, RESOURCE_PATH, get_text(row, "path")))
            json_array_append(rows, row);
    say(c, "%zu share%s on %s.", json_array_size(rows), plural(json_array_size(rows)), a->host->name);
    put_bool(c->result, "server_running", nfs_is_serving(layout->survey));
    result_page(c, "shares", rows, a->offset, 0);
    return true;
}

const struct tool tool_share_list = {
    .name = "share_list",
    .summary = "List NFS shares with their clients and options.",
    .example = "{\"host\":\"local\"}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args, {HOST_FIELD(struct list_args)}, {OFFSET_FIELD(struct list_args)}),
    .run = list_run,
};
