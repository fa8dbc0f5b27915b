#include "redact/own_secrets.h"

#include "base/system/fs.h"
#include "config/secret.h"
#include "redact/values.h"

#include <pthread.h>
#include <sys/stat.h>

/* A shorter one could be guessed by a caller who watches what gets masked. */
#define SHORTEST 12
#define MOST 256

/* It only grows, so readers need no lock. */
static struct bytes known[MOST];
static atomic_size_t known_count;

void own_secrets_add(const char *value)
{
    static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
    /* Of a webhook's URL, the last part is the secret. */
    struct bytes secret = bytes_of(strstr(value, "://") ? strrchr(value, '/') + 1 : value);
    size_t at = 0;

    if (secret.length < SHORTEST || strpbrk(secret.data, "\r\n") || !is_secret_value(secret, NAME_KEY))
        return;
    pthread_mutex_lock(&adding);
    while (at < known_count && !bytes_equal(known[at], secret))
        at++;
    char *copy = at == known_count && at < MOST ? strdup(secret.data) : NULL;
    if (copy) {
        known[at] = (struct bytes){copy, secret.length};
        known_count++;
    }
    pthread_mutex_unlock(&adding);
}

static void add_configured(struct arena *a, const json_t *settings)
{
    EACH_ITEM (item, settings)
        add_configured(a, item);
    EACH_MEMBER (key, member, settings) {
        const char *source = json_string_value(member), *value = NULL;
        struct stat status;

        if (!source)
            add_configured(a, member);
        else if (text_in(key, WORDS("token_env", "password_env", "url_env")))
            value = env_value(source);
        /* A pipe could be read only once, and might never answer. */
        else if (text_in(key, WORDS("token_file", "password_file", "url_file")) && stat(source, &status) == 0 &&
                 S_ISREG(status.st_mode))
            secret_read_file(&(struct work){a}, source, &value);
        if (value)
            own_secrets_add(text_trim(a, value));
    }
}

void own_secrets_load(const struct config *config)
{
    SCOPED(arena_done) struct arena scratch = {0};

    add_configured(&scratch, config->settings);
    /* Such as HETZNER_TOKEN, which needs no line in the config. */
    for (char **variable = environ; *variable; variable++) {
        const char *sign = strchr(*variable, '=');

        if (sign && name_kind(between(*variable, sign)) >= NAME_TOKEN)
            own_secrets_add(sign + 1);
    }
}

void own_secrets_find(struct arena *a, struct bytes text, struct spans *spans)
{
    for (size_t i = 0, count = text.length >= SHORTEST ? known_count : 0; i < count; i++)
        for (const char *at = text.data;
             (at = memmem(at, (size_t)(end_of(text) - at), known[i].data, known[i].length));
             at += known[i].length)
            *PUSH(a, spans) = (struct span){(size_t)(at - text.data), known[i].length};
}
