#include "gate/tool/doctor.h"

#include "base/formats/ranges.h"
#include "gate/tool/protection.h"

void doctor_report(json_t *checks, const char *name, enum diagnosis diagnosis, const char *detail,
                   const char *fix)
{
    json_t *check = push_object(checks);

    put_text(check, "status", diagnosis == DIAGNOSIS_OK ? "OK" : diagnosis == DIAGNOSIS_WARN ? "WARN" : "FAIL");
    put_text(check, "name", name);
    put_text(check, "detail", detail);
    put_text(check, "fix", fix);
}

void doctor_report_failure(json_t *checks, const char *name, struct work *w)
{
    doctor_report(checks, name, DIAGNOSIS_FAIL, w->failure.message, w->failure.hint);
    work_clear_error(w);
}

void doctor_match_entries(struct arena *a, const struct config *config, const char *key, enum resource kind,
                          struct words names, json_t *matched)
{
    EACH_ITEM (entry, get(config->entries, key)) {
        struct words patterns = get_words(a, entry, "patterns");

        EACH (pattern, &patterns) {
            SCOPED(arena_done) struct arena scratch = {0};
            size_t at = 0;

            while (at < names.count && !protect_entry_names(&scratch, kind, *pattern, names.items[at]))
                at++;
            if (at < names.count)
                put_bool(put_object(matched, key), *pattern, true);
        }
    }
}

void doctor_report_unmatched(struct arena *a, const struct config *config, const char *key,
                             const json_t *matched, const char *where, json_t *checks)
{
    EACH_ITEM (entry, get(config->entries, key)) {
        struct words patterns = get_words(a, entry, "patterns"), idle = {0};
        const char *text = get_text(entry, "text");

        EACH (pattern, &patterns)
            if (!get(get(matched, key), *pattern))
                words_add(a, &idle, *pattern);
        if (idle.count)
            doctor_report(checks, key, DIAGNOSIS_WARN,
                          arena_printf(a, "Line %" PRId64 ": %s matches nothing %s.", get_int(entry, "line"),
                                       idle.count == patterns.count
                                           ? text
                                           : arena_printf(a, "%s, of %s,", ranges_text(a, &idle), text),
                                       where),
                          "Check its spelling. It still holds for whatever gets that name.");
    }
}
