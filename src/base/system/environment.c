#include "base/system/environment.h"

#include "base/lookup.h"
#include "base/system/fs.h"

#include <pthread.h>
#include <sys/stat.h>

#define SCRIPT_LIMIT MIB
#define SCRIPTS_READ 16
/* A shorter secret may be part of another value by chance. */
#define TELLING_LENGTH 8

/* They say where things are and how to reach them. */
static const char everyones[] =
    "PATH HOME USER LOGNAME SHELL TERM TZ TMPDIR LANG LANGUAGE LC_* XDG_* "
    "DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS WSL_* CREDENTIALS_DIRECTORY "
    "SSH_AUTH_SOCK SSH_AGENT_PID SSH_ASKPASS* SSH_SK_* SSH_PKCS11_HELPER KRB5* GNUPGHOME GPG_TTY "
    "PASSWORD_STORE_DIR "
    "http_proxy https_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY "
    "SSL_CERT_* OPENSSL_CONF *_CA_BUNDLE NODE_EXTRA_CA_CERTS "
    "LD_* *SAN_OPTIONS NSS_WRAPPER_* PROXYCHAINS_* TORSOCKS_* "
    "PYTHONPATH PYTHONHOME VIRTUAL_ENV NODE_PATH PERL5LIB GEM_HOME GEM_PATH JAVA_HOME "
    "AWS_PROFILE AWS_REGION AWS_DEFAULT_REGION VAULT_ADDR KUBECONFIG "
    "OPSGATE_CONFIG OPSGATE_STATE_DIR *_SAFE_MODE";

/* Programs that fetch secrets or open tunnels, and the variables that they log in with. */
static const struct {
    const char *program, *variables;
} helpers[] = {
    {"aws", "AWS_*"},
    {"az", "AZURE_*"},
    {"bao", "BAO_* VAULT_*"},
    {"boundary", "BOUNDARY_*"},
    {"bw", "BW_* BITWARDENCLI_*"},
    {"bws", "BWS_*"},
    {"cloudflared", "TUNNEL_*"},
    {"doppler", "DOPPLER_*"},
    {"gcloud", "CLOUDSDK_* GOOGLE_*"},
    {"gopass", "GOPASS_* PASSWORD_STORE_*"},
    {"infisical", "INFISICAL_*"},
    {"op", "OP_*"},
    {"pass", "PASSWORD_STORE_*"},
    {"sops", "SOPS_* AWS_* AZURE_* GOOGLE_* VAULT_*"},
    {"tsh", "TELEPORT_*"},
    {"vault", "VAULT_*"},
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct arena kept;
static struct words secret_names, passed_globs;

void environment_configure(const struct words *secret, const struct words *passed)
{
    struct arena fresh = {0};
    struct words names = {0}, globs = {0};

    pthread_mutex_lock(&mutex);
    /* A variable that an earlier config named still holds its secret. */
    EACH (name, &secret_names)
        words_add(&fresh, &names, arena_strdup(&fresh, *name));
    EACH (name, secret)
        words_add_once(&fresh, &names, arena_strdup(&fresh, *name));
    EACH (glob, passed)
        words_add(&fresh, &globs, arena_strdup(&fresh, *glob));
    arena_done(&kept);
    kept = fresh;
    secret_names = names;
    passed_globs = globs;
    pthread_mutex_unlock(&mutex);
}

static const char *script_at(struct arena *a, const char *word, bool on_path)
{
    const char *file = strchr(word, '/') ? fs_absolute(a, word, NULL)
                       : on_path         ? fs_find_program(a, word)
                                         : NULL;
    struct stat seen;
    struct bytes text;

    if (!file || stat(file, &seen) < 0 || !S_ISREG(seen.st_mode) || seen.st_size > (off_t)SCRIPT_LIMIT ||
        fs_read(a, file, SCRIPT_LIMIT, &text) < 0)
        return NULL;
    return text_starts(text.data, "#!") || text_matches_any(file, WORDS("*.sh", "*.py", "*js", "*.rb", "*.pl"))
               ? text.data
               : NULL;
}

/* The commands, the scripts that they run, and those that these name by path. */
static struct words with_scripts(struct arena *a, const char *commands)
{
    struct words texts = words_of(a, WORDS(commands));
    struct word_set tried = {0};

    for (size_t i = 0; i < texts.count; i++) {
        struct words words = text_split(a, texts.items[i], " \t\r\n\"'`;|&()=<>,[]");

        EACH (word, &words) {
            const char *home = text_after(*word, "$HOME/");

            if (texts.count <= SCRIPTS_READ && set_add(a, &tried, *word))
                words_add_all(a, &texts,
                              WORDS(script_at(a, home ? arena_printf(a, "~/%s", home) : *word, i == 0)));
        }
    }
    return texts;
}

/* Every word that could be a variable or a program. GIT_*, as in ssh's SendEnv, goes to `globs`. */
static struct word_set mentions_in(struct arena *a, const char *commands, struct words *globs)
{
    struct words texts = with_scripts(a, commands);
    struct word_set words = {0};

    EACH (text, &texts)
        for (const char *at = *text; *at;) {
            size_t length = text_name_length(at);

            if (length > 1 && at[length - 1] == '_' && at[length] == '*')
                words_add(a, globs, arena_strndup(a, at, length + 1));
            else if (length)
                set_add(a, &words, arena_strndup(a, at, length));
            at += MAX(length, 1);
        }
    return words;
}

static bool holds_a_secret(const char *name, const char *value)
{
    EACH (secret, &secret_names) {
        const char *its = env_value(*secret);

        if (text_is(*secret, name) || (its && strlen(its) >= TELLING_LENGTH && strstr(value, its)))
            return true;
    }
    return false;
}

const char *const *environment_for(struct arena *a, const char *commands)
{
    struct words globs = text_split(a, everyones, " "), given = {0};
    struct word_set mentioned = mentions_in(a, commands, &globs);

    for (size_t i = 0; i < COUNT(helpers); i++)
        if (set_has(&mentioned, helpers[i].program))
            words_extend(a, &globs, (struct words[]){text_split(a, helpers[i].variables, " ")});
    pthread_mutex_lock(&mutex);
    words_extend(a, &globs, &passed_globs);
    const char *const *wanted = words_argv(a, &globs);
    for (char **entry = environ; *entry; entry++) {
        const char *name = arena_strndup(a, *entry, strcspn(*entry, "="));

        if ((set_has(&mentioned, name) || text_matches_any(name, wanted)) &&
            !holds_a_secret(name, *entry + strlen(name)))
            words_add(a, &given, *entry);
    }
    pthread_mutex_unlock(&mutex);
    return words_argv(a, &given);
}
