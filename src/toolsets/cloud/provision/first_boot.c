#include "toolsets/cloud/provision/first_boot.h"

#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/coolify/coolify.h"

const char *first_boot_script(struct arena *a, const struct config *config, bool bare, const char *public_key)
{
    const json_t *ssh = cloud_setting(config, "ssh");
    const char *user = get_text(ssh, "user"),
               *email = get_text(cloud_setting(config, "coolify"), "admin_email");
    struct buf script = {a};

    buf_printf(&script, "#!/bin/bash\nuser=%s\nport=%" PRId64 "\nkey=%s\n", shell_word(a, user ? user : "root"),
               get(ssh, "port") ? get_int(ssh, "port") : 22, shell_word(a, public_key));
    if (!bare)
        buf_printf(&script, "installer_url=%s\nadmin_email=%s\n", shell_word(a, cloud_installer_url(config)),
                   shell_word(a, email ? email : ""));
    buf_add(&script, first_boot_open_sh);
    buf_add(&script, bare ? first_boot_bare_sh : first_boot_coolify_sh);
    buf_add(&script, "trap - EXIT\nstate 'done'\n");
    return buf_text(&script);
}

struct readiness first_boot_look(const struct work *w, const struct server *server)
{
    struct arena *a = w->arena;
    struct work aside = work_beside(w, a);
    struct output said;

    if (!host_must(&aside, server->host, &(struct command){.script = first_boot_state_sh, .limit = 4 * KIB},
                   &said)) {
        return (struct readiness){aside.failure.cause == CAUSE_LOGIN_REFUSED ? READY_REFUSES_LOGIN
                                                                             : READY_NOT_YET,
                                  aside.failure.message};
    }
    const char *outcome = text_trim(a, said.out.data), *running = text_after(outcome, "running: ");
    if (running)
        return (struct readiness){READY_NOT_YET, arena_printf(a, "Its first boot is at: %s.", running)};
    const char *failure =
        text_starts(outcome, "failed")
            ? arena_printf(a, "Its first boot %s. The output is in " FIRST_BOOT_LOG " there.", outcome)
            : NULL;
    if (server_is_bare(server))
        return (struct readiness){READY_YES, failure, outcome};
    struct coolify_start start = coolify_started(&aside, server->host);
    if (start.done)
        return (struct readiness){READY_YES, failure ? failure : start.why, outcome};
    if (failure)
        return (struct readiness){READY_NEVER, failure, outcome};
    return (struct readiness){READY_NOT_YET, start.why, outcome};
}
