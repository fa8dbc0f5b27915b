/* From the text of a script to its commands. */
#include "host/shell/script/parser.h"

static bool read_command(struct parser *p, struct node *ret);

static void skip_blanks(struct parser *p)
{
    for (p->at += strspn(p->at, " \t"); text_starts(p->at, "\\\n"); p->at += strspn(p->at, " \t"))
        p->at += 2;
    if (*p->at == '#')
        p->at += strcspn(p->at, "\n");
}

static void skip_lines(struct parser *p)
{
    for (skip_blanks(p); *p->at == '\n'; skip_blanks(p)) {
        bool starts_document = p->at == p->document.line_end;

        p->at = starts_document ? p->document.after : p->at + 1;
        if (starts_document)
            p->document.line_end = NULL;
    }
}

static bool is_at(const struct parser *p, const char *keyword)
{
    return text_starts(p->at, keyword) && (ends_word(*keyword) || ends_word(p->at[strlen(keyword)]));
}

/* A keyword or a sign. */
static bool take(struct parser *p, const char *keyword)
{
    skip_blanks(p);
    if (!is_at(p, keyword))
        return false;
    p->at += strlen(keyword);
    return true;
}

static bool lacks(struct parser *p, const char *what)
{
    p->fault = *p->at ? arena_printf(p->arena, "%s is missing before `%.*s`", what,
                                     (int)MIN(MAX(strcspn(p->at, " \t\n"), 1), 40), p->at)
                      : arena_printf(p->arena, "%s is missing at the end", what);
    return false;
}

static bool expect(struct parser *p, const char *keyword)
{
    skip_lines(p);
    return take(p, keyword) || lacks(p, arena_printf(p->arena, "`%s`", keyword));
}

static bool expect_token(struct parser *p, struct token *ret)
{
    skip_blanks(p);
    return ends_word(*p->at) ? lacks(p, "a word") : parse_token(p, ret);
}

static bool ends_list(const struct parser *p)
{
    for (const char *const *keyword = WORDS(")", ";;", "}", "then", "elif", "else", "fi", "do", "done", "esac");
         *keyword; keyword++)
        if (is_at(p, *keyword))
            return true;
    return !*p->at;
}

static bool starts_redirection(const char *at)
{
    at += text_starts(at, "&>") ? 1 : strspn(at, DIGITS);
    return (*at == '<' || *at == '>') && at[1] != '(';
}

static bool read_input_command(struct parser *p, struct node *node)
{
    struct node *command = NEW(p->arena, struct node);

    node->input_kind = INPUT_COMMAND;
    node->input = (struct token){0};
    *PUSH(p->arena, &node->input) = (struct part){PART_COMMAND, .command = command};
    return parse_list(p, command) && expect(p, ")");
}

static bool add_redirection(struct parser *p, struct node *node, const char *sign, const struct token *target)
{
    const char *text = token_text(p->arena, target);
    bool is_null = text_is(text, "/dev/null");

    if (is_null && text_in(sign, WORDS("&>", "&>>", ">&"))) {
        words_add(p->arena, &node->redirections, ">/dev/null 2>&1");
    } else if ((is_null && text_in(sign, WORDS("<", "0<", ">", ">>", "1>", "1>>", "2>", "2>>"))) ||
               (text && text_in(text, WORDS("1", "2")) && text_in(sign, WORDS(">&", "1>&", "2>&")))) {
        words_addf(p->arena, &node->redirections, "%s%s", sign, text);
    } else if (text_is(text, "/dev/stderr") && text_in(sign, WORDS(">", ">>"))) {
        words_add(p->arena, &node->redirections, ">&2");
    } else if (text_in(sign, WORDS("<", "0<", "<<<")) && !node->input_kind) {
        node->input_kind = text_is(sign, "<<<") ? INPUT_TEXT : INPUT_FILE;
        node->input = *target;
    } else {
        return false;
    }
    return true;
}

static bool read_redirection(struct parser *p, struct node *node)
{
    const char *start = p->at;
    size_t length = strspn(start, "&" DIGITS);
    struct token target;

    length += strspn(start + length, "<>&|");
    const char *sign = arena_strndup(p->arena, start, length);
    p->at += length;
    if (text_is(sign, "<<") && !node->input_kind) {
        node->input_kind = INPUT_TEXT;
        return parse_document(p, &node->input);
    }
    if (text_is(sign, "<") && !node->input_kind && take(p, "<("))
        return read_input_command(p, node);
    if (!expect_token(p, &target))
        return false;
    if (add_redirection(p, node, sign, &target))
        return true;
    length = (size_t)(p->at - start);
    p->at = start;
    return parser_reject(p, length, "a redirection other than to /dev/null or between the two output streams");
}

static bool read_assignment(struct parser *p, struct node *node)
{
    size_t length = setting_name_length(p->at);
    struct assignment made = {arena_strndup(p->arena, p->at, length), .is_list = p->at[length + 1] == '('};

    set_add(p->arena, &p->script->names, made.name);
    p->at += length + 1 + made.is_list;
    if (!made.is_list && !parse_token(p, PUSH(p->arena, &made.values)))
        return false;
    while (made.is_list && (skip_lines(p), !ends_word(*p->at)))
        if (!parse_words(p, &made.values))
            return false;
    *PUSH(p->arena, &node->assignments) = made;
    return !made.is_list || expect(p, ")");
}

static bool read_argument(struct parser *p, struct node *node)
{
    bool declares = node->name && text_in(node->name, WORDS("local", "export", "readonly"));

    if (starts_redirection(p->at))
        return read_redirection(p, node);
    if ((!node->words.count || declares) && setting_name_length(p->at))
        return read_assignment(p, node);
    if (!parse_words(p, &node->words))
        return false;
    const char *text = token_text(p->arena, &node->words.items[node->words.count - 1]);
    if (text && (declares || text_is(node->name, "read")))
        set_add(p->arena, &p->script->names, text);
    node->name = token_text(p->arena, node->words.items);
    return true;
}

static void add_word(struct parser *p, struct node *node, const char *text)
{
    *PUSH(p->arena, &node->words) = token_of(p->arena, text);
    node->name = node->words.items->items->text;
}

static bool read_simple(struct parser *p, struct node *ret)
{
    for (; starts_redirection(p->at) || !ends_word(*p->at); skip_blanks(p))
        if (!read_argument(p, ret))
            return false;
    if (*p->at == '<' || *p->at == '>')
        return parser_reject(p, 2, "a command in place of a file (use a pipe)");
    if (ret->name)
        ret->function = lookup_find(&p->functions, ret->name);
    /* As in $(<file). */
    if (!ret->words.count && !ret->assignments.count && ret->input_kind == INPUT_FILE)
        add_word(p, ret, "cat");
    return ret->words.count || ret->assignments.count || lacks(p, "a program");
}

static bool read_body(struct parser *p, struct node *parent)
{
    struct node *body = PUSH(p->arena, &parent->children);

    return parse_list(p, body) && (body->children.count || lacks(p, "a command"));
}

static bool read_if(struct parser *p, struct node *ret)
{
    ret->kind = NODE_IF;
    do {
        if (!read_body(p, ret) || !expect(p, "then") || !read_body(p, ret))
            return false;
    } while (take(p, "elif"));
    return (!take(p, "else") || read_body(p, ret)) && expect(p, "fi");
}

static bool read_loop_body(struct parser *p, struct node *ret)
{
    return expect(p, "do") && read_body(p, ret) && expect(p, "done");
}

static bool read_for(struct parser *p, struct node *ret)
{
    ret->kind = NODE_FOR;
    skip_blanks(p);
    if (!text_name_length(p->at) || isdigit((unsigned char)*p->at))
        return parser_reject(p, 2, "no loop's variable (write for NAME in WORDS)");
    ret->name = arena_strndup(p->arena, p->at, text_name_length(p->at));
    set_add(p->arena, &p->script->names, ret->name);
    p->at += strlen(ret->name);
    if (!expect(p, "in"))
        return false;
    for (skip_blanks(p); !ends_word(*p->at); skip_blanks(p))
        if (!parse_words(p, &ret->words))
            return false;
    take(p, ";");
    return read_loop_body(p, ret);
}

static bool read_case(struct parser *p, struct node *ret)
{
    ret->kind = NODE_CASE;
    if (!expect_token(p, PUSH(p->arena, &ret->words)) || !expect(p, "in"))
        return false;
    for (skip_lines(p); !is_at(p, "esac"); skip_lines(p)) {
        struct node *branch = PUSH(p->arena, &ret->children);

        take(p, "(");
        do {
            if (!expect_token(p, PUSH(p->arena, &branch->words)))
                return false;
        } while (take(p, "|"));
        if (!expect(p, ")") || !parse_list(p, branch))
            return false;
        if (!take(p, ";;"))
            break;
    }
    return expect(p, "esac");
}

static struct node *add_child(struct parser *p, struct node *parent, enum node_kind kind)
{
    struct node *child = PUSH(p->arena, &parent->children);

    child->kind = kind;
    return child;
}

/* [[ word == pattern ]] is a case with two branches. */
static void make_match(struct parser *p, const struct tokens *words, struct node *ret)
{
    bool wanted = !text_is(token_text(p->arena, &words->items[1]), "!=");
    struct token anything = token_of(p->arena, "*");

    anything.items->quoted = false;
    ret->kind = NODE_CASE;
    *PUSH(p->arena, &ret->words) = words->items[0];
    for (int matches = 1; matches >= 0; matches--) {
        struct node *branch = add_child(p, ret, NODE_LIST);

        *PUSH(p->arena, &branch->words) = matches ? words->items[2] : anything;
        add_word(p, add_child(p, branch, NODE_SIMPLE), matches == wanted ? "true" : "false");
    }
}

static bool read_comparison(struct parser *p, struct node *ret)
{
    struct tokens words = {0};

    for (skip_blanks(p); !ends_word(*p->at) && !is_at(p, "]]"); skip_blanks(p)) {
        if (is_at(p, "=~"))
            return parser_reject(p, 2, "a comparison that opsgate does not follow (use grep -E or case)");
        if (!parse_token(p, PUSH(p->arena, &words)))
            return false;
    }
    const char *sign = words.count == 3 ? token_text(p->arena, &words.items[1]) : NULL;
    if (sign && text_in(sign, WORDS("=", "==", "!="))) {
        make_match(p, &words, ret);
        return true;
    }
    add_word(p, ret, "test");
    EACH (word, &words) {
        EACH (part, word)
            part->quoted = true;
        *PUSH(p->arena, &ret->words) = *word;
    }
    return words.count || lacks(p, "a test");
}

/* [[ a && b || c ]] becomes ( { a && b; } || c ). */
static bool read_tests(struct parser *p, struct node *ret)
{
    struct node *any = add_child(p, ret, NODE_LIST);

    ret->kind = NODE_SUBSHELL;
    do {
        struct node *all = add_child(p, any, NODE_LIST);

        all->joint = "||";
        do {
            struct node *one = add_child(p, all, NODE_PIPELINE);

            one->joint = "&&";
            skip_lines(p);
            one->negated = take(p, "!");
            if (!read_comparison(p, add_child(p, one, NODE_SIMPLE)))
                return false;
        } while (take(p, "&&"));
    } while (take(p, "||"));
    return expect(p, "]]");
}

static bool read_arithmetic_test(struct parser *p, struct node *ret)
{
    add_word(p, ret, "test");
    add_word(p, ret, "0");
    add_word(p, ret, "-ne");
    return parse_arithmetic(p, PUSH(p->arena, &ret->words));
}

/* Its place in the list is taken by a command that does nothing. */
static bool read_function(struct parser *p, struct node *ret)
{
    const char *name = arena_strndup(p->arena, p->at, text_name_length(p->at));
    struct node *body = NEW(p->arena, struct node);

    if (p->depth > 1 || !*name || lookup_find(&p->functions, name))
        return parser_reject(p, MAX(strlen(name), 1), "not a new function at the top of the script");
    p->at += strlen(name);
    if (take(p, "(") && !expect(p, ")"))
        return false;
    skip_lines(p);
    add_word(p, ret, ":");
    bool was_read = parser_enter(p) && read_command(p, body);
    p->depth--;
    return was_read && lookup_add(p->arena, &p->functions, name, body);
}

static bool starts_function(struct parser *p)
{
    const char *after = p->at + text_name_length(p->at);

    if (!take(p, "function"))
        return after > p->at && after[strspn(after, " \t")] == '(';
    skip_blanks(p);
    return true;
}

/* The one file that scripts source in order to read it. Its values are taken as data, and nothing in it runs.
 */
static bool read_source(struct parser *p, struct node *ret)
{
    struct buf loop = {p->arena};

    if (!take(p, "/etc/os-release"))
        return parser_reject(p, strcspn(p->at, " \t\n;"),
                             "a file whose commands would run without being judged");
    buf_add(&loop, "while IFS== read -r _key _value; do _value=${_value#[\\\"\\']}; case $_key in ");
    for (const char *const *key = WORDS("NAME", "PRETTY_NAME", "ID", "ID_LIKE", "VERSION", "VERSION_ID",
                                        "VERSION_CODENAME", "UBUNTU_CODENAME");
         *key; key++)
        buf_printf(&loop, "%s) %s=${_value%%[\\\"\\']};; ", *key, *key);
    buf_add(&loop, "esac; done </etc/os-release");
    const char *resumed = p->at;
    p->at = buf_text(&loop);
    bool was_read = parse_list(p, ret);
    p->at = resumed;
    return was_read;
}

static bool read_compound(struct parser *p, struct node *ret)
{
    if (take(p, ".") || take(p, "source"))
        return read_source(p, ret);
    if (take(p, "if"))
        return read_if(p, ret);
    if (take(p, "for"))
        return read_for(p, ret);
    if (take(p, "case"))
        return read_case(p, ret);
    if (take(p, "[["))
        return read_tests(p, ret);
    if (is_at(p, "(("))
        return read_arithmetic_test(p, ret);
    if ((ret->negated = take(p, "until")) || take(p, "while")) {
        ret->kind = NODE_WHILE;
        return read_body(p, ret) && read_loop_body(p, ret);
    }
    if (is_at(p, "{") || is_at(p, "(")) {
        ret->kind = *p->at++ == '{' ? NODE_LIST : NODE_SUBSHELL;
        return read_body(p, ret) && expect(p, ret->kind == NODE_LIST ? "}" : ")");
    }
    return starts_function(p) ? read_function(p, ret) : read_simple(p, ret);
}

static bool read_command(struct parser *p, struct node *ret)
{
    skip_lines(p);
    if (ends_list(p))
        return lacks(p, "a program");
    if (!read_compound(p, ret))
        return false;
    for (skip_blanks(p); starts_redirection(p->at); skip_blanks(p))
        if (!read_redirection(p, ret))
            return false;
    return true;
}

static bool read_pipeline(struct parser *p, struct node *ret)
{
    skip_lines(p);
    ret->negated = take(p, "!");
    for (;;) {
        struct node *command = add_child(p, ret, NODE_SIMPLE);

        if (!read_command(p, command))
            return false;
        if (take(p, "|&"))
            words_add(p->arena, &command->redirections, "2>&1");
        else if (is_at(p, "||") || !take(p, "|"))
            return true;
    }
}

static bool read_list(struct parser *p, struct node *ret)
{
    bool needs_more = false;

    ret->kind = NODE_LIST;
    for (skip_lines(p); needs_more || !ends_list(p); skip_lines(p)) {
        struct node *pipeline = add_child(p, ret, NODE_PIPELINE);

        if (!read_pipeline(p, pipeline))
            return false;
        pipeline->joint = take(p, "&&") ? "&&" : take(p, "||") ? "||" : ";";
        needs_more = *pipeline->joint != ';';
        if (!needs_more && *p->at == '&')
            return parser_reject(p, 1, "a job in the background");
        if (!needs_more && !ends_list(p) && !take(p, ";") && *p->at != '\n')
            return lacks(p, "`;`");
    }
    return true;
}

bool parse_list(struct parser *p, struct node *ret)
{
    bool was_read = parser_enter(p) && read_list(p, ret);

    p->depth--;
    return was_read;
}

const char *script_parse(struct arena *a, const char *text, struct script *ret)
{
    struct buf plain = {a};

    *ret = (struct script){0};
    text = text_after_bom(text);
    for (const char *at = text + strspn(text, " \t\r\n"); *at; at++) {
        if (text_starts(at, "\r\n"))
            continue;
        if (iscntrl((unsigned char)*at) && !strchr("\t\n", *at))
            return arena_printf(a, "it has the control character 0x%02x", *at);
        buf_char(&plain, *at);
    }
    struct parser p = {a, buf_text(&plain), ret};
    if (parse_list(&p, &ret->body) && *p.at)
        parser_reject(&p, MAX(text_name_length(p.at), 1), "out of place");
    if (!p.fault && p.document.line_end)
        return "a here-document begins within a word";
    return p.fault || ret->body.children.count ? p.fault : "it has no command";
}
