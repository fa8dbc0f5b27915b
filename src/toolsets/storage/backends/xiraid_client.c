#include "base/system/fs.h"
#include "toolsets/storage/backends/xiraid.h"
#include "toolsets/storage/lenient_json.h"
#include "transport/http/grpc.h"

#include <xiraid.pb-c.h>

static bool is_this_machine(const struct host *host)
{
    return !host->ssh && !host->root;
}

bool xiraid_is_on(const struct host *host, bool has_address_file)
{
    const char *backend = get_text(storage_settings(host), "backend");

    return backend ? text_is(backend, "xiraid") : has_address_file || get(storage_settings(host), "grpc");
}

bool xiraid_is_known_on(const struct host *host)
{
    return xiraid_is_on(host, is_this_machine(host) && access(XIRAID_ADDRESS_FILE, F_OK) == 0);
}

static void use_own_files(struct arena *a, struct grpc_server *server)
{
    struct bytes text;
    const json_t *noted = fs_read(a, XIRAID_ADDRESS_FILE, MIB, &text) == 0 ? json_parse(a, text, NULL) : NULL;
    const char *name = get_text(noted, "host");

    if (!server->address)
        server->address = arena_printf(a, "%s:%" PRId64, !name || text_is(name, "0.0.0.0") ? "localhost" : name,
                                       lenient_int_or(get(noted, "port"), 6066));
    for (const char *const *file = WORDS("/etc/xraid/crt/ca-cert.pem", "/etc/xraid/crt/ca-cert.crt"); *file;
         file++)
        if (!server->ca_file && access(*file, F_OK) == 0)
            server->ca_file = arena_strdup(a, *file);
}

static const char *call(struct work *w, const struct host *host, const char *method, const json_t *request,
                        bool changes)
{
    const json_t *settings = storage_settings(host);
    struct grpc_server server = {arena_printf(w->arena, "xiRAID on %s", host->name), get_text(settings, "grpc"),
                                 get_text(settings, "ca_file"), get_text(settings, "server_name"),
                                 &xraid__v2__xraidservice__descriptor};

    if (is_this_machine(host))
        use_own_files(w->arena, &server);
    if (!server.address || grpc_check_address(w->arena, server.address)) {
        work_fail(w, ERR_PRECONDITION_FAILED, NULL,
                  "%s has xiRAID, and the address of its daemon is not known." NEXT
                  "Set storage.grpc and storage.ca_file for this host.",
                  host->name);
        return NULL;
    }
    const Xraid__V2__Reply *reply = (const Xraid__V2__Reply *)grpc_call(w, &server, method, request, changes);
    return !reply ? NULL : reply->message ? reply->message : "";
}

json_t *xiraid_ask(struct work *w, const struct host *host, const char *method, const json_t *request)
{
    const char *said = call(w, host, method, request, false);
    json_t *value = said ? json_parse(w->arena, bytes_of(said), NULL) : NULL;

    return value || !said ? value : keep(w->arena, json_text(text_trim(w->arena, said)));
}

json_t *xiraid_show(struct work *w, const struct host *host, const char *method, const json_t *request)
{
    json_t *reply = xiraid_ask(w, host, method, request);

    if (!reply || json_is_object(reply))
        return reply;
    if (text_in(json_compact(w->arena, reply), WORDS("\"\"", "[]")))
        return new_object(w->arena);
    work_fail(w, ERR_FAILED, NULL,
              "xiRAID on %s answered %s with something other than a JSON object." NEXT
              "Check the daemon's log and its version.",
              host->name, method);
    return NULL;
}

bool xiraid_tell(struct work *w, const struct host *host, const char *method, const json_t *request)
{
    return call(w, host, method, request, true) != NULL;
}

json_t *xiraid_drives_request(struct arena *a, const struct block_list *drives)
{
    json_t *request = new_object(a), *paths = put_array(request, "drives");

    EACH (drive, drives)
        push_text(paths, (*drive)->path);
    return request;
}

json_t *xiraid_license(struct work *w, const struct host *host)
{
    json_t *license = xiraid_show(w, host, "license_show", NULL);

    json_object_del(license, "license_key");
    return license;
}

void xiraid_put_replies(struct call *c, const struct host *host, const char *const pairs[])
{
    bool reachable = xiraid_is_known_on(host);

    for (; *pairs; pairs += 2) {
        const json_t *reply = !reachable                          ? NULL
                              : text_is(pairs[1], "license_show") ? xiraid_license(c->w, host)
                                                                  : xiraid_show(c->w, host, pairs[1], NULL);

        put(c->result, pairs[0], reply ? reply : json_null());
        if (reply || !reachable)
            continue;
        reachable = c->w->failure.cause != CAUSE_SERVICE_DOWN;
        note(c, "%s", work_clear_error(c->w));
    }
}
