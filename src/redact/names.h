/* What a name says about the value that goes with it. */
#pragma once

#include "redact/wording.h"

/* From the weakest sign to the strongest. */
enum name_kind {
    NAME_PLAIN,
    NAME_KEY,      /* often a secret and often not, so only a value that looks random is masked */
    NAME_TOKEN,    /* a secret, but also an everyday word of programs' messages */
    NAME_PASSWORD, /* a secret, even when the value is a plain word */
    NAME_AUTHORIZATION,
    NAME_COOKIE,
};

/* Without a last word or number that only gives the value's form or use: "tls_key" of "tls_key_content". */
struct bytes name_stem(struct bytes name);
enum name_kind name_kind(struct bytes name);
/* Of the last two words of a name that has blanks in it, such as "API key". */
enum name_kind name_kind_after(struct bytes word_before, struct bytes name);
