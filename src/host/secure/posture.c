#include "host/secure/posture.h"

#include "base/lookup.h"
#include "transport/shell/identity.h"

#define MOST_INCLUDES 200
#define SYSTEMD_RUNS "/run/systemd/system"
#define JOURNAL_MODULE "/usr/lib/python3/dist-packages/systemd"
#define SOCKET_GENERATOR "/usr/lib/systemd/system-generators/sshd-socket-generator"

static const char *text_of(const struct survey *s, const char *key)
{
    const struct output *said = survey_output(s, key);

    return said && said->status == 0 ? said->out.data : NULL;
}

static const char *fault_of(struct arena *a, const struct survey *s, const char *key)
{
    const struct output *said = survey_output(s, key);

    if (text_of(s, key))
        return NULL;
    return said ? arena_printf(a, "%.300s", text_trim(a, said->err.data)) : "it did not answer in time";
}

/* The paragraph of `systemctl show` for the unit, or "". */
static const char *unit_shown(struct arena *a, const char *shown, const char *unit)
{
    while (shown && *shown) {
        const char *end = strstr(shown, "\n\n");
        const char *paragraph = end ? arena_strndup(a, shown, (size_t)(end - shown)) : shown;

        if (text_is(text_value(a, paragraph, "Id", '='), unit))
            return paragraph;
        shown = end ? end + 2 : NULL;
    }
    return "";
}

static bool unit_has(struct arena *a, const char *shown, const char *unit, const char *key, const char *value)
{
    return text_is(text_value(a, unit_shown(a, shown, unit), key, '='), value);
}

static void read_units(struct arena *a, const char *shown, struct posture *p)
{
    p->has_systemd = shown != NULL;
    p->has_firewalld = unit_has(a, shown, "firewalld.service", "ActiveState", "active");
    p->fail2ban.active = unit_has(a, shown, "fail2ban.service", "ActiveState", "active");
    p->fail2ban.enabled = unit_has(a, shown, "fail2ban.service", "UnitFileState", "enabled");
    p->sshd.service = unit_has(a, shown, "ssh.service", "LoadState", "loaded") ? "ssh.service" : "sshd.service";
    p->sshd.socket = unit_has(a, shown, "ssh.socket", "ActiveState", "active")    ? "ssh.socket"
                     : unit_has(a, shown, "sshd.socket", "ActiveState", "active") ? "sshd.socket"
                                                                                  : NULL;
    if (!p->sshd.socket)
        return;
    p->sshd.socket_listeners = sshd_socket_listeners(a, unit_shown(a, shown, p->sshd.socket));
    p->sshd.socket_follows_config = survey_has(p->survey, SOCKET_GENERATOR);
}

static struct word_set live_ports(struct arena *a, const struct posture *p)
{
    struct word_set ports = {0};
    const struct listeners *listeners = p->sshd.socket ? &p->sshd.socket_listeners : &p->listeners;

    EACH (listener, listeners)
        if (p->sshd.socket || (text_is(listener->owner, "sshd") && !listener_is_local(listener)))
            set_add(a, &ports, listener->port);
    return ports;
}

/* The files may have been edited since sshd started. And it also listens for the tunnels of its users. */
static void read_sshd(struct arena *a, struct posture *p)
{
    const char *dialled = arena_printf(a, "%d", p->dialled);
    struct word_set live = live_ports(a, p);
    bool agree = !live.words.count;

    p->sshd.effective = text_of(p->survey, "sshd");
    p->sshd.fault = fault_of(a, p->survey, "sshd");
    struct words named = sshd_ports(a, p->sshd.effective);
    EACH (port, &named)
        if (set_has(&live, *port) && (text_is(*port, dialled) || !set_has(&live, dialled)))
            agree = true;
    p->sshd.ports = agree && !p->sshd.socket ? named : live.words;
    if (!agree && named.count && (!p->sshd.socket || p->sshd.socket_follows_config))
        p->sshd.pending_ports = words_join(a, &named, ", ");
}

static void read_ufw(struct arena *a, const char *facts, struct posture *p)
{
    p->ufw.installed = text_value(a, facts, "ufw", '=') != NULL;
    p->ufw.active = text_is(text_value(a, facts, "chain", '='), "0");
    ufw_read_defaults(a, survey_file(p->survey, UFW_DEFAULTS), &p->ufw);
    for (const char *const *path = WORDS(UFW_RULE_FILES); *path; path++)
        ufw_read_rules(a, survey_file(p->survey, "%s", *path), &p->ufw.rules);
}

static struct survey *survey_of(struct work *w, const struct host *host)
{
    struct survey *s = survey_new(w, host);

    survey_want_files(s, WORDS(SSHD_CONFIG, SSHD_DROP_INS, UFW_RULE_FILES, UFW_DEFAULTS));
    survey_want_names(s, WORDS(SOCKET_GENERATOR, JOURNAL_MODULE, SYSTEMD_RUNS));
    survey_want(s, "facts", &(struct command){WORDS("facts"), posture_facts_sh});
    survey_want(s, "sshd", &(struct command){WORDS("sshd", "-T")});
    survey_want(s, "ss", &(struct command){WORDS("ss", "-Hlntup")});
    survey_want(s, "units",
                &(struct command){WORDS("systemctl", "show", "-p",
                                        "Id,LoadState,ActiveState,UnitFileState,Listen,Accept", "ssh.service",
                                        "ssh.socket", "sshd.socket", "fail2ban.service", "firewalld.service")});
    survey_want_last(s, "docker", &(struct command){WORDS("docker"), posture_docker_sh});
    return survey_take(s, 60000) ? s : NULL;
}

static void add_sshd_files(struct arena *a, struct posture *p, const struct survey *s,
                           const struct sshd_part *include)
{
    struct words paths = survey_paths(s, "%s", include->path);

    EACH (path, &paths)
        *PUSH(a, &p->sshd.files) = (struct sshd_part){*path, survey_file(s, "%s", *path), include->match};
}

/* The usual files have come with the survey. Any other Include takes a round trip of its own. */
static bool read_sshd_files(struct work *w, struct posture *p)
{
    struct arena *a = w->arena;
    struct word_set followed = {0};

    add_sshd_files(a, p, p->survey, &(struct sshd_part){SSHD_CONFIG});
    add_sshd_files(a, p, p->survey, &(struct sshd_part){SSHD_DROP_INS});
    for (size_t i = 0; i < p->sshd.files.count; i++) {
        struct sshd_parts includes = sshd_file_includes(a, &p->sshd.files.items[i]);

        EACH (include, &includes) {
            if ((text_is(include->path, SSHD_DROP_INS) && !include->match) ||
                !set_add(a, &followed,
                         arena_printf(a, "%s %s", include->path, include->match ? include->match : "")))
                continue;
            if (followed.words.count > MOST_INCLUDES)
                return fail(w, ERR_UNSUPPORTED,
                            "sshd's files on %s have more than %d Include lines." NEXT "Merge some of them.",
                            p->host->name, MOST_INCLUDES);
            struct survey *s = survey_new(w, p->host);
            survey_want_files(s, WORDS(include->path));
            if (!survey_take(s, 60000))
                return false;
            add_sshd_files(a, p, s, include);
        }
    }
    return true;
}

bool posture_take(struct work *w, const struct host *host, struct posture *ret)
{
    struct arena *a = w->arena;
    const struct survey *s = survey_of(w, host);
    const char *facts = s ? survey_text(s, "facts") : NULL;

    if (!facts)
        return false;
    if (!text_is(text_value(a, facts, "uid", '='), "0"))
        return fail(w, ERR_PRECONDITION_FAILED,
                    "Only root can see the SSH and firewall settings of %s." NEXT
                    "Log in as root, or set sudo: true for this host (for a cloud server, under cloud.ssh).",
                    host->name);
    if (text_int(text_value(a, facts, "chain", '=')) > 1)
        return fail(w, ERR_FAILED,
                    "iptables on %s does not tell whether ufw is active: %.300s" NEXT
                    "Remove that cause, then try again.",
                    host->name, text_trim(a, survey_output(s, "facts")->err.data));
    const char *sockets = survey_text(s, "ss");
    struct endpoint endpoint;
    if (!sockets || (survey_has(s, SYSTEMD_RUNS) && !survey_text(s, "units")) ||
        !endpoint_of(w, host, &endpoint))
        return false;
    *ret = (struct posture){host,
                            endpoint.port,
                            s,
                            .has_apt = text_value(a, facts, "apt-get", '=') != NULL,
                            .has_iptables = text_value(a, facts, "iptables", '=') != NULL,
                            .enforces_selinux = text_is(text_value(a, facts, "selinux", '='), "Enforcing"),
                            .fail2ban.needs_iptables =
                                !text_value(a, facts, "nft", '=') && !text_value(a, facts, "banaction", '='),
                            .sshd.keys = text_int(text_value(a, facts, "keys", '=')),
                            .fail2ban.installed = text_value(a, facts, "fail2ban-client", '=') != NULL,
                            .fail2ban.reads_journal = survey_has(s, JOURNAL_MODULE),
                            .listeners = listeners_of_ss(a, sockets),
                            .published = listeners_of_docker(a, text_of(s, "docker")),
                            .docker_fault = fault_of(a, s, "docker")};
    read_units(a, text_of(s, "units"), ret);
    read_sshd(a, ret);
    read_ufw(a, facts, ret);
    return read_sshd_files(w, ret);
}

bool posture_knows_sshd(struct work *w, const struct posture *p)
{
    if (!p->sshd.effective)
        return fail(w, ERR_PRECONDITION_FAILED,
                    "sshd -T fails on %s: %s" NEXT
                    "Correct its files first; as they are, sshd may not start again.",
                    p->host->name, p->sshd.fault);
    return p->sshd.ports.count ||
           fail(w, ERR_PRECONDITION_FAILED,
                "No port of sshd is seen on %s." NEXT "Look there at what sshd -T and ss -lntp print.",
                p->host->name);
}

struct words posture_sshd_files(struct arena *a, const struct posture *p)
{
    struct words drop_ins = survey_paths(p->survey, SSHD_DROP_INS), paths = words_of(a, WORDS(SSHD_CONFIG));

    EACH (path, &drop_ins)
        if (!text_is(*path, SSHD_OWN_FILE))
            words_add(a, &paths, *path);
    return paths;
}

struct words posture_exceptions(struct arena *a, const struct posture *p, const char *const keys[])
{
    struct words found = {0};

    EACH (file, &p->sshd.files)
        for (const char *const *key = keys; *key; key++) {
            struct words matches = sshd_file_exceptions(a, file, *key);

            EACH (match, &matches)
                words_add_once(a, &found, arena_printf(a, "\"%s\" in %s", *match, file->path));
        }
    return found;
}

const char *posture_docker_caution(struct arena *a, const struct posture *p)
{
    struct words ports = {0};

    if (p->docker_fault)
        return arena_printf(a, "The ports that Docker publishes, which bypass ufw, are not known: %s",
                            p->docker_fault);
    EACH (one, &p->published)
        words_addf(a, &ports, "%s/%s (%s)", one->port, one->protocol, one->owner);
    return ports.count ? arena_printf(a,
                                      "Docker publishes these ports past ufw, so they stay open whatever its "
                                      "rules say: %.1500s. " DOCKER_REMEDY,
                                      words_join(a, &ports, ", "))
                       : NULL;
}

void posture_put_docker(struct call *c, const struct posture *p)
{
    const char *caution = posture_docker_caution(c->arena, p);

    if (caution)
        note(c, "%s", caution);
    if (p->docker_fault) {
        put_null(c->result, "dockerPorts");
        return;
    }
    json_t *ports = put_array(c->result, "dockerPorts");
    EACH (one, &p->published) {
        json_t *entry = push_object(ports);

        ports_put(entry, one->port);
        put_text(entry, "protocol", one->protocol);
        put_text(entry, "container", one->owner);
    }
}
