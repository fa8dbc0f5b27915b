#include "toolsets/storage/shares/edit.h"

#include "base/digest.h"

#define MAIN_FILE "/etc/exports"
#define SERVER_UNIT "nfs-server.service"
#define RELOAD_COMMAND (&(struct command){WORDS("exportfs", "-ra"), .changes = true, .timeout_ms = 120000})
#define OTHERS_NAMED 20

bool share_edit_resolve(struct call *c, const struct host *host, const char *path, struct share_edit *edit)
{
    struct word_set names = {0};

    *edit = (struct share_edit){0};
    if (!share_resolve(c, host, path, &edit->share))
        return false;
    EACH (line, &edit->share.layout->exports)
        if (text_is(line->path, edit->share.path))
            set_add(c->arena, &names, line->file);
    EACH_MEMBER (name, saved, get(c->restore, "files"))
        set_add(c->arena, &names, get_text(saved, "name"));
    edit->names = names.words.count ? names.words : words_of(c->arena, WORDS(MAIN_FILE));
    /* A reload takes in every file, so two edits must not overlap. */
    target_add(c, RESOURCE_OTHER, host, "NFS exports");
    return ALL(name, &edit->names, file_edit_admit(c, host, *name, PUSH(c->arena, &edit->files)));
}

static struct export_lines own_lines(struct arena *a, const struct share_edit *edit, const char *text)
{
    struct export_lines all = {0}, own = {0};

    exports_parse(a, &all, NULL, text);
    EACH (line, &all)
        if (text_is(line->path, edit->share.path))
            *PUSH(a, &own) = *line;
    return own;
}

static const char *own_text(struct arena *a, const struct share_edit *edit, const char *text)
{
    struct export_lines lines = own_lines(a, edit, text);
    struct buf own = {a};

    EACH (line, &lines)
        buf_append(&own, text + line->at, line->length);
    return buf_text(&own);
}

/* Each of `lines` gets its clients and keeps its comment. One without clients is removed. */
static void rewrite(struct arena *a, struct file_edit *file, const struct export_lines *lines)
{
    struct buf text = {a};
    size_t copied = 0;

    if (!lines->count)
        return;
    EACH (line, lines) {
        buf_append(&text, file->before + copied, line->at - copied);
        if (line->clients.count)
            buf_add(&text, export_format(a, line->path, &line->clients));
        copied = line->clients.count ? line->tail_at : line->at + line->length;
    }
    buf_add(&text, file->before + copied);
    file->after = buf_text(&text);
}

void share_edit_set(struct arena *a, struct share_edit *edit, const struct export_clients *clients)
{
    struct export_clients unplaced = *clients;

    EACH (file, &edit->files) {
        struct export_lines lines = own_lines(a, edit, file->before);

        EACH (line, &lines) {
            line->clients = unplaced;
            unplaced.count = 0;
        }
        rewrite(a, file, &lines);
    }
    if (unplaced.count && edit->files.items)
        edit->files.items->after =
            with_line_added(a, edit->files.items->after, export_format(a, edit->share.path, clients));
}

void share_edit_revise(struct arena *a, struct share_edit *edit,
                       void (*revise)(struct arena *, struct export_client *, const void *),
                       const void *context)
{
    EACH (file, &edit->files) {
        struct export_lines lines = own_lines(a, edit, file->before), changed = {0};

        EACH (line, &lines) {
            const char *was = export_format(a, line->path, &line->clients);

            EACH (client, &line->clients)
                revise(a, client, context);
            if (!text_is(was, export_format(a, line->path, &line->clients)))
                *PUSH(a, &changed) = *line;
        }
        rewrite(a, file, &changed);
    }
}

static const char *sum_of(struct arena *a, const char *text)
{
    return text ? digest_sha256(a, bytes_of(text)) : "";
}

/* A file that nobody has touched since gets its old bytes; else only the share's lines go back. */
void share_edit_restore(struct call *c, struct share_edit *edit)
{
    struct arena *a = c->arena;

    share_edit_set(a, edit, &(struct export_clients){0});
    EACH (file, &edit->files) {
        const json_t *saved = get(get(c->restore, "files"), file->file.path);
        const char *old = get(saved, "hex") ? hex_decode(a, get_text(saved, "hex")).data : NULL;
        const char *lines = text_trim(a, own_text(a, edit, old));

        if (saved && text_is(get_text(saved, "written_sum"), sum_of(a, file->before)))
            file->after = old;
        else if (*lines)
            file->after = with_line_added(a, file->after, lines);
    }
}

struct export_clients share_edit_outcome(struct arena *a, const struct share_edit *edit)
{
    struct export_lines lines = {0};

    EACH (file, &edit->files)
        exports_parse(a, &lines, file->file.path, file->after);
    return exports_clients_of(a, &lines, edit->share.path);
}

static void plan_inverse(struct call *c, const struct share_edit *edit, bool remains)
{
    const struct share *share = &edit->share;
    const char *tool = !remains               ? "share_create"
                       : share->clients.count ? "share_update_policy"
                                              : "share_delete";
    json_t *undo = plan_undo(c, tool, "plan_undo puts the share's lines back as they were.");

    put_text(undo, remains ? "share_id" : "path", share->path);
    /* The saved lines decide; this only fills a required argument. */
    if (!remains)
        put_text(push_object(put_array(undo, "clients")), "host", "as-before");
    for (size_t i = 0; i < edit->files.count; i++) {
        const struct file_edit *file = &edit->files.items[i];
        json_t *saved = put_object(put_object(plan_save(c), "files"), file->file.path);

        put_text(saved, "name", edit->names.items[i]);
        put_text(saved, "hex", file->before ? hex_encode(c->arena, bytes_of(file->before)) : NULL);
        put_text(saved, "written_sum", sum_of(c->arena, file->after));
    }
}

static void warn_of_difference(struct call *c, const struct share *share, const struct export_lines *these,
                               const struct export_lines *those, const char *effect)
{
    struct lookup known = LOOKUP_BY(c->arena, those, path);
    struct words odd = {0};

    EACH (line, these)
        if (!lookup_find(&known, line->path) && !text_in(line->path, WORDS(share->path, share->folder.path)) &&
            odd.count < OTHERS_NAMED)
            words_add_once(c->arena, &odd, line->path);
    if (odd.count)
        plan_warn(c, "The reload %s: %s.", effect, words_join(c->arena, &odd, ", "));
}

static void warn_of_other_lines(struct call *c, const struct share *share)
{
    const struct layout *layout = share->layout;
    size_t faulty = 0;

    EACH (line, &layout->exports)
        if (line->problem && !text_is(line->path, share->path) && faulty++ < OTHERS_NAMED)
            plan_warn(c, "%s line %d: %s", line->file, line->number, line->problem);
    warn_of_difference(c, share, &layout->live_exports, &layout->exports,
                       "withdraws the exports that no file names");
    if (!layout->host->root)
        warn_of_difference(c, share, &layout->exports, &layout->live_exports,
                           "also tries the exports that are not live now");
}

static void plan_server(struct call *c, struct share_edit *edit)
{
    const struct layout *layout = edit->share.layout;

    edit->starts_server = !layout->host->root && !nfs_is_serving(layout->survey);
    plan_rests_on(c, "starts the server", edit->starts_server ? "yes" : "no");
    if (!edit->starts_server) {
        if (!layout->host->root &&
            !survey_paths(layout->survey, "/etc/systemd/system/*.wants/" SERVER_UNIT).count)
            plan_warn(c, "%s is not enabled, so the share may be gone after a reboot.", SERVER_UNIT);
        return;
    }
    target_add(c, RESOURCE_SERVICE, layout->host, SERVER_UNIT);
    put_text(plan_change(c, "modify", "service", SERVER_UNIT), "after", "running, and enabled at boot");
    plan_warn(c, "The NFS server is stopped. It will be started and enabled, and an undo leaves it so.");
}

void share_edit_plan(struct call *c, struct share_edit *edit)
{
    const struct share *share = &edit->share;
    struct export_clients after = share_edit_outcome(c->arena, edit);
    struct export_clients live = exports_clients_of(c->arena, &share->layout->live_exports, share->folder.path);
    json_t *change = plan_change(c,
                                 !after.count           ? "delete"
                                 : share->clients.count ? "modify"
                                                        : "create",
                                 "nfs_export", share->path);
    bool differs = false;

    if (share->clients.count)
        put_export_clients(put_object(change, "before"), "clients", &share->clients);
    if (after.count)
        put_export_clients(put_object(change, "after"), "clients", &after);
    EACH (file, &edit->files) {
        file_edit_plan(c, file);
        plan_rests_on(c, file->file.path, sum_of(c->arena, own_text(c->arena, edit, file->before)));
        differs |= !text_is(file->before, file->after);
    }
    warn_of_other_lines(c, share);
    if (after.count)
        plan_server(c, edit);
    if (differs)
        plan_inverse(c, edit, after.count);
    else if (!edit->starts_server && exports_agree(c->arena, &after, &live, true))
        plan_nothing_to_do(c, "%s is exported as asked already.", share->path);
}

/* exportfs exits 1 for anybody's bad line, and 0 when it skips ours, so only the table tells. */
static bool reload(struct work *w, const struct share_edit *edit, const struct export_clients *wanted)
{
    const struct host *host = edit->share.layout->host;
    struct output said;

    if (!host_run(w, host, RELOAD_COMMAND, &said))
        return false;
    if (said.status == 127)
        return host_fail(w, host, "exportfs", &said);
    const struct layout *layout = layout_load(w, host, LAYOUT_FILES);
    if (!layout)
        return false;
    struct export_clients live = exports_clients_of(w->arena, &layout->live_exports, edit->share.folder.path);
    return (!layout->exports_gap && exports_agree(w->arena, wanted, &live, false)) ||
           fail(w, ERR_FAILED,
                "The live export table does not show %s as planned. %.1500s" NEXT
                "Check that each client's name resolves, and that no line before it is faulty.",
                edit->share.path, text_trim(w->arena, said.err.data));
}

static bool fail_and_put_back(struct call *c, const struct share_edit *edit, size_t saved)
{
    struct failure cause = c->w->failure;
    struct work aside = work_for_cleanup(c->w);
    struct output said;
    bool whole = true;

    for (size_t i = 0; i < saved; i++)
        whole &= file_edit_put_back(c->w, &edit->files.items[i]);
    if (whole && host_run(&aside, edit->share.layout->host, RELOAD_COMMAND, &said))
        return fail(c->w, cause.code == ERR_UNSUPPORTED ? cause.code : ERR_FAILED,
                    "The exports were put back. %s" NEXT "%s", cause.message, cause.hint);
    return fail(c->w, ERR_OUTCOME_UNKNOWN,
                "The change failed, and could not be taken back. %s" NEXT "Look at share_list.", cause.message);
}

bool share_edit_run(struct call *c, const struct share_edit *edit)
{
    struct export_clients wanted = share_edit_outcome(c->arena, edit);

    for (size_t i = 0; i < edit->files.count; i++)
        if (!file_edit_save(c->w, &edit->files.items[i]))
            return i && c->w->failure.code != ERR_OUTCOME_UNKNOWN && fail_and_put_back(c, edit, i);
    if (!reload(c->w, edit, &wanted) ||
        (edit->starts_server && !host_must(c->w, edit->share.layout->host,
                                           &(struct command){WORDS("systemctl", "enable", "--now", SERVER_UNIT),
                                                             .changes = true, .timeout_ms = 180000},
                                           NULL)))
        return fail_and_put_back(c, edit, edit->files.count);
    put_text(c->result, "path", edit->share.path);
    if (wanted.count)
        put_export_clients(c->result, "clients", &wanted);
    say(c,
        wanted.count ? "%s is exported, and the live table shows it."
                     : "%s is no longer exported. Its data is untouched.",
        edit->share.path);
    return true;
}
