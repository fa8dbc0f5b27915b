#include "host/shell/table.h"

#include <pthread.h>

extern const char command_table_text[];

/* In the order of their enums. */
static const char *const kinds[] = {
    "",         "text", "any",      "{}",     "pattern", "filter",         "pair", "path",        "device",
    "measured", "file", "tree",     "only",   "skipped", "skipped-folder", "awk",  "awk-setting", "sed",
    "jq",       "sql",  "template", "format", "command", "exec",           NULL};
static const char *const effects[] = {"needs",    "deep",  "follows", "reshapes", "never",
                                      "inspects", "names", "asks",    NULL};
static const char *const manners[] = {"whole",    "ordered",  "plain",   "numeric", "lines",    "builtin",
                                      "confides", "elevates", "feeds",   "ps",      "unpacks",  "homeless",
                                      "copies",   "compares", "filters", "joins",   "searches", "digests",
                                      "guarded",  "includes", "probes",  "sends",   "intrudes", NULL};

static int position(const char *word, const char *const list[])
{
    for (int i = 0; list[i]; i++)
        if (text_is(word, list[i]))
            return i;
    return -1;
}

static bool parse_slot(struct arena *a, const char *text, struct slot *ret)
{
    ret->optional = text_ends(text, "?") || text_ends(text, "*");
    ret->repeats = text_ends(text, "*") || text_ends(text, "+");
    char *name = arena_strndup(a, text, strlen(text) - (ret->optional || ret->repeats));
    if (*name == '{' && text_ends(name, "}")) {
        name[strlen(name) - 1] = '\0';
        ret->kind = KIND_CHOICE;
        ret->choices = text_split(a, name + 1, ",");
        return true;
    }
    int found = *name ? position(name, kinds) : KIND_TEXT;
    ret->kind = (enum kind)MAX(found, 0);
    return found > 0;
}

/* a[ddr] stands for a, ad, add and addr. */
static struct words parse_names(struct arena *a, const char *text)
{
    struct words spelt = text_split(a, text, ","), names = {0};

    EACH (name, &spelt) {
        int least = (*name)[1] ? (int)strcspn(*name, "[") : 1;
        const char *rest = (*name)[least] ? *name + least + 1 : "";

        for (int more = 0; more <= (int)strcspn(rest, "]"); more++)
            words_addf(a, &names, "%.*s%.*s", least, *name, more, rest);
    }
    return names;
}

static const char *parse_heading(struct arena *a, const char *line, struct table *table, struct entry *entry)
{
    struct words ways = text_split(a, arena_strndup(a, line, strcspn(line, ":")), "|");
    struct words operands = text_split(a, strchr(line, ':') ? strchr(line, ':') + 1 : "", " ");

    entry->runs = strchr(line, ':');
    EACH (way, &ways) {
        struct words levels = text_split(a, *way, " ");
        struct form form = {.entry = entry};

        EACH (level, &levels)
            *PUSH(a, &form) = parse_names(a, *level);
        if (!form.count)
            return line;
        *PUSH(a, &table->forms) = form;
    }
    EACH (operand, &operands)
        if (!parse_slot(a, *operand, PUSH(a, &entry->operands)))
            return *operand;
    return NULL;
}

/* -abc is three options, unless the program takes whole words after one dash. */
static bool parse_option(struct arena *a, const char *text, unsigned effect, struct entry *entry)
{
    size_t length = strcspn(text, "=");
    struct option option = {arena_strndup(a, text, length), .effects = effect};

    if (length < 2 || (text[length] && !parse_slot(a, text + length + 1, &option.value)))
        return false;
    if (text[1] == '-' || (entry->manners & MANNER_WHOLE)) {
        *PUSH(a, &entry->options) = option;
        return true;
    }
    for (size_t i = 1; i < length; i++) {
        option.name = arena_printf(a, "-%c", text[i]);
        *PUSH(a, &entry->options) = option;
    }
    return true;
}

static const char *parse_body(struct arena *a, const char *line, struct entry *entry)
{
    struct words words = text_split(a, line, " ");
    bool lists_manners = words.count && text_is(words.items[0], "is");
    unsigned effect = 0;

    if (words.count && text_is(words.items[0], "since")) {
        entry->remark = words_join(a, &(struct words){words.items + 1, words.count - 1}, " ");
        return NULL;
    }
    for (size_t i = lists_manners; i < words.count; i++) {
        const char *word = words.items[i];
        int found = position(word, lists_manners ? manners : effects);

        if (found >= 0)
            *(lists_manners ? &entry->manners : &effect) |= 1U << found;
        else if (lists_manners || *word != '-' || !parse_option(a, word, effect, entry))
            return word;
    }
    return NULL;
}

static void index_programs(struct arena *a, struct table *table)
{
    EACH (form, &table->forms)
        EACH (name, &form->items[0]) {
            struct forms *forms = lookup_find(&table->forms_by_program, *name);

            if (!forms) {
                lookup_add(a, &table->forms_by_program, *name, forms = NEW(a, struct forms));
                words_add(a, &table->programs, *name);
            }
            *PUSH(a, forms) = *form;
        }
}

const char *table_parse(struct arena *a, const char *text, struct table *ret)
{
    struct words lines = text_split(a, text, "\n");
    struct entry *entry = NULL;

    *ret = (struct table){0};
    EACH (line, &lines) {
        const char *fault;

        if ((*line)[strspn(*line, " ")] == '#')
            continue;
        if (**line == ' ') {
            fault = entry ? parse_body(a, *line, entry) : *line;
        } else {
            entry = NEW(a, struct entry);
            fault = parse_heading(a, *line, ret, entry);
        }
        if (fault)
            return arena_printf(a, "`%s` makes no sense in the line: %s", fault, *line);
    }
    index_programs(a, ret);
    return NULL;
}

static struct arena builtin_arena;
static struct table builtin;

static void parse_builtin(void)
{
    const char *fault = table_parse(&builtin_arena, command_table_text, &builtin);

    if (fault) {
        fprintf(stderr, "opsgate was built with a broken table of programs: %s\n", fault);
        abort();
    }
}

const struct table *table_builtin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, parse_builtin);
    return &builtin;
}

const struct forms *table_find(const struct table *table, const char *program)
{
    return lookup_find(&table->forms_by_program, program);
}
