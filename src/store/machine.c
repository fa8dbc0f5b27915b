#include "store/machine.h"

#include "base/digest.h"
#include "base/system/fs.h"

static const char *line_of(struct arena *a, const char *file)
{
    struct bytes text;

    return fs_read(a, file, KIB, &text) < 0 ? "" : text_trim(a, text.data);
}

const struct machine_name *machine_name_read(struct arena *a)
{
    struct machine_name *machine = NEW(a, struct machine_name);

    machine->name = arena_printf(a, "%s-%.8s", line_of(a, "/proc/sys/kernel/hostname"),
                                 DIGEST_OF(a, "opsgate", line_of(a, "/etc/machine-id")));
    machine->local = arena_printf(a, "local@%s", machine->name);
    machine->boot = line_of(a, "/proc/sys/kernel/random/boot_id");
    return machine;
}

const char *machine_host(const struct store *s, const char *host)
{
    return store_is_shared(s) && text_is(host, "local") ? store_machine(s)->local : host;
}

bool machine_owns_scope(const char *scope)
{
    /* A scope of SSH ends with its jump host, behind which loopback is the same for all. */
    bool is_loopback = (text_starts(scope, "127.") || text_starts(scope, "::1 ")) && text_ends(scope, " ");

    return is_loopback || text_is(scope, "local") || text_starts(scope, "folder ");
}

const char *machine_scope(struct arena *a, const struct store *s, const char *scope)
{
    return store_is_shared(s) && machine_owns_scope(scope)
               ? arena_printf(a, "%s@%s", scope, store_machine(s)->name)
               : scope;
}
