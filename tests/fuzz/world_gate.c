#include "world.h"

#include "../support/permit.h"
#include "base/system/fs.h"
#include "store/servers.h"
#include "toolsets/cloud/providers/provider.h"

#include <sys/stat.h>

#define ACCOUNT(name) "  " name ": {token_env: TOKEN, url: 'http://127.0.0.1/" name "'}\n"

static const char config[] =
    "toolsets: [linux, storage, proxmox, cloud, roles]\n"
    "protected: {services: [vault], guests: [999], paths: [/opt/kept]}\n"
    "policy: [{tool: '*', tier: red}]\n"
    "files: {readable: [/]}\n"
    "commands: {unlisted: ask}\n"
    "hosts:\n"
    "  box: {ssh: 127.0.0.2, storage: {backend: md, export_roots: [/srv]}}\n"
    "  nas: {ssh: 127.0.0.3, storage: {backend: xiraid, grpc: 'http://127.0.0.1:6066'}}\n"
    "proxmox:\n"
    "  lab: {urls: ['http://127.0.0.1'], token_id: 'ops@pve!gate', token_env: TOKEN, guest_exec: true, ssh: "
    "{}}\n"
    "cloud:\n" ACCOUNT("hetzner") ACCOUNT("digitalocean") ACCOUNT("vultr") ACCOUNT("linode");

static struct permit *permit;

static void add_role(struct arena *a)
{
    MUST(chmod(fuzz_file(a, "ansible-playbook", bytes_of("")), 0700) == 0);
    fuzz_file(a, ".ansible/roles/linux-system-roles.demo/tasks/main.yml", bytes_of("- ping:\n"));
}

const struct gate *world_gate(void)
{
    static struct arena a;
    static const struct gate *gate;
    struct work w = {&a};

    if (gate)
        return gate;
    add_role(&a);
    MUST(setenv("TOKEN", WORLD_TOKEN, 1) == 0);
    if (!(gate = gate_open(&w, fuzz_file(&a, "world.yaml", bytes_of(config)), fuzz_toolsets)))
        fuzz_broken(w.failure.message, __FILE__, __LINE__);
    for (size_t i = 0; provider_names[i]; i++)
        MUST(servers_insert(&w, gate->store,
                            &(struct server){NULL, provider_names[i], provider_names[i], "7",
                                             arena_printf(&a, "127.0.1.%zu", i + 1), "here", "small",
                                             i % 2 ? "bare" : "coolify", SERVER_READY}));
    MUST(take_permit(&w, gate->store));
    permit = w.permit;
    return gate;
}

struct permit *world_permit(void)
{
    return permit;
}

static void roll_back(void *transaction)
{
    transaction_done(transaction);
}

void world_borrow_state(struct work *w)
{
    struct transaction *t = NEW(w->arena, struct transaction);

    MUST(transaction_begin(t, w, world_gate()->store, WRITTEN));
    arena_defer(w->arena, roll_back, t);
}
