#include "toolsets/linux/network/netplan.h"

#include "toolsets/linux/network/yaml_edit.h"

#define SECTIONS WORDS("ethernets", "bonds", "vlans", "bridges", "wifis", "tunnels", "vrfs")

struct place {
    const char *section, *id;
};

bool netplan_read(struct work *w, const struct survey *s, struct netplan *ret)
{
    *ret = (struct netplan){w};
    for (const char *const *glob = WORDS(NETPLAN_GLOBS); *glob; glob++) {
        struct words paths = survey_paths(s, "%s", *glob);

        EACH (path, &paths) {
            const char *text = survey_file(s, "%s", *path);

            if (!text)
                return fail(w, ERR_PRECONDITION_FAILED,
                            "%s cannot be read." NEXT "Log in as root, or set sudo: true for this host.",
                            *path);
            text = arena_printf(w->arena, "%s\n", text);
            const json_t *all = yaml_to_json(w, *path, text);
            if (!all)
                return fail(w, ERR_PRECONDITION_FAILED, "%s" NEXT "%s", w->failure.message, w->failure.hint);
            *PUSH(w->arena, &ret->files) = (struct netplan_file){*path, text, text, get(all, "network")};
        }
    }
    return true;
}

const char *link_wish_name(struct arena *a, const struct link_wish *wish)
{
    return wish->vlan_id ? arena_printf(a, "%s.%" PRId64, wish->interface, wish->vlan_id) : wish->interface;
}

/* A definition's id need not be the interface's name. */
static struct place place_of(const struct netplan *netplan, const char *name, const char *usual_section)
{
    EACH (file, &netplan->files)
        for (const char *const *section = SECTIONS; *section; section++)
            EACH_MEMBER (id, definition, get(file->network, *section))
                if (text_is(id, name) || text_is(get_text(definition, "set-name"), name) ||
                    text_is(get_text(get(definition, "match"), "name"), name))
                    return (struct place){*section, id};
    return (struct place){usual_section, name};
}

struct editor {
    struct netplan *netplan;
    struct arena *arena;
    struct netplan_file *own;
    json_t *network; /* of our own file */
};

static json_t *own_definition(struct editor *e, struct place place)
{
    return put_object(put_object(e->network, place.section), place.id);
}

static const json_t *definition_in(const struct netplan_file *file, struct place place)
{
    return get(get(file->network, place.section), place.id);
}

static void replace(struct editor *e, struct netplan_file *file, struct place place, const char *key,
                    const char *inner, const json_t *value)
{
    const json_t *old =
        inner ? get(get(definition_in(file, place), key), inner) : get(definition_in(file, place), key);

    if (file == e->own || !old || json_is_null(old) || json_equal(old, value))
        return;
    const char *edited =
        yaml_with_value(e->arena, file->after, WORDS("network", place.section, place.id, key, inner), value);
    if (!edited) {
        work_fail(e->netplan->w, ERR_PRECONDITION_FAILED, NULL,
                  "In %s, %s of %s is written in a form that opsgate cannot edit safely." NEXT
                  "Write it as a plain list or value.",
                  file->path, key, place.id);
        return;
    }
    file->after = edited;
    words_addf(e->arena, &e->netplan->removed, "%s: %s of %s was %s", file->path, key, place.id,
               json_compact(e->arena, old));
}

static void empty_elsewhere(struct editor *e, struct place place, const char *key, const char *inner)
{
    EACH (file, &e->netplan->files)
        replace(e, file, place, key, inner, new_array(e->arena));
}

static bool is_v6(const char *address)
{
    return address && strchr(address, ':');
}

/* The addresses of the other family stay. */
static json_t *other_family(struct arena *a, const json_t *addresses, const char *address)
{
    json_t *kept = new_array(a);

    EACH_ITEM (one, addresses)
        if (is_v6(json_is_object(one) ? json_object_iter_key(json_object_iter(one)) : json_string_value(one)) !=
            is_v6(address))
            json_array_append(kept, one);
    return kept;
}

static json_t *other_routes(struct arena *a, const json_t *routes, const char *gateway)
{
    json_t *kept = new_array(a);

    EACH_ITEM (route, routes)
        if (!text_in(get_text(route, "to"), WORDS("default", "0.0.0.0/0", "0/0", "::/0")) ||
            get(route, "table") || is_v6(get_text(route, "via")) != is_v6(gateway))
            json_array_append(kept, route);
    return kept;
}

static void set_gateway(struct editor *e, struct place place, const char *gateway)
{
    const char *old_key = is_v6(gateway) ? "gateway6" : "gateway4";
    json_t *own = own_definition(e, place), *routes = other_routes(e->arena, get(own, "routes"), gateway);
    bool by_old_key = false;

    EACH (file, &e->netplan->files) {
        replace(e, file, place, "routes", NULL,
                other_routes(e->arena, get(definition_in(file, place), "routes"), gateway));
        replace(e, file, place, old_key, NULL, keep(e->arena, json_text(gateway)));
        by_old_key |= get(definition_in(file, place), old_key) != NULL;
    }
    if (by_old_key)
        return;
    json_array_append_new(routes, json_pack("{ssss}", "to", "default", "via", gateway));
    put(own, "routes", routes);
}

static void set_address(struct editor *e, struct place place, const struct link_wish *wish)
{
    json_t *own = own_definition(e, place),
           *addresses = other_family(e->arena, get(own, "addresses"), wish->address);

    EACH (file, &e->netplan->files)
        replace(e, file, place, "addresses", NULL,
                other_family(e->arena, get(definition_in(file, place), "addresses"), wish->address));
    push_text(addresses, wish->address);
    put(own, "addresses", addresses);
    put_bool(own, is_v6(wish->address) ? "dhcp6" : "dhcp4", false);
    if (wish->gateway)
        set_gateway(e, place, wish->gateway);
    if (!wish->nameservers.count)
        return;
    empty_elsewhere(e, place, "nameservers", "addresses");
    json_object_del(own, "nameservers");
    put_words(put_object(own, "nameservers"), "addresses", &wish->nameservers);
}

static void set_bond(struct editor *e, struct place bond, const struct link_wish *wish)
{
    json_t *ids = new_array(e->arena);

    EACH (name, &wish->bond_members) {
        struct place member = place_of(e->netplan, *name, "ethernets");

        empty_elsewhere(e, member, "addresses", NULL);
        empty_elsewhere(e, member, "routes", NULL);
        put_bool(own_definition(e, member), "dhcp4", false);
        put_bool(own_definition(e, member), "dhcp6", false);
        push_text(ids, member.id);
    }
    empty_elsewhere(e, bond, "interfaces", NULL);
    put(own_definition(e, bond), "interfaces", ids);
    put_text(put_object(own_definition(e, bond), "parameters"), "mode", wish->bond_mode);
}

static struct netplan_file *own_file(struct netplan *netplan, const char *name)
{
    const char *path = arena_printf(netplan->w->arena, "/etc/netplan/99-opsgate-%s.yaml", name);

    EACH (file, &netplan->files)
        if (text_is(file->path, path))
            return file;
    struct netplan_file *file = PUSH(netplan->w->arena, &netplan->files);
    file->path = path;
    return file;
}

const struct netplan_file *netplan_apply_wish(struct netplan *netplan, const struct link_wish *wish)
{
    struct arena *a = netplan->w->arena;
    struct netplan_file *own = own_file(netplan, wish->interface);
    struct editor e = {netplan, a, own,
                       json_is_object(own->network) ? keep(a, json_deep_copy(own->network)) : new_object(a)};
    struct place link = place_of(netplan, wish->interface, wish->bond_mode ? "bonds" : "ethernets"), top = link;
    json_t *all = new_object(a);

    if (wish->bond_mode && !text_is(link.section, "bonds")) {
        work_fail(netplan->w, ERR_INVALID_ARGUMENT, NULL,
                  "%s is not a bond." NEXT "Give the bond's own name, such as bond0, as interface_id.",
                  wish->interface);
        return NULL;
    }
    put_int(e.network, "version", 2);
    if (wish->bond_mode)
        set_bond(&e, link, wish);
    own_definition(&e, link);
    if (wish->vlan_id) {
        top = place_of(netplan, link_wish_name(a, wish), "vlans");
        put_int(own_definition(&e, top), "id", wish->vlan_id);
        put_text(own_definition(&e, top), "link", link.id);
    }
    if (wish->address)
        set_address(&e, top, wish);
    if (wish->mtu)
        put_int(own_definition(&e, top), "mtu", wish->mtu);
    if (wish->mtu && wish->bond_mode)
        put_int(own_definition(&e, link), "mtu", wish->mtu);
    put(all, "network", e.network);
    own->after = yaml_from_json(a, all);
    return netplan->w->failure.code ? NULL : own;
}
