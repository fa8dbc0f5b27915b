#include "gate/doctor.h"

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
    work_forgive(w);
}
