#include "config/secret.h"
#include "store/store.h"

static const char *check_host(struct arena *a, const json_t *value)
{
    const char *host = json_string_value(value);
    bool has_port = strchr(host, ':') && strchr(host, ':') == strrchr(host, ':');

    (void)a;
    if (*host == '/' ? !strchr(host, ',') : *host && text_made_of(host, "._-:") && !has_port)
        return NULL;
    /* Without the value, which may be a URL that holds a password. */
    return "must be one name, address or folder of a socket: port, user and database have keys of their own";
}

static const char *check_schema(struct arena *a, const json_t *value)
{
    const char *name = json_string_value(value);

    (void)a;
    return *name && strlen(name) < 64 && text_made_of(name, "_") ? NULL
                                                                 : "must be 1 to 63 letters, digits or _";
}

static const char *refuse_password(struct arena *a, const json_t *value)
{
    (void)a;
    (void)value;
    return "must not be in the config: it comes from password_env, password_file or password_command";
}

static const char *check_postgres(struct arena *a, const json_t *postgres)
{
    if (secret_sources(a, postgres, "password") > 1)
        return "takes only one of password_env, password_file and password_command";
    return !get(postgres, "cert_file") != !get(postgres, "key_file") ? "needs both cert_file and key_file"
                                                                     : NULL;
}

static const struct setting postgres_settings[] = {
    {"host", SET_TEXT, .required = true, .check = check_host},
    {"port", SET_INT, .min = 1, .max = 65535},
    {"database", SET_TEXT},
    {"schema", SET_TEXT, .check = check_schema},
    {"user", SET_TEXT},
    {"password", SET_TEXT, .check = refuse_password},
    SECRET_SETTINGS("password"),
    {"ca_file", SET_PATH, .trusted = true},
    {"cert_file", SET_PATH, .trusted = true},
    {"key_file", SET_PATH, .secret = true},
    {"timeout", SET_DURATION, .min = 1000, .max = 120000},
    {0},
};

const struct setting store_settings[] = {
    {"store", SET_MAP,
     .members =
         (const struct setting[]){{"postgres", SET_MAP, .members = postgres_settings, .check = check_postgres},
                                  {0}}},
    {0},
};
