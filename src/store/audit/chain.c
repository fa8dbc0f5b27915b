#include "store/audit/chain.h"

#include "base/digest.h"
#include "store/marks.h"

#define TAMPERED NEXT "Something other than opsgate changed the database. Compare it with a backup."

static const char *const columns[CHAIN_COLUMNS] = {"seq",       "time",        "principal", "source",
                                                   "tool",      "host",        "tier",      "outcome",
                                                   "arguments", "duration_ms", "plan_id",   "detail"};

const char *chain_hash(struct arena *a, const char *previous, const struct value row[])
{
    const char *parts[CHAIN_COLUMNS + 1] = {previous};

    for (size_t i = 0; i < CHAIN_COLUMNS; i++)
        parts[i + 1] = row[i].kind == VALUE_INT ? arena_printf(a, "%" PRId64, row[i].number) : row[i].text;
    return digest_parts(a, parts, COUNT(parts));
}

static const char *stored_hash(struct arena *a, const char *previous, const json_t *row)
{
    struct value values[CHAIN_COLUMNS];

    for (size_t i = 0; i < CHAIN_COLUMNS; i++)
        values[i] = (struct value){json_is_integer(get(row, columns[i])) ? VALUE_INT : VALUE_TEXT,
                                   get_text(row, columns[i]), get_int(row, columns[i])};
    return chain_hash(a, previous, values);
}

void walk_move(struct walk *walk, int64_t seq, const char *head)
{
    walk->seq = seq;
    snprintf(walk->head, sizeof walk->head, "%s", seq && head ? head : FIRST_LINK);
    walk->met_known_head |= !walk->known_head || text_is(walk->head, walk->known_head);
}

bool chain_leaves_out(const char *principal, const char *source, const char *plan_id)
{
    return text_is(principal, "monitor") && text_is(source, "monitor") && !plan_id;
}

static bool follows(struct arena *a, const struct walk *walk, const json_t *row)
{
    const char *hash = get_text(row, "hash");

    if (text_is(hash, walk->head))
        return chain_leaves_out(get_text(row, "principal"), get_text(row, "source"), get_text(row, "plan_id"));
    return text_is(hash, stored_hash(a, walk->head, row));
}

/* A gap in the numbers is no flaw by itself: if a link was there, the hashes after it do not follow. */
const char *walk_step(struct arena *a, struct walk *walk, const json_t *row)
{
    int64_t seq = get_int(row, "seq"), last = walk->seq;

    if (seq > last && follows(a, walk, row)) {
        walk_move(walk, seq, get_text(row, "hash"));
        walk->records++;
        return NULL;
    }
    if (seq <= last || seq - last == 1)
        return arena_printf(a, "record %" PRId64 " was edited or moved", seq);
    if (seq - last == 2)
        return arena_printf(a, "record %" PRId64 " was removed, or the next one was edited", last + 1);
    return arena_printf(a, "a record between %" PRId64 " and %" PRId64 " was removed, or the latter was edited",
                        last, seq);
}

bool walk_begin(struct work *w, struct store *s, struct walk *walk)
{
    json_t *pruned;

    if (!marks_get(w, s, "pruned", &pruned))
        return false;
    walk_move(walk, MIN(MAX(get_int(pruned, "seq"), 0), INT64_MAX / 2), get_text(pruned, "head"));
    return true;
}

static bool fail_broken(struct work *w, struct store *s, const struct walk *walk, const char *flaw)
{
    struct walk start = {0};

    if (walk_begin(w, s, &start) && start.seq > walk->seq)
        return fail(w, ERR_CONFLICT, "The record is being pruned." NEXT "Try again when that has ended.");
    return fail(w, ERR_FAILED, "The record is broken: %s." TAMPERED, flaw);
}

bool walk_store(struct work *w, struct store *s, struct walk *walk, int64_t last_seq, FILE *copy)
{
    /* From the very first row, so that one which was slipped in before the start is met. */
    for (int64_t after = INT64_MIN; after != walk->seq || walk->seq < last_seq; after = walk->seq) {
        SCOPED(arena_done) struct arena scratch = {0};
        struct work page = {&scratch};
        json_t *rows =
            sql_rows(&page, s, "SELECT * FROM audit WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT 1000",
                     VALUES(INT(after), INT(last_seq)));

        if (!rows)
            return work_adopt(w, &page.failure);
        if (!json_array_size(rows))
            break;
        EACH_ITEM (row, rows) {
            const char *flaw = walk_step(&scratch, walk, row);

            if (flaw)
                return fail_broken(w, s, walk, flaw);
            if (copy)
                fprintf(copy, "%s\n", json_compact(&scratch, row));
        }
    }
    return true;
}

/* Or whoever removed the oldest records could call that pruning, and leave no trace in the chain. */
static bool is_vouched_for(struct work *w, struct store *s, const struct walk *start)
{
    json_t *prunings = audit_find(
        w, s, &(struct audit_filter){PRUNE_TOOL, .outcome = "ok", .limit = 1000, .without_reads = true});

    EACH_ITEM (pruning, prunings)
        if (get_int(pruning, "through") >= start->seq)
            return true;
    return prunings && fail(w, ERR_FAILED,
                            "The record is broken: the records up to %" PRId64
                            " were removed, and no pruning is recorded." TAMPERED,
                            start->seq);
}

bool audit_verify(struct work *w, struct store *s, const char *known_head, struct chain *ret)
{
    struct walk walk = {.known_head = known_head};

    if (!walk_begin(w, s, &walk))
        return false;
    struct walk start = walk;
    if (!walk_store(w, s, &walk, INT64_MAX, NULL) || (start.seq && !is_vouched_for(w, s, &start)))
        return false;
    *ret = (struct chain){walk.records, arena_strdup(w->arena, walk.head), start.seq};
    if (!walk.met_known_head && start.seq)
        return fail(w, ERR_FAILED,
                    "No record after %" PRId64 " has the head %s, and those before are archived." NEXT
                    "Add --archive with the archives' folder. If it is not there either, the record was cut "
                    "off or rewritten.",
                    start.seq, known_head);
    return walk.met_known_head ||
           fail(
               w, ERR_FAILED,
               "The record is broken: no record has the head %s, so its end was cut off or rewritten." TAMPERED,
               known_head);
}
