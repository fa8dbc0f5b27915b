/* What the fuzz targets share. A target is a list of parsers, and an input's first byte picks one. */
#pragma once

#include "gate/gate.h"

struct parser {
    char selector;
    /* `input` has a NUL after it. It ends the process when a property does not hold. */
    void (*take)(struct work *w, struct bytes input);
};

/* Each ends with {0}. */
extern const struct parser text_parsers[], command_parsers[], config_parsers[], edited_parsers[],
    protocol_parsers[], host_parsers[], api_parsers[];

#define MUST(holds) ((holds) ? (void)0 : fuzz_broken(#holds, __FILE__, __LINE__))
_Noreturn void fuzz_broken(const char *property, const char *file, int line);

/* libFuzzer's entry points. FUZZ_TARGET names the target, and FUZZ_FOLDER the one place that it may write. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

extern const struct toolset *const fuzz_toolsets[];
extern bool fuzz_traces;
/* Empties the environment, and makes a new folder in this one the process's own. */
void fuzz_move_home(const char *folder);
/* Writes a file into this process's folder, and gives its path. */
const char *fuzz_file(struct arena *a, const char *name, struct bytes content);
/* Cuts off what stands before the first `separator`; all of it when there is none. */
const char *fuzz_cut(struct arena *a, struct bytes *rest, const char *separator);
/* With a byte order mark and CR LF, as some editors save it. */
struct bytes fuzz_as_windows(struct arena *a, struct bytes text);
void must_explain(const struct work *w);
/* It can be written out and read again. */
void must_be_json(struct arena *a, const json_t *value);

/* From here on the kernel lets no program start, no socket open, and no file change outside `folder`. */
bool confine(const char *folder);
