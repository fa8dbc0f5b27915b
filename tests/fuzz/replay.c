/* Runs a target on files, without libFuzzer. */
#include "fuzz.h"

#include "base/system/fs.h"

int main(int argc, char **argv)
{
    LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        SCOPED(arena_done) struct arena a = {0};
        struct bytes input;

        fprintf(stderr, "%s\n", argv[i]);
        MUST(fs_read(&a, argv[i], 64 * MIB, &input) == 0);
        LLVMFuzzerTestOneInput((const uint8_t *)input.data, input.length);
    }
    return 0;
}
