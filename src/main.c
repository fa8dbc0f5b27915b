#include "cli/cli.h"
#include "toolsets/builtin/builtin.h"
#include "toolsets/cloud/cloud.h"
#include "toolsets/linux/linux.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/roles/roles.h"
#include "toolsets/storage/storage.h"

static const struct toolset *const toolsets[] = {
    &linux_toolset, &storage_toolset, &proxmox_toolset, &cloud_toolset, &roles_toolset, &builtin_toolset, NULL,
};

int main(int argc, char **argv)
{
    return cli_main(argc, argv, toolsets);
}
