/* Programs that take a password after a flag whose name does not say so. */
#include "redact/scan.h"

static const struct program {
    const char *names;
    const char *flags;  /* the password follows one of these, at once or as the next argument */
    const char *logins; /* these take a user, the mark and a password */
    char mark;
    bool attached_only; /* the next argument is something else, as the database in `mysql -p shop` is */
    bool apart_only;    /* -keyout is no -k with a value */
    bool once;          /* what follows is another command */
} programs[] = {
    {"mysql mysqldump mysqladmin mysqlcheck mysqlimport mysqlshow mysqlpump mysqlbinlog mysqlslap mysqlsh "
     "mysql_upgrade mariadb mariadb-dump mariadb-admin mariadb-check mariadb-import mariadb-backup mariabackup "
     "xtrabackup innobackupex 7z 7za 7zr rar unrar",
     "-p", .attached_only = true},
    {"sshpass", "-p", .once = true},
    {"mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongotop cqlsh cypher-shell "
     "mydumper "
     "myloader rabbitmqadmin login useradd usermod groupadd ipmi-sensors ipmipower ipmiconsole racadm xfreerdp "
     "rdesktop keyctl pcs",
     "-p"},
    {"redis-cli redis-benchmark valkey-cli keydb-cli", "-a"},
    {"ipmitool", "-P -k -y"},
    {"mosquitto_pub mosquitto_sub sqlcmd bcp zip unzip", "-P"},
    {"ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldapcompare ldapmodrdn ldapexop", "-w"},
    {"ldappasswd", "-w -s -a"},
    {"slappasswd", "-s"},
    {"snmpget snmpwalk snmpset snmpgetnext snmpbulkget snmpbulkwalk snmptable snmptrap snmpstatus", "-c -A -X"},
    {"check_snmp", "-C -A -X"},
    {"check_mysql check_pgsql check_mysql_query", "-p"},
    {"ssh-keygen", "-N -P"},
    {"openssl", "-k -K", "-pass -passin -passout -password", ':', .apart_only = true},
    {"swaks", "-ap"},
    {"beam.smp erl", "-setcookie"},
    {"curl", NULL, "-u -U --user --proxy-user", ':'},
    {"http https check_http", NULL, "-a --auth", ':'},
    {"etcdctl", NULL, "--user", ':'},
    {"lftp", NULL, "-u", ','},
    {"smbclient rpcclient smbcacls smbget net samba-tool winexe", NULL, "-U --user", '%'},
    /* These have no such flag. They are here because they end the arguments of the program before them. */
    {"ssh scp sftp rsync mkdir docker podman psql pg_dump pg_dumpall pg_restore borg restic aws"},
};

/* The word after one of these is a name that may be a program's too, as in `docker run --name mysql`. */
static const char naming_flags[] = "--name -name -user -group";

void sieve_programs(struct sieve *sieve)
{
    for (size_t i = 0; i < COUNT(programs); i++)
        sieve_add_words(sieve, programs[i].names);
}

static const struct program *program_called(struct bytes word)
{
    for (size_t i = 0; i < COUNT(programs); i++)
        if (listed(programs[i].names, word))
            return &programs[i];
    return NULL;
}

bool is_program(struct bytes word)
{
    return program_called(word);
}

bool is_flag(struct bytes word)
{
    size_t dashes = run_length(word, NULL, "-");
    struct bytes name = {word.data + dashes,
                         run_length(between(word.data + dashes, end_of(word)), is_alnum, "-")};

    return dashes &&
           (word.length <= 3 || dashes == 2 || (name.length > 2 && texture_of(name) != TEXTURE_RANDOM));
}

void scan_program(struct scan *s, struct bytes word)
{
    char next = byte_at(s, end_of(word), 0);

    if (!is_blank(next) && !is_one_of(next, "\"'\n"))
        return;
    /* /usr/bin/mysql is the program, and /var/lib/mysql is not. */
    if (byte_at(s, word.data, -1) == '/' && !listed("bin sbin plugins libexec .", s->previous))
        return;
    const struct program *program = program_called(word);
    if (program && !listed(naming_flags, s->previous))
        s->program = program;
}

/* Where the value starts if `word` is one of `flags`, or a short one with its value attached. */
static const char *value_of(const struct scan *s, struct bytes word, const char *flags)
{
    for (const char *at = flags, *end; at && *at; at = *end ? end + 1 : end) {
        end = strchrnul(at, ' ');
        size_t length = (size_t)(end - at);
        const char *after = word.data + length;

        /* As in `curl -su`, other letters may come before it. */
        if (length == 2 && s->program->logins && word.length <= 6 && end_of(word)[-1] == at[1] &&
            word.data[1] != '-' && is_blank(byte_at(s, end_of(word), 0)))
            return next_argument(s, end_of(word));
        if (word.length < length || strncmp(word.data, at, length) != 0)
            continue;
        const char *next = next_argument(s, after);
        if (next || after == s->line_end)
            return next;
        if ((length == 2 && !s->program->apart_only) || *after == '=')
            return after + (*after == '=');
    }
    return NULL;
}

static void scan_password(struct scan *s, struct bytes flag, const char *at)
{
    struct bytes value = read_argument(s, at, horizon(s, at), 0).text;
    bool is_attached = at <= end_of(flag) + 1 && !is_blank(at[-1]);

    if (is_placeholder(value) || (!is_attached && is_flag(value)))
        return;
    /* The ports of `docker run -p`. */
    if (made_of(value, is_digit, ":.") && has_byte(value, ':'))
        return;
    if (is_attached || is_secret_value(value, s->program->attached_only ? NAME_KEY : NAME_PASSWORD))
        mask_long(s, value);
}

void scan_flag(struct scan *s, struct bytes flag)
{
    const struct program *program = s->program;
    const char *at = is_one_of(byte_at(s, flag.data, -1), "\"'\n") || is_blank(flag.data[-1])
                         ? value_of(s, flag, program->logins)
                         : NULL;

    if (at) {
        struct bytes login = read_argument(s, at, horizon(s, at), 0).text;
        const char *mark = memchr(login.data, program->mark, login.length);
        struct bytes password = between(mark ? mark + 1 : end_of(login), end_of(login));

        /* OpenSSL's env:, file: and fd: say where the password is. */
        if (mark && !is_placeholder(password) && !listed("env file fd", between(login.data, mark)))
            mask_long(s, password);
        /* Some APIs take a token as the user, with no password. */
        else if (mark && !password.length && is_secret_value(between(login.data, mark), NAME_KEY))
            mask(s, between(login.data, mark));
    } else if ((at = value_of(s, flag, program->flags))) {
        scan_password(s, flag, at);
        s->program = program->once ? NULL : program;
    }
}
