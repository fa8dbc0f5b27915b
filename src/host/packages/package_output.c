/* What apt, dnf and zypper print when they are asked what they would do. */
#include "host/packages/packages.h"

/* Its parts go back to the manager as arguments, so none may read as an option, a path or a pattern. */
static void add_move(struct arena *a, struct simulation *s, struct package p)
{
    for (const char *const *part = WORDS(p.name, p.version, p.arch); *part; part++)
        s->understood &= isalnum((unsigned char)**part) && text_made_of(*part, "._+~^:-");
    s->understood &= p.name && p.version;
    if (text_starts(p.version, "0:"))
        p.version += 2;
    if (text_starts(p.from, "0:"))
        p.from += 2;
    if (s->understood)
        packages_add(a, &s->moves, p);
}

/* The text between `open` and the next `close`, or NULL. */
static const char *between(struct arena *a, const char *text, const char *open, const char *close)
{
    const char *from = text ? strstr(text, open) : NULL,
               *to = from ? strstr(from += strlen(open), close) : NULL;

    return to ? arena_strndup(a, from, (size_t)(to - from)) : NULL;
}

/*
 * Inst libssl3 [3.0.14-1] (3.0.15-1 Debian-Security:12/stable-security [amd64]) []
 * Remv libold1:i386 [1.2-3]
 */
static void take_apt_line(struct arena *a, const char *line, struct simulation *s)
{
    struct words f = text_split(a, line, " "), name = text_split(a, f.count > 2 ? f.items[1] : NULL, ":");
    const char *old = name.count ? between(a, f.items[2], "[", "]") : NULL,
               *source = between(a, line, " (", "])");
    const char *arch = source ? strrchr(source, '[') : NULL;
    struct package p = {name.count ? name.items[0] : NULL, name.count > 1 ? name.items[1] : NULL, old,
                        MOVE_REMOVE};

    if (*line == 'I')
        p = (struct package){p.name,
                             arch ? arch + 1 : NULL,
                             between(a, line, " (", " "),
                             old ? MOVE_UPGRADE : MOVE_INSTALL,
                             old,
                             .security = source && strstr(text_lower(a, source), "security")};
    /* To break a loop of dependencies, apt may unpack a package twice. */
    if (!packages_find(&s->moves, p.name, p.arch, p.version))
        add_move(a, s, p);
}

struct simulation apt_parse(struct arena *a, const char *printed)
{
    struct words lines = text_split(a, printed, "\n");
    struct simulation s = {.understood = strstr(printed, " newly installed, ") != NULL};
    bool kept_back = false;

    EACH (line, &lines) {
        struct words names = text_split(a, kept_back && **line == ' ' ? *line : NULL, " ");

        words_extend(a, &s.left_out, &names);
        if (**line != ' ')
            kept_back = text_ends(*line, "kept back:") || text_ends(*line, "due to phasing:");
        if (text_starts(*line, "Inst ") || text_starts(*line, "Remv ") || text_starts(*line, "Purg "))
            take_apt_line(a, *line, &s);
    }
    return s;
}

/* dnf 4: "replacing  grub2.x86_64 1:2.02-0.64.el7"; dnf 5: "replacing curl x86_64 8.11.1-4.fc42 fedora …". */
static void take_dnf_replaced(struct arena *a, const struct words *f, struct simulation *s)
{
    const char *dot = f->count == 3 ? strrchr(f->items[1], '.') : NULL;
    struct package old = {.move = MOVE_REMOVE};

    if (dot)
        old = (struct package){arena_strndup(a, f->items[1], (size_t)(dot - f->items[1])), dot + 1, f->items[2],
                               MOVE_REMOVE};
    else if (f->count > 3)
        old = (struct package){f->items[1], f->items[2], f->items[3], MOVE_REMOVE};
    add_move(a, s, old);
}

static void take_dnf_row(struct arena *a, const char *heading, const struct words *f, struct simulation *s)
{
    if (text_starts(heading, "Skipping"))
        words_add_once(a, &s->left_out, f->items[0]);
    else if (text_matches_any(heading, WORDS("Upgrading*", "Downgrading*", "Installing*", "Removing*")))
        add_move(a, s,
                 (struct package){f->items[0], f->items[1], f->items[2],
                                  *heading == 'R'   ? MOVE_REMOVE
                                  : *heading == 'I' ? MOVE_INSTALL
                                                    : MOVE_UPGRADE,
                                  .dependency = text_matches(heading, "Installing*dependencies:")});
    else
        s->understood = false;
}

/* A row is name, architecture, version, repository and a size, with a unit unless it is tiny. It may be
 * wrapped. */
struct simulation dnf_parse(struct arena *a, const char *printed)
{
    struct words lines = text_split(a, printed, "\n"), row = {0};
    struct simulation s = {true}, replaced = {true};
    const char *heading = NULL;
    bool in_table = false, ended = false;

    EACH (line, &lines) {
        struct words f = text_split(a, *line, " ");

        if ((ended = text_starts(*line, "Transaction Summary") || text_starts(*line, "Nothing to do")))
            break;
        /* Warnings come before the table, and have headings too. Rows of modules and groups name no package. */
        in_table |= f.count > 1 && text_is(f.items[0], "Package") && text_starts(f.items[1], "Arch");
        if (in_table && isupper((unsigned char)**line) && text_ends(*line, ":"))
            heading =
                text_matches_any(*line, WORDS("* module*s:", "* [Gg]roups:")) && !text_ends(*line, "packages:")
                    ? NULL
                    : *line;
        if (**line != ' ' || !heading || !f.count)
            continue;
        if (text_is(f.items[0], "replacing")) {
            take_dnf_replaced(a, &f, &replaced);
            continue;
        }
        words_extend(a, &row, &f);
        if (row.count >= 6 || (row.count == 5 && text_is_digits(row.items[4]))) {
            take_dnf_row(a, heading, &row, &s);
            row = (struct words){0};
        }
    }
    s.understood &=
        ended && (in_table || !strstr(printed, "Transaction Summary")) && !row.count && replaced.understood;
    /* The old version of a package that comes anew is no removal, unless, as with kernels, it has a row of its
     * own. */
    EACH (old, &replaced.moves)
        if (!packages_find(&s.moves, old->name, NULL, NULL))
            packages_add(a, &s.moves, *old);
    return s;
}

static const char *attribute(struct arena *a, const char *tag, const char *name)
{
    return between(a, tag, arena_printf(a, " %s=\"", name), "\"");
}

/* Its errors and the problems that it asks about, as plain text. */
static const char *zypper_complaint(struct arena *a, const char *printed)
{
    static const char *const entities[][2] = {
        {"&apos;", "'"}, {"&quot;", "\""}, {"&lt;", "<"}, {"&gt;", ">"}, {"&amp;", "&"}};
    struct words tags = text_split(a, printed, "<");
    struct buf text = {a};

    EACH (tag, &tags) {
        if (!text_starts(*tag, "message type=\"error\">") && !text_starts(*tag, "description>Problem"))
            continue;
        for (const char *at = strchr(*tag, '>') + 1; *at;) {
            size_t i = 0;

            while (i < COUNT(entities) && !text_starts(at, entities[i][0]))
                i++;
            buf_append(&text, i < COUNT(entities) ? entities[i][1] : at, 1);
            at += i < COUNT(entities) ? strlen(entities[i][0]) : 1;
        }
        buf_char(&text, ' ');
    }
    return text.data;
}

/* <to-upgrade><solvable type="package" name="audit" edition="4.0-6" edition-old="4.0-5" arch="x86_64"> */
struct simulation zypper_parse(struct arena *a, const char *printed)
{
    struct words tags = text_split(a, between(a, printed, "<install-summary", "</install-summary>"), "<");
    struct simulation s = {.understood = tags.count || strstr(printed, "Nothing to do")};
    const char *section = NULL;

    /* A conflict is put as a question, which ends the run. */
    s.understood &= tags.count || !strstr(printed, "type=\"error\"");
    s.complaint = zypper_complaint(a, printed);
    EACH (tag, &tags) {
        if (text_starts(*tag, "to-"))
            section = *tag;
        if (!text_starts(*tag, "solvable ") ||
            !(strstr(*tag, " type=\"package\"") || strstr(*tag, " kind=\"package\"")))
            continue;
        struct package p = {attribute(a, *tag, "name"), attribute(a, *tag, "arch"),
                            attribute(a, *tag, "edition"),
                            text_starts(section, "to-remove")    ? MOVE_REMOVE
                            : text_starts(section, "to-install") ? MOVE_INSTALL
                                                                 : MOVE_UPGRADE,
                            attribute(a, *tag, "edition-old")};
        s.understood &= p.arch != NULL;
        /* A change of vendor or architecture is listed a second time. */
        if (!packages_find(&s.moves, p.name, p.arch, p.version))
            add_move(a, &s, p);
    }
    return s;
}

/* "\tlibssl.so.3()(64bit) is needed by (installed) curl-8.6-1.x86_64", and "twice NAME ARCH VERSION". */
struct rpm_faults rpm_faults_parse(struct arena *a, const char *printed)
{
    struct words lines = text_split(a, printed, "\n");
    struct simulation leftovers = {true};
    struct word_set needed = {0};
    struct words others = {0};

    EACH (line, &lines) {
        struct words f = text_split(a, *line, " ");
        const char *need = between(a, *line, "\t", " is needed by ");

        if (f.count == 4 && text_is(f.items[0], "twice"))
            add_move(a, &leftovers, (struct package){f.items[1], f.items[2], f.items[3], MOVE_REMOVE});
        /* It goes back to the manager as an argument, so it may not read as an option or a pattern. */
        else if (need && (isalnum((unsigned char)*need) || *need == '/' || *need == '(') &&
                 text_made_of(need, "._+~^:-/()<=> ") && !text_ends(need, ".rpm") && !strstr(need, "://"))
            set_add(a, &needed, need);
        else if (!text_starts(*line, "Unsatisfied dependencies"))
            words_add(a, &others, text_trim(a, *line));
    }
    if (!leftovers.understood)
        words_add(a, &others, "a package with an odd name is there twice");
    return (struct rpm_faults){leftovers.moves, needed.words, others};
}
