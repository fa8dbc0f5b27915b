#include "store/locks.h"

#include "store/engine/sql.h"
#include "store/machine.h"

#define OVERLAPS "scope = ?1 AND (item = ?2 OR item = '' OR ?2 = '')"

json_t *locks_to_json(struct arena *a, const struct locks *locks)
{
    json_t *rows = new_array(a);

    EACH (lock, locks) {
        json_t *row = push_object(rows);

        put_text(row, "scope", lock->scope);
        put_text(row, "item", lock->item);
        put_text(row, "label", lock->label);
    }
    return rows;
}

struct locks locks_from_json(struct arena *a, const json_t *rows)
{
    struct locks locks = {0};

    EACH_ITEM (row, rows)
        *PUSH(a, &locks) = (struct lock){get_text(row, "scope"), get_text(row, "item"), get_text(row, "label")};
    return locks;
}

bool locks_borrow(struct work *w, struct store *s, const struct locks *locks, const char *lender,
                  const char *plan_id, const char *tool)
{
    SCOPED(transaction_done) struct transaction t = {0};
    json_t *holder;

    if (!transaction_begin(&t, w, s, WRITTEN))
        return false;
    EACH (lock, locks) {
        if (!sql_row(w, s, "SELECT plan_id, tool FROM locks WHERE " OVERLAPS " AND plan_id != ?3",
                     VALUES(TEXT(machine_scope(w->arena, s, lock->scope)), TEXT(lock->item), TEXT(lender)),
                     &holder))
            return false;
        if (holder)
            return fail(w, ERR_CONFLICT,
                        "%s is locked: %s is changing it (plan %s)." NEXT
                        "Wait until that ends, then try again.",
                        lock->label, get_text(holder, "tool"), get_text(holder, "plan_id"));
    }
    EACH (lock, locks)
        if (!sql_run(w, s,
                     "INSERT INTO locks VALUES (?, ?, ?, ?, ?) ON CONFLICT (scope, item) DO UPDATE SET plan_id "
                     "= excluded.plan_id",
                     VALUES(TEXT(machine_scope(w->arena, s, lock->scope)), TEXT(lock->item), TEXT(plan_id),
                            TEXT(tool), INT(store_owner(s)))))
            return false;
    return transaction_commit(&t);
}

bool locks_take(struct work *w, struct store *s, const struct locks *locks, const char *plan_id,
                const char *tool)
{
    return locks_borrow(w, s, locks, "", plan_id, tool);
}

bool locks_give_back(struct work *w, struct store *s, const char *plan_id, const char *lender)
{
    return sql_run(w, s, "UPDATE locks SET plan_id = ? WHERE plan_id = ? AND owner = ?",
                   VALUES(TEXT(lender), TEXT(plan_id), INT(store_owner(s))));
}

bool locks_are_held(struct work *w, struct store *s, const struct locks *locks, const char *plan_id, bool *ret)
{
    json_t *row;

    *ret = true;
    EACH (lock, locks) {
        if (!sql_row(w, s, "SELECT 1 FROM locks WHERE scope = ? AND item = ? AND plan_id = ? AND owner = ?",
                     VALUES(TEXT(machine_scope(w->arena, s, lock->scope)), TEXT(lock->item), TEXT(plan_id),
                            INT(store_owner(s))),
                     &row))
            return false;
        *ret = *ret && row;
    }
    return true;
}

bool locks_release(struct work *w, struct store *s, const char *plan_id)
{
    return sql_run(w, s, "DELETE FROM locks WHERE plan_id = ? AND owner = ?",
                   VALUES(TEXT(plan_id), INT(store_owner(s))));
}

bool locks_mark_unsettled(struct work *w, struct store *s, const char *plan_id)
{
    return sql_run(w, s,
                   "INSERT INTO unsettled SELECT scope, item, plan_id, tool FROM locks WHERE plan_id = ?"
                   " ON CONFLICT (scope, item) DO UPDATE SET plan_id = excluded.plan_id, tool = excluded.tool",
                   VALUES(TEXT(plan_id)));
}

bool locks_mark_settled(struct work *w, struct store *s, const char *plan_id)
{
    return sql_run(
        w, s,
        "DELETE FROM unsettled WHERE EXISTS (SELECT 1 FROM locks WHERE locks.plan_id = ?"
        " AND locks.scope = unsettled.scope AND (unsettled.item IN (locks.item, '') OR locks.item = ''))",
        VALUES(TEXT(plan_id)));
}

bool locks_unsettled(struct work *w, struct store *s, const struct lock *lock, json_t **ret)
{
    return sql_row(w, s, "SELECT plan_id, tool FROM unsettled WHERE " OVERLAPS,
                   VALUES(TEXT(machine_scope(w->arena, s, lock->scope)), TEXT(lock->item)), ret);
}
