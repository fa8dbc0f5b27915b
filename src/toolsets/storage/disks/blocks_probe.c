/* What only the devices can tell: what is written on them, and whether the kernel has claimed them. */
#include "base/formats/path.h"
#include "toolsets/storage/disks/blocks.h"

static void add_signature(struct arena *a, json_t *found, const char *line)
{
    struct words fields = bytes_split(a, bytes_of(line), ',');

    if (fields.count < 2)
        return;
    json_t *signature = push_object(put_array(found, fields.items[0]));
    for (size_t i = 1; i < MIN(fields.count, 4); i++)
        put_text(signature, WORDS("", "type", "uuid", "label")[i], *fields.items[i] ? fields.items[i] : NULL);
}

/* Signatures go under the device's name, and each verdict under "verdict path". */
static json_t *read_answers(struct arena *a, const char *printed)
{
    struct words lines = text_split(a, printed, "\n");
    json_t *found = new_object(a);

    EACH (line, &lines) {
        if (!text_matches_any(*line, WORDS("read /*", "error /*", "free /*", "busy /*", "open /*"))) {
            add_signature(a, found, *line);
            continue;
        }
        size_t length = strcspn(*line, "/");
        length += strcspn(*line + length, " ");
        put_text(found, arena_strndup(a, *line, length), text_trim(a, *line + length));
    }
    return found;
}

static void take_answers(struct arena *a, const json_t *found, const char *trouble, struct block *block)
{
    const char *error = get_text(found, arena_printf(a, "error %s", block->path)),
               *writer = get_text(found, arena_printf(a, "open %s", block->path));

    block->claimed = get(found, arena_printf(a, "busy %s", block->path)) != NULL;
    block->writer = text_int(text_after(writer ? writer : "", "/proc/"));
    block->signatures.count = 0;
    block->signatures.items = NULL;
    EACH_ITEM (one, get(found, path_name(block->path)))
        *PUSH(a, &block->signatures) =
            (struct signature){get_text(one, "type"), get_text(one, "uuid"), get_text(one, "label")};
    if (error || !get(found, arena_printf(a, "read %s", block->path)))
        block->unreadable = error && *error ? error : trouble;
    else if (!block->claimed && !get(found, arena_printf(a, "free %s", block->path)))
        block->unreadable = "the test for a kernel claim failed; it needs perl or python3";
}

void blocks_probe(struct work *w, const struct host *host, const struct block_list *list)
{
    struct work aside = work_beside(w, w->arena);
    struct block_list asked = {0};
    struct words paths = {0};
    struct output said;

    EACH (block, list)
        if (!(*block)->unlisted && (*block)->size_bytes) {
            *PUSH(w->arena, &asked) = *block;
            words_add(w->arena, &paths, (*block)->path);
        }
    if (host->root || !paths.count)
        return;
    bool ran =
        host_run(&aside, host,
                 &(struct command){words_argv(w->arena, &paths), blocks_probe_sh, .timeout_ms = 120000}, &said);
    const json_t *found = read_answers(w->arena, said.out.data);
    EACH (block, &asked)
        take_answers(w->arena, found, ran ? "it did not answer" : aside.failure.message, *block);
}
