#include "host/shell/judge.h"

#include "base/formats/path.h"
#include "host/shell/computed.h"
#include "host/shell/rules.h"
#include "host/shell/scripts.h"

#define NESTING_LIMIT 8
#define FOUND "{}"

struct judge {
    struct arena *arena;
    const struct words *allowed;
    const char *folder;
    struct stage *stage;
    struct findings *ret;
    int depth;
    const struct words *found_in; /* under find -exec: the folders whose files stand for {} */
    bool fed;                     /* under xargs */
    bool computed;                /* a value from the host can reach this stage, as a word or as input */
    struct handling *handling;
};

static const char *judge_command(struct judge *j, struct word *words, size_t count);

static const char *absolute(const struct judge *j, const char *path)
{
    return *path == '/' ? path : path_join(j->arena, j->folder ? j->folder : "/", path);
}

/* Only what changes the form of the output. Other character sets would change how scripts are read. */
const char *setting_fault(struct arena *a, const char *setting)
{
    const char *value = strchr(setting, '=') + 1;
    bool is_plain = text_made_of(value, "_-+./") && *value != '/' && !strstr(value, "..");

    if (is_plain && text_matches_any(setting, WORDS("LANG=*", "LC_*")) && !strchr(value, '/') &&
        text_matches_any(value, WORDS("C", "POSIX", "*.UTF-8", "*.utf8")))
        return NULL;
    if (is_plain && text_matches_any(setting, WORDS("TZ=*", "COLUMNS=*", "LINES=*", "NO_COLOR=*", "TERM=dumb",
                                                    "SYSTEMD_COLORS=*", "S_TIME_FORMAT=*", "S_COLORS=*",
                                                    "PAGER=cat", "SYSTEMD_PAGER=", "SYSTEMD_PAGER=cat")))
        return NULL;
    /* Any other such file could name a program to run. */
    if (text_in(setting, WORDS("KUBECONFIG=/etc/kubernetes/admin.conf", "KUBECONFIG=/etc/rancher/k3s/k3s.yaml",
                               "KUBECONFIG=/etc/rancher/rke2/rke2.yaml")))
        return NULL;
    return arena_printf(a, "`%s` is not a listed setting of the environment", setting);
}

static bool is_chosen(const struct words *choices, const char *text)
{
    bool chosen = false, only_refusals = true;

    EACH (choice, choices) {
        if (**choice == '!' && text_matches(text, *choice + 1))
            return false;
        only_refusals &= **choice == '!';
        chosen |= **choice != '!' && text_matches(text, *choice);
    }
    return chosen || only_refusals;
}

/* Opening one of these arms a reset, rewinds a tape, hangs up a line or takes data from its reader. */
static bool reacts_to_opening(const char *path)
{
    return text_matches_any(path, WORDS("*/watchdog*", "*/dev/char/*", "*/dev/st[0-9]*", "*/dev/tape*",
                                        "*/dev/tty*", "*/dev/*mem", "*/dev/port", "*/dev/snapshot", "*/kmsg",
                                        "*/trace_pipe*", "*/hot_add"));
}

static struct words values_of(struct arena *a, const struct invocation *invocation, enum kind kind)
{
    struct words texts = {0};

    EACH (value, &invocation->values)
        if (value->slot->kind == kind)
            words_add(a, &texts, value->text);
    return texts;
}

/* `model` says how the invocation goes down folders. */
static void add_read(struct judge *j, struct path_read model, enum kind kind, const char *path,
                     const char *spelt)
{
    if (text_is(path, "-"))
        return;
    model.unseen = kind == KIND_MEASURED;
    model.spelt = spelt;
    if (kind == KIND_TREE || (j->found_in && text_is(path, FOUND))) {
        model.follows_links |= kind == KIND_TREE;
        model.deep = true;
    }
    struct words paths = j->found_in && text_is(path, FOUND) ? *j->found_in : words_of(j->arena, WORDS(path));
    EACH (one, &paths) {
        model.path = absolute(j, *one);
        *PUSH(j->arena, &j->ret->reads) = model;
    }
}

/* For a file that is missing, gzip tries these. */
static void add_packed(struct judge *j, struct path_read model, const char *path)
{
    for (const char *const *suffix = WORDS(".gz", ".z", "-z", ".Z"); *suffix; suffix++)
        if (!text_ends(path, ".gz") && !text_in(path, WORDS("-", FOUND)))
            add_read(j, model, KIND_FILE, arena_printf(j->arena, "%s%s", path, *suffix), NULL);
}

static struct path_read way_down(struct judge *j, const struct invocation *invocation)
{
    struct path_read read = {.deep = invocation->effects & EFFECT_DEEP,
                             .follows_links = (invocation->effects & EFFECT_FOLLOWS) || j->found_in};

    /* What find hands over is named outright, and then grep's filters work differently. */
    if (j->found_in)
        return read;
    read.only = values_of(j->arena, invocation, KIND_ONLY);
    read.skipped = values_of(j->arena, invocation, KIND_SKIPPED);
    read.skipped_folders = values_of(j->arena, invocation, KIND_SKIPPED_FOLDER);
    /* Together, their order decides. */
    if (read.only.count && read.skipped.count) {
        read.only = read.skipped = (struct words){0};
        j->handling->keeps_files = true;
    }
    return read;
}

static bool reads_content(enum kind kind)
{
    return kind == KIND_FILE || kind == KIND_TREE || kind == KIND_MEASURED;
}

static const char *judge_exec(struct judge *j, const struct invocation *find, const struct value *value)
{
    struct words folders = {0};

    if (j->found_in)
        return "`-exec` is not listed within another";
    EACH (start, &find->values)
        if (start->is_operand && !text_in(start->text, WORDS("(", ")", "!", ",")))
            words_add(j->arena, &folders, start->text);
    if (!folders.count)
        words_add(j->arena, &folders, ".");
    j->found_in = &folders;
    const char *fault = judge_command(j, value->word, value->count);
    j->found_in = NULL;
    return fault;
}

static const char *judge_script(struct judge *j, const struct value *value)
{
    j->stage->interprets = true;
    if (value->slot->kind == KIND_SED)
        return sed_fault(j->arena, value->text, &j->handling->reshapes);
    j->handling->names_files |= text_matches_any(value->text, WORDS("*FNR*", "*nextfile*"));
    j->handling->keeps_files |= text_matches_any(value->text, WORDS("*FILENAME*", "*input_filename*"));
    return value->slot->kind == KIND_AWK ? awk_fault(j->arena, value->text) : jq_fault(j->arena, value->text);
}

static const char *judge_value(struct judge *j, const struct invocation *invocation, const struct value *value)
{
    switch (value->slot->kind) {
    case KIND_CHOICE:
        if (value->source->origin == ORIGIN_UNKNOWN || is_chosen(&value->slot->choices, value->text))
            return NULL;
        return arena_printf(j->arena, "with `%s`, %s is not known to only read and to keep secrets",
                            value->text, invocation->name);
    case KIND_DEVICE:
        if (!reacts_to_opening(path_clean(j->arena, absolute(j, value->text))))
            return NULL;
        return arena_printf(j->arena, "`%s` reacts to being opened", value->text);
    case KIND_FILE:
        if ((invocation->manners & MANNER_INCLUDES) && value->source->origin != ORIGIN_UNKNOWN &&
            (text_is(value->text, "-") || strstr(value->text, "..") ||
             !path_within(absolute(j, value->text), "/etc")))
            return arena_printf(j->arena, "`%s` could have %s show other files, so it must lie in /etc",
                                value->text, invocation->name);
        /* binutils take their arguments from the file after an @. */
        return *value->text == '@' ? arena_printf(j->arena, "`%s` may name a file of options", value->text)
                                   : NULL;
    case KIND_AWK:
    case KIND_SED:
    case KIND_JQ:
        return judge_script(j, value);
    case KIND_AWK_SETTING:
        return awk_setting_fault(j->arena, value->text);
    case KIND_SQL:
        return sql_fault(j->arena, value->text, !text_is(invocation->name, "psql"));
    case KIND_TEMPLATE:
        return template_fault(j->arena, value->text);
    case KIND_FORMAT:
        return format_fault(j->arena, value->text, true);
    case KIND_COMMAND:
        j->ret->wrapped = true;
        j->fed |= (invocation->manners & MANNER_FEEDS) != 0;
        return judge_command(j, value->word, value->count);
    case KIND_EXEC:
        return judge_exec(j, invocation, value);
    default:
        return NULL;
    }
}

/* The names that find puts for {} are unknown, so it may stand only where any number of files may. */
static const char *found_fault(const struct judge *j, const struct invocation *invocation,
                               const struct word *words, size_t count)
{
    size_t open = 0;

    for (size_t i = 0; j->found_in && i < count; i++)
        open += strstr(words[i].text, FOUND) != NULL;
    EACH (value, &invocation->values) {
        enum kind kind = value->slot->kind;

        if (open && value->is_operand && value->slot->repeats && text_is(value->text, FOUND) &&
            (kind == KIND_PATH || kind == KIND_FILE || kind == KIND_MEASURED))
            open--;
    }
    return open ? arena_printf(j->arena, "`{}` is not listed in that place for %s", invocation->name) : NULL;
}

/* What xargs adds is unknown, so it must come after `--`, to a program that shows only names and sizes. */
static const char *fed_fault(const struct judge *j, const struct invocation *invocation)
{
    const struct entry *entry = invocation->entry;

    if (j->found_in && (invocation->manners & MANNER_FEEDS))
        return "`xargs` is not listed under find";
    if (!j->fed ||
        (entry && entry->operands.count == 1 && entry->operands.items[0].kind == KIND_PATH &&
         entry->operands.items[0].repeats && !(invocation->manners & (MANNER_WHOLE | MANNER_ORDERED))))
        return NULL;
    return arena_printf(
        j->arena,
        "`xargs` would give %s operands that cannot be judged (those of find -exec, or of a for loop, can be)",
        invocation->name);
}

static bool could_be_file(const struct judge *j, const char *text)
{
    return strchr(text, '/') || (j->folder && strlen(text) > 2 && !strchr("+-*" DIGITS, *text));
}

/* Another make of the program may take no value for the option, or no option after an operand. */
static const char *stray_value_fault(const struct judge *j, const struct invocation *invocation)
{
    bool reads = false;

    for (size_t i = 0; invocation->entry && i < invocation->entry->operands.count; i++)
        reads |= reads_content(invocation->entry->operands.items[i].kind);
    EACH (value, &invocation->values)
        if (reads && value->word && !value->is_operand && (value->is_late || value->slot->kind == KIND_TEXT) &&
            value->word->origin != ORIGIN_UNKNOWN && could_be_file(j, value->text))
            return arena_printf(j->arena, "`%s` could be taken for a file there (join it to its option)",
                                value->text);
    return NULL;
}

static bool takes_input(const struct invocation *invocation)
{
    bool has_files = invocation->entry && ANY(slot, &invocation->entry->operands, reads_content(slot->kind));

    if (ANY(value, &invocation->values, text_is(value->text, "-") && value->slot->kind >= KIND_DEVICE))
        return true;
    if (has_files)
        return !(invocation->effects & EFFECT_DEEP) &&
               !ANY(value, &invocation->values, value->is_operand && reads_content(value->slot->kind));
    return (invocation->manners & MANNER_FEEDS) ||
           text_matches_any(invocation->name,
                            WORDS("tr", "bc", "numfmt", "openssl *", "* json.tool", "exiqsumm", "audit2*"));
}

static void note_handling(struct judge *j, const struct invocation *invocation)
{
    struct handling *h = j->handling;
    bool wraps = false, reads = false;

    EACH (value, &invocation->values) {
        enum kind kind = value->slot->kind;

        if (is_unmasked_filter(invocation, value))
            words_add(j->arena, &h->filters, value->text);
        h->may_guess |= value->source->origin && !reads_content(kind);
        wraps |= (kind == KIND_COMMAND && !j->fed) || kind == KIND_EXEC;
        if (!reads_content(kind))
            continue;
        reads = true;
        h->keeps_files |= !value->is_operand || j->found_in || text_is(value->text, "-");
        /* To awk, such a word among its files sets a variable. */
        h->keeps_files |= j->stage->interprets && text_matches(value->text, "[A-Za-z_]*=*");
        if (value->is_operand)
            *PUSH(j->arena, &h->operands) = (size_t)(value->word - j->stage->words.items);
    }
    if (wraps)
        return;
    h->manners |= invocation->manners;
    h->takes_input |= takes_input(invocation);
    h->names_files |= (invocation->effects & EFFECT_NAMES) != 0;
    h->reshapes |= !(invocation->manners & MANNER_LINES) || (invocation->effects & EFFECT_RESHAPES);
    h->inspects |= (reads || (invocation->effects & EFFECT_DEEP)) &&
                   (!(invocation->manners & (MANNER_COPIES | MANNER_COMPARES)) ||
                    (invocation->effects & (EFFECT_RESHAPES | EFFECT_INSPECTS)));
}

static const char *judge_values(struct judge *j, const struct invocation *invocation)
{
    struct path_read model = way_down(j, invocation);
    bool names_file = false;

    j->ret->elevated |= (invocation->manners & MANNER_ELEVATES) != 0;
    EACH (value, &invocation->values) {
        enum kind kind = value->slot->kind;
        const char *fault = judge_value(j, invocation, value);

        if (fault)
            return fault;
        if (reads_content(kind))
            add_read(j, model, kind, value->text, value->text);
        if (kind == KIND_FILE && (invocation->manners & MANNER_UNPACKS))
            add_packed(j, model, value->text);
        if (value->word &&
            (kind == KIND_PATH || kind == KIND_DEVICE || reads_content(kind) || *value->text == '/'))
            value->word->expands = true;
        names_file |= value->is_operand && reads_content(kind);
    }
    if (model.deep && !names_file)
        add_read(j, model, KIND_FILE, ".", "");
    note_handling(j, invocation);
    return NULL;
}

static const struct forms *find_program(const char *word)
{
    for (const char *const *folder =
             WORDS("/usr/local/sbin/", "/usr/local/bin/", "/usr/sbin/", "/usr/bin/", "/sbin/", "/bin/");
         *folder; folder++)
        if (text_starts(word, *folder))
            return table_find(table_builtin(), word + strlen(*folder));
    return table_find(table_builtin(), word);
}

/* With a template, which was judged, docker prints no environment. */
static const char *guard_of(const struct invocation *invocation)
{
    if (invocation->manners & MANNER_PROBES)
        return probe_guard_sh;
    if (!(invocation->manners & MANNER_GUARDED) ||
        ANY(value, &invocation->values, value->slot->kind == KIND_TEMPLATE))
        return NULL;
    return text_starts(invocation->name, "git")      ? git_guard_sh
           : text_starts(invocation->name, "psql")   ? psql_guard_sh
           : text_starts(invocation->name, "python") ? python_guard_sh
                                                     : inspect_guard_sh;
}

static const char *judge_listed(struct judge *j, struct word *words, size_t count)
{
    const struct forms *forms = find_program(words[0].text);
    struct invocation invocation;
    const char *fault;

    if (!forms)
        return arena_printf(j->arena, "`%s` is not a program that is known to only read", words[0].text);
    if ((fault = invocation_sort(j->arena, forms, words, count, &invocation)) ||
        (fault = found_fault(j, &invocation, words, count)) || (fault = fed_fault(j, &invocation)) ||
        (fault = stray_value_fault(j, &invocation)))
        return fault;
    j->handling->sends |= sends_to_network(&invocation);
    if (sends_to_network(&invocation) && (j->computed || j->found_in || j->fed))
        return arena_printf(j->arena,
                            "`%s` sends to the network, so it takes no word or input that comes from the host",
                            invocation.name);
    if ((invocation.manners & MANNER_PROBES) && (fault = probes_take(j->arena, &invocation, &j->ret->probes)))
        return fault;
    if (invocation.manners & MANNER_INTRUDES)
        j->ret->intrusion =
            arena_printf(j->arena, "`%s` only reads, but %s.", invocation.name, invocation.entry->remark);
    j->handling->program = (size_t)(words - j->stage->words.items);
    words->guard = guard_of(&invocation);
    j->stage->homeless |= (invocation.manners & MANNER_HOMELESS) != 0;
    j->stage->builtin |= (invocation.manners & MANNER_BUILTIN) && j->depth == 1;
    return judge_values(j, &invocation);
}

static bool is_setting(const struct word *word)
{
    size_t length = setting_name_length(word->text);

    return length && (!word->origin || length < word->typed);
}

static const char *judge_command(struct judge *j, struct word *words, size_t count)
{
    const char *fault = NULL;

    for (; j->depth && count > 1 && !fault && is_setting(words); count--)
        fault = setting_fault(j->arena, words++->text);
    if (fault || words->origin)
        return fault ? fault : computed_as(j->arena, words, "a program");
    if (j->depth == NESTING_LIMIT)
        return arena_printf(j->arena, "`%s` is wrapped too deeply", words->text);
    struct words texts = phrase_texts(j->arena, words, count);
    bool admin_may = !j->fed && !j->found_in;
    size_t probes = j->ret->probes.count;
    j->depth++;
    fault = judge_listed(j, words, count);
    j->depth--;
    /* A probe that the admin has allowed does not ask. */
    if ((!fault && j->ret->probes.count == probes) || !admin_may || !rules_allow(j->arena, j->allowed, &texts))
        return fault;
    j->ret->probes.count = probes;
    for (size_t i = 0; i < count; i++)
        words[i] = (struct word){texts.items[i], words[i].glob, i > 0 && *texts.items[i] == '/'};
    j->ret->by_admin = j->handling->by_admin = j->handling->reshapes = true;
    return NULL;
}

static const char *judge_stage(struct judge *j, struct stage *stage)
{
    struct phrase *words = &stage->words;
    const char *fault = NULL;

    j->stage = stage;
    j->fed = false;
    EACH (setting, &stage->settings)
        fault = fault ? fault : setting_fault(j->arena, *setting);
    if (!words->items)
        return "a program is missing";
    if (fault || (fault = judge_command(j, words->items, words->count)))
        return fault;
    if (j->fed && !text_is(words->items[words->count - 1].text, "--"))
        *PUSH(j->arena, words) = (struct word){"--"};
    return NULL;
}

static bool prints_only_its_words(const struct stage *stage)
{
    return !stage->computed && text_in(stage->words.items->text, WORDS("echo", "printf", "true"));
}

/* A search that is run file by file can leave some out. */
static void let_searches_pass_over(const struct line *line, struct findings *findings)
{
    for (const struct handling *h = findings->stages; h < findings->stages + line->count; h++)
        for (size_t i = 0; i < h->read_count; i++)
            h->reads[i].may_pass_over = !findings->fault && (h->manners & MANNER_SEARCHES) && !h->keeps_files;
}

bool line_judge(struct arena *a, struct line *line, const struct words *allowed, struct findings *ret)
{
    struct judge j = {a, allowed, line->folder, .ret = ret};
    size_t taken = 0;

    *ret = (struct findings){arena_alloc(a, (line->count + 1) * sizeof *ret->stages), .folder = line->folder};
    for (size_t at = 0; at < line->count && !ret->fault; at++) {
        size_t before = ret->reads.count;
        bool is_piped = at && text_is(line->items[at - 1].joint, "|");

        j.computed = line->items[at].computed ||
                     (is_piped ? j.computed || !prints_only_its_words(&line->items[at - 1]) : line->is_fed);
        j.handling = &ret->stages[at];
        ret->fault = judge_stage(&j, &line->items[at]);
        j.handling->read_count = ret->reads.count - before;
        /* What comes down the pipe is the caller's to choose. */
        is_piped |= !at && line->is_fed && j.handling->takes_input;
        j.handling->inspects |= is_piped;
        j.handling->keeps_files |= is_piped;
        j.handling->may_guess |= is_piped || (j.computed && (j.handling->manners & MANNER_COMPARES));
    }
    for (size_t at = 0; at < line->count && ret->reads.count; taken += ret->stages[at++].read_count)
        ret->stages[at].reads = ret->reads.items + taken;
    let_searches_pass_over(line, ret);
    return !ret->fault;
}

bool invocation_only_reads(struct arena *a, const struct words *words)
{
    struct stage stage = {0};
    struct findings findings;

    EACH (word, words)
        *PUSH(a, &stage.words) = (struct word){*word};
    return line_judge(a, &(struct line){NULL, &stage, 1}, &(struct words){0}, &findings);
}
