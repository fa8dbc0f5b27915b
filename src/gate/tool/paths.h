/* The one path policy, for every tool that can show what a file holds. */
#pragma once

#include "gate/tool/call.h"
#include "gate/tool/secret_paths.h"
#include "transport/files/many_files.h"

/*
 * Resolves the path on the host and refuses it (ERR_PERMISSION_DENIED) unless its content may be shown. A
 * missing file is judged by its name, and is no failure. The path becomes a target of the call. Use it in
 * `resolve`, and read the file only through the `ret` that it gives.
 */
MUST_CHECK bool path_admit(struct call *c, const struct host *host, const char *path, struct file_info *ret);

/* What becomes of a path outside files.readable whose folder nobody has opened, where files.outside is `ask`.
 */
enum path_use {
    PATH_UNASKED, /* it is refused */
    PATH_READ,    /* the call asks a person to open the folder */
    PATH_CHANGE,  /* it is admitted, and only the approver sees the plan's diffs */
    /* The same, and as if all could read the file. The caller must show nothing of it that was not known
       before. */
    PATH_CHANGE_DESPITE_MODE,
};

MUST_CHECK bool path_admit_for(struct call *c, const struct host *host, const char *path, enum path_use use,
                               struct file_info *ret);
/* After PATH_CHANGE: nothing in the plan or in its refusal may then depend on a guess at the content. */
bool path_content_is_hidden(const struct call *c);
/* Fails unless the admitted path is a regular file. */
MUST_CHECK bool path_require_file(struct call *c, const struct host *host, const struct file_info *file);
/* From the most hidden to the least. A private file is a secret only by its mode, or by its folder's. */
enum exposure { EXPOSURE_SECRET, EXPOSURE_PRIVATE, EXPOSURE_OUTSIDE, EXPOSURE_READABLE };

/* The verdict on a resolved file, also one that is yet to be, without a look at the host. */
enum exposure path_exposure(struct arena *a, const struct config *config, const struct file_info *file);

/* The verdict on a clean absolute path by its name alone: NULL, or one of these two reasons. */
extern const char PATH_SECRET[], PATH_OUTSIDE[];
const char *path_refusal(struct arena *a, const struct config *config, const char *path);
/* Refuses `path`, which resolves to `real`, as a secret. Always false. */
bool path_refuse_secret(struct call *c, const char *path, const char *real);

struct read_file {
    const char *path, *real; /* as the program will come to it, and resolved */
    int64_t size;
    bool is_link; /* and lies below the folder that was named */
};

/* A path that a program will open. */
struct path_read {
    const char *path; /* absolute */
    bool deep;        /* and all below it */
    bool follows_links;
    struct words only, skipped, skipped_folders; /* globs for the names below it that are opened, or are not */
    bool unseen; /* only a count or a checksum is shown, so it may lie outside files.readable */
    const char
        *spelt; /* the command's word for it: empty for the current folder, NULL for a name that it tries */
    struct {
        struct read_file *items;
        size_t count;
    } files; /* filled in: the regular files that it stands for */
    /* What may not be read below it is then no refusal. With `has_passed_over`, open nothing but `files`. */
    bool may_pass_over, has_passed_over;
    struct words secrets; /* filled in: those that were passed over */
};

struct path_reads {
    struct path_read *items;
    size_t count;
};

/* As path_admit(), for any number of files and folders: two round trips, and one more for each deep read. */
MUST_CHECK bool paths_admit(struct call *c, const struct file_view *file_view, struct path_reads *reads);
/* By their names alone, where the files cannot be looked at yet. */
MUST_CHECK bool paths_admit_as_spelt(struct call *c, const struct path_reads *reads);
