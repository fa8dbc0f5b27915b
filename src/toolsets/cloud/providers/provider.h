/*
 * A cloud account, whichever of the four providers holds it. Each function returns false after fail(), with the
 * provider's own words. A change that fails with any code but ERR_OUTCOME_UNKNOWN did not happen.
 */
#pragma once

#include "config/config.h"

#define USER_DATA_LIMIT 12000

struct driver;

struct provider {
    const char *name, *title;                  /* hetzner, Hetzner */
    const char *variable;                      /* that holds the token when the config names no other source */
    const char *region, *starter, *production; /* of the templates; `dev` is `starter` */
    int64_t coolify_ram_mb, coolify_vcpu;      /* the least that is offered for Coolify */
    bool reboots_hard;                         /* its reboot does not let the system shut down */
    bool may_keep_backups; /* it does not say that its backups of a server are deleted with that server */
    const struct driver *driver;
};

#define PROVIDER_NAMES "hetzner", "digitalocean", "vultr", "linode"

extern const char *const provider_names[];
/* NULL for any other name. */
const struct provider *provider_named(const char *name);

/* The rows `cloud.<provider>`, for the members of `cloud`. */
extern const struct setting account_settings[];
const char *account_check_settings(struct arena *a, const json_t *settings);
/* clang-format off */
#define ACCOUNT_SETTING(name) {name, SET_MAP, .members = account_settings, .check = account_check_settings}
/* clang-format on */
#define PROVIDER_SETTINGS \
    ACCOUNT_SETTING("hetzner"), ACCOUNT_SETTING("digitalocean"), ACCOUNT_SETTING("vultr"), \
        ACCOUNT_SETTING("linode")

/* It lives in the work's arena, reports to that work, and serves one thread. */
struct account;

/* Whether a token is set, or the config says where one is. Reads no file and starts no program. */
bool account_is_set(const struct config *config, const char *provider);
/* Contacts nobody. NULL after fail(): an unknown provider, or no token. */
struct account *account_open(struct work *w, const struct config *config, const char *provider);
const struct provider *account_provider(const struct account *account);
void accounts_doctor(struct work *w, const struct config *config, bool on, json_t *checks);

struct price {
    double monthly;
    const char *currency; /* EUR, USD */
};

/* "€3.79/mo" */
const char *price_text(struct arena *a, struct price price);

struct size {
    const char *id, *name;
    int64_t vcpu, ram_mb, disk_gb;
    struct price price;      /* live, in that region, with the IPv4 address */
    const char *price_parts; /* what the price is made of, where the provider bills it in parts */
    bool in_stock;
};

struct sizes {
    struct size *items;
    size_t count;
};

/* Those of the region, cheapest first. An unknown region is ERR_INVALID_ARGUMENT, with the choices as hint. */
bool account_sizes(struct account *account, const char *region, struct sizes *ret);
bool size_fits_coolify(const struct provider *provider, const struct size *size);

enum machine_state { MACHINE_CHANGING, MACHINE_UP, MACHINE_OFF };

/* A server as its provider sees it. No text is NULL but the addresses. */
struct machine {
    const char *id, *name, *region, *size;
    const char *ip, *ipv6;    /* public and well-formed; NULL until it has one */
    const char *status;       /* the provider's word; `running` whenever it is up */
    int64_t created_ms;       /* 0 when it is not told */
    enum machine_state state; /* up means powered, not that SSH answers */
    bool busy, is_protected;  /* a job occupies it; the provider refuses to delete it */
    int64_t disk_gb;          /* 0 likewise */
    bool has_backups;         /* the provider's own backup service covers it */
    struct words tags;        /* a Hetzner label is `key`, or `key=value` when it has a value */
};

struct machines {
    struct machine *items;
    size_t count;
};

struct order {
    const char *name, *region, *size;
    const char *user_data; /* ASCII, at most USER_DATA_LIMIT bytes */
    const char *tag;       /* unique to this order: 3 to 50 letters, digits and dashes */
    const char *key;       /* from account_add_key() */
};

/* Every machine that opsgate orders carries this tag beside its own. */
#define OPSGATE_TAG "opsgate"

/*
 * Reads only. Checks the order's name, region and size, and gives the size with its live price. `ret_others`
 * (optional) gets the region's sizes that are in stock, also when the size is refused.
 */
bool order_quote(struct account *account, const struct order *order, struct size *ret,
                 struct sizes *ret_others);
/* Type and body of a line of a .pub file, without its comment. NULL when it is no public key. */
const char *public_key_bare(struct arena *a, const char *line);
/* Finds the key (a line of a .pub file) by type and body, or uploads it. Never ERR_OUTCOME_UNKNOWN. */
bool account_add_key(struct account *account, const char *public_key, const char **ret_key);
/*
 * Buys Ubuntu 24.04, once, and returns as soon as the id is known. When the reply is lost it looks for the tag,
 * and fails with ERR_OUTCOME_UNKNOWN if that does not turn up.
 */
bool machine_create(struct account *account, const struct order *order, struct machine *ret);
/*
 * Polls a new machine until it is up and has an address; `*machine` follows. A 404 is waited out. ERR_TIMEOUT
 * means that it is still pending, and ERR_FAILED that the provider gave the creation up.
 */
bool machine_await(struct account *account, struct machine *machine, int64_t timeout_ms);

/* ERR_NOT_FOUND means that this token cannot see it: it is gone, or in another project. */
bool machine_get(struct account *account, const char *id, struct machine *ret);
/* Every page. With a `tag`, only those that carry it. */
bool machine_list(struct account *account, const char *tag, struct machines *ret);
/* `ret->id` is NULL when no machine has that address. */
bool machine_at(struct account *account, const char *ip, struct machine *ret);
/* True once the provider no longer shows it. ERR_NOT_FOUND as for machine_get(). */
bool machine_delete(struct account *account, const char *id);
/* Follows the provider's job until the machine is up. Only a new boot id proves that the system obeyed. */
bool machine_reboot(struct account *account, const char *id, struct machine *ret);

enum snapshot_state { SNAPSHOT_PENDING, SNAPSHOT_READY, SNAPSHOT_FAILED };

struct cloud_snapshot {
    const char *id, *name, *status, *created_at;
    const char *machine_id; /* NULL when nothing proves whose it is */
    enum snapshot_state state;
    double size_gb; /* 0 until it is known */
};

struct cloud_snapshots {
    struct cloud_snapshot *items;
    size_t count;
};

/* For one GB. `*ret_is_live` is false where the API does not tell, and the list price stands in. */
bool account_snapshot_price(struct account *account, struct price *ret, bool *ret_is_live);
/* Those of the whole account. */
bool account_snapshots(struct account *account, struct cloud_snapshots *ret);
/* A malformed id is ERR_INVALID_ARGUMENT; an image that is no snapshot is ERR_NOT_FOUND. */
bool account_snapshot(struct account *account, const char *id, struct cloud_snapshot *ret);
/* Follows it to its end. One that outlasts the wait is SNAPSHOT_PENDING, and may have no id yet. */
bool machine_take_snapshot(struct account *account, const char *id, struct cloud_snapshot *ret);
/* True once the provider no longer shows it. */
bool account_delete_snapshot(struct account *account, const char *id);
