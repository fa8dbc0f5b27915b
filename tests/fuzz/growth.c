/*
 * Looks for time or memory that grows faster than the input. Each line, word, mark and JSON object of each file
 * is repeated in turn, with a number to tell the copies apart, and what is costly is tried again at a quarter
 * the size.
 */
#include "fuzz.h"

#include "base/system/fs.h"

#include <sys/resource.h>
#include <sys/wait.h>

#define LARGE (400 * KIB)
#define NO_NUMBER SIZE_MAX

struct repeat {
    size_t from, to, number_at;
    const char *between;
};

struct cost {
    double seconds, megabytes;
};

static void run_repeated(struct bytes seed, struct repeat r, size_t size)
{
    struct arena a = {0};
    struct buf input = {&a};
    size_t cut = MIN(r.number_at, r.to);

    buf_append(&input, seed.data, r.from);
    for (size_t copy = 1; input.length < size; copy++) {
        buf_append(&input, seed.data + r.from, cut - r.from);
        if (r.number_at != NO_NUMBER)
            buf_printf(&input, "%zu", copy);
        buf_append(&input, seed.data + cut, r.to - cut);
        buf_add(&input, r.between);
    }
    buf_append(&input, seed.data + r.from, seed.length - r.from);
    LLVMFuzzerTestOneInput((const uint8_t *)input.data, input.length);
}

static struct cost cost_of(struct bytes seed, struct repeat r, size_t size)
{
    struct rusage used = {0};
    int status = 0;
    pid_t child = fork();

    if (child == 0) {
        close(STDERR_FILENO);
        setrlimit(RLIMIT_CPU, &(struct rlimit){10, 10});
        setrlimit(RLIMIT_AS, &(struct rlimit){2048 * MIB, 2048 * MIB});
        run_repeated(seed, r, size);
        _exit(0);
    }
    MUST(child > 0 && wait4(child, &status, 0, &used) == child);
    return (struct cost){status ? 1e3 : (double)used.ru_utime.tv_sec + (double)used.ru_utime.tv_usec / 1e6,
                         (double)used.ru_maxrss / 1024};
}

static bool grows(const char *file, struct bytes seed, struct repeat r)
{
    struct cost large = cost_of(seed, r, LARGE);

    if (large.seconds < 0.15 && large.megabytes < 150)
        return false;
    struct cost small = cost_of(seed, r, LARGE / 4);
    if (large.seconds < 1e3 && large.seconds < 8 * small.seconds && large.megabytes < 8 * small.megabytes)
        return false;
    printf("%s: %.2f s and %.0f MB, then %.2f s and %.0f MB (1000 s: it did not end), for: %.*s\n", file,
           small.seconds, small.megabytes, large.seconds, large.megabytes,
           (int)MIN(strcspn(seed.data + r.from, "\n"), MIN(r.to - r.from, 70)), seed.data + r.from);
    fflush(stdout);
    return true;
}

static size_t word_end(const char *text, size_t at)
{
    while (isalnum((unsigned char)text[at]))
        at++;
    return at;
}

/* The copies differ at the end of one word; the first few are tried. */
static bool part_grows(const char *file, struct bytes seed, struct repeat r)
{
    for (size_t at = r.from, tried = 0; at < r.to && tried < 5; at++)
        if (isalnum((unsigned char)seed.data[at])) {
            r.number_at = at = word_end(seed.data, at);
            tried++;
            if (grows(file, seed, r))
                return true;
        }
    return false;
}

static size_t object_end(struct bytes seed, size_t at)
{
    for (int depth = 0; at < seed.length;) {
        depth += (seed.data[at] == '{') - (seed.data[at] == '}');
        if (at++, !depth)
            break;
    }
    return at;
}

static int count_growths(const char *file, struct bytes seed, bool by_word)
{
    int found = 0;

    for (size_t at = 1; at < seed.length; at++) {
        char before = seed.data[at - 1], here = seed.data[at];
        size_t line_end = MIN(at + strcspn(seed.data + at, "\n") + 1, seed.length);

        if ((at == 1 || before == '\n') && !text_starts(seed.data + at, "@call"))
            found += part_grows(file, seed, (struct repeat){at, line_end, 0, ""});
        if (here == '{' && before == '[')
            found += part_grows(file, seed, (struct repeat){at, object_end(seed, at), 0, ","});
        if (by_word && (at == 1 || !isalnum((unsigned char)before) || !isalnum((unsigned char)here)))
            found += grows(file, seed,
                           (struct repeat){at, MIN(word_end(seed.data, at) + 1, seed.length), NO_NUMBER, ""});
    }
    return found;
}

int main(int argc, char **argv)
{
    SCOPED(arena_done) struct arena a = {0};
    int found = 0;

    LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        struct bytes seed;

        MUST(fs_read(&a, argv[i], MIB, &seed) == 0);
        LLVMFuzzerTestOneInput((const uint8_t *)seed.data, seed.length);
        found += count_growths(argv[i], seed, !strstr(seed.data, "\n@call"));
    }
    return found > 0;
}
