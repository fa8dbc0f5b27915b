/* The one SSH key that a new machine gets. */
#include "base/digest.h"
#include "toolsets/cloud/providers/client.h"

struct wanted_key {
    const char *text, *id;
};

const char *public_key_bare(struct arena *a, const char *line)
{
    struct words words = text_split(a, line, " \t\r\n");

    if (words.count < 2 || !text_matches_any(words.items[0], WORDS("ssh-*", "ecdsa-*", "sk-*")) ||
        !text_made_of(words.items[0], "-@.") || !text_made_of(words.items[1], "+/="))
        return NULL;
    return arena_printf(a, "%s %s", words.items[0], words.items[1]);
}

static bool find_key(struct account *account, struct wanted_key *key)
{
    const struct driver *driver = account->driver;
    const json_t *items;

    if (!client_list(account, &(struct ask){.path = driver->keys.path}, driver->keys.many, &items))
        return false;
    EACH_ITEM (item, items)
        if (!key->id && text_is(public_key_bare(account->arena, get_text(item, driver->key_member)), key->text))
            key->id = reply_id(account->arena, get(item, "id"));
    return true;
}

static bool upload_key(struct account *account, struct wanted_key *key)
{
    const struct driver *driver = account->driver;
    json_t *body = new_object(account->arena);
    const json_t *reply;

    put_printf(body, "name", "opsgate-%.12s", digest_sha256(account->arena, bytes_of(key->text)));
    put_text(body, driver->key_member, key->text);
    if (!client_send(account, &(struct ask){"POST", driver->keys.path, body}, &reply))
        return false;
    key->id = reply_id(account->arena, get(get(reply, driver->keys.one), "id"));
    return key->id || client_fail_shape(account, "the key's id");
}

bool account_add_key(struct account *account, const char *public_key, const char **ret_key)
{
    struct wanted_key key = {public_key_bare(account->arena, public_key)};

    if (!key.text)
        return fail(account->w, ERR_PRECONDITION_FAILED,
                    "The SSH public key is not in OpenSSH's form." NEXT
                    "The admin checks cloud.ssh.identity and the .pub file beside it.");
    if (!account->driver->keys.path)
        key.id = key.text;
    else if (!find_key(account, &key))
        return false;
    if (!key.id && !upload_key(account, &key)) {
        /* Somebody was quicker, or the reply was lost. */
        struct failure refusal = account->w->failure;

        work_clear_error(account->w);
        if (!find_key(account, &key))
            work_clear_error(account->w);
        if (!key.id)
            return fail(account->w, refusal.code == ERR_OUTCOME_UNKNOWN ? ERR_UNAVAILABLE : refusal.code,
                        "No server was ordered, since the SSH key could not be uploaded. %s" NEXT "%s",
                        refusal.message, refusal.code == ERR_OUTCOME_UNKNOWN ? "Try again." : refusal.hint);
    }
    *ret_key = key.id;
    return true;
}
