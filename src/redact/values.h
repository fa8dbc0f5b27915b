/* What stands beside a secret's name is often no secret: a switch, a path, or a reference to one elsewhere. */
#pragma once

#include "redact/names.h"

/* "${DB_PASSWORD}", "{{ vault_x }}", "<your token>", "****", and the mask itself. */
bool is_placeholder(struct bytes value);
/* Whether `value`, without its quotes, is to be masked under a name of this kind. */
bool is_secret_value(struct bytes value, enum name_kind kind);
/* Whether a value without quotes is a piece of a program, such as getenv("X") or self.password. */
bool is_expression(struct bytes value);
