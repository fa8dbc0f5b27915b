/* Which machine a host's name leads to, so that two spellings of one machine count as one. */
#pragma once

#include "transport/shell/host.h"

/* Where connections go, learnt without making one. */
struct endpoint {
    struct words names;     /* lower case */
    struct words addresses; /* numeric */
    int port;
    const char *via; /* a jump host or proxy command, behind which addresses mean something else */
};

struct identity {
    struct endpoint endpoint;
    const char *boot_id;
    const char *hostname;       /* what the machine calls itself */
    struct words own_addresses; /* those that it reports, without loopback and link-local ones */
    bool is_this_machine;       /* it runs on our kernel, so our files may be among its files */
    const char *scope;          /* the same for every way to reach it that we can tell; for locks */
};

/* A machine's own IPv4 addresses, from the text of its /proc/net/fib_trie. */
struct words identity_local_ipv4(struct arena *a, const char *fib_trie);
bool endpoint_of(struct work *w, const struct host *host, struct endpoint *ret);
bool host_identify(struct work *w, const struct host *host, struct identity *ret);
/* `other` is a configured host. */
bool identity_is_host(const struct identity *identity, const struct endpoint *other);
/* `other` stands for a bare name or address, which covers every port. */
bool identity_is_named(const struct identity *identity, const struct endpoint *other);
