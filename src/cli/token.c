#include "base/clock.h"
#include "cli/command.h"
#include "gate/admin/tokens.h"
#include "http/remote.h"

/* A duration from now, or a date. 0 when it is neither, or past. */
static int64_t expiry_ms(const char *text)
{
    int64_t now = clock_now_ms(), ms = 0;

    if (clock_parse_duration(text, &ms))
        return ms > 0 ? now + ms : 0;
    return clock_parse_moment(text, now, &ms) && ms > now ? ms : 0;
}

static const char *syntax_expiry(const char *text)
{
    return expiry_ms(text) ? NULL : "a duration such as 90d, or a date that is still to come";
}

static json_t *add(struct cli *cli, const json_t *flags)
{
    struct caller caller = cli_caller(cli);
    struct token token = {get_text(flags, "name"), get_text(flags, "role"), get_bool(flags, "approver"),
                          text_split(cli->arena, get_text(flags, "hosts"), ", "),
                          .expires_ms = get(flags, "expires") ? expiry_ms(get_text(flags, "expires")) : 0};
    const char *secret = token_issue(cli->w, cli->gate, &caller, &token);

    if (!secret)
        return NULL;
    json_t *envelope =
        cli_success(cli, "This is the only time that the token is shown. %s",
                    token.approver ? "It approves changes, so keep it where no model can read it."
                                   : "Send it as `Authorization: Bearer TOKEN`, or set OPSGATE_TOKEN.");
    put_text(envelope, "token", secret);
    json_object_update(envelope, token_describe(cli->arena, &token));
    return envelope;
}

static json_t *list(struct cli *cli)
{
    struct tokens tokens;

    if (!tokens_list(cli->w, cli->gate->store, &tokens))
        return NULL;
    json_t *envelope = cli_success(cli, "%zu token%s.", tokens.count, plural(tokens.count));
    json_t *rows = put_array(envelope, "tokens");
    EACH (token, &tokens) {
        json_t *row = token_describe(cli->arena, token);

        put_text(row, "state", token_state(token));
        put_text(row, "created_at", clock_iso_seconds(cli->arena, token->created_ms / 1000));
        json_array_append(rows, row);
    }
    return envelope;
}

static json_t *revoke_token(struct cli *cli, const char *name)
{
    struct caller caller = cli_caller(cli);
    struct revocation revocation;

    if (!token_revoke(cli->w, cli->gate, &caller, name, &revocation))
        return NULL;
    json_t *envelope = cli_success(cli, "Revoked. The token %s and its logins are refused from now on.", name);
    put_int(envelope, "plans_ended", revocation.plans_ended);
    put_int(envelope, "approvals_withdrawn", revocation.approvals_withdrawn);
    return envelope;
}

static bool check_usage(struct work *w, const char *action, const json_t *flags)
{
    size_t given = json_object_size(flags);

    if (remote_is_set())
        return deny(w, "local_only",
                    "Tokens are not managed over the network, and OPSGATE_URL is set." NEXT
                    "Run this on the gate's machine, as its account, without OPSGATE_URL.");
    if (text_is(action, "add")      ? get(flags, "name") && get(flags, "role")
        : text_is(action, "revoke") ? get(flags, "name") && given == 2
                                    : given == 1)
        return true;
    return fail(w, ERR_INVALID_ARGUMENT,
                "That is not how opsgate token %s is used." NEXT "Write: opsgate token %s%s", action, action,
                text_is(action, "add")
                    ? " NAME --role viewer|operator|admin [--approver] [--hosts A,B] [--expires 90d]"
                : text_is(action, "revoke") ? " NAME"
                                            : "");
}

static int token(struct cli *cli, const json_t *flags)
{
    const char *action = get_text(flags, "action");

    if (!check_usage(cli->w, action, flags) || !cli_open_gate(cli))
        return cli_fail(cli);
    const json_t *envelope = text_is(action, "add")    ? add(cli, flags)
                             : text_is(action, "list") ? list(cli)
                                                       : revoke_token(cli, get_text(flags, "name"));
    return envelope ? cli_finish(cli, envelope) : cli_fail(cli);
}

/* An empty list would quietly mean all hosts. */
static const char *syntax_hosts(const char *text)
{
    return text[strspn(text, ", ")] ? NULL : "one or more hosts, globs or groups";
}

const struct subcommand command_token = {
    "token", "Add, list or revoke the tokens of the shared gate", WORDS("action", "name"),
    FLAGS({"action", PARAM_TEXT, .required = true, .choices = WORDS("add", "list", "revoke"),
           .help = "What to do."},
          {"name", PARAM_TEXT, .help = "Who holds it; the record shows this name."},
          {"role", PARAM_TEXT, .choices = WORDS("viewer", "operator", "admin"),
           .help = "Which tools it may use."},
          {"approver", PARAM_BOOL, .help = "For a person: it decides on plans, and is refused on /mcp."},
          {"hosts", PARAM_TEXT, .syntax = syntax_hosts,
           .help = "Only these hosts, globs or groups, parted by commas."},
          {"expires", PARAM_TEXT, .syntax = syntax_expiry, .help = "A duration such as 90d, or a date."}),
    token};
