/* Upkeep of the store, which is done on the gate's machine and never over the network. */
#include "base/clock.h"
#include "base/formats/path.h"
#include "base/system/fs.h"
#include "cli/command.h"
#include "http/remote.h"
#include "store/audit/archive.h"
#include "store/engine/copy.h"

#include <sys/stat.h>

static bool open_own_gate(struct cli *cli)
{
    if (remote_is_set())
        return deny(cli->w, "local_only",
                    "The store is not managed over the network, and OPSGATE_URL is set." NEXT
                    "Run this on the gate's machine, as its account, without OPSGATE_URL.");
    return cli_open_gate(cli);
}

static int finish_with_chain(struct cli *cli, json_t *envelope, const struct chain *chain)
{
    put_int(envelope, "records", chain->records);
    if (chain->records)
        put_int(envelope, "first", chain->pruned + 1);
    put_text(envelope, "head", chain->head);
    return cli_finish(cli, envelope);
}

int cli_prune(struct cli *cli, const char *moment, const char *folder)
{
    if (!open_own_gate(cli))
        return cli_fail(cli);
    struct caller caller = cli_caller(cli);
    struct pruning pruning = {caller.principal, caller.source, moment_ms(moment),
                              folder ? fs_absolute(cli->arena, folder, NULL) : NULL};
    if (!archive_prune(cli->w, cli->gate->store, &pruning))
        return cli_fail(cli);
    json_t *envelope = pruning.file ? cli_success(cli, "The records from before %s are archived.",
                                                  clock_iso(cli->arena, pruning.before_ms))
                                    : cli_success(cli, "The record holds nothing from before %s.",
                                                  clock_iso(cli->arena, pruning.before_ms));
    put_text(envelope, "archive", pruning.file);
    return finish_with_chain(cli, envelope, &pruning.archived);
}

int cli_verify_archive(struct cli *cli, const char *given, const char *known_head)
{
    const char *path = fs_absolute(cli->arena, given, NULL);
    struct chain chain;
    struct stat seen;

    if (stat(path, &seen) < 0 || !S_ISDIR(seen.st_mode))
        return archive_verify_file(cli->w, path, known_head, &chain)
                   ? finish_with_chain(cli,
                                       cli_success(cli, "The archive is intact in itself. Name its folder to "
                                                        "check that it leads to the record."),
                                       &chain)
                   : cli_fail(cli);
    if (!open_own_gate(cli) || !archive_verify_all(cli->w, cli->gate->store, path, known_head, &chain))
        return cli_fail(cli);
    return finish_with_chain(
        cli,
        cli_success(cli, "The archives and the record are one intact chain, from record %" PRId64 ".",
                    chain.pruned + 1),
        &chain);
}

static void note_if_there(struct cli *cli, json_t *envelope, const char *name, const char *advice)
{
    const char *path = path_join(cli->arena, cli->gate->config.state_dir, name);

    if (access(path, F_OK) == 0)
        push_text(put_array(envelope, "notes"),
                  arena_printf(cli->arena, "%s stays on this machine. %s", path, advice));
}

static bool has_target(struct cli *cli)
{
    return store_is_shared(cli->gate->store) ||
           fail(cli->w, ERR_PRECONDITION_FAILED,
                "The config names no store to copy to." NEXT
                "Set store.postgres, then copy before any gate is called.");
}

static int copy(struct cli *cli, const json_t *flags)
{
    struct chain chain;

    (void)flags;
    if (!open_own_gate(cli) || !has_target(cli) || !store_copy(cli->w, cli->gate->store, &chain))
        return cli_fail(cli);
    json_t *envelope = cli_success(cli, "The store is now in %s, and its record verifies there.",
                                   store_place(cli->gate->store));
    note_if_there(cli, envelope, "opsgate.db",
                  "It no longer opens. It may hold secrets of plans, so remove it once you need no way back.");
    note_if_there(cli, envelope, "servers/id_ed25519",
                  "It logs in to cloud servers: give it to every gate as cloud.ssh.identity.");
    note_if_there(cli, envelope, "backups", "Only a gate that has that folder can list and restore them.");
    return finish_with_chain(cli, envelope, &chain);
}

const struct subcommand command_store = {
    "store", "Move the store from SQLite to PostgreSQL", WORDS("action"),
    FLAGS({"action", PARAM_TEXT, .required = true, .choices = WORDS("copy"), .help = "What to do."}), copy};
