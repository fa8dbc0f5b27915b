/* XFS quotas. xfs_quota splits its commands on blanks and may exit 0 after an error, so it gets only numbers,
 * and each limit is read back. */
#include "base/clock.h"
#include "base/formats/path.h"
#include "host/kernel.h"
#include "toolsets/storage/shares/shares.h"
#include "toolsets/storage/storage.h"
#include "toolsets/storage/targets.h"

#define KIB_PER_GIB (1024.0 * 1024.0)
#define FIRST_PROJECT 1000
#define LARGEST_ID (INT64_C(1) << 31)

struct limits {
    int64_t used_kib, soft_kib, hard_kib;
};

struct quota_args {
    const struct host *host;
    const char *share_id, *type, *id;
    double soft_limit_gb, hard_limit_gb;
    int64_t project_id;
    struct share share;
    const struct mounted *mount;
    int64_t number, present; /* `present` is the folder's project now */
    bool tags;
    struct limits before, wanted;
};

static bool is_project(const struct quota_args *a)
{
    return text_is(a->type, "project");
}

static const char *report(struct call *c, const struct quota_args *a)
{
    const char *command = arena_printf(c->arena, "report -%c -b -n -N", *a->type);
    struct output said;

    if (!host_must(c->w, a->host, &(struct command){WORDS("xfs_quota", "-x", "-c", command, a->mount->path)},
                   &said))
        return NULL;
    return !said.err.length || host_fail(c->w, a->host, "xfs_quota", &said) ? said.out.data : NULL;
}

static int64_t kib_in(const char *text)
{
    return amount_in(text, 52);
}

static bool find_limits(struct arena *arena, const char *printed, int64_t number, struct limits *ret)
{
    struct words fields =
        text_split(arena, text_value(arena, printed, arena_printf(arena, "#%" PRId64, number), ' '), " ");

    *ret = fields.count < 3
               ? (struct limits){0}
               : (struct limits){kib_in(fields.items[0]), kib_in(fields.items[1]), kib_in(fields.items[2])};
    return fields.count >= 3;
}

static bool project_of(struct call *c, const struct quota_args *a, const char *folder, int64_t *ret)
{
    struct output said;

    return host_must(c->w, a->host, &(struct command){WORDS("xfs_io", "-r", "-c", "lsproj", folder)}, &said) &&
           (text_to_int(text_value(c->arena, said.out.data, "projid", '='), ret) ||
            host_fail(c->w, a->host, "xfs_io", &said));
}

/* The report's lines start with #ID, and those of /etc/projects with ID. */
static int64_t free_project(struct call *c, const struct quota_args *a, const char *printed)
{
    const char *noted = survey_file(a->share.layout->survey, "/etc/projects");
    struct words lines =
        text_split(c->arena, arena_printf(c->arena, "%s\n%s", printed, noted ? noted : ""), "\n");
    struct word_set taken = {0};
    int64_t number = FIRST_PROJECT;

    EACH (line, &lines)
        set_add(c->arena, &taken, arena_printf(c->arena, "%" PRId64, text_int(*line + (**line == '#'))));
    while (set_has(&taken, arena_printf(c->arena, "%" PRId64, number)))
        number++;
    return number;
}

/* A folder's id is its own only if it did not get it from the folder above. */
static bool choose_project(struct call *c, struct quota_args *a, const char *printed)
{
    const char *folder = a->share.folder.path;
    int64_t above = 0;
    struct limits other;

    if (!project_of(c, a, folder, &a->present) ||
        (!text_is(folder, a->mount->path) && !project_of(c, a, path_parent(c->arena, folder), &above)))
        return false;
    a->number = a->project_id                       ? a->project_id
                : a->present && a->present != above ? a->present
                                                    : free_project(c, a, printed);
    a->tags = a->number != a->present;
    if (a->project_id && (a->tags || a->present == above) &&
        find_limits(c->arena, printed, a->number, &other) &&
        (other.used_kib || other.hard_kib || other.soft_kib))
        plan_raise(c, TIER_RED, "Project %" PRId64 " covers other folders, whose limit changes too.",
                   a->number);
    if (a->tags && a->present)
        plan_warn(c, "The folder leaves project %" PRId64 ", and an undo does not bring it back.", a->present);
    return true;
}

/* Tagging a tree takes it out of any project that it was in. A share whose folder is gone has none. */
static void check_inner_shares(struct call *c, const struct quota_args *a)
{
    const char *folder = a->share.folder.path;
    struct word_set inner = {0};
    int64_t own = 0;

    EACH (line, &a->share.layout->exports) {
        if (!path_within(line->path, folder) || text_is(line->path, folder) ||
            !set_add(c->arena, &inner, line->path))
            continue;
        const char *trouble = project_of(c, a, line->path, &own) ? NULL : work_clear_error(c->w);
        if (trouble ? strstr(trouble, "No such file") != NULL : own == a->present)
            continue;
        if (trouble)
            plan_block(c, "The share %s lies inside, and may have a quota that this would end. %s", line->path,
                       trouble);
        else
            plan_block(c, "The share %s lies inside and has a quota of its own, which this would end.",
                       line->path);
        return;
    }
}

static bool choose_account(struct call *c, struct quota_args *a)
{
    struct output said;

    if (text_to_int(a->id, &a->number))
        return (a->number > 0 && a->number < 2 * LARGEST_ID - 1) ||
               fail(c->w, ERR_INVALID_ARGUMENT,
                    "The id %s cannot have a quota." NEXT "The limits of 0 are everyone's default.", a->id);
    if (!host_run(c->w, a->host,
                  &(struct command){WORDS("getent", text_is(a->type, "user") ? "passwd" : "group", a->id)},
                  &said))
        return false;
    struct words fields = bytes_split(c->arena, said.out, ':');
    return (fields.count > 2 && text_to_int(fields.items[2], &a->number) && a->number > 0) ||
           fail(c->w, ERR_NOT_FOUND,
                "%s has no %s %s that can have a quota." NEXT "Give another name, or its number.",
                a->host->name, a->type, a->id);
}

static bool quota_resolve(struct call *c, void *args)
{
    struct quota_args *a = args;

    a->wanted = (struct limits){0, (int64_t)(a->soft_limit_gb * KIB_PER_GIB),
                                (int64_t)(a->hard_limit_gb * KIB_PER_GIB)};
    if (!c->restore && (a->wanted.soft_kib < 1 || a->soft_limit_gb > a->hard_limit_gb))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "soft_limit_gb must be above 0, and at most hard_limit_gb." NEXT "Both are in GiB.");
    if (is_project(a) ? a->id != NULL : !a->id || a->project_id)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "A project quota may take project_id; a user or group quota needs id." NEXT
                    "Give the one that goes with type %s.",
                    a->type);
    if (!share_resolve(c, a->host, a->share_id, &a->share) || !share_require(c, &a->share) ||
        !share_require_root(c, &a->share))
        return false;
    a->mount = mount_table_holder(&a->share.layout->mounts, a->share.folder.path);
    if (!a->mount || !text_is(a->mount->type, "xfs"))
        return fail(c->w, ERR_UNSUPPORTED, "%s is not on XFS." NEXT "opsgate sets quotas on XFS only.",
                    a->share.path);
    target_add(c, RESOURCE_OTHER, a->host, arena_printf(c->arena, "quotas of %s", a->mount->path));
    /* It counts on the whole filesystem. */
    if (!is_project(a))
        target_if_protected(c, a->host, a->mount->path, true);
    return true;
}

static void put_limits(json_t *into, const struct limits *limits)
{
    put_int(into, "soft_limit_kib", limits->soft_kib);
    put_int(into, "hard_limit_kib", limits->hard_kib);
}

static void describe(struct call *c, const struct quota_args *a)
{
    json_t *change =
        plan_change(c, "modify", "quota", arena_printf(c->arena, "%s %" PRId64, a->type, a->number));
    json_t *undo = plan_undo(c, "share_set_quota", "plan_undo sets the old limits.");

    put_limits(put_object(change, "before"), &a->before);
    put_limits(put_object(change, "after"), &a->wanted);
    plan_rests_on(c, "quota", json_canonical(c->arena, change));
    put_text(undo, "share_id", a->share.path);
    put_text(undo, "type", a->type);
    put_int(undo, is_project(a) ? "project_id" : "id", a->number);
    put(undo, "soft_limit_gb", keep(c->arena, json_real((double)a->before.soft_kib / KIB_PER_GIB)));
    put(undo, "hard_limit_gb", keep(c->arena, json_real((double)a->before.hard_kib / KIB_PER_GIB)));
    put_limits(plan_save(c), &a->before);
    if (!is_project(a))
        plan_warn(c, "A %s quota counts on the whole filesystem %s.", a->type, a->mount->path);
    if (a->wanted.hard_kib && a->before.used_kib > a->wanted.hard_kib)
        plan_warn(c, "More than the hard limit is in use, so every write will fail.");
}

static bool quota_plan(struct call *c, void *args)
{
    struct quota_args *a = args;
    const char *option = is_project(a)              ? "prjquota"
                         : text_is(a->type, "user") ? "usrquota"
                                                    : "grpquota",
               *printed;

    if (c->restore)
        a->wanted =
            (struct limits){0, get_int(c->restore, "soft_limit_kib"), get_int(c->restore, "hard_limit_kib")};
    plan_describe(c, "Set the %s quota of %s on %s to %s soft and %s hard.", a->type, a->share.path,
                  a->host->name, text_size(c->arena, a->wanted.soft_kib * 1024),
                  text_size(c->arena, a->wanted.hard_kib * 1024));
    if (!words_have(&a->mount->options, option)) {
        plan_block(c, "%s is mounted without %s. Add it in /etc/fstab, then unmount and mount it.",
                   a->mount->path, option);
        return true;
    }
    if (a->host->root) {
        plan_warn(c, "%s is a folder of files, so the present limits were not looked at.", a->host->name);
        return true;
    }
    if (!(printed = report(c, a)) || !(is_project(a) ? choose_project(c, a, printed) : choose_account(c, a)))
        return false;
    find_limits(c->arena, printed, a->number, &a->before);
    describe(c, a);
    if (a->tags)
        check_inner_shares(c, a);
    return true;
}

static bool quota_run(struct call *c, void *args)
{
    const struct quota_args *a = args;
    const char *number = arena_printf(c->arena, "%" PRId64, a->number);
    const char *limit = arena_printf(c->arena, "limit -%c bsoft=%" PRId64 "k bhard=%" PRId64 "k %s", *a->type,
                                     a->wanted.soft_kib, a->wanted.hard_kib, number);

    if (a->tags)
        progress(c, -1, "Tagging the files of %s", a->share.path);
    return (!a->tags || host_must(c->w, a->host,
                                  &(struct command){WORDS(a->share.folder.path, number), quota_tag_sh,
                                                    .changes = true, .timeout_ms = DAY_MS},
                                  NULL)) &&
           host_must(c->w, a->host,
                     &(struct command){WORDS("xfs_quota", "-x", "-c", limit, a->mount->path), .changes = true},
                     NULL);
}

/* XFS rounds a limit to its block size, which is at most 64 KiB. */
static bool is_near(int64_t read_kib, int64_t wanted_kib)
{
    return llabs(read_kib - wanted_kib) < 64 && !read_kib == !wanted_kib;
}

static bool quota_verify(struct call *c, void *args)
{
    const struct quota_args *a = args;
    const char *printed = report(c, a);
    int64_t project = a->number;
    struct limits now;

    if (!printed || (is_project(a) && !project_of(c, a, a->share.folder.path, &project)))
        return false;
    find_limits(c->arena, printed, a->number, &now);
    put_text(c->result, "path", a->share.path);
    put_text(c->result, "type", a->type);
    put_int(c->result, is_project(a) ? "project_id" : "id", a->number);
    put_int(c->result, "used_kib", now.used_kib);
    put_limits(c->result, &now);
    if (project != a->number || !is_near(now.soft_kib, a->wanted.soft_kib) ||
        !is_near(now.hard_kib, a->wanted.hard_kib))
        return fail(c->w, ERR_FAILED,
                    "The quota of %s reads back differently." NEXT "Look at it with xfs_quota.", a->share.path);
    put_bool(c->result, "quota_set", true);
    say(c, "The %s quota of %s is in force.", a->type, a->share.path);
    return true;
}

static const char *syntax_account(const char *text)
{
    return *text != '-' && text_made_of(text, "._-@$") ? NULL : "a name or a number";
}

#define LIMIT_FIELD(field) FIELD(struct quota_args, field), .required = true, .max = 1000000000, .help = "GiB."

const struct tool tool_share_set_quota = {
    .name = "share_set_quota",
    .summary = "Set an XFS quota on a share.",
    .example = "{\"host\":\"local\",\"share_id\":\"/srv/data\",\"soft_limit_gb\":90,\"hard_limit_gb\":100}",
    .tier = TIER_YELLOW,
    .traits = TOOL_JOB,
    PARAMS(struct quota_args, {HOST_FIELD(struct quota_args)}, {SHARE_FIELD(struct quota_args)},
           {FIELD(struct quota_args, type), .choices = WORDS("user", "group", "project"), .preset = "project",
            .help = "project: the folder."},
           {LIMIT_FIELD(soft_limit_gb)}, {LIMIT_FIELD(hard_limit_gb)},
           {FIELD(struct quota_args, project_id), .min = 1, .max = LARGEST_ID, .help = "Default: own or new."},
           {FIELD(struct quota_args, id), .syntax = syntax_account,
            .aliases = WORDS("user", "group", "uid", "gid"), .help = "The user or group."}),
    .resolve = quota_resolve,
    .plan = quota_plan,
    .run = quota_run,
    .verify = quota_verify,
};
