/* What `opsgate init` asks about a cluster. The token goes nowhere before the certificate is trusted. */
#include "gate/tool/interview.h"

#include "base/formats/url.h"
#include "base/system/fs.h"
#include "toolsets/proxmox/api/api.h"
#include "toolsets/proxmox/proxmox.h"
#include "transport/http/rest_pin.h"

#define VERSION_PATH "/api2/json/version"

/* From a bare name, or from what a browser shows. NULL when it is neither. */
static const char *origin_of(struct arena *a, const char *typed)
{
    struct url url = {.tls = true};

    if (strstr(typed, "://"))
        return !url_problem(a, typed) && url_parse(a, typed, &url) ? url_origin(a, &url) : NULL;
    if (!url_parse_authority(a, typed, &url))
        return NULL;
    url.port = url.port < 0 ? 8006 : url.port;
    return url_origin(a, &url);
}

static const char *check_address(struct arena *a, const json_t *value)
{
    return origin_of(a, json_string_value(value)) ? NULL : "must be a node's name, or https://NODE:8006";
}

static bool ask_version(struct interview *i, const struct rest_server *server, const char *header,
                        struct rest_reply *ret)
{
    return rest_send(i->w, rest_open(i->arena, server),
                     &(struct rest_request){"GET", VERSION_PATH, WORDS(header), .timeout_ms = 15000}, ret);
}

/* Pins replace the usual checks for the whole cluster, so one node that needs its pin means all get theirs. */
static bool trust_nodes(struct interview *i, const struct words *urls, struct rest_server *server)
{
    struct arena *a = i->arena;
    struct words given = get_words(a, i->flags, "proxmox_fingerprint"), vouched = {0}, seen = {0};
    bool pins = interview_flag(i, "proxmox_fingerprint");

    EACH (one, &given)
        words_add(a, &vouched, pin_normal(a, *one) ? pin_normal(a, *one) : *one);
    EACH (url, urls) {
        struct rest_reply reply;
        bool trusted = ask_version(i, &(struct rest_server){*url, server->ca_file}, NULL, &reply);

        if (!trusted && (reply.fault != REST_UNTRUSTED || !reply.fingerprint || server->ca_file))
            return false;
        work_clear_error(i->w);
        if (!reply.fingerprint)
            continue;
        struct unknown_key unknown = {arena_printf(a, "the certificate of %s", *url), reply.fingerprint,
                                      "Compare it on the node: pvenode cert info", "proxmox_fingerprint",
                                      vouched};
        if ((!trusted || vouched.count) && !interview_trust(i, &unknown))
            return false;
        pins |= !trusted;
        words_add_once(a, &seen, reply.fingerprint);
    }
    server->fingerprints = pins ? seen : (struct words){0};
    return true;
}

static bool ask_token(struct interview *i, const struct rest_server *server, const char **ret_id,
                      const char **ret_secret)
{
    struct rest_reply reply;

    if (i->read && !get(i->flags, "proxmox_token_id"))
        interview_tell(i, "docs/proxmox.md shows how to make a token, and which roles it needs.");
    if (!interview_text(i,
                        (struct query){"proxmox_token_id", "Token ID, such as ops@pve!gate", .required = true,
                                       .check = proxmox_check_token_id},
                        ret_id) ||
        !interview_secret(i, "proxmox_token_file", "Its secret", ret_secret))
        return false;
    if (!ask_version(i, server, pve_authorization(i->arena, *ret_id, ret_secret), &reply))
        return false;
    return reply.status == 200 ||
           fail(i->w, ERR_PRECONDITION_FAILED, "%s answered the token with HTTP %d." NEXT "%s", server->url,
                reply.status,
                reply.status == 401 ? "Check its ID and its secret, and that it has not expired."
                                    : "Check that this is the address of Proxmox VE.");
}

static bool add_cluster(struct interview *i, struct words *urls)
{
    struct arena *a = i->arena;
    const char *ca_file = json_string_value(interview_flag(i, "proxmox_ca_file")), *id, *secret;

    if (ca_file && get(i->flags, "proxmox_fingerprint"))
        return fail(i->w, ERR_INVALID_ARGUMENT,
                    "--proxmox-ca-file and --proxmox-fingerprint are both given." NEXT "Keep one.");
    EACH (url, urls)
        *url = origin_of(a, *url);
    struct rest_server server = {urls->items[0], ca_file ? fs_absolute(a, ca_file, NULL) : NULL};
    if (!trust_nodes(i, urls, &server) || !ask_token(i, &server, &id, &secret))
        return false;
    json_t *cluster =
        put_object(interview_section(i, "proxmox",
                                     "Proxmox VE clusters. With the URLs of several nodes, one may be down.\n"
                                     "A fingerprint must be changed here when its certificate is renewed."),
                   "pve");
    put_words(cluster, "urls", urls);
    put_text(cluster, "token_id", id);
    put_text(cluster, "token_file", interview_save(i, "proxmox.token", arena_printf(a, "%s\n", secret)));
    put_text(cluster, "ca_file", server.ca_file);
    if (server.fingerprints.count)
        put_words(cluster, "fingerprint", &server.fingerprints);
    return true;
}

static bool ask(struct interview *i)
{
    struct query query = {"proxmox_url", "\nProxmox VE nodes of one cluster, as names or URLs",
                          .check = check_address};
    struct words urls;

    while (interview_list(i, query, &urls)) {
        if (!urls.count)
            return true;
        if (add_cluster(i, &urls))
            return interview_protect(i, "guests",
                                     (struct query){.prompt = "Guests never to change, by VMID or name"});
        if (get(i->flags, "proxmox_url") || !interview_go_on(i))
            break;
    }
    return false;
}

const struct interviewer proxmox_interviewer = {
    (const struct param[]){
        {"proxmox_url", PARAM_WORDS, .help = "The nodes of one cluster, as names or URLs."},
        {"proxmox_fingerprint", PARAM_WORDS, .help = "SHA-256, of each node's certificate."},
        {"proxmox_ca_file", PARAM_TEXT, .help = "The cluster's CA, in place of fingerprints."},
        {"proxmox_token_id", PARAM_TEXT, .help = "USER@REALM!NAME."},
        {"proxmox_token_file", PARAM_TEXT, .help = "Holds its secret, which is copied; - is standard input."},
        {"protect_guests", PARAM_WORDS, .help = "Guests that are never changed."},
        {0}},
    ask};
