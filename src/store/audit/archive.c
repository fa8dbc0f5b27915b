#include "store/audit/archive.h"

#include "base/digest.h"
#include "base/formats/path.h"
#include "base/system/fs.h"
#include "store/audit/chain.h"
#include "store/marks.h"

#include <fcntl.h>

/* Few enough that the calls which wait meanwhile hardly notice. */
#define REMOVED_AT_ONCE 2000
#define LINE_LIMIT (1 * MIB)

static void file_done(FILE **file)
{
    if (*file)
        fclose(*file);
}

static bool fail_archive(struct work *w, const char *file, const char *flaw)
{
    return fail(w, ERR_FAILED, "The archive %s is broken: %s." NEXT "Compare it with a backup.", file, flaw);
}

static bool fail_to_read(struct work *w, const char *path)
{
    return fail(w, ERR_NOT_FOUND, "Cannot read %s: %s." NEXT "Name an archive, or the folder that holds them.",
                path, strerror(errno));
}

struct reading {
    struct walk walk;
    int64_t began_after; /* -1 before the first archive */
    struct walk joint;   /* where the store begins */
    bool met_joint;
    int64_t records_to_joint;
};

static void note_joint(struct reading *r)
{
    if (r->walk.seq != r->joint.seq || !text_is(r->walk.head, r->joint.head))
        return;
    r->met_joint = true;
    r->records_to_joint = r->walk.records;
}

/* A pruning that was interrupted leaves an archive which the next one overlaps. */
static const char *take_header(struct arena *a, struct reading *r, const json_t *header, struct walk *ret)
{
    int64_t after = get_int(header, "after");

    if (get_int(header, "opsgate_archive") != 1 || after < 0 || get_int(header, "through") <= after)
        return "its first line is not that of an archive";
    walk_move(ret, after, get_text(header, "link"));
    if (r->began_after < 0) {
        r->began_after = after;
        walk_move(&r->walk, after, ret->head);
        note_joint(r);
    }
    return after <= r->walk.seq
               ? NULL
               : arena_printf(a, "records %" PRId64 " to %" PRId64 ", which come before it, are missing",
                              r->walk.seq + 1, after);
}

static bool read_archive(struct work *w, const char *name, struct reading *r)
{
    SCOPED(file_done) FILE *file = fopen(name, "re");
    SCOPED(arena_done) struct arena own = {0};
    char *line = arena_alloc(&own, LINE_LIMIT);
    struct walk alone = {0};

    if (!file)
        return fail_to_read(w, name);
    const json_t *header = fgets(line, LINE_LIMIT, file) ? json_parse(&own, bytes_of(line), NULL) : NULL;
    const char *flaw = take_header(w->arena, r, header, &alone);
    while (!flaw && fgets(line, LINE_LIMIT, file)) {
        SCOPED(arena_done) struct arena scratch = {0};

        if (!line[strspn(line, " \t\r\n")])
            continue;
        const json_t *row = json_parse(&scratch, bytes_of(line), NULL);
        flaw = row ? walk_step(&scratch, &alone, row)
                   : arena_printf(&scratch, "the line after record %" PRId64 " is not JSON", alone.seq);
        if (!flaw && alone.seq > r->walk.seq)
            flaw = walk_step(&scratch, &r->walk, row);
        flaw = arena_strdup(w->arena, flaw);
        note_joint(r);
    }
    if (!flaw && alone.seq != get_int(header, "through"))
        flaw = arena_printf(w->arena, "it ends with record %" PRId64 ", and not with %" PRId64, alone.seq,
                            get_int(header, "through"));
    return !flaw || fail_archive(w, name, flaw);
}

bool archive_verify_file(struct work *w, const char *file, const char *known_head, struct chain *ret)
{
    struct reading r = {{.known_head = known_head}, -1};

    if (!read_archive(w, file, &r))
        return false;
    *ret = (struct chain){r.walk.records, arena_strdup(w->arena, r.walk.head), r.began_after};
    return r.walk.met_known_head ||
           fail_archive(w, file, arena_printf(w->arena, "no record in it has the head %s", known_head));
}

static bool list_archives(struct work *w, const char *folder, struct words *ret)
{
    if (access(folder, R_OK | X_OK) < 0)
        return fail_to_read(w, folder);
    *ret = fs_glob(w->arena, folder, "record-*.jsonl");
    return ret->count || fail(w, ERR_NOT_FOUND,
                              "There is no archive in %s." NEXT
                              "Their names are record-FIRST-LAST.jsonl; unpack any that are compressed.",
                              folder);
}

bool archive_verify_all(struct work *w, struct store *s, const char *folder, const char *known_head,
                        struct chain *ret)
{
    struct reading r = {{.known_head = known_head}, -1};
    struct words files = {0};

    if (!list_archives(w, folder, &files) || !walk_begin(w, s, &r.joint))
        return false;
    EACH (file, &files)
        if (!read_archive(w, *file, &r))
            return false;
    if (!r.met_joint)
        return fail(w, ERR_FAILED,
                    "The archives in %s do not lead to the record, which goes on from number %" PRId64 "." NEXT
                    "One is missing, was rewritten, or belongs to another store. Compare them with a backup.",
                    folder, r.joint.seq + 1);
    if (!audit_verify(w, s, r.walk.met_known_head ? NULL : known_head, ret))
        return false;
    *ret = (struct chain){r.records_to_joint + ret->records, ret->head, r.began_after};
    return true;
}

/* The end of the oldest records that are all before that time. It is a link, which cannot lapse meanwhile. */
static bool find_last_old(struct work *w, struct store *s, int64_t before_ms, int64_t *ret)
{
    const json_t *newest = audit_find(w, s, &(struct audit_filter){.limit = 1});
    const json_t *kept =
        newest
            ? audit_find(w, s, &(struct audit_filter){.since_ms = before_ms, .limit = 1, .oldest_first = true})
            : NULL;
    int64_t first_kept = json_array_size(kept) ? get_int(json_array_get(kept, 0), "seq")
                                               : get_int(json_array_get(newest, 0), "seq") + 1;
    json_t *last = NULL;
    bool found =
        kept && sql_row(w, s,
                        "SELECT seq FROM audit WHERE seq < ? AND NOT EXISTS (SELECT 1 FROM audit_lapsing"
                        " WHERE record = seq) ORDER BY seq DESC LIMIT 1",
                        VALUES(INT(first_kept)), &last);

    *ret = get_int(last, "seq");
    return found;
}

static bool fail_to_write(struct work *w, const char *folder, int cause)
{
    return fail(w, ERR_FAILED,
                "Cannot write an archive in %s, so nothing was pruned: %s." NEXT
                "Name a folder with room in --archive.",
                folder, strerror(cause));
}

static bool write_draft(struct work *w, struct store *s, const char *draft, struct walk walk, int64_t last_seq)
{
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    SCOPED(file_done) FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    json_t *header = new_object(w->arena);

    if (!file)
        return fail_to_write(w, path_parent(w->arena, draft), errno);
    put_int(header, "opsgate_archive", 1);
    put_int(header, "after", walk.seq);
    put_text(header, "link", walk.head);
    put_int(header, "through", last_seq);
    fprintf(file, "%s\n", json_compact(w->arena, header));
    return walk_store(w, s, &walk, last_seq, file) && ((fflush(file) == 0 && !ferror(file) && fsync(fd) == 0) ||
                                                       fail_to_write(w, path_parent(w->arena, draft), errno));
}

/* The name ends with the head, so that a file of that name can only hold the same records. */
static bool write_archive(struct work *w, struct store *s, const struct walk *start, int64_t last_seq,
                          struct pruning *p)
{
    const char *draft =
        path_join(w->arena, p->folder, arena_printf(w->arena, "draft-%s", random_hex(w->arena, 6)));
    int status = fs_make_folders(w->arena, p->folder, 0700);

    if (status < 0)
        return fail_to_write(w, p->folder, -status);
    SCOPED(fd_done) int folder = open(p->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool written =
        write_draft(w, s, draft, *start, last_seq) && archive_verify_file(w, draft, NULL, &p->archived);
    if (written) {
        p->file = arena_printf(w->arena, "%s/record-%012" PRId64 "-%012" PRId64 "-%.12s.jsonl", p->folder,
                               start->seq + 1, last_seq, p->archived.head);
        written = (rename(draft, p->file) == 0 && fsync(folder) == 0) || fail_to_write(w, p->folder, errno);
    }
    unlink(draft);
    return written;
}

static bool record_pruning(struct work *w, struct store *s, const struct pruning *p, int64_t last_seq)
{
    SCOPED(transaction_done) struct transaction t = {0};
    json_t *detail = new_object(w->arena);

    put_int(detail, "through", last_seq);
    put_text(detail, "head", p->archived.head);
    put_text(detail, "archive", p->file);
    return transaction_begin(&t, w, s, SYNCED) &&
           audit_add(w, s,
                     &(struct record){.principal = p->principal,
                                      .source = p->source,
                                      .tool = PRUNE_TOOL,
                                      .tier = "red",
                                      .outcome = "ok",
                                      .detail = detail}) &&
           transaction_commit(&t);
}

/* The start of the chain moves with the rows, so the store verifies wherever this is interrupted. */
static bool remove_oldest(struct work *w, struct store *s, int64_t last_seq, int64_t *ret_seq)
{
    SCOPED(transaction_done) struct transaction t = {0};
    json_t *start;

    if (!transaction_begin(&t, w, s, WRITTEN) ||
        !sql_row(
            w, s,
            "SELECT seq, hash AS head FROM (SELECT seq, hash FROM audit WHERE seq <= ? ORDER BY seq LIMIT ?)"
            " AS oldest ORDER BY seq DESC LIMIT 1",
            VALUES(INT(last_seq), INT(REMOVED_AT_ONCE)), &start))
        return false;
    *ret_seq = start ? get_int(start, "seq") : last_seq;
    const struct value *through = VALUES(INT(*ret_seq));
    return !start || (spans_cut(w, s, *ret_seq) && sql_run(w, s, "DELETE FROM audit WHERE seq <= ?", through) &&
                      sql_run(w, s, "DELETE FROM audit_lapsing WHERE record <= ?", through) &&
                      marks_set(w, s, "pruned", start) && transaction_commit(&t));
}

bool archive_prune(struct work *w, struct store *s, struct pruning *p)
{
    struct walk start = {0};
    int64_t last_seq;

    p->folder = p->folder ? p->folder : path_join(w->arena, store_folder(s), "archive");
    if (!walk_begin(w, s, &start) || !find_last_old(w, s, p->before_ms, &last_seq))
        return false;
    if (last_seq <= start.seq)
        return true;
    if (!write_archive(w, s, &start, last_seq, p) || !record_pruning(w, s, p, last_seq))
        return false;
    for (int64_t seq = start.seq; seq < last_seq;)
        if (!remove_oldest(w, s, last_seq, &seq))
            return false;
    return true;
}
