#include "cli/cli.h"
#include "toolsets/linux/linux.h"

static const struct toolset *const toolsets[] = {
    &linux_toolset,
    NULL,
};

int main(int argc, char **argv)
{
    return cli_main(argc, argv, toolsets);
}
