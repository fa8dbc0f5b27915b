/* The gate, as a front sees it. */
#pragma once

#include "gate/tool/caller.h"
#include "gate/tool/registry.h"

/* Loads the config, and touches no host or state folder. The gate lives as long as the work's arena. */
struct gate *gate_open(struct work *w, const char *config_file, const struct toolset *const toolsets[]);
/* Every tool that is built in, whatever the config says; for help and the reference. */
struct gate *gate_catalogue(struct arena *a, const struct toolset *const toolsets[]);
/* The keys that the fronts and these toolsets add to the config file. */
const struct setting *gate_settings(struct arena *a, const struct toolset *const toolsets[]);

/* The one way in. Returns the result's envelope, which lives in `a`. `arguments` may be NULL. */
json_t *gate_call(struct arena *a, const struct gate *gate, const struct caller *caller, const char *tool,
                  const json_t *arguments);
/* The verdict that gate_call() would reach, without running or storing anything. */
json_t *gate_explain(struct arena *a, const struct gate *gate, const struct caller *caller, const char *tool,
                     const json_t *arguments);
/* The least role that may make this call. 0 for a tool that is not offered. Nothing is run or stored. */
enum role gate_role_for(struct arena *a, const struct gate *gate, const struct caller *caller, const char *tool,
                        const json_t *arguments);
/* Runs a queued job to its end. `claimed` is called once this process has taken it over. */
bool gate_run_job(struct work *w, const struct gate *gate, const char *job_id, void (*claimed)(void *),
                  void *context);

json_t *envelope_of_failure(struct arena *a, const struct failure *failure);
enum error envelope_error(const json_t *envelope);
