/* Removing the Docker images that no container uses, whether it runs or not. */
#pragma once

#include "gate/tool/plan.h"
#include "toolsets/linux/space/free_space.h"

struct image {
    const char *id, *layers;
    struct words tags;
    int64_t size, made_ms;
    bool pulled, used;
};

struct images {
    struct image *items;
    size_t count;
};

struct image_removal {
    struct free_space space; /* the caller sets its host */
    struct images going;
};

/* `made_before_ms` is 0 for any age. */
bool images_plan(struct call *c, struct image_removal *r, int64_t made_before_ms);
bool images_run(struct call *c, struct image_removal *r);
bool images_verify(struct call *c, const struct image_removal *r);
