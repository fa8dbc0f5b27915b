/* pull, of a container's image or of a project's. It moves the images' names, and leaves containers alone. */
#include "toolsets/linux/containers/control.h"

#define ABSENT "-"

static const char *runtime_of(const struct call *c, const struct control_args *a)
{
    return c->restore ? get_text(c->restore, "runtime") : a->found.id ? a->found.runtime : "docker";
}

static const char *short_id(struct arena *arena, const char *id)
{
    return text_is(id, ABSENT) ? "absent" : arena_printf(arena, "%.12s", text_after(id, "sha256:") ?: id);
}

static struct words names_of(struct call *c, const struct control_args *a)
{
    struct words names = words_of(c->arena, WORDS(a->found.image));

    EACH_MEMBER (name, id, get(c->restore, "images"))
        words_add(c->arena, &names, name);
    EACH_MEMBER (name, service, get(a->project.config, "services"))
        if (get_text(service, "image") && !get(service, "build") &&
            !text_is(get_text(service, "pull_policy"), "never"))
            words_add_once(c->arena, &names, get_text(service, "image"));
    return names;
}

static bool look(struct call *c, const struct control_args *a, json_t **ret)
{
    struct words names = names_of(c, a), argv = words_of(c->arena, WORDS(runtime_of(c, a)));
    struct output said;

    EACH (name, &names)
        if (!isalnum((unsigned char)**name) || text_starts(*name, "sha256:") ||
            (strlen(*name) >= 12 && !(*name)[strspn(*name, DIGITS "abcdef")]))
            return fail(c->w, ERR_PRECONDITION_FAILED,
                        "%s is not the name of an image in a registry." NEXT "There is nothing to pull for it.",
                        *name);
    words_extend(c->arena, &argv, &names);
    if (!host_must(c->w, a->host,
                   &(struct command){words_argv(c->arena, &argv), image_ids_sh, .timeout_ms = 120000}, &said))
        return false;
    struct words ids = text_split(c->arena, said.out.data, "\n");
    *ret = new_object(c->arena);
    for (size_t i = 0; i < names.count; i++)
        put_text(*ret, names.items[i], i < ids.count ? ids.items[i] : ABSENT);
    return true;
}

bool pull_plan(struct call *c, void *args)
{
    struct control_args *a = args;
    json_t *old = new_object(c->arena);

    if (!look(c, a, &a->images))
        return false;
    EACH_MEMBER (name, id, a->images) {
        const char *earlier = get_text(get(c->restore, "images"), name);
        json_t *change = plan_change(c, "modify", "image", name);

        target_add(c, RESOURCE_OTHER, a->host, name);
        put_text(change, "before", short_id(c->arena, json_string_value(id)));
        put_text(change, "after", earlier ? short_id(c->arena, earlier) : "what its registry has then");
        plan_rests_on(c, name, json_string_value(id));
        /* A name with a digest cannot move. */
        if (!text_is(json_string_value(id), ABSENT) && !strchr(name, '@'))
            put(old, name, id);
    }
    plan_describe(c, "%s %zu image%s on %s. No container is changed.", c->restore ? "Put back" : "Pull",
                  json_object_size(a->images), plural(json_object_size(a->images)), a->host->name);
    if (!json_object_size(a->images))
        plan_nothing_to_do(c, "The project %s has no image that comes from a registry.", a->project.name);
    if (!json_object_size(old)) {
        plan_no_undo(c, "No old image is replaced. space_reclaim removes unused ones.");
        return true;
    }
    put_text(plan_undo(c, "container_control",
                       "plan_undo gives the old images their names back, unless they are pruned."),
             "action", "pull");
    put(plan_save(c), "images", old);
    put_text(plan_save(c), "runtime", runtime_of(c, a));
    return true;
}

bool pull_run(struct call *c, void *args)
{
    const struct control_args *a = args;

    EACH_MEMBER (name, id, a->images) {
        const char *earlier = get_text(get(c->restore, "images"), name);

        progress(c, -1, "%s %s", earlier ? "Tagging" : "Pulling", name);
        if (!host_must(c->w, a->host,
                       &(struct command){earlier ? WORDS(runtime_of(c, a), "tag", earlier, name)
                                                 : WORDS(runtime_of(c, a), "pull", "--quiet", name),
                                         .changes = true, .timeout_ms = 3 * RUNTIME_MS},
                       NULL))
            return false;
    }
    return true;
}

bool pull_verify(struct call *c, void *args)
{
    const struct control_args *a = args;
    struct words changed = {0};
    json_t *now;

    if (!look(c, a, &now))
        return false;
    EACH_MEMBER (name, value, now) {
        const char *id = json_string_value(value), *earlier = get_text(get(c->restore, "images"), name);

        if (earlier ? !text_is(id, earlier) : text_is(id, ABSENT))
            return fail(c->w, ERR_FAILED,
                        "Afterwards the image %s on %s is %s." NEXT "Something else changes it too.", name,
                        a->host->name, short_id(c->arena, id));
        put_text(put_object(c->result, "images"), name, short_id(c->arena, id));
        if (!text_is(id, get_text(a->images, name)))
            words_add(c->arena, &changed, name);
    }
    if (changed.count)
        say(c, "%s on %s changed. A container keeps its image until it is recreated, as up does.",
            words_join(c->arena, &changed, ", "), a->host->name);
    else
        say(c, "The images on %s were as wanted already.", a->host->name);
    return true;
}
