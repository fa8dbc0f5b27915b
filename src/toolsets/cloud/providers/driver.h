/* How one provider differs from the others. A driver builds requests and reads replies; client.h sends them. */
#pragma once

#include "toolsets/cloud/providers/provider.h"

struct ask {
    const char *method; /* NULL is GET */
    const char *path;
    const json_t *body;
    const char *header;
};

struct collection {
    const char *path;
    const char *one, *many; /* the members that wrap an item and a list; `one` may be NULL */
};

struct complaint {
    const char *code, *message; /* either may be NULL */
    bool occupied;              /* it says that another job is in the way */
};

struct region {
    const char *id;
    const char *unusable; /* why no server can be ordered there, or NULL */
};

struct driver {
    const char *url;
    const char *id_letters; /* that an id may hold */

    const char *page_size;
    /* The query for the page after `page`, or NULL after the last. */
    const char *(*next_page)(struct arena *a, const json_t *reply, int64_t page);
    struct complaint (*read_complaint)(struct arena *a, const json_t *reply);
    bool has_stray_400; /* its nginx now and then answers a good request with a page and this status */
    /* Optional: for a provider whose changes give a job, to be polled at /actions/ID. */
    const char *(*job_of)(struct arena *a, const json_t *reply);
    const char *job_done, *job_failed; /* its `status` at the end */

    struct collection regions;
    struct region (*read_region)(const json_t *item);
    bool (*sizes)(struct account *account, const char *region, struct sizes *ret);

    struct collection keys; /* no path where an order carries the key itself */
    const char *key_member;

    struct collection machines;
    void (*read_machine)(struct arena *a, const json_t *item, struct machine *ret);
    const char *other_machines; /* optional: the query for those that a plain listing leaves out */
    /* Optional. Narrows a listing to a tag; the caller checks the tags anyway. */
    void (*narrow)(struct arena *a, const char *tag, struct ask *listing);
    const char *not_in_names; /* optional */
    void (*write_order)(struct account *account, const struct order *order, json_t *body);
    const char *reboot_path, *reboot_type;

    struct collection snapshots;
    const char *snapshot_query, *snapshot_header, *snapshot_id_prefix; /* optional */
    /* False for an image that is no snapshot. */
    bool (*read_snapshot)(struct arena *a, const json_t *item, struct cloud_snapshot *ret);
    bool (*ask_snapshot)(struct account *account, const char *machine_id, const char *name, struct ask *ret);
    /* One of the two. */
    bool (*snapshot_price)(struct account *account, struct price *ret);
    double snapshot_dollars;
};

extern const struct provider hetzner_provider, digitalocean_provider, vultr_provider, linode_provider;

/* An integer or a text, as text. NULL for anything else. */
const char *reply_id(struct arena *a, const json_t *value);
/* A number, or a decimal in a text. False for anything else. */
bool reply_number(const json_t *value, double *ret);
/* The milliseconds of a date and time; 0 for NULL and for anything else. */
int64_t reply_time(const char *text);
/* The first object of the list whose `key` is `value`. */
const json_t *reply_find(const json_t *list, const char *key, const char *value);
const char *query_for_page(struct arena *a, int64_t page);
/* The order's two tags, as a list. */
void put_order_tags(json_t *body, const struct order *order);
/* The machine that a snapshot's name tells of, where the provider keeps no link. */
const char *snapshot_name_owner(struct arena *a, const char *name);
