/* Kerberos for NFS, checked from the host, since that is where it must work. */
#include "base/formats/url.h"
#include "gate/tool/call.h"
#include "toolsets/storage/layout.h"
#include "toolsets/storage/storage.h"

#define CONFIG_GLOBS "/etc/krb5.conf", "/etc/krb5.conf.d/*"

struct validate_args {
    const struct host *host;
    const char *realm, *kdc_host, *keytab_path;
    struct survey *survey;
    struct words issues;
};

static void add_issue(struct call *c, struct validate_args *a, const char *format, ...) PRINTF(3);

static void add_issue(struct call *c, struct validate_args *a, const char *format, ...)
{
    words_add(c->arena, &a->issues, FORMATTED(c->arena, format));
}

static void add_kdcs(struct arena *arena, const char *text, const char *realm, struct words *kdcs)
{
    struct words lines = text_split(arena, text, "\n");
    bool inside = false;

    EACH (line, &lines) {
        struct words words = text_split(arena, *line, " \t\r=");

        if (words.count == 2 && text_is(words.items[0], realm) && text_is(words.items[1], "{"))
            inside = true;
        else if (words.count && *words.items[0] == '}')
            inside = false;
        else if (inside && words.count == 2 &&
                 text_in(words.items[0], WORDS("kdc", "master_kdc", "primary_kdc")))
            words_add(arena, kdcs, words.items[1]);
    }
}

/* host, host:port, an IPv6 address, or one in brackets with a port. */
static bool parse_kdc(struct arena *a, const char *text, struct url *ret)
{
    *ret = (struct url){.host = text_lower(a, text), .port = -1};
    return url_host_is_address(text) || url_parse_authority(a, text, ret);
}

/* The entry as the admin wrote it, or NULL. No other address is ever contacted. */
static const char *configured_kdc(struct call *c, const struct validate_args *a, struct url *ret)
{
    struct words kdcs = get_words(c->arena, storage_settings(a->host), "kdcs");
    struct url asked;

    if (!parse_kdc(c->arena, a->kdc_host, &asked))
        return NULL;
    for (const char *const *glob = WORDS(CONFIG_GLOBS); *glob; glob++) {
        struct words files = survey_paths(a->survey, "%s", *glob);

        EACH (file, &files)
            add_kdcs(c->arena, survey_file(a->survey, "%s", *file), a->realm, &kdcs);
    }
    EACH (kdc, &kdcs)
        if (parse_kdc(c->arena, *kdc, ret) && text_is(ret->host, asked.host) &&
            (asked.port < 0 || asked.port == ret->port))
            return *kdc;
    return NULL;
}

/* True, false, or null when the program is missing or did not run. */
static json_t *passes(struct call *c, const struct host *host, const struct command *command,
                      struct output *ret)
{
    bool ran = host_run(c->w, host, command, ret);

    if (!ran)
        ret->err = bytes_of(work_clear_error(c->w));
    return !ran || ret->status == 127 ? json_null() : json_boolean(ret->status == 0);
}

static bool check_kdc(struct call *c, struct validate_args *a)
{
    struct url place;
    const char *kdc = configured_kdc(c, a, &place);
    struct output said;

    put_null(c->result, "kdc_reachable");
    put_null(c->result, "dns_ok");
    if (!kdc) {
        add_issue(
            c, a,
            "%s is not a KDC of %s in the host's krb5.conf, nor in storage.kdcs, so it was not contacted.",
            a->kdc_host, a->realm);
        return false;
    }
    const char *name = place.host, *port = place.port < 0 ? "88" : arena_printf(c->arena, "%d", place.port);
    const json_t *resolves = passes(c, a->host, &(struct command){WORDS("getent", "ahosts", name)}, &said);
    if (!json_is_true(resolves))
        add_issue(c, a, "%s was not seen to resolve.", name);
    bool named = survey_text(a->survey, "own name");
    work_clear_error(c->w);
    if (!named)
        add_issue(c, a, "The host's own name does not resolve forward and back.");
    put(c->result, "dns_ok", named ? resolves : json_false());
    const json_t *reachable =
        passes(c, a->host, &(struct command){WORDS(name, port), kerberos_connect_sh}, &said);
    put(c->result, "kdc_reachable", reachable);
    if (!json_is_true(reachable))
        add_issue(c, a,
                  json_is_null(reachable) ? "%s could not be tried: it takes bash and timeout."
                                          : "%s accepts no TCP connection.",
                  kdc);
    return json_is_true(reachable);
}

static const char *nfs_principal(struct call *c, const struct validate_args *a, const char *listing)
{
    const struct output *own = survey_output(a->survey, "host name");
    const char *wanted = arena_printf(
        c->arena, "nfs/%s@%s", text_lower(c->arena, text_trim(c->arena, own ? own->out.data : "")), a->realm);
    struct words words = text_split(c->arena, listing, " \n");

    return words_have(&words, wanted) ? wanted : NULL;
}

/* A keytab may list the right name with an old key, which only the KDC can tell. */
static json_t *check_keytab(struct call *c, struct validate_args *a, bool kdc_answers)
{
    const char *keytab = arena_printf(c->arena, "FILE:%s", a->keytab_path), *principal;
    struct output said;
    json_t *verdict = passes(c, a->host, &(struct command){WORDS("klist", "-k", keytab)}, &said);

    if (json_is_true(verdict)) {
        if (!(principal = nfs_principal(c, a, said.out.data))) {
            add_issue(c, a, "%s holds no key for nfs/<this host's full name>@%s.", a->keytab_path, a->realm);
            return json_false();
        }
        put_text(c->result, "principal", principal);
        if (!kdc_answers) {
            add_issue(c, a, "The keytab holds %s, but its key could not be tried on the KDC.", principal);
            return json_null();
        }
        verdict = passes(
            c, a->host,
            &(struct command){WORDS("kinit", "-k", "-t", keytab, "-c", "MEMORY:opsgate", principal)}, &said);
    }
    if (!json_is_true(verdict))
        add_issue(c, a, "The keytab did not pass: %.300s", text_last_line(c->arena, said.err.data));
    return verdict;
}

static void check_clock(struct call *c, struct validate_args *a)
{
    const struct output *said = survey_output(a->survey, "clock");
    bool synchronised, known = said && text_to_bool(text_trim(c->arena, said->out.data), &synchronised);

    put(c->result, "time_sync_ok", known ? json_boolean(synchronised) : json_null());
    if (!known || !synchronised)
        add_issue(c, a, "The clock %s; Kerberos allows 5 minutes of skew.",
                  known ? "is not synchronised" : "could not be checked");
}

static bool validate_run(struct call *c, void *args)
{
    struct validate_args *a = args;

    a->survey = survey_new(c->w, a->host);
    survey_want_files(a->survey, WORDS(CONFIG_GLOBS));
    survey_want(a->survey, "clock",
                &(struct command){WORDS("timedatectl", "show", "--property=NTPSynchronized", "--value")});
    survey_want_last(a->survey, "host name", &(struct command){WORDS("hostname", "-f")});
    survey_want_last(a->survey, "own name", &(struct command){WORDS("names"), kerberos_own_name_sh});
    if (!survey_take(a->survey, 60000))
        return false;
    if (a->host->root)
        return survey_text(a->survey, "clock") != NULL;
    put_text(c->result, "realm", a->realm);
    bool kdc_answers = check_kdc(c, a);
    check_clock(c, a);
    put(c->result, "keytab_valid", a->keytab_path ? check_keytab(c, a, kdc_answers) : json_null());
    put_words(c->result, "issues", &a->issues);
    say(c, "%zu issue%s with %s on %s.", a->issues.count, plural(a->issues.count), a->realm, a->host->name);
    return true;
}

static const char *syntax_domain(const char *text)
{
    return *text != '-' && strlen(text) < 256 && text_made_of(text, "._-:") ? NULL
                                                                            : "a name such as example.com";
}

const struct tool tool_auth_validate_kerberos = {
    .name = "auth_validate_kerberos",
    .summary = "Check a host's KDC, names, clock and NFS keytab.",
    .example = "{\"host\":\"local\",\"realm\":\"EXAMPLE.COM\",\"kdc_host\":\"kdc.example.com\"}",
    .tier = TIER_GREEN,
    .role = ROLE_ADMIN,
    PARAMS(struct validate_args, {HOST_FIELD(struct validate_args)},
           {FIELD(struct validate_args, realm), .required = true, .syntax = syntax_domain,
            .help = "Case matters."},
           {FIELD(struct validate_args, kdc_host), .required = true, .syntax = syntax_domain,
            .help = "One in krb5.conf."},
           {FIELD(struct validate_args, keytab_path), .syntax = syntax_path, .help = "On the host."}),
    .run = validate_run,
};
