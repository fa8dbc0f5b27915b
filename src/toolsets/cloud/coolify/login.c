#include "toolsets/cloud/coolify/login.h"

#define KEY_FOLDER "/data/coolify/ssh/keys"

static const char own_server_sql[] =
    "SELECT s.\"user\", s.port, k.uuid FROM servers s JOIN private_keys k ON k.id = s.private_key_id "
    "WHERE s.id = 0";

bool coolify_ensure_login(struct work *w, const struct host *host, bool may_authorize, bool *ret_added)
{
    struct arena *a = w->arena;
    struct output said;
    const char *row;

    *ret_added = false;
    if (!coolify_sql(w, host, &(struct coolify_query){own_server_sql}, &row))
        return false;
    struct words field = text_split(a, row, "|");
    if (field.count != 3 || !text_made_of(row, "|._-"))
        return fail(w, ERR_FAILED,
                    "Its database names no user, port and key for that host." NEXT
                    "Set them for the server localhost in Coolify's dashboard.");
    const char *user = field.items[0], *port = field.items[1],
               *key = arena_printf(a, KEY_FOLDER "/ssh_key@%s", field.items[2]);

    if (!host_run(w, host, &(struct command){WORDS("test", "-s", key)}, &said))
        return false;
    if (said.status != 0)
        return fail(w, ERR_FAILED,
                    "It did not write its key to %s." NEXT
                    "Check that APP_KEY in .env is the one that the database was encrypted with.",
                    key);
    if (may_authorize && text_is(user, "root")) {
        if (!host_must(w, host,
                       &(struct command){WORDS(key, COOLIFY_AUTHORIZED_KEYS), coolify_authorize_sh,
                                         .changes = true, .name = "Authorizing the key"},
                       &said))
            return false;
        *ret_added = text_starts(said.out.data, "added");
    }
    if (!host_run(w, host, &(struct command){WORDS(key, user, port), coolify_login_sh, .timeout_ms = 60000},
                  &said))
        return false;
    return said.status == 0 ||
           fail(w, ERR_FAILED,
                "A login as %s on port %s with that key failed: %.200s" NEXT
                "Put the output of `ssh-keygen -y -f %s` into authorized_keys of %s, and check that sshd lets "
                "that user in.",
                user, port, text_last_line(a, said.err.data), key, user);
}
