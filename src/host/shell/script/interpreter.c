#include "host/shell/script/shell.h"

#include <fnmatch.h>

#define STEPS_LIMIT 20000
#define DEPTH_LIMIT 200
#define FORESEEN_ROUNDS 64 /* of a longer loop, the words are judged when their turn comes */

static bool run_node(struct shell *sh, const struct node *node);

static bool take_step(struct shell *sh)
{
    return ++sh->steps <= STEPS_LIMIT ||
           shell_refuse(sh, "it takes more than 20,000 steps (awk or grep can go through a long text)");
}

static bool run_subshell(struct shell *sh, const struct node *node, struct streams streams)
{
    SCOPED(arena_done) struct arena arena = {0};
    struct scope *outer = sh->scope, scope = *outer;
    struct streams before = sh->streams;

    scope.arena = &arena;
    scope.variables = (struct variables){0};
    scope.shadowed = NULL;
    scope.loops = 0;
    EACH (variable, &outer->variables)
        *PUSH(&arena, &scope.variables) = *variable;
    sh->scope = &scope;
    sh->streams = streams;
    run_node(sh, node);
    sh->scope = outer;
    sh->streams = before;
    sh->flow = sh->flow == FLOW_STOP ? FLOW_STOP : FLOW_ON;
    return !sh->flow;
}

/* As in bash, set -e does not reach into a substitution. */
bool shell_capture(struct shell *sh, const struct node *node, struct bytes *ret)
{
    struct sink sink = {{sh->arena}, true};
    struct streams streams = sh->streams;
    bool computed = sh->computed;

    streams.out = &sink;
    sh->conditions++;
    bool goes_on = run_subshell(sh, node, streams);
    sh->conditions--;
    sh->computed = computed;
    *ret = buf_bytes(&sink.text);
    return goes_on;
}

/* The status is set, and what it prints goes to the present streams. */
static bool run_line(struct shell *sh, struct line line)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct streams *streams = &sh->streams;
    struct script_step step = {line, streams->in ? *streams->in : bytes_of("")};

    step.line.is_fed = streams->in && !streams->in_is_for_read;
    bool goes_on = take_step(sh) && sh->host->run(sh->host->context, &scratch, &step);
    if (step.took_input && streams->in)
        streams->in->length = 0;
    sh->status = step.status;
    if (!shell_write(sh, streams->out, step.out) || !shell_write(sh, streams->err, step.err) || !goes_on)
        sh->flow = FLOW_STOP;
    return !sh->flow;
}

bool shell_try(struct shell *sh, const char *folder, struct phrase words)
{
    struct streams before = sh->streams;
    struct line line = {folder};

    PUSH(sh->arena, &line)->words = words;
    sh->streams = (struct streams){.err = before.err};
    bool goes_on = run_line(sh, line);
    sh->streams = before;
    return goes_on;
}

static struct phrase phrase_with(struct arena *a, const char *const start[], struct word last)
{
    struct phrase words = {0};

    for (; *start; start++)
        *PUSH(a, &words) = (struct word){*start};
    *PUSH(a, &words) = last;
    return words;
}

/* `< file` becomes `cat file |`, so that the path policy and the masking hold. It adds nothing on an error. */
static bool add_opener(struct shell *sh, const struct node *node, struct line *line)
{
    struct arena *a = sh->arena;
    struct text name;

    if (!expand_text(sh, &node->input, &name))
        return false;
    struct word file = {*name.text == '-' ? arena_printf(a, "./%s", name.text) : name.text,
                        .origin = name.origin};
    if (!shell_try(sh, line->folder, phrase_with(a, WORDS("test", "-r"), file)))
        return false;
    if (!sh->status) {
        *PUSH(a, line) = (struct stage){.words = phrase_with(a, WORDS("cat", "--"), file), .joint = "|"};
        return true;
    }
    bool is_silent = node->kind == NODE_SIMPLE && words_have(&node->redirections, "2>/dev/null");
    return is_silent ||
           shell_write(sh, sh->streams.err, bytes_of(arena_printf(a, "sh: cannot open %s\n", file.text)));
}

/* `ret->data` stays NULL when the file cannot be opened. */
static bool take_input(struct shell *sh, const struct node *node, struct bytes *ret)
{
    struct line line = {shell_folder(sh)};
    struct streams before = sh->streams;
    struct sink sink = {{sh->arena}, true};
    struct text text;

    *ret = (struct bytes){0};
    if (node->input_kind == INPUT_COMMAND)
        return shell_capture(sh, node->input.items->command, ret);
    if (node->input_kind == INPUT_TEXT) {
        if (expand_text(sh, &node->input, &text))
            *ret = bytes_of(node->input.count ? arena_printf(sh->arena, "%s\n", text.text) : "");
        return !sh->flow;
    }
    if (!add_opener(sh, node, &line) || !line.count)
        return !sh->flow;
    line.items->joint = NULL;
    sh->streams = (struct streams){.out = &sink, .err = before.err};
    run_line(sh, line);
    sh->streams = before;
    if (!sh->status)
        *ret = buf_bytes(&sink.text);
    return !sh->flow;
}

static bool add_stage(struct shell *sh, const struct node *node, struct line *line)
{
    struct stage stage = {.redirections = node->redirections, .joint = "|"};

    sh->computed = false;
    words_extend(sh->arena, &stage.settings, &sh->scope->settings);
    EACH (assignment, &node->assignments) {
        struct text value = {"(...)"};

        if (!assignment->is_list && !expand_text(sh, assignment->values.items, &value))
            return false;
        words_addf(sh->arena, &stage.settings, "%s=%s", assignment->name, value.text);
    }
    if (!expand_words(sh, &node->words, &stage.words))
        return false;
    if (!stage.words.count)
        *PUSH(sh->arena, &stage.words) = (struct word){"true"};
    stage.computed = sh->computed;
    *PUSH(sh->arena, line) = stage;
    return true;
}

/* Programs that follow each other in a pipeline go to the host together. */
static bool run_programs(struct shell *sh, const struct node *first, size_t count)
{
    struct line line = {shell_folder(sh), .pipefail = sh->scope->pipefail};
    struct bytes input;

    if (first->input_kind)
        sh->streams.in = NULL;
    if (first->input_kind == INPUT_FILE && (!add_opener(sh, first, &line) || !line.count))
        return !sh->flow;
    if (first->input_kind > INPUT_FILE) {
        if (!take_input(sh, first, &input))
            return false;
        sh->streams = (struct streams){&input, sh->streams.out, sh->streams.err};
    }
    for (size_t i = 0; i < count && add_stage(sh, first + i, &line); i++)
        continue;
    if (!sh->flow && line.count) {
        line.items[line.count - 1].joint = NULL;
        run_line(sh, line);
    }
    sh->streams.in = NULL;
    return !sh->flow;
}

static bool is_program(const struct node *node)
{
    return node->kind == NODE_SIMPLE && node->words.count && !node->function && !is_builtin(node->name);
}

static size_t programs_from(const struct node *first, const struct node *end)
{
    size_t count = 0;

    while (first + count < end && is_program(first + count) && (!count || !first[count].input_kind))
        count++;
    return count;
}

/* Its parts run one after the other, each with all that the one before printed. */
static bool run_parts(struct shell *sh, const struct node *pipeline)
{
    const struct node *at = pipeline->children.items, *end = at + pipeline->children.count;
    struct streams outer = sh->streams, streams = outer;
    struct bytes passed;
    int failed = 0;

    while (at < end && !sh->flow) {
        struct sink sink = {{sh->arena}, true};
        size_t programs = programs_from(at, end), count = MAX(programs, 1);

        streams.out = at + count < end ? &sink : outer.out;
        sh->streams = streams;
        if (programs)
            run_programs(sh, at, count);
        else if (pipeline->children.count == 1)
            run_node(sh, at);
        else
            run_subshell(sh, at, streams);
        sh->streams = outer;
        failed = sh->status ? sh->status : failed;
        passed = buf_bytes(&sink.text);
        streams = (struct streams){&passed, .err = outer.err};
        at += count;
    }
    if (sh->scope->pipefail && !sh->flow)
        sh->status = failed;
    return !sh->flow;
}

static bool run_pipeline(struct shell *sh, const struct node *node)
{
    enum node_kind kind = node->children.items->kind;
    bool can_fail = node->children.count > 1 || kind == NODE_SIMPLE || kind == NODE_SUBSHELL;

    sh->conditions += node->negated;
    bool goes_on = run_parts(sh, node);
    sh->conditions -= node->negated;
    if (goes_on && node->negated)
        sh->status = !sh->status;
    else if (goes_on && sh->status && can_fail && sh->scope->errexit && !sh->conditions && !sh->foresees)
        sh->flow = FLOW_EXIT;
    return !sh->flow;
}

static bool run_condition(struct shell *sh, const struct node *node)
{
    sh->conditions++;
    bool goes_on = run_node(sh, node);
    sh->conditions--;
    return goes_on;
}

static bool run_list(struct shell *sh, const struct node *list)
{
    const char *joint = ";";
    size_t since = sh->clock;

    if (!list->children.count)
        sh->status = 0;
    EACH (node, &list->children) {
        bool is_sure = text_is(joint, ";"), is_tested = node->joint && !text_is(node->joint, ";");

        if ((is_sure || sh->foresees || text_is(joint, sh->status ? "||" : "&&")) &&
            !(is_tested ? run_condition(sh, node) : run_node(sh, node)))
            return false;
        if (is_sure)
            since = sh->clock;
        else if (!text_is(joint, "&&") || !text_is(node->joint, "&&"))
            variables_forget(sh, since);
        joint = node->joint;
    }
    return true;
}

/* What may not run leaves its variables open. */
static bool run_branch(struct shell *sh, const struct node *node)
{
    size_t since = sh->clock;
    bool goes_on = run_node(sh, node);

    variables_forget(sh, since);
    return goes_on;
}

static bool run_if(struct shell *sh, const struct node *node)
{
    const struct node *at = node->children.items, *end = at + node->children.count;
    size_t since = SIZE_MAX;

    for (; at + 1 < end; at += 2) {
        if (!run_condition(sh, at))
            return false;
        since = MIN(since, sh->clock);
        if (!sh->foresees && !sh->status)
            return run_node(sh, at + 1);
        if (sh->foresees && !run_branch(sh, at + 1))
            return false;
    }
    if (at == end)
        sh->status = 0;
    bool goes_on = at == end || run_node(sh, at);
    variables_forget(sh, since);
    return goes_on;
}

static bool run_case(struct shell *sh, const struct node *node)
{
    struct text subject, pattern;

    if (!expand_text(sh, node->words.items, &subject))
        return false;
    EACH (branch, &node->children) {
        EACH (token, &branch->words) {
            if (!expand_pattern(sh, token, &pattern) ||
                !shell_spend(sh, strlen(subject.text) * strlen(pattern.text) / 64))
                return false;
            if (!sh->foresees && !fnmatch(pattern.text, subject.text, 0))
                return run_node(sh, branch);
        }
        if (sh->foresees && !run_branch(sh, branch))
            return false;
    }
    sh->status = 0;
    return true;
}

/* Takes a break or a continue that is meant for this loop. Gives whether there is another round. */
static bool loop_goes_on(struct shell *sh)
{
    enum flow flow = sh->flow;

    if ((flow == FLOW_BREAK || flow == FLOW_CONTINUE) && !--sh->loops_to_leave)
        sh->flow = FLOW_ON;
    return !sh->flow && flow != FLOW_BREAK;
}

static bool tests_with_read(const struct node *node)
{
    return text_is(node->name, "read") || (node->children.count && tests_with_read(node->children.items));
}

/* Foreseeing takes two rounds: the first shows what the loop changes. */
static bool run_while(struct shell *sh, const struct node *node)
{
    size_t since = sh->clock;
    int status = 0;

    sh->streams.in_is_for_read |= tests_with_read(node->children.items);
    sh->scope->loops++;
    for (int round = 0; !sh->foresees || round < 2; round++) {
        if (run_condition(sh, &node->children.items[0])) {
            if (!sh->foresees && !sh->status == node->negated)
                break;
            run_node(sh, &node->children.items[1]);
        }
        status = sh->status;
        variables_forget(sh, since);
        if (!loop_goes_on(sh))
            break;
    }
    sh->scope->loops--;
    sh->status = status;
    return !sh->flow;
}

static bool run_for(struct shell *sh, const struct node *node)
{
    size_t since = sh->clock;
    struct phrase words;

    if (!expand_list(sh, &node->words, &words))
        return false;
    if (sh->foresees && (!words.count || words.count > FORESEEN_ROUNDS)) {
        words = (struct phrase){0};
        *PUSH(sh->arena, &words) = (struct word){"", .origin = ORIGIN_UNKNOWN};
    }
    if (words.count == 1 && words.items->origin == ORIGIN_UNKNOWN) {
        struct word again = *words.items;

        *PUSH(sh->arena, &words) = again;
    }
    if (!words.count)
        sh->status = 0;
    sh->scope->loops++;
    EACH (word, &words) {
        if (variable_assign(sh, node->name, (struct words){&word->text, 1}, word->origin))
            run_node(sh, node->children.items);
        variables_forget(sh, since);
        if (!loop_goes_on(sh))
            break;
    }
    sh->scope->loops--;
    return !sh->flow;
}

static bool assign_list(struct shell *sh, const char *name, const struct word *words, size_t count)
{
    struct words texts = phrase_texts(sh->arena, words, count);
    enum origin origin = ORIGIN_VARIABLE;

    for (size_t i = 0; i < count; i++)
        origin = MAX(origin, words[i].origin);
    if (!text_is(name, "@"))
        return variable_assign(sh, name, texts, origin);
    variable_put(sh, name, texts, origin);
    return true;
}

bool shell_assign_all(struct shell *sh, const struct node *node)
{
    EACH (one, &node->assignments) {
        struct phrase words;
        struct text value;

        if (one->is_list
                ? !expand_list(sh, &one->values, &words) ||
                      !assign_list(sh, one->name, words.items, words.count)
                : !expand_text(sh, one->values.items, &value) ||
                      !variable_assign(sh, one->name, words_of(sh->arena, WORDS(value.text)), value.origin))
            return false;
    }
    return true;
}

static bool call_function(struct shell *sh, const struct node *node, const struct phrase *words)
{
    struct variables shadowed = {0}, *outer = sh->scope->shadowed;
    int loops = sh->scope->loops;

    builtin_shadow(sh, &shadowed, "@");
    EACH (assignment, &node->assignments)
        builtin_shadow(sh, &shadowed, assignment->name);
    sh->scope->shadowed = &shadowed;
    sh->scope->loops = 0;
    if (shell_assign_all(sh, node) && assign_list(sh, "@", words->items + 1, words->count - 1))
        run_branch(sh, node->function);
    sh->scope->loops = loops;
    sh->scope->shadowed = outer;
    builtin_restore(sh, &shadowed);
    sh->flow = sh->flow == FLOW_RETURN ? FLOW_ON : sh->flow;
    return !sh->flow;
}

static bool substitutes(const struct token *token)
{
    return ANY(part, token, part->kind == PART_COMMAND);
}

static bool run_simple(struct shell *sh, const struct node *node)
{
    struct phrase words;

    if (node->words.count)
        return expand_list(sh, &node->words, &words) &&
               (node->function ? call_function(sh, node, &words) : builtin_run(sh, node, &words));
    if (!shell_assign_all(sh, node))
        return false;
    if (!ANY(assignment, &node->assignments, ANY(value, &assignment->values, substitutes(value))))
        sh->status = 0;
    return true;
}

static bool run_by_kind(struct shell *sh, const struct node *node)
{
    switch (node->kind) {
    case NODE_SIMPLE:
        return run_simple(sh, node);
    case NODE_PIPELINE:
        return run_pipeline(sh, node);
    case NODE_LIST:
        return run_list(sh, node);
    case NODE_SUBSHELL:
        return run_subshell(sh, node->children.items, sh->streams);
    case NODE_IF:
        return run_if(sh, node);
    case NODE_WHILE:
        return run_while(sh, node);
    case NODE_FOR:
        return run_for(sh, node);
    case NODE_CASE:
        return run_case(sh, node);
    }
    return false;
}

static void redirect(struct streams *streams, const char *how)
{
    struct sink **from = *how == '2' ? &streams->err : &streams->out;

    if (strchr(how, '<'))
        streams->in = NULL;
    else if (text_is(how, ">/dev/null 2>&1"))
        streams->out = streams->err = NULL;
    else
        *from = text_ends(how, "&1") ? streams->out : text_ends(how, "&2") ? streams->err : NULL;
}

static void run_redirected(struct shell *sh, const struct node *node)
{
    struct bytes input;

    EACH (how, &node->redirections)
        redirect(&sh->streams, *how);
    if (node->input_kind && (!take_input(sh, node, &input) || !input.data))
        return;
    if (node->input_kind)
        sh->streams = (struct streams){&input, sh->streams.out, sh->streams.err};
    size_t since = sh->clock;
    run_by_kind(sh, node);
    /* The file may turn out to be missing. */
    variables_forget(sh, node->input_kind == INPUT_FILE ? since : SIZE_MAX);
    sh->streams.in = NULL;
}

static bool run_node(struct shell *sh, const struct node *node)
{
    struct streams before = sh->streams;

    if (++sh->depth > DEPTH_LIMIT)
        shell_refuse(sh, "its functions are nested too deeply");
    else if (is_program(node))
        run_programs(sh, node, 1);
    else if (node->kind == NODE_PIPELINE || take_step(sh))
        run_redirected(sh, node);
    sh->depth--;
    sh->streams = before;
    return !sh->flow;
}

struct ending script_run(struct arena *a, const struct script *script, const struct script_host *host)
{
    struct sink out = {{a}}, err = {{a}};
    struct scope scope = {a};
    struct shell sh = {a, script, host, host->foresees, &scope, {NULL, &out, &err}};

    variable_put(&sh, "PWD", words_of(a, WORDS("/")), ORIGIN_VARIABLE);
    run_node(&sh, &script->body);
    return (struct ending){sh.flow == FLOW_STOP ? -1 : sh.status,
                           sh.fault,
                           buf_bytes(&out.text),
                           buf_bytes(&err.text),
                           sh.printed,
                           sh.saw_masks};
}
