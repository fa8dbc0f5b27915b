#include "toolsets/proxmox/api/api.h"

#include "base/formats/utf8.h"
#include "config/secret.h"
#include "redact/known_secrets.h"
#include "redact/own_secrets.h"

#define API_ROOT "/api2/json"
#define REMEMBERED 64

/* For each cluster, the endpoint that answered last in this process. */
static atomic_size_t favourites[REMEMBERED];

static bool choose(struct pve *p, const struct config *config, const char *name)
{
    const json_t *clusters = get(config->settings, "proxmox");
    struct words known = {0};

    EACH_MEMBER (key, settings, clusters) {
        if (name ? strcasecmp(name, key) == 0 : json_object_size(clusters) == 1) {
            p->name = key;
            p->settings = settings;
            p->position = known.count % REMEMBERED;
            return true;
        }
        words_add(p->arena, &known, key);
    }
    if (!known.count)
        return fail(p->w, ERR_PRECONDITION_FAILED,
                    "No Proxmox cluster is configured." NEXT
                    "The admin adds one under `proxmox` in the config file.");
    if (name)
        return fail(p->w, ERR_NOT_FOUND, "There is no cluster %s." NEXT "%s", name,
                    text_suggest(p->arena, name, &known));
    return fail(p->w, ERR_INVALID_ARGUMENT, "More than one cluster is configured." NEXT "Give `cluster`: %s.",
                words_join(p->arena, &known, ", "));
}

/* People paste the address from their browser, or with the API's root. */
static const char *plain_url(struct arena *a, const char *url)
{
    char *plain = arena_strndup(a, url, strlen(url));

    while (text_ends(plain, "/"))
        plain[strlen(plain) - 1] = '\0';
    if (text_ends(plain, API_ROOT))
        plain[strlen(plain) - strlen(API_ROOT)] = '\0';
    return plain;
}

const char *pve_authorization(struct arena *a, const char *id, const char **secret)
{
    /* The whole USER@REALM!NAME=SECRET is how other programs want it. */
    if (strrchr(*secret, '=') && strstr(*secret, id))
        *secret = strrchr(*secret, '=') + 1;
    return arena_printf(a, "Authorization: PVEAPIToken=%s=%s", id, *secret);
}

static bool take_token(struct pve *p)
{
    const char *secret, *id = get_text(p->settings, "token_id");

    if (!secret_read(p->w, p->settings, "token", &secret))
        return false;
    p->authorization = pve_authorization(p->arena, id, &secret);
    own_secrets_add(secret);
    if (strlen(secret) >= 8)
        known_secrets_add(p->arena, &p->secrets, secret);
    return true;
}

struct pve *pve_open_alone(struct work *w, const struct config *config, const char *name)
{
    struct pve *p = NEW(w->arena, struct pve);

    *p = (struct pve){.w = w, .arena = w->arena};
    if (!choose(p, config, name) || !take_token(p))
        return NULL;
    p->urls = get_words(p->arena, p->settings, "urls");
    p->links = arena_alloc(p->arena, p->urls.count * sizeof *p->links);
    for (size_t i = 0; i < p->urls.count; i++) {
        p->urls.items[i] = plain_url(p->arena, p->urls.items[i]);
        p->links[i] =
            rest_open(p->arena, &(struct rest_server){p->urls.items[i], get_text(p->settings, "ca_file"),
                                                      get_words(p->arena, p->settings, "fingerprint")});
    }
    p->at = favourites[p->position];
    return p;
}

struct pve *pve_open(struct call *c, const char *name)
{
    struct pve *p = pve_open_alone(c->w, c->config, name);

    if (p)
        p->c = c;
    return p;
}

struct pve pve_aside(const struct pve *p, struct work *w)
{
    struct pve aside = *p;

    aside.w = w;
    aside.arena = w->arena;
    aside.at = favourites[p->position];
    aside.resources = aside.members = aside.nodes = aside.replication = NULL;
    aside.guests = aside.aliases = (struct lookup){0};
    return aside;
}

void pve_note(struct pve *p, const char *format, ...)
{
    const char *text = FORMATTED(p->arena, format);
    struct words notes = p->c ? get_words(p->arena, p->c->result, "notes") : (struct words){0};

    if (p->c && !words_have(&notes, text))
        note(p->c, "%s", text);
}

int64_t pve_setting_ms(const struct pve *p, const char *key, int64_t usual_ms)
{
    return get(p->settings, key) ? get_int(p->settings, key) : usual_ms;
}

/* Older servers give their error only in the status line, and proxies may drop that. */
static const char *error_text(struct pve *p, const struct rest_reply *reply, const json_t *body)
{
    const char *message = get_text(body, "message");
    struct buf text = {p->arena};

    buf_add(&text, text_trim(p->arena, message ? message : reply->reason));
    EACH_MEMBER (key, fault, get(body, "errors"))
        buf_printf(&text, " %s: %s.", key, text_trim(p->arena, json_as_text(p->arena, fault)));
    if (!body && reply->body.length && *reply->body.data != '<')
        buf_printf(&text, " %s", text_trim(p->arena, reply->body.data));
    while (text_ends(buf_text(&text), "."))
        buf_truncate(&text, text.length - 1);
    const char *masked = known_secrets_mask(p->arena, buf_text(&text), &p->secrets);
    return pve_clean(p->arena, arena_strndup(p->arena, masked, utf8_fit(bytes_of(masked), 2000)));
}

static bool lacks_quorum(const struct pve *p)
{
    return p->status == 500 && strstr(p->said, "no quorum");
}

/* Proxmox itself uses 500, 501 and those from 595. */
static bool is_proxy_fault(int status)
{
    return status >= 502 && status < 595;
}

static const char *node_in(struct arena *a, const char *path)
{
    const char *node = text_after(path, API_ROOT "/nodes/");

    return node ? arena_strndup(a, node, strcspn(node, "/?")) : "that holds it";
}

static bool fail_forwarding(struct pve *p, const struct rest_request *request)
{
    const char *node = node_in(p->arena, request->path);

    if (request->changes && p->status != 595)
        return fail(
            p->w, ERR_OUTCOME_UNKNOWN,
            "The request broke off on its way to the node %s (%d %s), so the change may or may not have "
            "happened." NEXT "Look at the guest and at get_recent_tasks before trying again.",
            node, p->status, p->said);
    if (is_proxy_fault(p->status))
        return fail(p->w, ERR_UNAVAILABLE,
                    "The proxy at %s did not reach Proxmox (%d %s)." NEXT "Check the node behind it.",
                    p->urls.items[p->at], p->status, p->said);
    return fail(p->w, ERR_UNAVAILABLE,
                "The node %s does not answer the cluster (%d %s)." NEXT
                "get_cluster_status shows which nodes are up.",
                node, p->status, p->said);
}

static bool fail_reply(struct pve *p, const struct rest_request *request)
{
    const char *id = get_text(p->settings, "token_id");

    if (p->status >= 595 || is_proxy_fault(p->status))
        return fail_forwarding(p, request);
    if (p->status == 401)
        return deny(p->w, "token",
                    "Proxmox does not accept the token %s: %s." NEXT
                    "The admin checks token_id, the secret and the token's expiry.",
                    id, p->said);
    if (p->status == 403)
        return deny(p->w, "privilege",
                    "Proxmox refused the token %s: %s." NEXT
                    "The admin grants that privilege to both the token and its user. `opsgate doctor` lists "
                    "what it may do.",
                    id, p->said);
    if (lacks_quorum(p))
        return fail(p->w, ERR_PRECONDITION_FAILED,
                    "Proxmox refused: %s." NEXT
                    "Bring enough nodes back for a quorum; get_cluster_status shows them.",
                    p->said);
    if (p->status < 400)
        return fail(
            p->w, p->status < 300 && request->changes ? ERR_OUTCOME_UNKNOWN : ERR_UNAVAILABLE,
            "%s gave no answer of the Proxmox API (%d %s)." NEXT
            "The admin checks that the URL is a node's own, as https://NODE:8006. No redirect is followed.",
            p->urls.items[p->at], p->status, p->said);
    return fail(p->w,
                p->status == 400                           ? ERR_INVALID_ARGUMENT
                : p->status == 501                         ? ERR_UNSUPPORTED
                : strstr(p->said, ".conf' does not exist") ? ERR_NOT_FOUND
                                                           : ERR_FAILED,
                "Proxmox refused: %s (HTTP %d)." NEXT "%s", p->said, p->status,
                p->status == 501 ? "This version of Proxmox may be too old for that."
                                 : "Remove that cause, then try again.");
}

/* `*ret_go_on` says whether another endpoint may be asked. */
static json_t *ask_endpoint(struct pve *p, const struct rest_request *request, struct rest_reply *reply,
                            bool *ret_go_on)
{
    bool answered = rest_send(p->w, p->links[p->at], request, reply);

    p->status = reply->status;
    p->said = "";
    p->fingerprint = reply->fingerprint;
    *ret_go_on = !work_stopped(p->w) && (reply->fault != REST_LOST || !request->changes);
    if (!answered)
        return NULL;
    json_t *body = pve_parse(p->arena, bytes_of(known_secrets_mask(p->arena, reply->body.data, &p->secrets)));
    p->total = pve_int(body, "total");
    if (p->status == 200 && json_object_get(body, "data"))
        return json_object_get(body, "data");
    p->said = error_text(p, reply, body);
    *ret_go_on = !request->changes && (lacks_quorum(p) || is_proxy_fault(p->status));
    (void)fail_reply(p, request);
    return NULL;
}

static json_t *ask(struct pve *p, struct rest_request request)
{
    struct words faults = {0};
    struct failure answer = {0};
    bool go_on = true;

    request.path = arena_printf(p->arena, API_ROOT "%s", request.path);
    request.headers = WORDS(p->authorization);
    for (size_t first = p->at, i = 0; go_on && i < p->urls.count; i++) {
        struct rest_reply reply;

        p->at = (first + i) % p->urls.count;
        json_t *data = ask_endpoint(p, &request, &reply, &go_on);
        if (data) {
            favourites[p->position] = p->at;
            work_clear_error(p->w);
            return data;
        }
        if (reply.fault == REST_UNTRUSTED && p->urls.count > 1)
            pve_note(p, "%s %s", p->w->failure.message, p->w->failure.hint);
        if (!go_on || lacks_quorum(p))
            answer = p->w->failure;
        words_add(p->arena, &faults, p->w->failure.message);
    }
    if (answer.code)
        p->w->failure = answer;
    else
        p->w->failure.message = words_join(p->arena, &faults, " ");
    return NULL;
}

json_t *pve_get(struct pve *p, const char *format, ...)
{
    return ask(p, (struct rest_request){"GET", FORMATTED(p->arena, format)});
}

static json_t *get_typed(struct pve *p, json_type type, const char *path)
{
    json_t *data = pve_get(p, "%s", path);

    if (!data || json_typeof(data) == type)
        return data;
    work_fail(p->w, ERR_FAILED, NULL,
              "Proxmox gave no %s for %s." NEXT "Try again; `opsgate doctor` shows its version.",
              type == JSON_ARRAY ? "list" : "object", path);
    return NULL;
}

json_t *pve_get_list(struct pve *p, const char *format, ...)
{
    return get_typed(p, JSON_ARRAY, FORMATTED(p->arena, format));
}

json_t *pve_get_object(struct pve *p, const char *format, ...)
{
    return get_typed(p, JSON_OBJECT, FORMATTED(p->arena, format));
}

json_t *pve_send(struct pve *p, const char *method, const char *path, const json_t *fields)
{
    return ask(
        p, (struct rest_request){method, path, .body = bytes_of(rest_form(p->arena, fields)), .changes = true});
}

/* After a failure, the earlier reading stands. */
static json_t *read_resources(struct pve *p)
{
    json_t *rows = pve_get_list(p, "/cluster/resources");

    if (!rows)
        return NULL;
    p->guests = (struct lookup){0};
    p->nodes = new_array(p->arena);
    EACH_ITEM (row, rows)
        if (text_is(get_text(row, "type"), "node") && get_text(row, "node"))
            json_array_append(p->nodes, row);
    return p->resources = rows;
}

json_t *pve_resources(struct pve *p)
{
    return p->resources ? p->resources : read_resources(p);
}

bool pve_is_quorate(const json_t *members)
{
    EACH_ITEM (row, members)
        if (text_is(get_text(row, "type"), "cluster"))
            return pve_flag(row, "quorate");
    return true;
}

/* An empty list would pass for a standalone host. */
static json_t *read_members(struct pve *p)
{
    json_t *rows = pve_get_list(p, "/cluster/status");

    if (!rows || json_array_size(rows))
        return rows;
    work_fail(p->w, ERR_FAILED, NULL,
              "Proxmox names no member of the cluster." NEXT "Check pve-cluster on its nodes.");
    return NULL;
}

json_t *pve_members(struct pve *p)
{
    if (p->members || !(p->members = read_members(p)))
        return p->members;
    size_t first = p->at;
    for (size_t i = 1; i < p->urls.count && !pve_is_quorate(p->members); i++) {
        p->at = (first + i) % p->urls.count;
        json_t *other = read_members(p);
        if (other && pve_is_quorate(other)) {
            p->members = other;
            if (p->resources)
                read_resources(p);
        }
        work_clear_error(p->w);
    }
    return p->members;
}
