/* $(( )): whole numbers, with the operators that compute and compare. A variable must hold a number. */
#include "host/shell/script/shell.h"

#define DEPTH_LIMIT 32

struct sum {
    struct shell *shell;
    const char *text, *at;
    int depth;
    bool is_idle; /* the result is settled, as after 0 && */
};

/* Each before those that it starts with. */
static const struct operation {
    const char *sign;
    int rank;
} operations[] = {{"||", 1}, {"&&", 2}, {"==", 3}, {"!=", 3}, {"<=", 4}, {">=", 4}, {"<", 4},
                  {">", 4},  {"+", 5},  {"-", 5},  {"*", 6},  {"/", 6},  {"%", 6}};

static bool read_sum(struct sum *s, int least_rank, int64_t *ret);

static char next(struct sum *s)
{
    return *(s->at += strspn(s->at, " \t\n"));
}

/* Beforehand the fault is in what was typed, and later in a value. */
static bool fail_sum(struct sum *s)
{
    return s->shell->foresees
               ? shell_refuse(s->shell, "`%.60s` is more than a sum or a comparison of whole numbers", s->text)
               : shell_error(s->shell, "%.60s: not a sum of whole numbers", s->text);
}

static bool read_number(struct sum *s, const char *text, int64_t *ret)
{
    char *end;

    errno = 0;
    *ret = strtoll(text, &end, 0);
    return (!errno && !end[strspn(end, " \t")]) || fail_sum(s);
}

static bool read_name(struct sum *s, int64_t *ret)
{
    const char *name = arena_strndup(s->shell->arena, s->at, text_name_length(s->at));
    struct variable variable;

    s->at += strlen(name);
    if (!*name)
        return fail_sum(s);
    if (isdigit((unsigned char)*name))
        return read_number(s, name, ret);
    if (!variable_get(s->shell, name, &variable))
        return false;
    if (!variable.name)
        return s->shell->foresees ? shell_refuse(s->shell, "`%s` is not set by the script", name) : fail_sum(s);
    return s->shell->foresees || !variable.values.count || read_number(s, variable.values.items[0], ret);
}

static bool read_operand(struct sum *s, int64_t *ret)
{
    char sign = next(s);

    *ret = 0;
    if (!sign || !strchr("(-+!", sign))
        return read_name(s, ret);
    if (++s->depth > DEPTH_LIMIT || (strchr("+-", sign) && s->at[1] == sign))
        return fail_sum(s);
    s->at++;
    if (!(sign == '(' ? read_sum(s, 1, ret) : read_operand(s, ret)))
        return false;
    if (sign == '(' && next(s) != ')')
        return fail_sum(s);
    s->at += sign == '(';
    s->depth--;
    *ret = sign == '-' ? (int64_t)(0 - (uint64_t)*ret) : sign == '!' ? !*ret : *ret;
    return true;
}

/* Like a shell's, it wraps around. */
static int64_t compute(const char *sign, int64_t left, int64_t right)
{
    switch (*sign) {
    case '|':
        return left || right;
    case '&':
        return left && right;
    case '=':
        return left == right;
    case '!':
        return left != right;
    case '<':
        return left < right || (sign[1] && left == right);
    case '>':
        return left > right || (sign[1] && left == right);
    case '+':
        return (int64_t)((uint64_t)left + (uint64_t)right);
    case '-':
        return (int64_t)((uint64_t)left - (uint64_t)right);
    case '*':
        return (int64_t)((uint64_t)left * (uint64_t)right);
    case '/':
        return right == -1 || !right ? (int64_t)((uint64_t)left * (uint64_t)right) : left / right;
    default:
        return right == -1 || !right ? 0 : left % right;
    }
}

static const struct operation *next_operation(struct sum *s)
{
    next(s);
    for (size_t i = 0; i < COUNT(operations); i++)
        if (text_starts(s->at, operations[i].sign))
            return &operations[i];
    return NULL;
}

static bool read_sum(struct sum *s, int least_rank, int64_t *ret)
{
    if (!read_operand(s, ret))
        return false;
    for (const struct operation *one; (one = next_operation(s)) && one->rank >= least_rank;) {
        bool was_idle = s->is_idle;
        int64_t right;

        s->at += strlen(one->sign);
        s->is_idle |= *one->sign == (*ret ? '|' : '&');
        if (!read_sum(s, one->rank + 1, &right))
            return false;
        s->is_idle = was_idle;
        if (!right && !was_idle && strchr("/%", *one->sign) && !shell_error(s->shell, "division by 0"))
            return false;
        *ret = compute(one->sign, *ret, right);
    }
    return true;
}

bool arithmetic_evaluate(struct shell *sh, const char *sum, int64_t *ret)
{
    struct sum s = {sh, sum, sum};

    *ret = 0;
    return !next(&s) || (read_sum(&s, 1, ret) && (!next(&s) || fail_sum(&s)));
}
