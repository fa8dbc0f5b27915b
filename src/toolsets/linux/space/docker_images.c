#include "toolsets/linux/space/docker_images.h"

#include "base/clock.h"
#include "base/lookup.h"
#include "transport/shell/host.h"

#define WAIT_MS 120000

static struct image image_of(struct arena *a, const json_t *row)
{
    struct image image = {json_string_value(json_array_get(row, 0)),
                          .size = MIN(MAX(json_integer_value(json_array_get(row, 1)), 0), INT64_C(1) << 44),
                          .pulled = json_array_size(json_array_get(row, 4)) > 0};
    const char *made = json_string_value(json_array_get(row, 2));
    struct buf layers = {a};

    EACH_ITEM (tag, json_array_get(row, 3))
        words_add_all(a, &image.tags, WORDS(json_string_value(tag)));
    EACH_ITEM (layer, json_array_get(row, 5))
        buf_add(&layers, json_compact(a, layer));
    if (!made || !clock_parse_moment(made, 0, &image.made_ms))
        image.made_ms = INT64_MAX;
    image.layers = buf_text(&layers);
    return image;
}

static bool list_images(struct call *c, const struct host *host, struct images *ret, struct words *ret_root)
{
    struct word_set used = {0}, listed = {0};
    struct output said;

    *ret = (struct images){0};
    if (!host_run(c->w, host, &(struct command){.script = images_list_sh, .timeout_ms = WAIT_MS}, &said))
        return false;
    if (said.status != 0 || said.truncated)
        return host_fail(c->w, host, "docker", &said);
    struct words lines = text_split(c->arena, said.out.data, "\n");
    EACH (line, &lines) {
        if (text_starts(*line, "root /"))
            *ret_root = words_of(c->arena, WORDS(text_after(*line, "root ")));
        set_add(c->arena, &used, text_after(*line, "used "));
        if (!text_starts(*line, "image "))
            continue;
        struct image image =
            image_of(c->arena, json_parse(c->arena, bytes_of(text_after(*line, "image ")), NULL));
        /* Passed over, it would count as removed, and its base as unused. */
        if (!image.id)
            return fail(c->w, ERR_FAILED,
                        "Docker on %s describes an image in a form that is not known." NEXT
                        "Look at docker image inspect there.",
                        host->name);
        image.used = set_has(&used, image.id);
        if (set_add(c->arena, &listed, image.id))
            *PUSH(c->arena, ret) = image;
    }
    return true;
}

static bool stays(const struct image *image, int64_t made_before_ms)
{
    return image->used || (made_before_ms && image->made_ms >= made_before_ms);
}

/* Removing the base of an image that stays would take only its name away. */
static bool is_needed(const struct images *all, const struct image *image, int64_t made_before_ms)
{
    return ANY(other, all, stays(other, made_before_ms) && text_starts(other->layers, image->layers));
}

/* Less what it shares with the largest image that it is built on. */
static int64_t own_size(const struct images *all, const struct image *image)
{
    int64_t shared = 0;

    EACH (other, all)
        if (text_starts(image->layers, other->layers) &&
            (other < image || !text_is(image->layers, other->layers)))
            shared = MAX(shared, other->size);
    return MAX(image->size - shared, 0);
}

bool images_plan(struct call *c, struct image_removal *r, int64_t made_before_ms)
{
    struct words own = {0};
    struct images all;
    int64_t frees = 0;

    if (!list_images(c, r->space.host, &all, &r->space.paths))
        return false;
    EACH (image, &all) {
        if (is_needed(&all, image, made_before_ms))
            continue;
        const char *name = image->tags.count ? words_join(c->arena, &image->tags, ", ") : image->id;
        json_t *change = plan_change(c, "delete", "image", name);
        put_text(change, "before", text_size(c->arena, image->size));
        int64_t size = own_size(&all, image);
        put_int(change, "frees_bytes", size);
        plan_rests_on(c, image->id, name);
        frees += size;
        *PUSH(c->arena, &r->going) = *image;
        if (image->tags.count && !image->pulled)
            words_add(c->arena, &own, name);
    }
    plan_describe(c, "Remove %zu Docker image%s that no container uses on %s, which frees up to %s.",
                  r->going.count, plural(r->going.count), r->space.host->name, text_size(c->arena, frees));
    plan_no_undo(c, "An image has to be pulled or built again.");
    if (own.count)
        plan_warn(c, "These came from no registry, so they cannot be pulled again: %s.",
                  words_join(c->arena, &own, ", "));
    if (!r->going.count)
        plan_nothing_to_do(c, "%s has no Docker image to spare.", r->space.host->name);
    return true;
}

bool images_run(struct call *c, struct image_removal *r)
{
    struct words pairs = {0};
    struct output said;

    EACH (image, &r->going) {
        EACH (tag, &image->tags)
            words_add_all(c->arena, &pairs, WORDS(image->id, *tag));
        if (!image->tags.count)
            words_add_all(c->arena, &pairs, WORDS(image->id, image->id));
    }
    if (!free_space_before(c, &r->space) ||
        !host_run(c->w, r->space.host,
                  &(struct command){words_argv(c->arena, &pairs), images_remove_sh, .timeout_ms = 1800000,
                                    .changes = true},
                  &said))
        return false;
    if (said.status != 0)
        note(c, "Docker said: %s", text_last_line(c->arena, said.err.data));
    return true;
}

bool images_verify(struct call *c, const struct image_removal *r)
{
    struct words root = {0};
    struct images now;
    size_t left = 0;
    int64_t freed;

    if (!list_images(c, r->space.host, &now, &root) || !free_space_after(c, &r->space, 0, &freed))
        return false;
    struct lookup present = LOOKUP_BY(c->arena, &now, id);
    EACH (image, &r->going)
        left += lookup_find(&present, image->id) != NULL;
    put_int(c->result, "deleted", (int64_t)(r->going.count - left));
    if (left)
        return fail(c->w, ERR_FAILED,
                    "%zu of the %zu images are still there." NEXT
                    "Docker needs a little room to remove one: on a full disk, free something else first.",
                    left, r->going.count);
    say(c, "Removed %zu image%s on %s; free space grew by %s.", r->going.count, plural(r->going.count),
        r->space.host->name, text_size(c->arena, freed));
    return true;
}
