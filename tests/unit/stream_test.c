#include "unit.h"

#include "../support/permit.h"
#include "base/digest.h"
#include "base/system/fs.h"
#include "transport/shell/stream.h"

#include <signal.h>
#include <sys/mman.h>

static const struct host here = {.name = "local"};

static struct work permitted_work(struct arena *a)
{
    struct config *config = NEW(a, struct config);
    struct work w = {a};

    config->state_dir = scratch_folder(a);
    assert_true(take_permit(&w, store_new(a, config)));
    return w;
}

static int file_of_every_byte(struct arena *a, size_t length)
{
    char *data = arena_alloc(a, length);
    int fd = memfd_create("data", MFD_CLOEXEC);

    for (size_t i = 0; i < length; i++)
        data[i] = (char)(i * 7 + i / 256);
    assert_int_equal(fs_write_fd(fd, (struct bytes){data, length}), 0);
    lseek(fd, 0, SEEK_SET);
    return fd;
}

TEST(every_byte_arrives_both_ways)
{
    static const size_t lengths[] = {0, 1, 64 * KIB, 3 * MIB + 1};

    for (size_t i = 0; i < COUNT(lengths); i++) {
        SCOPED(fd_done) int sent = file_of_every_byte(a, lengths[i]), received = file_of_every_byte(a, 0);
        struct work w = permitted_work(a);
        const char *path = arena_printf(a, "/proc/%d/fd/%d", getpid(), sent), *sum = digest_sha256_fd(a, sent);

        assert_true(stream_from_host(&w, &here, &(struct command){WORDS(path), "cat \"$1\""}, "cat", received));
        lseek(received, 0, SEEK_SET);
        assert_string_equal(digest_sha256_fd(a, received), sum);
        lseek(sent, 0, SEEK_SET);
        assert_true(stream_to_host(&w, &here, &(struct command){WORDS(sum), "[ \"$(sha256sum)\" = \"$1  -\" ]"},
                                   "sha256sum", sent));
    }
}

TEST(no_part_passes_for_the_whole)
{
    SCOPED(fd_done) int data = file_of_every_byte(a, MIB), sink = file_of_every_byte(a, 0);
    struct work w = permitted_work(a);

    signal(SIGPIPE, SIG_IGN);
    assert_false(stream_from_host(&w, &here, &(struct command){.script = "echo half; echo why >&2; exit 3"},
                                  "it", sink));
    assert_non_null(strstr(work_clear_error(&w), "status 3: why"));
    assert_false(stream_from_host(&w, &here, &(struct command){.script = "echo all"}, "it", INT32_MAX));
    assert_non_null(strstr(work_clear_error(&w), "Cannot write"));
    assert_false(stream_to_host(&w, &here, &(struct command){.script = "head -c 10"}, "it", data));
    assert_non_null(strstr(work_clear_error(&w), "before it had read all"));
    assert_false(
        stream_from_host(&w, &here, &(struct command){.script = "sleep 100", .timeout_ms = 50}, "it", sink));
    assert_int_equal(w.failure.code, ERR_TIMEOUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_byte_arrives_both_ways),
                                       cmocka_unit_test(no_part_passes_for_the_whole)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
