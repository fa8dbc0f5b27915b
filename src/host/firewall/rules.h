/*
 * The rules of any firewall, as values, and what they do to a new connection from outside. A rule is understood
 * only as far as its protocol, ports and source go. Its text is kept whole, so that any rule can be shown and
 * deleted.
 */
#pragma once

#include "base/lookup.h"

enum family { FAMILY_V4 = 1, FAMILY_V6 = 2, FAMILY_BOTH = 3 };

/* A source that is a set or a list. */
#define SOME_SOURCES "?"

/* NULL stands for all. */
struct traffic {
    enum family families;
    const char *protocol;
    const char *ports;  /* "80,443,8000-8100" */
    const char *source; /* as network_normal() gives it */
};

enum effect { EFFECT_NONE, EFFECT_ADMITS, EFFECT_STOPS, EFFECT_JUMPS };

struct filter_rule {
    const char *raw;  /* what its driver reads it from */
    const char *text; /* for people */
    const char *key;  /* the same for every spelling of it */
    struct traffic traffic;
    enum effect effect;
    const char *target; /* of a jump, where there is only one */
    bool conditional;   /* it asks for more than `traffic` says */
    bool bystander;     /* it never meets a new connection from outside */
    bool named;         /* its ports are those of an application or a service */
    bool managed;       /* a program such as Docker or ufw keeps it */

    const char *handle; /* nftables */
    int64_t rank;       /* firewalld: the lowest comes first */
    size_t more_lines;  /* ufw: an application's rule may take several places */
    const char *file;   /* of a saved rule, with its place there */
    size_t at, length;
};

struct filter_rules {
    struct filter_rule *items;
    size_t count;
};

/* Or a zone of firewalld. */
struct chain {
    const char *name;  /* with its table: "inet filter input", "nat PREROUTING", "INPUT" */
    const char *table; /* the start of `name`, which may be empty */
    enum family families;
    const char *policy; /* as its firewall spells it; NULL for a chain that is only jumped to */
    bool shut_by_default;
    bool incoming; /* what comes in for the host starts here */
    bool managed;
    bool absent;                      /* it is made for its first rule */
    struct words interfaces, sources; /* of a zone */
    struct filter_rules rules;
    const char *file; /* of a saved chain, with the place where it ends */
    size_t end;
};

struct ruleset {
    struct {
        struct chain **items;
        size_t count;
    } chains;
    struct lookup by_name;
    struct words statements; /* of a saved file, beside its chains */
};

/* "192.0.2.0/24", or one address without a length. Bits beyond the length are cleared. NULL when it is neither.
 */
const char *network_normal(struct arena *a, const char *text);
bool network_holds(const char *outer, const char *inner);
enum family network_family(const char *network);
/* From numbers and ranges with `-` or `:`. NULL for anything else. */
const char *port_list_normal(struct arena *a, const char *text);

/* Parted at blanks, without quotes. A list, in braces or not, is one word, and sorted. */
struct words rule_words(struct arena *a, const char *text);
/* A driver's last step in reading a rule. `words` is its text without what does not tell rules apart. */
void rule_set_key(struct arena *a, struct filter_rule *rule, const struct words *words);
/* It admits or stops just its `traffic`. */
bool rule_is_plain(const struct filter_rule *rule);
/* Whether it is plain, and for just these ports, this protocol and this source. */
bool rule_is_for(const struct filter_rule *rule, const struct traffic *traffic);
bool traffic_overlaps(const struct traffic *one, const struct traffic *other);
/* "port 80/tcp from 192.0.2.0/24" */
const char *traffic_text(struct arena *a, const struct traffic *traffic);

struct chain *ruleset_find(struct arena *a, const struct ruleset *set, const char *name, enum family families);
struct chain *ruleset_ensure(struct arena *a, struct ruleset *set, const char *table, const char *own_name,
                             enum family families);
struct word_set chain_keys(struct arena *a, const struct chain *chain);

/* Whether the chain surely stops this traffic, in one family at least. `*ret_by` is NULL for its policy. */
bool chain_shuts(struct arena *a, const struct ruleset *set, const struct chain *chain,
                 const struct traffic *traffic, const struct filter_rule **ret_by);
/*
 * Where a rule with this effect has to go: before the first that may decide otherwise. A rule for fewer
 * senders, such as a ban, is an exception, and stays ahead.
 */
size_t rules_place(const struct filter_rules *rules, const struct traffic *traffic, enum effect effect);
/* Whether it does the opposite for some of this traffic. */
bool rule_opposes(const struct filter_rule *rule, const struct traffic *traffic, enum effect effect);
