#include "toolsets/proxmox/cluster/ha.h"

#include "toolsets/proxmox/guests/guests.h"

/* A daemon's state is told only within a sentence. */
static void read_daemons(struct pve *p, const char *node, struct ha *ha)
{
    const json_t *rows = pve_get_list(p, "/cluster/ha/status/current");

    if (!rows)
        words_addf(p->arena, &ha->gaps, "The state of HA's daemons was not read. %s", work_clear_error(p->w));
    EACH_ITEM (row, rows) {
        const char *status = pve_text(p->arena, row, "status"), *type = get_text(row, "type");
        bool is_master = text_is(type, "master");

        if (!status || node_is_hidden(p, get_text(row, "node")) ||
            !(is_master || (text_is(type, "lrm") && (!node || text_is(get_text(row, "node"), node)))))
            continue;
        if (text_matches_any(status, WORDS("*dead?*", "*time drift*", "*unable to read*", "*lost_agent_lock*")))
            words_addf(p->arena, &ha->faults, "the %s on %s", is_master ? "manager" : "agent", status);
    }
}

struct ha ha_read(struct pve *p, const char *node)
{
    struct ha ha = {0};

    EACH_ITEM (row, p->resources) {
        const char *state = row_is_guest(row) ? pve_text(p->arena, row, "hastate") : NULL;

        if (!state || (node && !text_is(get_text(row, "node"), node)) || guest_is_hidden(p, row))
            continue;
        ha.guests++;
        ha.busy |= text_in(state, WORDS("migrate", "relocate", "freeze")) || text_starts(state, "request_");
        if (text_in(state, WORDS("error", "fence", "recovery")))
            words_addf(p->arena, &ha.faults, "%s is in the state %s", guest_of_row(p->arena, row).label, state);
    }
    words_sort(&ha.faults);
    if (ha.guests)
        read_daemons(p, node, &ha);
    return ha;
}
