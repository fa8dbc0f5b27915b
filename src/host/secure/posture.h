/* How a host stands towards the network: sshd, ufw, fail2ban and open ports. */
#pragma once

#include "gate/tool/call.h"
#include "host/firewall/ufw.h"
#include "host/sshd/config.h"
#include "transport/shell/survey.h"

struct posture {
    const struct host *host;
    int dialled;                 /* the port that we log in on */
    const struct survey *survey; /* holds sshd's files */
    bool has_systemd, has_apt, has_firewalld, has_iptables, enforces_selinux;
    struct {
        const char *effective; /* what `sshd -T` printed; NULL when it failed, and then `fault` says why */
        const char *fault;
        struct sshd_parts files;   /* sshd_config, its drop-ins and all that they include */
        struct words ports;        /* on the host; the port that we dial may be forwarded to one of them */
        const char *pending_ports; /* where its files would move it at a restart, away from us; or NULL */
        const char *service;
        const char *socket; /* the unit that listens for it, or NULL */
        struct listeners socket_listeners;
        bool socket_follows_config;
        int64_t keys; /* that the login user admits, without Coolify's own */
    } sshd;
    struct ufw ufw;
    struct {
        bool installed, active, enabled;
        bool reads_journal;  /* Debian's Python has the module for that */
        bool needs_iptables; /* there is no nft, and the admin has chosen no other way to ban */
    } fail2ban;
    struct listeners listeners, published;
    const char *docker_fault; /* why `published` is not known */
};

/* Fails without root. */
bool posture_take(struct work *w, const struct host *host, struct posture *ret);
/* Fails when sshd's settings or its ports could not be read. */
bool posture_knows_sshd(struct work *w, const struct posture *p);
/* sshd_config and its drop-ins, without our own. */
struct words posture_sshd_files(struct arena *a, const struct posture *p);
/* "Match ... in FILE", for each block that sets one of `keys` to yes. */
struct words posture_exceptions(struct arena *a, const struct posture *p, const char *const keys[]);
#define PASSWORD_KEYS WORDS("passwordauthentication", "kbdinteractiveauthentication")

/* What must be said about the ports that Docker publishes past ufw, or NULL. */
const char *posture_docker_caution(struct arena *a, const struct posture *p);
/* Puts `dockerPorts`, which is null when Docker could not be asked, and notes the caution. */
void posture_put_docker(struct call *c, const struct posture *p);
#define DOCKER_REMEDY "Closing one takes the provider's firewall, a DOCKER-USER rule or a binding to 127.0.0.1."
