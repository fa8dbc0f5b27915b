/* Sizes, the room of a volume, swap, and mount options. The lab has the real disks. */
#include "made_up.h"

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
    for (const char *const *text =
             WORDS("", "5", "G", "-1G", "0M", "1K", "2P", "1e3G", "0x1G", "infG", "1GG", "1G ");
         *text; text++)
        assert_false(size_parse(*text, &bytes));
}

/* For the partition at 10 MiB, of 10 MiB, on a disk of `disk_mib`. */
static const char *growth(struct arena *a, int number, int64_t disk_mib, const char *table)
{
    struct partition p = partition_read(
        a, arena_printf(a, "disk=/dev/x\nnumber=%d\nfirst=20480\nsectors=20480\ndisk_sectors=%" PRId64 "\n%s",
                        number, disk_mib * 2048, table));
    struct words argv =
        words_of(a, p.most_bytes > p.bytes ? partition_arguments(a, &p, p.most_bytes) : WORDS(p.limit));

    return words_join(a, &argv, " ");
}

#define DOS "sector_size=512\nlabel: dos\n"
#define GPT "sector_size=512\nlabel: gpt\n"
#define ENTRY(number, start, size, type) \
    "/dev/x" #number " : start=   " #start ", size=   " #size ", type=" #type "\n"

TEST(a_partition_grows_only_into_free_space)
{
    assert_string_equal(growth(a, 1, 100, DOS ENTRY(1, 20480, 20480, 83)), "/dev/x 1 20480 184320");
    assert_string_equal(growth(a, 1, 100, GPT ENTRY(1, 20480, 20480, L) ENTRY(15, 2048, 2048, U)),
                        "/dev/x 1 20480 182272");
    assert_string_equal(growth(a, 1, 100, "sector_size=4096\nlabel: gpt\n" ENTRY(1, 2560, 2560, L)),
                        "/dev/x 1 2560 22784");
    assert_string_equal(growth(a, 1, 100, GPT ENTRY(1, 20480, 20480, L) ENTRY(2, 40960, 2048, S)),
                        "partition 2 follows it");
    assert_string_equal(
        growth(a, 1, 100, GPT ENTRY(1, 20480, 20480, L) ENTRY(3, 81920, 9, S) ENTRY(2, 61440, 9, S)),
        "/dev/x 1 20480 40960");
    assert_string_equal(growth(a, 5, 100, DOS ENTRY(2, 18432, 22528, 5) ENTRY(5, 20480, 20480, 8e)),
                        "/dev/x 2 18432 186368 5 20480 184320");
    assert_string_equal(
        growth(a, 5, 100, DOS ENTRY(2, 18432, 99999, 5) ENTRY(5, 20480, 20480, 8e) ENTRY(6, 81920, 9, 82)),
        "partition 6 follows it");
    assert_string_equal(growth(a, 1, 3 << 20, DOS ENTRY(1, 20480, 20480, 83)), "/dev/x 1 20480 4294944768");
    assert_string_equal(growth(a, 1, 20, DOS ENTRY(1, 20480, 20480, 83)), "its disk ends there");
    assert_non_null(strstr(growth(a, 1, 100, DOS ENTRY(1, 2048, 20480, 83)), "agrees with the kernel"));
}

TEST(options_overrule_their_like_and_can_be_taken_back)
{
    struct words shown = text_split(a, "ro,relatime,size=8k", ","),
                 wanted = text_split(a, "rw,noexec,size=1G", ","), inverse,
                 merged = mount_options_merged(a, &shown, &wanted);

    assert_string_equal(words_join(a, &merged, ","), "relatime,rw,noexec,size=1G");
    assert_string_equal(mount_option_missing(&shown, &wanted), "rw");
    assert_null(mount_option_missing(&merged, &wanted));
    assert_true(mount_options_inverse(a, &shown, &wanted, &inverse));
    assert_string_equal(words_join(a, &inverse, ","), "ro,exec,size=8k");
    assert_false(mount_options_inverse(a, &shown, (struct words[]){text_split(a, "commit=9", ",")}, &inverse));
    for (const char *const *text =
             WORDS(",", "ro 0 0", "-f", "rbind", "password=x", "ro,remount", "helper=x", "X-mount.subdir=a");
         *text; text++)
        assert_non_null(syntax_mount_options(*text));
}

/* The plan's changes, or the code of its refusal. */
static const char *planned(struct arena *a, const char *parts, const char *tool, const char *arguments)
{
    const json_t *said = gate_call(a, made_up_gate(a, HOSTS, parts), &model, tool,
                                   quoted(a, arena_printf(a, "{'host': 'web', %s}", arguments)));
    struct words told = {0};

    EACH_ITEM (one, get(get(said, "plan"), "changes"))
        words_addf(a, &told, "%s %s", get_text(one, "resource_type"),
                   get(one, "after") ? get_text(one, "after") : get_text(one, "action"));
    return text_is(outcome_of(a, said), "APPROVAL_REQUIRED") ? words_join(a, &told, "; ") : outcome_of(a, said);
}

/* A filesystem of 1 GiB on a volume of `sectors`, in a group on a whole disk of `disk` bytes that had 2 GiB. */
#define LVM(sectors, free, layout, disk) \
    "@run 0 lvextend\n@run 0 sfdisk --dump\n@run 0 xfs_growfs " \
    "-n\nuid=0\npoint=/srv\ntype=xfs\noptions=rw\ndevice=/dev/dm-0\nmapping=LVM-1\n" \
    "blocks=262144\nblock_size=4096\nsectors=" sectors "\nvolume=vg|srv|id|" free "|4194304|" layout \
    "\nphysical=/dev/sdb|2143289344|" disk "|1048576|1\n"
#define ROOMY LVM("2097152", "1069547520", "linear", "2147483648")

TEST(a_volume_takes_only_the_steps_and_the_room_that_it_needs)
{
    static const char *const cases[][3] = {
        {ROOMY, "512M", "logical_volume 1.5 GiB; filesystem 1.5 GiB"},
        {ROOMY, "all", "logical_volume 2.0 GiB; filesystem 2.0 GiB"},
        {ROOMY, "1G", "PRECONDITION_FAILED"},
        {ROOMY, "-1G", "INVALID_ARGUMENT"},
        {ROOMY "@run 5 lvextend\nno\n", "512M", "PRECONDITION_FAILED"},
        {LVM("2097152", "0", "linear", "2147483648"), "all", "PRECONDITION_FAILED"},
        {LVM("2097152", "0", "linear", "4294967296"), "1G",
         "physical_volume 4.0 GiB; logical_volume 2.0 GiB; filesystem 2.0 GiB"},
        {LVM("4194304", "0", "linear", "2147483648"), "1G", "filesystem 2.0 GiB"},
        {LVM("2097152", "0", "thin", "2147483648"), "9G", "logical_volume 10.0 GiB; filesystem 10.0 GiB"},
        {LVM("2097152", "0", "thin", "2147483648"), "all", "INVALID_ARGUMENT"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(
            planned(a, cases[i][0], "volume_grow", arena_printf(a, "'path': '/srv', 'by': '%s'", cases[i][1])),
            cases[i][2]);
}

/* The partition had 1 GiB at the first look, and has 2 GiB at the second, on a disk of 4 GiB. */
#define GROWN_MEANWHILE(table) \
    "@run 0 xfs_growfs -n\nuid=0\npoint=/srv\ntype=xfs\noptions=rw\ndevice=/dev/x1\n" \
    "blocks=262144\nblock_size=4096\nsectors=2097152\n" \
    "@run 0 sfdisk --dump\ndisk=/dev/x\nnumber=1\nfirst=2048\nsectors=4194304\ndisk_sectors=8388608\n" table

TEST(a_table_that_is_not_understood_is_never_written)
{
    static const char *const cases[][2] = {
        {GROWN_MEANWHILE(DOS ENTRY(1, 2048, 4194304, 83)), "partition 4.0 GiB; filesystem 4.0 GiB"},
        {GROWN_MEANWHILE(DOS ENTRY(1, 4096, 4194304, 83)), "PRECONDITION_FAILED"},
        {GROWN_MEANWHILE("sector_size=512\nlabel: sun\n" ENTRY(1, 2048, 4194304, 83)), "PRECONDITION_FAILED"},
        {GROWN_MEANWHILE("label: dos\n" ENTRY(1, 2048, 4194304, 83)), "PRECONDITION_FAILED"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(planned(a, cases[i][0], "volume_grow", "'path': '/srv'"), cases[i][1]);
}

#define SWAP(facts) \
    "@file /etc/fstab\nLABEL=s none swap sw 0 0\n@file /proc/meminfo\nMemAvailable: 1000 kB\n" \
    "@run 0 blkid\nuid=0\nfilesystem=xfs\nblocks=524288\nblock_size=4096\n" facts
#define IN_USE(kib) \
    SWAP("TYPE=swap\nlisted=LABEL=s\n") "@file /proc/swaps\nFilename\n/dev/sdb partition 9999 " kib " -2\n"

TEST(swap_takes_no_other_data_and_leaves_room)
{
    static const char *const cases[][3] = {
        {SWAP(""), "'value': '1G'", "swap 1.0 GiB, in use; file modify"},
        {SWAP(""), "'value': '2G'", "PRECONDITION_FAILED"},
        {SWAP(""), "'value': '1G', 'name': '/etc/swap'", "PRECONDITION_FAILED"},
        {SWAP(""), "'value': 'off'", "NOT_FOUND"},
        {SWAP(""), "'value': '1'", "INVALID_ARGUMENT"},
        {SWAP("") "@file /swapfile\ndata\n", "'value': '0'", "PRECONDITION_FAILED"},
        {SWAP("TYPE=ext4\n"), "'value': 'on', 'name': '/dev/sdb'", "PRECONDITION_FAILED"},
        {IN_USE("10"), "'value': 'on', 'name': '/dev/sdb'", "ok"},
        {IN_USE("10"), "'value': 'off', 'name': '/dev/sdb'", "swap not in use; file modify"},
        {IN_USE("10"), "'value': '0', 'name': '/dev/sdb'", "PRECONDITION_FAILED"},
        {IN_USE("5000"), "'value': 'off', 'name': '/dev/sdb'", "PRECONDITION_FAILED"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(
            planned(a, cases[i][0], "system_configure", arena_printf(a, "'action': 'swap', %s", cases[i][1])),
            cases[i][2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_size_has_a_unit_and_bounds),
        cmocka_unit_test(a_volume_takes_only_the_steps_and_the_room_that_it_needs),
        cmocka_unit_test(a_table_that_is_not_understood_is_never_written),
        cmocka_unit_test(swap_takes_no_other_data_and_leaves_room),
        cmocka_unit_test(a_partition_grows_only_into_free_space),
        cmocka_unit_test(options_overrule_their_like_and_can_be_taken_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
