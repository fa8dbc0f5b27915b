#include "toolsets/proxmox/guests/options.h"

bool options_fit_type(struct call *c, const struct guest *g)
{
    const char *const *foreign =
        guest_is_vm(g) ? WORDS("nesting") : WORDS("ci_user", "cpu_type", "uefi", "tpm");

    /* To be without what it cannot have is no wish, and some models send every flag. */
    for (const char *const *name = foreign; *name; name++)
        if (call_has(c, *name) && !json_is_false(get(call_arguments(c), *name)))
            return fail(c->w, ERR_INVALID_ARGUMENT, "%s is a %s, which has no %s." NEXT "Leave that out.",
                        g->label, guest_is_vm(g) ? "virtual machine" : "container", *name);
    return true;
}

/* Proxmox takes any name, and the guest then fails to start. It lists the bridges that the token may use. */
bool options_check_bridge(struct pve *p, const char *node, const char *bridge)
{
    const json_t *rows = pve_get_list(p, "/nodes/%s/network?type=any_bridge", rest_encode(p->arena, node));
    struct words names = {0};

    work_clear_error(p->w);
    EACH_ITEM (row, rows)
        words_add_all(p->arena, &names, WORDS(pve_text(p->arena, row, "iface")));
    words_sort(&names);
    return !rows || words_have(&names, bridge) ||
           fail(p->w, ERR_NOT_FOUND, "%s shows no bridge %s." NEXT "%s%s.", node, bridge,
                names.count ? "Give `bridge`: " : "The admin grants SDN.Use on it",
                words_join(p->arena, &names, ", "));
}
