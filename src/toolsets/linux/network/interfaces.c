#include "toolsets/linux/network/interfaces.h"

#include "base/formats/path.h"

#define NET "/sys/class/net/"

void interfaces_want(struct survey *s)
{
    survey_want_files(s, WORDS(NET "*/address", NET "*/mtu", NET "*/operstate", NET "*/speed", NET "*/duplex",
                               NET "*/flags", NET "*/statistics/[rt]x_bytes", NET "*/statistics/[rt]x_errors",
                               NET "*/statistics/[rt]x_dropped", NET "*/bonding/mode", NET "*/bonding/slaves"));
    survey_want_names(s, WORDS(NET "*/device", "/sys/class/infiniband/*/device/net/*"));
}

static int64_t counter(const struct survey *s, const char *name, const char *which)
{
    return text_int(survey_file(s, NET "%s/statistics/%s", name, which));
}

static struct interface interface_named(struct arena *a, const struct survey *s, const char *name)
{
    const char *duplex = survey_file(s, NET "%s/duplex", name), *flags = survey_file(s, NET "%s/flags", name);
    struct words bond_mode = text_split(a, survey_file(s, NET "%s/bonding/mode", name), " ");
    int64_t speed = text_int(survey_file(s, NET "%s/speed", name));

    return (struct interface){
        .name = name,
        .mac = survey_file(s, NET "%s/address", name),
        .operstate = survey_file(s, NET "%s/operstate", name),
        .duplex = text_in(duplex, WORDS("full", "half")) ? duplex : NULL,
        .speed_mbps = speed > 0 && speed < INT32_MAX ? speed : 0,
        .mtu = text_int(survey_file(s, NET "%s/mtu", name)),
        .rx_bytes = counter(s, name, "rx_bytes"),
        .tx_bytes = counter(s, name, "tx_bytes"),
        .rx_errors = counter(s, name, "rx_errors"),
        .tx_errors = counter(s, name, "tx_errors"),
        .rx_dropped = counter(s, name, "rx_dropped"),
        .tx_dropped = counter(s, name, "tx_dropped"),
        .is_rdma = survey_paths(s, "/sys/class/infiniband/*/device/net/%s", path_as_glob(a, name)).count > 0,
        .is_physical = survey_has(s, NET "%s/device", name),
        .is_switched_on = !flags || (strtoul(flags, NULL, 16) & 1),
        .bond_mode = bond_mode.count ? bond_mode.items[0] : NULL,
        .bond_members = text_split(a, survey_file(s, NET "%s/bonding/slaves", name), " "),
    };
}

bool interfaces_seen(struct call *c, const struct survey *s, struct interfaces *ret)
{
    struct words states = survey_paths(s, NET "*/operstate");

    *ret = (struct interfaces){0};
    EACH (state, &states) {
        const char *name = path_name(path_parent(c->arena, *state));

        if (!text_is(name, "lo"))
            *PUSH(c->arena, ret) = interface_named(c->arena, s, name);
    }
    return states.count ||
           fail(c->w, ERR_UNSUPPORTED,
                "/sys/class/net is missing, so no interface could be seen." NEXT "Mount sysfs on the host.");
}

void interface_put_basics(json_t *row, const struct interface *interface)
{
    put_text(row, "name", interface->name);
    put_text_or_null(row, "mac", interface->mac);
    put_text_or_null(row, "operstate", interface->operstate);
    put_int(row, "mtu", interface->mtu);
    if (interface->speed_mbps)
        put_int(row, "speed_mbps", interface->speed_mbps);
    else
        put_null(row, "speed_mbps");
    put_bool(row, "is_rdma", interface->is_rdma);
}
