#include "config/shared.h"

#include "base/clock.h"
#include "base/formats/url.h"
#include "config/secret.h"

static const char *check_url(struct arena *a, const json_t *value)
{
    return url_problem(a, json_string_value(value));
}

static const char *check_own_url(struct arena *a, const json_t *value)
{
    struct url url;

    if (url_parse(a, json_string_value(value), &url) && !text_in(url.path, WORDS("", "/")))
        return "must have no path, as in https://ops.example.org:8443";
    return check_url(a, value);
}

static const char *check_http(struct arena *a, const json_t *http)
{
    (void)a;
    if (!get(http, "cert_file") != !get(http, "key_file"))
        return "needs both cert_file and key_file, or neither";
    if (get_bool(http, "behind_proxy") && !text_starts(get_text(http, "url"), "https://"))
        return "has behind_proxy, so it needs the proxy's https:// address as url";
    return NULL;
}

static const char *check_oauth(struct arena *a, const json_t *oauth)
{
    (void)a;
    return get(oauth, "jwks_url") && get(oauth, "jwks_file") ? "has both jwks_url and jwks_file: keep one"
                                                             : NULL;
}

static const char *check_webhook(struct arena *a, const json_t *webhook)
{
    if (!!get(webhook, "url") + secret_sources(a, webhook, "url") != 1)
        return "needs one of url, url_env, url_file and url_command for each webhook";
    if (secret_sources(a, webhook, "token") > 1)
        return "takes only one of token_env, token_file and token_command";
    return NULL;
}

static const struct setting http_settings[] = {
    {"url", SET_TEXT, .check = check_own_url},
    {"cert_file", SET_PATH, .trusted = true},
    {"key_file", SET_PATH, .secret = true},
    {"behind_proxy", SET_BOOL},
    {"body_bytes", SET_INT, .min = 4096, .max = 67108864},
    {"connections", SET_INT, .min = 8, .max = 16384},
    {"connections_per_principal", SET_INT, .min = 1, .max = 16384},
    {"requests_per_minute", SET_INT, .min = 1, .max = 1000000000},
    {"request_timeout", SET_DURATION, .min = 1000, .max = 600000},
    {0},
};

static const struct setting role_settings[] = {
    {"viewer", SET_TEXT, .list = true},
    {"operator", SET_TEXT, .list = true},
    {"admin", SET_TEXT, .list = true},
    {0},
};

static const struct setting oauth_settings[] = {
    {"issuer", SET_TEXT, .required = true, .check = check_url},
    {"audience", SET_TEXT},
    {"jwks_url", SET_TEXT, .check = check_url},
    {"jwks_file", SET_PATH, .trusted = true},
    {"ca_file", SET_PATH, .trusted = true},
    {"claim", SET_TEXT},
    {"roles", SET_MAP, .members = role_settings},
    {"advertised_role", SET_TEXT, .choices = WORDS("viewer", "operator", "admin")},
    {0},
};

static const struct setting monitor_settings[] = {
    {"enabled", SET_BOOL},
    {"every", SET_DURATION, .min = 1000, .max = DAY_MS},
    {"profile", SET_TEXT, .choices = WORDS("quick", "standard", "deep")},
    {"hosts", SET_TEXT, .list = true},
    {"keep", SET_DURATION, .min = 3600000, .max = 366 * DAY_MS},
    {0},
};

static const struct setting webhook_settings[] = {
    {"url", SET_TEXT, .check = check_url},
    SECRET_SETTINGS("url"),
    SECRET_SETTINGS("token"),
    {"ca_file", SET_PATH, .trusted = true},
    {"format", SET_TEXT, .choices = WORDS("json", "ntfy", "slack")},
    {"events", SET_TEXT, .list = true, .choices = WORDS("approval", "alert")},
    {0},
};

static const struct setting audit_settings[] = {
    {"syslog", SET_BOOL},
    {"socket", SET_PATH, .trusted = true},
    {0},
};

const struct setting shared_settings[] = {
    {"http", SET_MAP, .members = http_settings, .check = check_http},
    {"oauth", SET_MAP, .members = oauth_settings, .check = check_oauth},
    {"monitor", SET_MAP, .members = monitor_settings},
    {"notify", SET_MAP, .list = true, .members = webhook_settings, .check = check_webhook},
    {"audit", SET_MAP, .members = audit_settings},
    {0},
};
