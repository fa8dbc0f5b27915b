/* The gate as an OAuth resource server: it checks JWTs that an issuer made for it. */
#pragma once

#include "config/config.h"
#include "store/tokens.h"

#define OAUTH_METADATA_PATH "/.well-known/oauth-protected-resource"

struct oauth;

/* From the config's `oauth` map. It lives in the work's arena, and contacts nobody yet. NULL on failure. */
struct oauth *oauth_new(struct work *w, const json_t *settings, const char *origin);
/* RFC 9728 */
json_t *oauth_metadata(struct arena *a, const struct oauth *oauth);
/* The least scope that gives the role. NULL when there is none, as when roles come from another claim. */
const char *oauth_scope_for(struct arena *a, const struct oauth *oauth, enum role role);
/* The one that a client asks for when it signs in. */
const char *oauth_first_scope(struct arena *a, const struct oauth *oauth);
/*
 * Denies by the rule "credential" a JWT that is not good, and by "role" one that has no role. A JWT is never an
 * approver: whoever signs in from an MCP client hands that very JWT to the model's side.
 */
bool oauth_verify(struct work *w, struct oauth *oauth, const char *jwt, struct token *ret);
