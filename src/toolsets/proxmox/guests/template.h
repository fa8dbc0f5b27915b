/* Turning a guest into a template: the steps of update_guest with `template`. */
#pragma once

#include "toolsets/proxmox/guests/change.h"

bool template_plan(struct subject *s);
bool template_run(struct subject *s);
bool template_verify(struct subject *s);
