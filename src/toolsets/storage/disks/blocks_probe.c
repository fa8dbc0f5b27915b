/* What only the devices themselves can tell: what is written on them, and whether the kernel has claimed them.
 */
#include "base/formats/path.h"
#include "toolsets/storage/disks/blocks.h"

/*
 * wipefs without --all only lists. It stops at the first device that it cannot open, so then each is asked
 * alone, and it takes a read error for a blank disk, so that is tested apart. A shell cannot open with O_EXCL.
 * Another probe may hold a device for a moment, so a busy one is tried twice. A virtual machine writes to a
 * device without claiming it, which shows only among the open files; these are listed twice for the same
 * reason.
 */
static const char probe_script[] =
    "list() { timeout 15 wipefs --noheadings --parsable --output DEVICE,TYPE,UUID,LABEL \"$@\" 2>&1; }\n"
    "if found=$(list \"$@\"); then printf '%s\\n' \"$found\"; printf 'read %s\\n' \"$@\"\n"
    "else for d; do\n"
    "  if found=$(list \"$d\"); then printf '%s\\nread %s\\n' \"$found\" \"$d\"\n"
    "  else printf 'error %s %s\\n' \"$d\" \"${found##*: }\"; fi\n"
    "done; fi\n"
    "writers() { find /proc/[0-9]*/fd -maxdepth 1 -lname '/dev/*' -perm -u+w -printf 'open %l "
    "%h\\n' 2>/dev/null; }\n"
    "if open=$(writers | grep -F \"$(printf 'open %s \\n' \"$@\")\"); then sleep 0.5; writers | grep -Fx "
    "\"$open\"; fi\n"
    "if command -v perl >/dev/null; then perl -MFcntl -e '$| = 1;\n"
    "  sub busy { return $! == 16 unless sysopen(F, $_, O_RDONLY | O_EXCL); close F; print \"free $_\\n\"; 0 "
    "}\n"
    "  @busy = grep { busy } @ARGV; select undef, undef, undef, 0.05 if @busy; busy and print \"busy $_\\n\" "
    "for @busy;\n"
    "  sysopen(F, $_, O_RDONLY) && sysread(F, $b, 4096) or print \"error $_ $!\\n\" for @ARGV' \"$@\"\n"
    "else python3 -u -c 'import os, sys, time\n"
    "def busy(d):\n"
    "  try: os.close(os.open(d, os.O_RDONLY | os.O_EXCL)); print(\"free\", d)\n"
    "  except OSError as e: return e.errno == 16\n"
    "held = list(filter(busy, sys.argv[1:])); time.sleep(0.05)\n"
    "for d in filter(busy, held): print(\"busy\", d)\n"
    "for d in sys.argv[1:]:\n"
    "  try: open(d, \"rb\", 0).read(4096)\n"
    "  except OSError as e: print(\"error\", d, e.strerror)' \"$@\"; fi\n";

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
    struct work aside = {w->arena, w->should_stop, w->stop_context};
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
                 &(struct command){words_argv(w->arena, &paths), probe_script, .timeout_ms = 120000}, &said);
    const json_t *found = read_answers(w->arena, said.out.data);
    EACH (block, &asked)
        take_answers(w->arena, found, ran ? "it did not answer" : aside.failure.message, *block);
}
