#include "unit.h"

#include "base/formats/path.h"
#include "base/memory.h"
#include "base/memory_cap.h"
#include "base/system/fs.h"

#include <fcntl.h>
#include <pthread.h>

#define CAP ((int64_t)(48 * MIB))

struct trial {
    struct work w;
    size_t wanted, got;
    int fd;
    pthread_mutex_t mutex;
    bool stopped_within, went_on;
};

static bool take(void *context)
{
    struct trial *t = context;

    for (t->got = 0; t->got < t->wanted; t->got += 16 * KIB)
        arena_alloc(t->w.arena, 16 * KIB);
    return true;
}

static bool bound(struct trial *t, bool (*step)(void *))
{
    bool exceeded, done = memory_bound(&t->w, step, t, &exceeded);

    assert_int_equal(exceeded, !done);
    return done;
}

static bool grow_json_beside_a_file(void *context)
{
    SCOPED(arena_done) struct arena scratch = {0};
    SCOPED(fd_done) int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    struct trial *t = context;
    json_t *rows = new_array(&scratch);

    t->fd = fd;
    for (int i = 0; i < 1000000; i++)
        put_int(push_object(rows), "at", i);
    return true;
}

TEST(a_step_beyond_its_bound_is_unwound_and_leaves_nothing_open)
{
    struct trial t = {{a}};

    assert_false(bound(&t, grow_json_beside_a_file));
    assert_int_equal(t.w.failure.code, ERR_FAILED);
    assert_non_null(strstr(t.w.failure.message, "16.0 MiB of memory"));
    assert_int_equal(fcntl(t.fd, F_GETFD), -1);
}

static bool take_under_a_mutex(void *context)
{
    struct trial *t = context;

    pthread_mutex_lock(&t->mutex);
    take(t);
    t->stopped_within = work_stopped(&t->w);
    pthread_mutex_unlock(&t->mutex);
    arena_alloc(t->w.arena, MIB);
    return t->went_on = true;
}

TEST(no_stack_is_unwound_past_a_mutex)
{
    struct trial t = {{a}, 20 * MIB, .mutex = PTHREAD_MUTEX_INITIALIZER};

    assert_false(bound(&t, take_under_a_mutex));
    assert_true(t.got == t.wanted && t.stopped_within && !t.went_on);
    assert_int_equal(pthread_mutex_destroy(&t.mutex), 0);
}

static bool read_without_end(void *context)
{
    NO_UNWINDING;
    struct trial *t = context;
    struct bytes text;

    assert_int_equal(fs_read(t->w.arena, "/dev/zero", 100 * MIB, &text), -ENOMEM);
    return true;
}

TEST(input_is_refused_where_nothing_may_be_unwound_and_the_step_fails_whatever_it_says)
{
    assert_false(bound(&(struct trial){{a}}, read_without_end));
}

TEST(json_that_would_not_fit_is_not_parsed)
{
    struct buf text = {a};
    const char *why;

    buf_add(&text, "[{}");
    for (int i = 0; i < 100000; i++)
        buf_add(&text, ",{}");
    buf_add(&text, "]");
    assert_null(json_parse(a, buf_bytes(&text), &why));
    assert_non_null(strstr(why, "memory"));
}

TEST(of_large_calls_one_goes_on_and_so_do_small_ones_and_changes)
{
    struct arena arenas[4] = {0};
    struct trial first = {{&arenas[0]}, 14 * MIB}, second = {{&arenas[1]}, 14 * MIB},
                 small = {{&arenas[2]}, MIB}, change = {{&arenas[3]}, 40 * MIB};

    assert_true(bound(&first, take));
    assert_false(bound(&second, take));
    assert_int_equal(second.w.failure.code, ERR_UNAVAILABLE);
    assert_true(bound(&small, take));
    assert_true(memory_count(&change.w, take, &change));
    for (size_t i = 0; i < COUNT(arenas); i++)
        arena_done(&arenas[i]);
    assert_true(bound(&(struct trial){{a}, 14 * MIB}, take));
}

static int64_t cap_with(struct arena *a, const char *const files[])
{
    char *root = mkdtemp(arena_strdup(a, "/tmp/memory-XXXXXX"));

    for (; *files; files += 2) {
        const char *file = path_join(a, root, files[0]);

        fs_make_folders(a, path_parent(a, file), 0700);
        fs_replace(a, file, bytes_of(files[1]), 0600);
    }
    int64_t bytes = memory_cap_find(root).bytes;
    fs_remove_tree(root);
    return bytes;
}

TEST(the_least_limit_of_a_cgroup_and_those_above_it_is_the_cap)
{
    assert_int_equal(cap_with(a, WORDS("proc/self/cgroup", "0::/a.slice/b.service\n",
                                       "sys/fs/cgroup/a.slice/b.service/memory.max", "max\n",
                                       "sys/fs/cgroup/a.slice/memory.max", "268435456\n")),
                     256 * MIB);
    assert_int_equal(cap_with(a, WORDS("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/ab\n0::/\n",
                                       "sys/fs/cgroup/memory/memory.limit_in_bytes", "134217728\n")),
                     128 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_beyond_its_bound_is_unwound_and_leaves_nothing_open),
        cmocka_unit_test(no_stack_is_unwound_past_a_mutex),
        cmocka_unit_test(input_is_refused_where_nothing_may_be_unwound_and_the_step_fails_whatever_it_says),
        cmocka_unit_test(json_that_would_not_fit_is_not_parsed),
        cmocka_unit_test(of_large_calls_one_goes_on_and_so_do_small_ones_and_changes),
        cmocka_unit_test(the_least_limit_of_a_cgroup_and_those_above_it_is_the_cap),
    };

    memory_set_up();
    memory_limit_to(CAP);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
