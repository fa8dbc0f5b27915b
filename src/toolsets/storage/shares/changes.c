#include "toolsets/storage/shares/edit.h"
#include "toolsets/storage/storage.h"

struct predecessors {
    struct lookup by_host;
    const struct export_client *strictest;
};

struct change_args {
    const struct host *host;
    const char *path, *share_id, *security;
    const json_t *clients;
    struct words nfs_versions;
    bool async_commit, rdma, dangerous, delete_data;
    const char *commit; /* sync or async, when it was asked for */
    struct share_edit edit;
};

static bool has_option(const struct export_client *client, const char *const globs[])
{
    return ANY(option, &client->options, text_matches_any(*option, globs));
}

/* In the place of the first that it replaces. The others stay as they are, repeats too: their order counts. */
static void set_option(struct arena *a, struct export_client *client, const char *const replaced[],
                       const char *option)
{
    struct words options = {0};
    bool placed = false;

    EACH (own, &client->options) {
        bool goes = text_matches_any(*own, replaced);

        if (!goes || !placed)
            words_add(a, &options, goes ? option : *own);
        placed |= goes;
    }
    if (!placed)
        words_add(a, &options, option);
    client->options = options;
}

static void apply_policy(struct arena *arena, struct export_client *client, const void *context)
{
    const struct change_args *a = context;

    if (a->security && (!text_is(a->security, "sys") || has_option(client, WORDS("sec=*"))))
        set_option(arena, client, WORDS("sec=*"), arena_printf(arena, "sec=%s", a->security));
    if (a->commit)
        set_option(arena, client, WORDS("sync", "async"), a->commit);
}

/* The place in FLAVOURS of its weakest. One that is not among them, such as none, counts as sys. */
static int strength_of(struct arena *a, const struct export_client *client)
{
    struct words flavours = export_flavours(a, &client->options);
    int weakest = 3;

    EACH (flavour, &flavours)
        weakest = MIN(weakest, text_is(*flavour, "krb5p")   ? 3
                               : text_is(*flavour, "krb5i") ? 2
                                                            : text_is(*flavour, "krb5"));
    return weakest;
}

static struct predecessors predecessors_in(struct arena *a, const struct share *share)
{
    struct predecessors found = {LOOKUP_BY(a, &share->clients, host)};

    EACH (client, &share->clients)
        if (!found.strictest || strength_of(a, client) > strength_of(a, found.strictest))
            found.strictest = client;
    return found;
}

/* The client's own earlier entry, or else the share's strictest. */
static const struct export_client *predecessor(const struct predecessors *all, const char *host)
{
    const struct export_client *own = lookup_find(&all->by_host, host);

    return own ? own : all->strictest;
}

/* A new list of clients keeps the share's Kerberos, and its identity for clients that have it mounted. */
static void inherit(struct arena *a, struct export_client *client, const struct export_client *earlier)
{
    struct words flavours = export_flavours(a, &earlier->options);

    if (!has_option(client, WORDS("sec=*")) && has_option(earlier, WORDS("sec=*")))
        words_addf(a, &client->options, "sec=%s", words_join(a, &flavours, ":"));
    EACH (option, &earlier->options)
        if (text_starts(*option, "fsid=") && !has_option(client, WORDS("fsid=*")))
            words_add(a, &client->options, *option);
    if (text_is(earlier->host, client->host) && !has_option(client, WORDS("sync", "async")))
        words_add(a, &client->options, export_choice(&earlier->options, "sync", "async"));
}

static struct export_clients clients_asked_for(struct arena *arena, const struct change_args *a)
{
    struct predecessors all = predecessors_in(arena, &a->edit.share);
    struct export_clients clients = {0};

    EACH_ITEM (given, a->clients) {
        struct export_client *client = PUSH(arena, &clients);

        *client = (struct export_client){get_text(given, "host"), get_words(arena, given, "options")};
        const struct export_client *earlier = predecessor(&all, client->host);
        if (earlier && a->share_id)
            inherit(arena, client, earlier);
        apply_policy(arena, client, a);
        if (!has_option(client, WORDS("sync", "async")))
            words_add(arena, &client->options, "sync");
        if (!has_option(client, WORDS("*subtree_check")))
            words_add(arena, &client->options, "no_subtree_check");
    }
    return clients;
}

static void warn_of_client(struct call *c, const struct export_client *client,
                           const struct export_client *earlier)
{
    if (text_matches_any(client->host, WORDS("\\*", "*/0", "*/0.0.0.0")))
        plan_warn(c, "%s lets every host that can reach the server mount the share.", client->host);
    if (words_have(&client->options, "no_root_squash"))
        plan_warn(c, "no_root_squash makes root on %s root over these files.", client->host);
    if (words_have(&client->options, "async"))
        plan_warn(c, "With async, a crash loses writes that clients were told are safe.");
    if (words_have(&client->options, "insecure"))
        plan_warn(c, "insecure lets any user on %s pose as any other.", client->host);
    if (words_have(&client->options, "crossmnt"))
        plan_warn(c, "crossmnt also exports the filesystems that are mounted below.");
    if (earlier && strength_of(c->arena, client) < strength_of(c->arena, earlier))
        plan_warn(c, "Security for %s gets weaker: %s in place of %s.", client->host,
                  FLAVOURS[strength_of(c->arena, client)], FLAVOURS[strength_of(c->arena, earlier)]);
}

static bool plan_edit(struct call *c, struct change_args *a)
{
    struct export_clients outcome = share_edit_outcome(c->arena, &a->edit);
    struct predecessors all = predecessors_in(c->arena, &a->edit.share);

    EACH (client, &outcome)
        warn_of_client(c, client, predecessor(&all, client->host));
    share_edit_plan(c, &a->edit);
    return true;
}

static bool compose_and_plan(struct call *c, struct change_args *a)
{
    struct export_clients clients = clients_asked_for(c->arena, a);

    if (c->restore)
        share_edit_restore(c, &a->edit);
    else if (a->clients)
        share_edit_set(c->arena, &a->edit, &clients);
    else
        share_edit_revise(c->arena, &a->edit, apply_policy, a);
    return plan_edit(c, a);
}

static bool policy_resolve(struct call *c, void *args)
{
    struct change_args *a = args;
    struct word_set hosts = {0};

    EACH_ITEM (client, a->clients)
        if (!set_add(c->arena, &hosts, text_lower(c->arena, get_text(client, "host"))))
            return fail(c->w, ERR_INVALID_ARGUMENT,
                        "The client %s is given twice." NEXT "exportfs would ignore the second; merge them.",
                        get_text(client, "host"));
    a->commit = !call_has(c, "async_commit") ? NULL : a->async_commit ? "async" : "sync";
    if (!c->restore && !a->clients && !a->security && !a->commit)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "Nothing to change was given." NEXT "Give clients, security or async_commit.");
    return share_edit_resolve(c, a->host, a->path ? a->path : a->share_id, &a->edit) &&
           (c->restore || share_require_root(c, &a->edit.share));
}

/* Versions and RDMA belong to the whole server, so a share can only be checked against them. */
static bool check_server(struct call *c, const struct change_args *a)
{
    const struct survey *s = a->edit.share.layout->survey;
    struct words served = nfs_versions(c->arena, s);

    if (a->rdma && !nfs_listens_on_rdma(s))
        return fail(c->w, ERR_UNSUPPORTED,
                    "rdma is a setting of the whole NFS server, which does not listen on RDMA." NEXT
                    "Set rdma under [nfsd] in /etc/nfs.conf, or leave it out.");
    if (a->nfs_versions.count)
        plan_warn(c, "nfs_versions cannot limit one share: it is served with all versions of the server (%s).",
                  served.count ? words_join(c->arena, &served, ", ") : "not known while it is stopped");
    EACH (version, &a->nfs_versions)
        if (served.count && !words_have(&served, *version))
            plan_block(c, "The server does not offer NFS %s. Turn it on under [nfsd] in /etc/nfs.conf.",
                       *version);
    return true;
}

static bool create_plan(struct call *c, void *args)
{
    struct change_args *a = args;
    const struct share *share = &a->edit.share;

    plan_describe(c, "Export %s on %s over NFS.", share->path, a->host->name);
    if (!share->folder.exists || !S_ISDIR(share->folder.mode))
        plan_block(c, "%s does not exist on %s, or is not a folder.", share->path, a->host->name);
    if (share->clients.count)
        plan_warn(c, "%s is exported already. Its clients and options are replaced.", share->path);
    return check_server(c, a) && compose_and_plan(c, a);
}

static bool update_plan(struct call *c, void *args)
{
    struct change_args *a = args;

    plan_describe(c, "Change the NFS export %s on %s.", a->edit.share.path, a->host->name);
    if (a->edit.share.clients.count)
        return compose_and_plan(c, a);
    plan_block(c, "No exports file of %s names %s. share_create exports it.", a->host->name,
               a->edit.share.path);
    return true;
}

static bool run_as(struct call *c, const struct change_args *a, const char *deed)
{
    if (!share_edit_run(c, &a->edit))
        return false;
    put_bool(c->result, deed, true);
    return true;
}

static bool create_run(struct call *c, void *args)
{
    return run_as(c, args, "created");
}

static bool update_run(struct call *c, void *args)
{
    return run_as(c, args, "updated");
}

#define CLIENT_MEMBERS \
    (const struct param[]) \
    { \
        {"host", PARAM_TEXT, .required = true, .syntax = syntax_export_host, .help = "Name, network or *."}, \
            {"options", PARAM_WORDS, .max = 40, .syntax = syntax_export_option, .help = "Such as rw."}, \
        { \
            0 \
        } \
    }

#define CLIENTS_FIELD FIELD(struct change_args, clients), .list = true, .min = 1, .members = CLIENT_MEMBERS
#define POLICY_FIELDS \
    {FIELD(struct change_args, security), .choices = FLAVOURS, .help = "For all clients."}, \
    { \
        FIELD(struct change_args, async_commit), .help = "Risks data in a crash." \
    }

const struct tool tool_share_create = {
    .name = "share_create",
    .summary = "Export a folder over NFS.",
    .example = "{\"host\":\"local\",\"path\":\"/srv/data\",\"clients\":[{\"host\":\"192.0.2.0/"
               "24\",\"options\":[\"rw\"]}]}",
    .tier = TIER_RED,
    .traits = TOOL_RUN_VERIFIES,
    .mode_param = "mode",
    PARAMS(struct change_args, {HOST_FIELD(struct change_args)}, {PATH_FIELD(struct change_args)},
           {CLIENTS_FIELD, .required = true, .help = "Who may mount."}, POLICY_FIELDS,
           {FIELD(struct change_args, nfs_versions), .choices = WORDS("3", "4", "4.1", "4.2"),
            .help = "Must be served."},
           {FIELD(struct change_args, rdma), .help = "Must be served."}),
    .resolve = policy_resolve,
    .plan = create_plan,
    .run = create_run,
};

const struct tool tool_share_update_policy = {
    .name = "share_update_policy",
    .summary = "Change an NFS share's clients or security.",
    .example = "{\"host\":\"local\",\"share_id\":\"/srv/data\",\"security\":\"krb5p\"}",
    .tier = TIER_RED,
    .traits = TOOL_RUN_VERIFIES,
    .mode_param = "mode",
    PARAMS(struct change_args, {HOST_FIELD(struct change_args)}, {SHARE_FIELD(struct change_args)},
           {CLIENTS_FIELD, .help = "Replaces the list."}, POLICY_FIELDS),
    .resolve = policy_resolve,
    .plan = update_plan,
    .run = update_run,
};

static bool delete_resolve(struct call *c, void *args)
{
    struct change_args *a = args;

    if (a->delete_data)
        return fail(c->w, ERR_UNSUPPORTED,
                    "opsgate does not do delete_data." NEXT "Leave it out; the files stay where they are.");
    return share_edit_resolve(c, a->host, a->share_id, &a->edit) && share_require(c, &a->edit.share);
}

static const char *users_of(struct call *c, const struct share *share)
{
    const json_t *sessions = share_sessions(c, share);
    struct word_set addresses = {0};

    if (!sessions)
        return work_clear_error(c->w);
    EACH_ITEM (session, sessions)
        set_add(c->arena, &addresses, get_text(session, "client_ip"));
    return addresses.words.count ? arena_printf(c->arena, "It has active clients: %.500s.",
                                                words_join(c->arena, &addresses.words, ", "))
                                 : NULL;
}

static bool delete_plan(struct call *c, void *args)
{
    struct change_args *a = args;
    const char *users = users_of(c, &a->edit.share);

    plan_describe(c, "Stop exporting %s on %s. Its data stays.", a->edit.share.path, a->host->name);
    if (users && a->dangerous)
        plan_mention(c, "%s They lose access at once.", users);
    else if (users)
        plan_block(c, "%s Cutting them off needs dangerous: true.", users);
    if (c->restore)
        share_edit_restore(c, &a->edit);
    else
        share_edit_set(c->arena, &a->edit, &(struct export_clients){0});
    return plan_edit(c, a);
}

static bool delete_run(struct call *c, void *args)
{
    put_bool(c->result, "data_deleted", false);
    return run_as(c, args, "deleted");
}

const struct tool tool_share_delete = {
    .name = "share_delete",
    .summary = "Stop exporting a share. Its data stays.",
    .example = "{\"host\":\"local\",\"share_id\":\"/srv/data\"}",
    .tier = TIER_RED,
    .traits = TOOL_RUN_VERIFIES,
    .mode_param = "mode",
    PARAMS(struct change_args, {HOST_FIELD(struct change_args)}, {SHARE_FIELD(struct change_args)},
           {FIELD(struct change_args, dangerous), .help = "Even with active clients."},
           {FIELD(struct change_args, delete_data), .help = "Unsupported."}),
    .resolve = delete_resolve,
    .plan = delete_plan,
    .run = delete_run,
};
