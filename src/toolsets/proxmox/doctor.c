/* What `opsgate doctor` says of each cluster. */
#include "gate/tool/doctor.h"
#include "base/formats/path.h"

#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/guests/guests.h"
#include "toolsets/proxmox/proxmox.h"

/* The privileges that each tool needs. A bar parts those of which one will do. */
static const struct need {
    const char *tools, *privileges;
} needs[] = {
    {"get_cluster_status get_node_status get_recent_tasks get_task get_disks get_network", "Sys.Audit"},
    {"get_vms get_containers get_cluster_resources get_guest get_snapshots get_metrics", "VM.Audit"},
    {"get_guest_network", "VM.Audit VM.GuestAgent.Audit|VM.GuestAgent.Unrestricted|VM.Monitor"},
    {"get_storage get_storage_content", "Datastore.Audit"},
    {"get_node_logs", "Sys.Syslog"},
    {"get_backups create_backup", "VM.Backup Datastore.AllocateSpace"},
    {"start_vm stop_vm restart_vm start_container stop_container restart_container", "VM.Audit VM.PowerMgmt"},
    {"create_snapshot delete_snapshot", "VM.Audit VM.Snapshot"},
    {"rollback_snapshot", "VM.Audit VM.Snapshot|VM.Snapshot.Rollback"},
    {"clone_guest", "VM.Audit VM.Clone VM.Allocate Datastore.AllocateSpace SDN.Use"},
    {"create_guest", "VM.Allocate VM.Config.Disk VM.Config.CPU VM.Config.Memory VM.Config.Network "
                     "VM.Config.Options VM.Config.HWType VM.Config.CDROM Datastore.AllocateSpace SDN.Use"},
    {"restore_backup", "VM.Allocate VM.Backup Datastore.AllocateSpace SDN.Use"},
    {"manage_volume", "Datastore.AllocateTemplate VM.Backup Datastore.AllocateSpace"},
    {"update_guest",
     "VM.Audit VM.Config.CPU VM.Config.Memory VM.Config.Options VM.Config.CDROM VM.Config.Network"},
    {"unlock_guest", "VM.Audit Sys.Audit"},
    {"resize_disk", "VM.Audit VM.Config.Disk Datastore.AllocateSpace"},
    {"migrate_guest", "VM.Audit VM.Migrate"},
    {"node_maintenance", "VM.Audit VM.Migrate Sys.Audit"},
    {"guest_exec", "VM.Audit VM.GuestAgent.Unrestricted|VM.Monitor"},
    {"delete_guest", "VM.Audit VM.Allocate"},
    {"wake_node reboot_node", "Sys.PowerMgmt"},
};

static bool holds_one_of(struct pve *p, const char *choice)
{
    struct words privileges = text_split(p->arena, choice, "|");

    return ANY(privilege, &privileges, privilege_held_anywhere(p->permissions, *privilege));
}

static void check_privileges(struct pve *p, const char *name, json_t *checks)
{
    struct arena *a = p->arena;
    struct words allowed = {0}, refused = {0};

    for (size_t i = 0; i < COUNT(needs); i++) {
        struct words privileges = text_split(a, needs[i].privileges, " "), missing = {0},
                     tools = text_split(a, needs[i].tools, " ");

        EACH (privilege, &privileges)
            if (!holds_one_of(p, *privilege))
                words_add(a, &missing, *privilege);
        if (missing.count)
            words_addf(a, &refused, "%s (%s)", words_join(a, &tools, ", "), words_join(a, &missing, ", "));
        else
            words_add(a, &allowed, words_join(a, &tools, ", "));
    }
    if (!allowed.count)
        doctor_report(checks, name, DIAGNOSIS_FAIL, "The token gets in, and may do nothing.",
                      arena_printf(a,
                                   "A token has only what both it and its user are granted. Run `pveum acl "
                                   "modify / -role PVEAuditor` once with -token '%s' and once with -user.",
                                   get_text(p->settings, "token_id")));
    else
        doctor_report(checks, name, DIAGNOSIS_OK,
                      arena_printf(a, "They allow %s.%s%s", words_join(a, &allowed, ", "),
                                   refused.count ? " They do not allow " : "",
                                   refused.count ? arena_printf(a, "%s.", words_join(a, &refused, "; ")) : ""),
                      NULL);
}

static bool check_endpoint(const struct pve *all, size_t at, json_t *checks)
{
    struct pve p = *all;
    const char *name = arena_printf(p.arena, "proxmox %s %s", p.name, p.urls.items[at]);

    p.urls = (struct words){p.urls.items + at, 1};
    p.links += at;
    p.at = 0;
    const json_t *version = pve_get(&p, "/version");
    if (!version) {
        doctor_report_failure(checks, name, p.w);
        return false;
    }
    doctor_report(
        checks, name, DIAGNOSIS_OK,
        arena_printf(p.arena, "Proxmox VE %s%s%s.",
                     get(version, "version") ? pve_text(p.arena, version, "version") : "of an unknown version",
                     p.fingerprint ? "; fingerprint " : "", p.fingerprint ? p.fingerprint : ""),
        NULL);
    return true;
}

static bool check_cluster(struct pve *p, json_t *checks)
{
    const char *quorum = arena_printf(p->arena, "proxmox %s quorum", p->name),
               *privileges = arena_printf(p->arena, "proxmox %s privileges", p->name);
    bool reached = false;

    for (size_t at = 0; at < p->urls.count; at++)
        if (check_endpoint(p, at, checks)) {
            p->at = at;
            reached = true;
        }
    if (!reached)
        return false;
    if (!pve_members(p))
        doctor_report(checks, quorum, DIAGNOSIS_WARN, work_clear_error(p->w), "Grant Sys.Audit on /.");
    else if (pve_is_quorate(p->members))
        doctor_report(checks, quorum, DIAGNOSIS_OK, "Quorate, or standalone.", NULL);
    else
        doctor_report(checks, quorum, DIAGNOSIS_FAIL, "No quorum, so changes fail.",
                      "Bring enough nodes back.");
    if (pve_permissions(p))
        check_privileges(p, privileges, checks);
    else
        doctor_report_failure(checks, privileges, p->w);
    return true;
}

static const char *const protected_lists[] = {"protected.guests", "protected.tags", "protected.pools"};

static void match_protected(struct pve *p, const struct config *config, json_t *matched)
{
    struct arena *a = p->arena;
    struct words guests = {0}, tags = {0}, pools = {0};
    bool any = false;

    for (size_t i = 0; i < COUNT(protected_lists); i++)
        any |= get(config->entries, protected_lists[i]) != NULL;
    if (!any || (!pve_resources(p) && work_clear_error(p->w)))
        return;
    EACH_ITEM (row, p->resources) {
        const char *pool = pve_text(a, row, "pool");
        struct words own_tags = pve_list(a, row, "tags");

        if (row_is_guest(row))
            words_add_all(a, &guests, WORDS(guest_of_row(a, row).id, pve_text(a, row, "name")));
        words_extend(a, &tags, &own_tags);
        for (; pool && !text_in(pool, WORDS(".", "/")); pool = path_parent(a, pool))
            words_add(a, &pools, pool);
    }
    doctor_match_entries(a, config, "protected.guests", RESOURCE_GUEST, guests, matched);
    doctor_match_entries(a, config, "protected.tags", RESOURCE_OTHER, tags, matched);
    doctor_match_entries(a, config, "protected.pools", RESOURCE_OTHER, pools, matched);
}

void proxmox_doctor(struct work *w, const struct config *config, bool on, json_t *checks)
{
    json_t *matched = new_object(w->arena);

    EACH_MEMBER (name, settings, on ? get(config->settings, "proxmox") : NULL) {
        struct pve *p = pve_open_alone(w, config, name);

        if (!p)
            doctor_report_failure(checks, arena_printf(w->arena, "proxmox %s", name), w);
        else if (check_cluster(p, checks))
            match_protected(p, config, matched);
    }
    for (size_t i = 0; i < COUNT(protected_lists); i++)
        doctor_report_unmatched(w->arena, config, protected_lists[i], matched, "in the clusters that answered",
                                checks);
}
