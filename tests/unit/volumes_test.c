/* Sizes, the room of a partition, and mount options. The lab has the real disks. */
#include "unit.h"

#include "base/formats/size.h"
#include "toolsets/linux/space/partitions.h"
#include "toolsets/storage/filesystems/mount_options.h"

TEST(a_size_has_a_unit_and_bounds)
{
    int64_t bytes;

    for (const char *const *text = WORDS("1.5G", "+1536m", "1.5 GiB", "1536MB", "1572864K"); *text; text++) {
        assert_true(size_parse(*text, &bytes));
        assert_int_equal(bytes, 1536 * MIB);
    }
    for (const char *const *text = WORDS("", "5", "G", "-1G", "0M", "1K", "2P", "1e3G", "0x1G", "infG", "1GG", "1G "); *text; text++)
        assert_false(size_parse(*text, &bytes));
}

/* For the partition at 10 MiB, of 10 MiB, on a disk of `disk_mib`. */
static const char *growth(struct arena *a, int number, int64_t disk_mib, const char *table)
{
    struct partition p = partition_read(
        a, arena_printf(a, "disk=/dev/x\nnumber=%d\nfirst=20480\nsectors=20480\ndisk_sectors=%" PRId64 "\n%s", number, disk_mib * 2048, table));
    struct words argv = words_of(a, p.most_bytes > p.bytes ? partition_arguments(a, &p, p.most_bytes) : WORDS(p.limit));

    return words_join(a, &argv, " ");
}

#define DOS "sector_size=512\nlabel: dos\n"
#define GPT "sector_size=512\nlabel: gpt\n"
#define ENTRY(number, start, size, type) "/dev/x" #number " : start=   " #start ", size=   " #size ", type=" #type "\n"

TEST(a_partition_grows_only_into_free_space)
{
    assert_string_equal(growth(a, 1, 100, DOS ENTRY(1, 20480, 20480, 83)), "/dev/x 1 20480 184320");
    assert_string_equal(growth(a, 1, 100, GPT ENTRY(1, 20480, 20480, L) ENTRY(15, 2048, 2048, U)), "/dev/x 1 20480 182272");
    assert_string_equal(growth(a, 1, 100, "sector_size=4096\nlabel: gpt\n" ENTRY(1, 2560, 2560, L)), "/dev/x 1 2560 22784");
    assert_string_equal(growth(a, 1, 100, GPT ENTRY(1, 20480, 20480, L) ENTRY(2, 40960, 2048, S)), "partition 2 follows it");
    assert_string_equal(growth(a, 1, 100, GPT ENTRY(1, 20480, 20480, L) ENTRY(3, 81920, 9, S) ENTRY(2, 61440, 9, S)), "/dev/x 1 20480 40960");
    assert_string_equal(growth(a, 5, 100, DOS ENTRY(2, 18432, 22528, 5) ENTRY(5, 20480, 20480, 8e)), "/dev/x 2 18432 186368 5 20480 184320");
    assert_string_equal(growth(a, 5, 100, DOS ENTRY(2, 18432, 99999, 5) ENTRY(5, 20480, 20480, 8e) ENTRY(6, 81920, 9, 82)), "partition 6 follows it");
    assert_string_equal(growth(a, 1, 3 << 20, DOS ENTRY(1, 20480, 20480, 83)), "/dev/x 1 20480 4294944768");
    assert_string_equal(growth(a, 1, 20, DOS ENTRY(1, 20480, 20480, 83)), "its disk ends there");
    assert_non_null(strstr(growth(a, 1, 100, DOS ENTRY(1, 2048, 20480, 83)), "agrees with the kernel"));
}

TEST(options_overrule_their_like_and_can_be_taken_back)
{
    struct words shown = text_split(a, "ro,relatime,size=8k", ","), wanted = text_split(a, "rw,noexec,size=1G", ","), inverse,
                 merged = mount_options_merged(a, &shown, &wanted);

    assert_string_equal(words_join(a, &merged, ","), "relatime,rw,noexec,size=1G");
    assert_string_equal(mount_option_missing(&shown, &wanted), "rw");
    assert_null(mount_option_missing(&merged, &wanted));
    assert_true(mount_options_inverse(a, &shown, &wanted, &inverse));
    assert_string_equal(words_join(a, &inverse, ","), "ro,exec,size=8k");
    assert_false(mount_options_inverse(a, &shown, (struct words[]){text_split(a, "commit=9", ",")}, &inverse));
    for (const char *const *text = WORDS(",", "ro 0 0", "-f", "rbind", "password=x", "ro,remount", "helper=x", "X-mount.subdir=a"); *text; text++)
        assert_non_null(syntax_mount_options(*text));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_size_has_a_unit_and_bounds),
        cmocka_unit_test(a_partition_grows_only_into_free_space),
        cmocka_unit_test(options_overrule_their_like_and_can_be_taken_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
