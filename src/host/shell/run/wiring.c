#include "host/shell/run/wiring.h"

#include "base/formats/path.h"
#include "host/shell/table.h"

/* A longer log is not brought here only to pick whole lines from it. Those are masked afterwards. */
#define PICKED_LOG_BYTES ((int64_t)(16 * MIB))
/* With the rest of a short file in sight, its checksum would confirm a guess at a masked value. */
#define DIGESTED_BYTES ((int64_t)(64 * KIB))
#define CHAIN_LIMIT 8          /* each script of a long stream has a connection of its own */
#define NAMES_BYTES (32 * KIB) /* on one command line */

struct wirer {
    struct call *call;
    const struct line *line;
    const struct handling *stages;
    struct secrets *secrets;
};

#define EACH_FILE(file, handling) \
    for (const struct path_read *its_read = (handling)->reads; \
         its_read && its_read < (handling)->reads + (handling)->read_count; its_read++) \
        for (const struct read_file *file = its_read->files.items; \
             is_opened(its_read) && file && file < its_read->files.items + its_read->files.count; file++) \
            if (!file->is_link || its_read->follows_links)

/* gzip tries other names only for a file that is missing. */
static bool is_opened(const struct path_read *read)
{
    const struct path_read *named = read;

    while (!named->spelt)
        named--;
    return named == read || !named->files.count;
}

static bool shows_files(const struct handling *h)
{
    return h->read_count && !h->reads->unseen;
}

/* Whether one stream can stand in for all its files. */
static bool takes_stream(const struct handling *h)
{
    bool has_one = h->operands.count == 1 && !h->reads->deep;

    return !h->keeps_files && (has_one ? h->manners & (MANNER_FILTERS | MANNER_JOINS | MANNER_SEARCHES)
                                       : (h->manners & MANNER_JOINS) && !h->names_files);
}

/* A log or the arguments of a process can be made to hold a guess. */
static bool compares_with_guess(const struct handling *h)
{
    bool steady = true;

    for (size_t i = 0; i < h->read_count; i++)
        steady &= h->reads[i].files.count || !path_covered_by(h->reads[i].path, WORDS("/proc", "/dev"));
    EACH_FILE(file, h)
    steady &= !is_running_text(file);
    return (h->manners & MANNER_COMPARES) && !steady;
}

static bool wants_masked(const struct wirer *w, const struct handling *h, const struct read_file *file)
{
    bool picks_from_log = is_running_text(file) && !h->reshapes && !h->may_guess;

    switch (secrets_content(w->secrets, file)) {
    case CONTENT_CLEAN:
        return false;
    case CONTENT_MASKED:
    case CONTENT_SECRET:
        return !picks_from_log || takes_stream(h) || ((h->manners & MANNER_SEARCHES) && !h->keeps_files);
    case CONTENT_PACKED:
        return (h->manners & MANNER_SEARCHES) && (h->manners & MANNER_UNPACKS) && !picks_from_log;
    case CONTENT_BINARY:
        if (!is_running_text(file) || !(takes_stream(h) || (h->manners & MANNER_SEARCHES)))
            return false;
        break;
    case CONTENT_UNSEARCHED:
        break;
    }
    return !picks_from_log || (takes_stream(h) && file->size <= PICKED_LOG_BYTES);
}

static const struct read_file *first_to_mask(const struct wirer *w, const struct handling *h)
{
    if (shows_files(h) && (h->inspects || compares_with_guess(h)))
        EACH_FILE(file, h)
    if (wants_masked(w, h, file))
        return file;
    return NULL;
}

/* A file that will be masked whatever it holds needs no search. */
static bool needs_search(const struct wirer *w, const struct handling *h, const struct read_file *file)
{
    if (!shows_files(h))
        return (h->manners & MANNER_DIGESTS) && file->size <= DIGESTED_BYTES && !is_running_text(file) &&
               path_covered_by(file->real, w->call->config->readable);
    return !(is_running_text(file) && h->inspects && takes_stream(h) && wants_masked(w, h, file));
}

static bool refuse(const struct wirer *w, const struct read_file *file, const char *what, const char *next)
{
    enum content content = secrets_content(w->secrets, file);

    return deny(w->call->w, "files.secret", "%s %s a password or a key, and this command %s." NEXT "%s",
                file->path, content == CONTENT_SECRET ? "holds" : "may hold", what, next);
}

/* Masked text that is then cut up or encoded no longer shows where its masks are, and might be taken for the
 * file. */
static bool check_reshaped(const struct wirer *w, const struct handling *h, bool is_reshaped)
{
    EACH_FILE(file, h)
    {
        enum content content = secrets_content(w->secrets, file);
        bool is_secret_setting = content == CONTENT_SECRET && !is_running_text(file);

        if (is_secret_setting && (h->manners & MANNER_DIGESTS))
            return refuse(w, file, "could confirm a guess at it",
                          "Compare the file with diff, or read it with file_read.");
        if (is_secret_setting && shows_files(h) && is_reshaped)
            return refuse(w, file, "could print it in a form that is not masked",
                          "Read it with file_read, or with cat, grep, head or tail alone: they show it with "
                          "the secret masked.");
        if (content == CONTENT_PACKED && shows_files(h) && is_reshaped && !(h->manners & MANNER_UNPACKS))
            return refuse(w, file, "could print it compressed", "Open it with zcat or zgrep.");
    }
    return true;
}

static struct masking masking_after(const struct wirer *w, const struct handling *h)
{
    struct masking masking = {.has_fragments = h->manners & (MANNER_CONFIDES | MANNER_UNPACKS)};

    if (shows_files(h))
        EACH_FILE(file, h)
        {
            enum content content = secrets_content(w->secrets, file);

            masking.has_fragments |= is_running_text(file) || content == CONTENT_UNSEARCHED;
            if (content != CONTENT_CLEAN)
                masking.excerpts = &w->secrets->excerpts;
        }
    return masking;
}

static const char *script_of(const struct wirer *w, const struct stage *stages, size_t count)
{
    struct line part = {w->line->folder, .pipefail = w->line->pipefail};

    for (size_t i = 0; i < count; i++) {
        struct stage *stage = PUSH(w->call->arena, &part);

        *stage = stages[i];
        stage->joint = i + 1 < count ? stage->joint : NULL;
    }
    return line_rebuild(w->call->arena, &part);
}

static bool redirects(const struct stage *stage, const char *const forms[])
{
    return ANY(redirection, &stage->redirections, text_matches_any(*redirection, forms));
}

/* Its complaints repeat the caller's words, where a mask would confirm a guess. So they get only the usual
 * ones. */
static struct segment segment_of(const struct wirer *w, const struct stage *stages, size_t count,
                                 struct masking out)
{
    struct masking err = {redirects(&stages[count - 1], WORDS("*>&2")) ? out.excerpts : NULL,
                          out.has_fragments};

    return (struct segment){script_of(w, stages, count), out, err};
}

static void add_words(struct arena *a, struct stage *stage, const char *const words[])
{
    for (; *words; words++)
        *PUSH(a, &stage->words) = (struct word){*words};
}

/* With the stage's wrappers, such as sudo, and nothing after them. */
static struct stage wrappers_of(struct arena *a, const struct stage *stage, const struct handling *h)
{
    struct stage made = *stage;

    made.words = (struct phrase){0};
    made.redirections = (struct words){0};
    EACH (redirection, &stage->redirections)
        if (!strchr(*redirection, '<'))
            words_add(a, &made.redirections, *redirection);
    for (size_t i = 0; i < h->program; i++)
        *PUSH(a, &made.words) = stage->words.items[i];
    return made;
}

/* `start` takes the place of the program's name. */
static struct stage without_files(struct arena *a, const struct stage *stage, const struct handling *h,
                                  const char *const start[])
{
    struct stage made = wrappers_of(a, stage, h);

    add_words(a, &made, start);
    for (size_t i = h->program + 1, next = 0; i < stage->words.count; i++)
        if (next < h->operands.count && h->operands.items[next] == i)
            next++;
        else
            *PUSH(a, &made.words) = stage->words.items[i];
    return made;
}

static void add_opener(struct arena *a, struct stage *feeder, const struct handling *h,
                       const struct words *files)
{
    const char *name = words_argv(a, files)[0];
    const char *unpacker = text_ends(name, ".xz")    ? "xz"
                           : text_ends(name, ".bz2") ? "bzip2"
                           : text_ends(name, ".zst") ? "zstd"
                                                     : "gzip";

    if ((h->manners & MANNER_SEARCHES) && (h->manners & MANNER_UNPACKS))
        add_words(a, feeder, WORDS(unpacker, "-cdfq", "--"));
    else /* Unlike cat, grep ends a last line that lacks its line break. */
        add_words(a, feeder, files->count > 1 ? WORDS("grep", "-ah", "-e", "", "--") : WORDS("cat", "--"));
    add_words(a, feeder, words_argv(a, files));
}

static struct segment feeder_of(const struct wirer *w, size_t at, const struct words *files)
{
    struct arena *a = w->call->arena;
    const struct stage *stage = &w->line->items[at];
    struct stage feeder = wrappers_of(a, stage, &w->stages[at]);

    feeder.redirections =
        words_of(a, redirects(stage, WORDS("2>*/dev/null", ">/dev/null 2>&1")) ? WORDS("2>/dev/null") : NULL);
    add_opener(a, &feeder, &w->stages[at], files);
    /* For grep, 1 means only that the files are empty. */
    const char *script =
        arena_printf(a, "%s || [ $? = %d ] || exit 2", script_of(w, &feeder, 1), files->count > 1);
    return (struct segment){script, masking_after(w, &w->stages[at]),
                            .lends_status = !text_is(stage->joint, "|")};
}

static const char *name_for_search(struct arena *a, const struct path_read *read, const struct read_file *file)
{
    const char *below = file->path + strlen(read->path);
    const char *name = *read->spelt ? arena_printf(a, "%s%s", read->spelt, below) : below + (*below == '/');

    return *name == '-' ? path_join(a, ".", name) : name;
}

struct search_parts {
    const struct wirer *wirer;
    size_t at;
    struct pipeline *pipeline;
    struct words waiting; /* files that grep may open itself */
    size_t waiting_bytes;
};

static bool prints_names(const struct handling *h)
{
    return h->operands.count != 1 ||
           (h->reads->deep &&
            !(h->reads->files.count == 1 && text_is(h->reads->files.items->path, h->reads->path)));
}

static void search_waiting(struct search_parts *s)
{
    struct arena *a = s->wirer->call->arena;
    const struct stage *stage = &s->wirer->line->items[s->at];
    const struct handling *h = &s->wirer->stages[s->at];

    if (!s->waiting.count)
        return;
    struct stage search = without_files(a, stage, h, WORDS(stage->words.items[h->program].text, "-H"));
    add_words(a, &search, words_argv(a, &s->waiting));
    struct chain *chain = PUSH(a, &s->pipeline->sources);
    *PUSH(a, chain) = segment_of(s->wirer, &search, 1, masking_after(s->wirer, h));
    s->waiting = (struct words){0};
    s->waiting_bytes = 0;
}

static void search_later(struct search_parts *s, const char *name)
{
    words_add(s->wirer->call->arena, &s->waiting, name);
    if ((s->waiting_bytes += strlen(name) + 3) > NAMES_BYTES)
        search_waiting(s);
}

static struct stage search_of_input(struct arena *a, const struct stage *stage, const struct handling *h,
                                    const char *name)
{
    const char *program = stage->words.items[h->program].text;
    struct words start = words_of(a, WORDS(h->manners & MANNER_UNPACKS ? "grep" : program));

    if ((h->manners & MANNER_UNPACKS) && text_matches(program, "*z[ef]grep"))
        words_add(a, &start, text_ends(program, "egrep") ? "-E" : "-F");
    if (prints_names(h))
        words_add(a, &start, "-H");
    /* Only where it is needed, since BusyBox lacks it. */
    if (prints_names(h) || h->names_files)
        words_addf(a, &start, "--label=%s", name);
    struct stage search = without_files(a, stage, h, words_argv(a, &start));
    add_words(a, &search, WORDS("-"));
    return search;
}

static void search_masked(struct search_parts *s, const char *name)
{
    struct arena *a = s->wirer->call->arena;
    struct stage search = search_of_input(a, &s->wirer->line->items[s->at], &s->wirer->stages[s->at], name);
    struct words files = words_of(a, WORDS(name));

    search_waiting(s);
    struct chain *chain = PUSH(a, &s->pipeline->sources);
    *PUSH(a, chain) = feeder_of(s->wirer, s->at, &files);
    *PUSH(a, chain) = segment_of(s->wirer, &search, 1, (struct masking){0});
}

/* grep treats each file by itself, so it can be run for each that must be masked, and for the rest between
 * them. */
static bool split_search(const struct wirer *w, size_t at, struct pipeline *pipeline)
{
    const struct handling *h = &w->stages[at];
    struct search_parts s = {w, at, pipeline};

    for (const struct path_read *read = h->reads; read < h->reads + h->read_count; read++) {
        if (!read->spelt && read->files.count && is_opened(read))
            return refuse(w, read->files.items, "would open it under another name", "Give its whole name.");
        words_extend(w->call->arena, &pipeline->passed_over, &read->secrets);
        if (read->spelt && !read->files.count && !read->has_passed_over)
            search_later(&s, read->spelt);
        EACH (file, &read->files) {
            if (!read->spelt || (file->is_link && !read->follows_links))
                continue;
            if (wants_masked(w, h, file))
                search_masked(&s, name_for_search(w->call->arena, read, file));
            else
                search_later(&s, name_for_search(w->call->arena, read, file));
        }
    }
    search_waiting(&s);
    return true;
}

/* Only the first stage of a pipeline gets this far. Adds it to `open`, unless it has become the pipeline's
 * sources. */
static bool give_masked(const struct wirer *w, size_t at, struct pipeline *pipeline, struct line *open)
{
    struct arena *a = w->call->arena;
    const struct stage *stage = &w->line->items[at];
    const struct handling *h = &w->stages[at];
    struct words files = {0};

    if ((h->manners & MANNER_SEARCHES) && (!takes_stream(h) || !h->reads->files.count))
        return split_search(w, at, pipeline);
    EACH (operand, &h->operands)
        words_add(a, &files, stage->words.items[*operand].text);
    *PUSH(a, &pipeline->chain) = feeder_of(w, at, &files);
    *PUSH(a, open) = h->manners & MANNER_SEARCHES
                         ? search_of_input(a, stage, h, files.items[0])
                         : without_files(a, stage, h, WORDS(stage->words.items[h->program].text));
    return true;
}

static bool passes_over(const struct handling *h)
{
    for (size_t i = 0; i < h->read_count; i++)
        if (h->reads[i].has_passed_over)
            return true;
    return false;
}

static bool wire(const struct wirer *w, size_t from, size_t until, struct pipeline *pipeline)
{
    struct arena *a = w->call->arena;
    struct line open = {0};

    for (size_t at = from; at < until; at++) {
        const struct handling *h = &w->stages[at];
        const struct read_file *file = first_to_mask(w, h);
        struct masking masking = file || passes_over(h) ? (struct masking){0} : masking_after(w, h);

        if (file && (h->keeps_files || !(takes_stream(h) || (h->manners & MANNER_SEARCHES))))
            return refuse(w, file, "cannot be given the file with that masked",
                          "Search it with grep, or pipe it in with cat.");
        pipeline->is_narrowed |= passes_over(h);
        if (!file && !passes_over(h))
            *PUSH(a, &open) = w->line->items[at];
        else if (!give_masked(w, at, pipeline, &open))
            return false;
        if (open.count && (masking.excerpts || masking.has_fragments || at + 1 == until)) {
            *PUSH(a, &pipeline->chain) = segment_of(w, open.items, open.count, masking);
            open = (struct line){0};
        }
        pipeline->changes |= h->by_admin;
        pipeline->reshapes |= h->reshapes && (file || at > from);
    }
    pipeline->as_written =
        segment_of(w, w->line->items + from, until - from, (struct masking){&w->secrets->excerpts, true});
    pipeline->pipefail = w->line->pipefail;
    pipeline->joint = w->line->items[until - 1].joint;
    return pipeline->chain.count <= CHAIN_LIMIT ||
           fail(w->call->w, ERR_INVALID_ARGUMENT,
                "The pipeline has too many stages that can print secrets." NEXT "Run them one by one.");
}

static bool is_plain(const struct pipeline *pipeline)
{
    return !pipeline->sources.count && !pipeline->is_narrowed && pipeline->chain.count == 1 &&
           !pipeline->chain.items->out.excerpts;
}

/* One script needs one round trip. */
static void join_if_plain(struct arena *a, const char *script, struct masking masking, struct wiring *wiring)
{
    struct pipeline whole = {0};

    EACH (pipeline, wiring) {
        if (!is_plain(pipeline))
            return;
        masking.has_fragments |= pipeline->chain.items->out.has_fragments;
        whole.changes |= pipeline->changes;
    }
    *PUSH(a, &whole.chain) = (struct segment){script, masking, masking};
    *wiring = (struct wiring){0};
    *PUSH(a, wiring) = whole;
}

static size_t pipeline_end(const struct line *line, size_t at)
{
    while (at + 1 < line->count && text_is(line->items[at].joint, "|"))
        at++;
    return at + 1;
}

static bool search_and_check(const struct wirer *w, const struct file_view *file_view, bool is_listed)
{
    struct read_files files = {0};

    for (const struct handling *h = w->stages; h < w->stages + w->line->count; h++)
        EACH_FILE(file, h)
    if (needs_search(w, h, file) || (!is_listed && shows_files(h)))
        *PUSH(w->call->arena, &files) = file;
    if (!secrets_search(w->call, file_view, &files, w->secrets))
        return false;
    bool is_reshaped = false;
    for (size_t at = w->line->count; at--;) {
        is_reshaped = w->stages[at].reshapes || (is_reshaped && text_is(w->line->items[at].joint, "|"));
        if (!check_reshaped(w, &w->stages[at], is_reshaped))
            return false;
    }
    return true;
}

bool wiring_make(struct call *c, const struct file_view *file_view, const struct line *line,
                 const struct findings *findings, const char *script, struct wiring *ret)
{
    struct wirer w = {c, line, findings->stages, NEW(c->arena, struct secrets)};

    *ret = (struct wiring){0};
    if (findings->stages && !search_and_check(&w, file_view, !findings->fault))
        return false;
    /* What a person approved runs as it is written. */
    if (findings->fault || !findings->stages) {
        join_if_plain(c->arena, script, (struct masking){&w.secrets->excerpts, true}, ret);
        ret->items->changes = true;
        return true;
    }
    for (size_t from = 0, until; from < line->count; from = until)
        if (!wire(&w, from, until = pipeline_end(line, from), PUSH(c->arena, ret)))
            return false;
    join_if_plain(c->arena, script, (struct masking){0}, ret);
    return true;
}
