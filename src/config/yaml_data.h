/* YAML that others wrote, read as Ansible reads it: version 1.1, with aliases, merge keys and tags. */
#pragma once

#include "base/json.h"
#include "base/work.h"

/* The first document; JSON null when there is none. NULL on failure. A `!vault` value is not given. */
json_t *yaml_data_parse(struct work *w, const char *file, struct bytes text);
