#include "toolsets/proxmox/storage/download.h"

#include "base/formats/path.h"
#include "base/formats/url.h"
#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/guests/change.h"
#include "toolsets/proxmox/storage/storages.h"

static const char *digits_of(const char *checksum)
{
    return strchr(checksum, ':') ? strchr(checksum, ':') + 1 : checksum;
}

/* Its length tells. NULL when it is of none. */
static const char *algorithm_of(const char *checksum)
{
    static const char *const by_bytes[] = {
        [16] = "md5", [20] = "sha1", [28] = "sha224", [32] = "sha256", [48] = "sha384", [64] = "sha512"};
    const char *digits = digits_of(checksum);
    size_t length = strspn(digits, DIGITS "abcdefABCDEF");

    return !digits[length] && length % 2 == 0 && length / 2 < COUNT(by_bytes) ? by_bytes[length / 2] : NULL;
}

const char *syntax_checksum(const char *text)
{
    const char *algorithm = algorithm_of(text);

    return algorithm && (digits_of(text) == text || (strncasecmp(text, algorithm, strlen(algorithm)) == 0 &&
                                                     text[strlen(algorithm)] == ':'))
               ? NULL
               : "the hexadecimal digits of a SHA-256 or SHA-512 sum";
}

const char *syntax_download_url(const char *text)
{
    SCOPED(arena_done) struct arena a = {0};
    struct url url;

    return text_starts(text, "http") && !strchr(text, ' ') && url_parse(&a, text, &url)
               ? NULL
               : "an http or https address, without a user or a password";
}

/* Proxmox would change any other character without a word. */
const char *syntax_download_name(const char *text)
{
    return isalnum((unsigned char)*text) && text_made_of(text, "._-") && strlen(text) <= 255
               ? NULL
               : "a file's name of letters, digits and ._-";
}

static const json_t *catalogue(struct pve *p, const char *node)
{
    if (!pve_resources(p))
        return NULL;
    EACH_ITEM (row, p->nodes)
        if (!node && text_is(get_text(row, "status"), "online"))
            node = node_name(row);
    const json_t *rows = pve_get_list(p, "/nodes/%s/aplinfo", rest_encode(p->arena, node ? node : "localhost"));
    return rows ? pve_sorted(p->arena, pve_sorted(p->arena, rows, "template", false), "section", false) : NULL;
}

bool download_list_templates(struct pve *p, const char *node, int64_t offset)
{
    const json_t *all = catalogue(p, node);
    json_t *rows = new_array(p->arena);

    if (!all)
        return false;
    EACH_ITEM (row, all)
        copy_texts(p->arena, push_object(rows), row, WORDS("template", "section", "headline"));
    say(p->c, "%zu template%s that manage_volume can download.", json_array_size(rows),
        plural(json_array_size(rows)));
    result_page(p->c, "templates", rows, offset, 0);
    return true;
}

/* By its file's name, or by its package's where that has one file. */
static bool find_template(struct pve *p, struct download *d)
{
    const json_t *all = catalogue(p, d->node);
    struct words found = {0}, packages = {0};

    EACH_ITEM (row, all) {
        const char *file = get_text(row, "template");

        words_add_all(p->arena, &packages, WORDS(pve_text(p->arena, row, "package")));
        if (file && (text_is(file, d->template) || text_is(get_text(row, "package"), d->template))) {
            words_add(p->arena, &found, d->filename = file);
            d->url = pve_text(p->arena, row, "location");
        }
    }
    if (!all || found.count == 1)
        return all != NULL;
    if (found.count)
        return fail(p->w, ERR_INVALID_ARGUMENT, "%s has several files." NEXT "Give one of %s.", d->template,
                    words_join(p->arena, &found, ", "));
    const char *nearest = text_nearest(d->template, &packages);
    return fail(p->w, ERR_NOT_FOUND,
                "The catalogue of %s has no template %s." NEXT
                "%sget_storage_content with downloadable: true lists it.",
                d->node, d->template, nearest ? arena_printf(p->arena, "Did you mean %s? ", nearest) : "");
}

static bool name_file(struct pve *p, struct download *d)
{
    if (!d->filename)
        d->filename = path_name(arena_strndup(p->arena, d->url, strcspn(d->url, "?#")));
    const char *name = text_lower(p->arena, d->filename);
    d->content = text_matches_any(name, WORDS("*.iso", "*.img")) ? "iso"
                 : text_matches_any(name, WORDS("*.tar", "*.tar.gz", "*.tar.xz", "*.tar.zst", "*.tar.bz2"))
                     ? "vztmpl"
                     : NULL;
    return (d->content && !syntax_download_name(d->filename)) ||
           fail(p->w, ERR_INVALID_ARGUMENT,
                "%s is no name for an ISO or a template." NEXT
                "Give a `filename` of letters, digits and ._- that ends in .iso, .img or .tar.zst, .tar.xz, "
                ".tar.gz.",
                d->filename);
}

static bool find_place(struct pve *p, struct download *d)
{
    const json_t *rows = storages_find(p, &(struct volume_query){d->node, d->storage, d->content});
    struct words places = {0};

    EACH_ITEM (row, rows) {
        d->node = get_text(row, "node");
        d->storage = get_text(row, "storage");
        words_addf(p->arena, &places, "%s on %s", d->storage, d->node);
    }
    if (!rows)
        return false;
    if (places.count == 1)
        return storage_check(p, d->node, d->storage, d->content);
    return fail(p->w, ERR_INVALID_ARGUMENT,
                "Where it goes is not clear." NEXT "Give `node` and `storage`. For %s there is %s.", d->content,
                places.count ? words_join(p->arena, &places, ", ") : "no storage in sight");
}

bool download_resolve(struct pve *p, struct download *d)
{
    if (d->template ? d->url || d->checksum || d->filename : !d->url || !d->checksum)
        return fail(p->w, ERR_INVALID_ARGUMENT,
                    "A download is of a template from the catalogue, or of an address with its checksum." NEXT
                    "Give `template` alone, or `url` and the `checksum` that its publisher lists.");
    d->content = "vztmpl";
    if ((!d->template && !name_file(p, d)) || !find_place(p, d) || (d->template && !find_template(p, d)))
        return false;
    d->volid = arena_printf(p->arena, "%s:%s/%s", d->storage, d->content, d->filename);
    return node_target(p, d->node) != NULL;
}

static void check_privileges(struct pve *p, const struct download *d)
{
    const json_t *held = pve_permissions(p);

    work_clear_error(p->w);
    if (held &&
        !privilege_held(held, arena_printf(p->arena, "/storage/%s", d->storage), "Datastore.AllocateTemplate"))
        plan_block(p->c, "The token lacks Datastore.AllocateTemplate on /storage/%s.", d->storage);
    if (held && !d->template && !privilege_held(held, "/", "Sys.Modify") &&
        !privilege_held(held, arena_printf(p->arena, "/nodes/%s", d->node), "Sys.AccessNetwork"))
        plan_block(p->c, "The token lacks Sys.AccessNetwork on /nodes/%s, which a `template` does not need.",
                   d->node);
}

bool download_plan(struct pve *p, const struct download *d)
{
    struct call *c = p->c;
    struct volumes there;

    if (!volumes_list(p, &(struct volume_query){d->node, d->storage, d->content}, &there))
        return false;
    plan_describe(c, "Have %s download %s as %s, and keep it only if its checksum is %s.", d->node,
                  d->url ? d->url : d->filename, d->volid, d->template ? "the catalogue's" : "the given one");
    plan_change(c, "create", "volume", d->volid);
    plan_rests_on(c, "source", d->url);
    EACH_ITEM (row, there.rows) {
        if (!text_is(get_text(row, "volid"), d->volid))
            continue;
        if (d->template)
            plan_nothing_to_do(c, "%s is there already.", d->volid);
        else
            plan_block(c,
                       "%s is there already, and its checksum is not known. Use it, delete it, or give another "
                       "`filename`.",
                       d->volid);
        return true;
    }
    EACH (gap, &there.gaps)
        plan_block(c, "Whether it is there already cannot be told. %s", *gap);
    if (d->checksum && text_in(algorithm_of(d->checksum), WORDS("md5", "sha1")))
        plan_warn(c, "A sum of the kind %s shows damage, but can be forged.", algorithm_of(d->checksum));
    check_privileges(p, d);
    return true;
}

bool download_run(struct pve *p, const struct download *d)
{
    const char *node = rest_encode(p->arena, d->node);
    json_t *fields = new_object(p->arena);

    if (d->template) {
        put_text(fields, "storage", d->storage);
        put_text(fields, "template", d->filename);
        return change_send(p, NULL, "POST", arena_printf(p->arena, "/nodes/%s/aplinfo", node), fields);
    }
    put_text(fields, "url", d->url);
    put_text(fields, "content", d->content);
    put_text(fields, "filename", d->filename);
    put_text(fields, "checksum", text_lower(p->arena, digits_of(d->checksum)));
    put_text(fields, "checksum-algorithm", algorithm_of(d->checksum));
    return change_send(
        p, NULL, "POST",
        arena_printf(p->arena, "/nodes/%s/storage/%s/download-url", node, rest_encode(p->arena, d->storage)),
        fields);
}
