#include "toolsets/proxmox/migration/drained.h"

#include "store/marks.h"

static const char *mark_of(struct pve *p, const char *node)
{
    return arena_printf(p->arena, "proxmox drained %s %s", p->name, node);
}

bool drained_read(struct pve *p, const char *node, json_t **ret)
{
    return marks_get(p->w, p->c->store, mark_of(p, node), ret);
}

bool drained_write(struct pve *p, const char *node, const json_t *guests)
{
    return marks_set(p->w, p->c->store, mark_of(p, node), guests);
}
