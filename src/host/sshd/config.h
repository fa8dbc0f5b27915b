/* sshd's settings as text: what `sshd -T` prints, its files, and the socket unit that may listen for it. */
#pragma once

#include "host/ports.h"

#define SSHD_CONFIG "/etc/ssh/sshd_config"
#define SSHD_DROP_INS SSHD_CONFIG ".d/*.conf"
/* The first value that sshd reads wins, so ours sorts first. */
#define SSHD_OWN_FILE SSHD_CONFIG ".d/00-opsgate.conf"

/* `effective` is what `sshd -T` printed, and `key` is in lower case. NULL when it is not there. */
const char *sshd_value(struct arena *a, const char *effective, const char *key);
struct words sshd_ports(struct arena *a, const char *effective);
/* The setting by which a password still gets in, or NULL. */
const char *sshd_password_way(struct arena *a, const char *effective);
bool sshd_root_needs_key(struct arena *a, const char *effective);
/* The first hardened setting that is not in effect, as "key value", or NULL. */
const char *sshd_weakness(struct arena *a, const char *effective);

/* Our drop-in. What is stricter already stays so. `ports` may be empty. */
const char *sshd_own_file(struct arena *a, const char *effective, const struct words *ports);
/* The values of a file's lines with this key, which is in lower case. */
struct words sshd_file_values(struct arena *a, const char *text, const char *key);
/* For the value of a ListenAddress line. */
bool sshd_address_has_port(const char *address);

/* A file that sshd reads, or an Include line, whose `path` is then an absolute glob. */
struct sshd_part {
    const char *path, *text;
    const char *match; /* the Match line that it is included under, or NULL */
};

struct sshd_parts {
    struct sshd_part *items;
    size_t count;
};

struct sshd_parts sshd_file_includes(struct arena *a, const struct sshd_part *file);
/* The Match lines under which a file sets `key` to yes. */
struct words sshd_file_exceptions(struct arena *a, const struct sshd_part *file, const char *key);
/*
 * The file at `path` with those lines commented out that would beat our drop-in, and with `without_ports` its
 * Port lines too, since they add up. The main file gets an Include if it has none that reaches ours.
 */
const char *sshd_file_yielding(struct arena *a, const char *path, const char *text, bool without_ports);

/* From what `systemctl show` prints for a socket. */
struct listeners sshd_socket_listeners(struct arena *a, const char *shown);
const char *sshd_socket_file(struct arena *a, const struct words *ports);
