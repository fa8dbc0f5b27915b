#include "config/yaml_data.h"

#include "config/yaml_tree.h"

static json_t *number_of(struct arena *a, const char *text)
{
    struct words parts = text_split(a, text, "_");
    const char *digits = words_join(a, &parts, ""),
               *unsigned_part = digits + (*digits == '-' || *digits == '+');
    char *end;
    double real;

    /* File modes are written like 0644, and are better known by that spelling than as 420. */
    if (*text == '_' || !*unsigned_part || (*unsigned_part == '0' && isdigit((unsigned char)unsigned_part[1])))
        return NULL;
    errno = 0;
    long long whole = strtoll(digits, &end, 0);
    if (!*end && !errno)
        return json_integer(whole);
    return strchr(digits, '.') && !digits[strspn(digits, "0123456789.eE+-")] && text_to_real(digits, &real)
               ? json_real(real)
               : NULL;
}

static json_t *scalar_of(struct arena *a, const struct node *node)
{
    const char *text = node->text;

    if (node->encrypted)
        return json_text("(encrypted)");
    if (node->kind == NODE_NULL)
        return json_null();
    if (node->quoted)
        return json_text(text);
    if (text_in(text, WORDS("true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON")))
        return json_true();
    if (text_in(text, WORDS("false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF")))
        return json_false();
    json_t *number = strchr("0123456789+-.", *text) ? number_of(a, text) : NULL;
    return number ? number : json_text(text);
}

/* A new reference. */
static json_t *value_of(struct arena *a, const struct node *node)
{
    if (node->kind != NODE_LIST && node->kind != NODE_MAP)
        return scalar_of(a, node);
    json_auto_t *all = node->kind == NODE_LIST ? json_array() : json_object();
    EACH (item, node) {
        json_auto_t *value = value_of(a, item);

        if (node->kind == NODE_LIST)
            json_array_append(all, value);
        else
            put(all, item->key, value);
    }
    return json_incref(all);
}

json_t *yaml_data_parse(struct work *w, const char *file, struct bytes text)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work reading = {&scratch};
    struct node root;

    if (yaml_tree_parse(&reading, file, text, YAML_ANSIBLE, &root))
        return keep(w->arena, value_of(&scratch, &root));
    work_fail(w, ERR_PRECONDITION_FAILED, NULL, "%s" NEXT "The admin must correct the file. %s",
              reading.failure.message, reading.failure.hint);
    return NULL;
}
