#include "host/containers/compose.h"

#include "base/formats/path.h"
#include "gate/tool/paths.h"
#include "host/units/config_tests.h"

#define ASK_MS 180000
#define STATUS_NOT_FOUND 127
#define COMPOSE_ABSENT WORDS("*unknown flag*", "*not a docker command*", "*unknown command: docker compose*")

struct command compose_command(struct arena *a, const struct compose_project *project, const char *const more[])
{
    struct words argv = words_of(a, WORDS(project->folder));

    words_extend(a, &argv, &project->options);
    words_add_all(a, &argv, more);
    return (struct command){words_argv(a, &argv), compose_sh, .timeout_ms = ASK_MS, .name = "docker compose"};
}

const char *compose_last_words(struct arena *a, const struct output *said)
{
    const char *words = config_last_words(a, said), *at = strstr(words, "failed to read ");

    /* What follows the name of a file of variables is its faulty line. */
    return at ? arena_printf(a, "%.*s", (int)strcspn(at, ":\n"), at) : words;
}

bool compose_fail(struct call *c, const struct compose_project *project, const char *verb,
                  const struct output *said)
{
    if (said->status == STATUS_NOT_FOUND || text_matches_any(said->err.data, COMPOSE_ABSENT))
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s has no Docker Compose of version 2.18 or later." NEXT
                    "Install it, or act on single containers.",
                    project->host->name);
    if (strstr(said->err.data, "no configuration file provided"))
        return fail(c->w, ERR_NOT_FOUND,
                    "There is no Compose file in %s on %s." NEXT "container_list shows each project's folder.",
                    project->folder, project->host->name);
    return fail(c->w, ERR_FAILED,
                "`docker compose %s` failed in %s on %s: %s" NEXT "Remove the cause, and try again.", verb,
                project->folder, project->host->name, compose_last_words(c->arena, said));
}

/* Files with the usual names are left for Compose to find, so that a new override counts. */
static struct words options_of(struct arena *a, const struct container *one)
{
    struct words options = words_of(a, WORDS(arena_printf(a, "--project-name=%s", one->project))),
                 files = text_split(a, one->files, ","), env_files = text_split(a, one->env_files, ",");

    if (!ALL(file, &files,
             text_is(path_parent(a, *file), one->folder) && text_matches_any(*file, COMPOSE_FILES))) {
        words_addf(a, &options, "--project-directory=%s", one->folder);
        EACH (file, &files)
            words_addf(a, &options, "--file=%s", *file);
    }
    EACH (file, &env_files)
        words_addf(a, &options, "--env-file=%s", *file);
    return options;
}

static bool is_member(const struct container *one)
{
    return one->project && text_starts(one->folder, "/") && text_is(one->runtime, "docker") && !one->is_one_off;
}

static bool find_by_name(struct call *c, const struct containers *all, const char *name,
                         struct compose_project *project)
{
    const struct container *member = FIND(one, all, is_member(one) && text_is(one->project, name));
    struct container named;

    if (!member && !container_find(c, project->host, all, name, &named))
        return false;
    if (!member && !is_member(member = &named))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s belongs to no Docker Compose project." NEXT
                    "Use start or stop, or give a project's folder.",
                    named.name);
    project->folder = member->folder;
    project->options = options_of(c->arena, member);
    return true;
}

static bool find_by_folder(struct call *c, const struct containers *all, struct compose_project *project)
{
    const char *spelt = project->folder;
    struct words names = {0};
    struct file_info folder;

    if (!file_inspect(c->w, project->host, spelt, &folder))
        return false;
    if (!S_ISDIR(folder.mode))
        return fail(c->w, ERR_NOT_FOUND,
                    "There is no folder %s on %s." NEXT "Give the folder that holds the Compose file.", spelt,
                    project->host->name);
    EACH (one, all)
        if (is_member(one) && text_in(one->folder, WORDS(spelt, folder.path))) {
            words_add_once(c->arena, &names, one->project);
            project->folder = one->folder;
            project->options = options_of(c->arena, one);
        }
    return names.count < 2 ||
           fail(c->w, ERR_INVALID_ARGUMENT,
                "%s holds the projects %s." NEXT "Give one of them as container, and no folder.", spelt,
                words_join(c->arena, &names, " and "));
}

bool compose_find(struct call *c, const struct host *host, const char *folder, const char *name,
                  const struct words *options, struct compose_project *ret)
{
    struct containers all;
    struct output said;

    *ret = (struct compose_project){host, folder ? path_clean(c->arena, folder) : NULL};
    if (!containers_load(c, host, &all))
        return false;
    if (options)
        ret->options = *options;
    else if (!(folder ? find_by_folder(c, &all, ret) : find_by_name(c, &all, name, ret)))
        return false;
    struct command command = compose_command(c->arena, ret, WORDS("config", "--format=json"));
    if (!host_run(c->w, host, &command, &said))
        return false;
    if (said.status == 0)
        ret->config = json_parse(c->arena, said.out, NULL);
    said.out = bytes_of("");
    if (!(ret->name = get_text(ret->config, "name")))
        return compose_fail(c, ret, "config", &said);
    ret->containers = compose_containers(c->arena, ret, &all);
    return true;
}

const json_t *compose_service(const struct compose_project *project, const char *service)
{
    return service ? get(get(project->config, "services"), service) : NULL;
}

static int by_name(const void *one, const void *other)
{
    return strcmp(((const struct container *)one)->name, ((const struct container *)other)->name);
}

struct containers compose_containers(struct arena *a, const struct compose_project *project,
                                     const struct containers *all)
{
    struct containers own = {0};

    EACH (one, all)
        if (is_member(one) && text_is(one->project, project->name) && compose_service(project, one->service))
            *PUSH(a, &own) = *one;
    SORT(&own, by_name);
    return own;
}

/* The service that would give a new container this name, or NULL. */
static const char *service_of(struct arena *a, const struct compose_project *project, const char *name)
{
    EACH_MEMBER (service, settings, get(project->config, "services"))
        if (text_is(get_text(settings, "container_name"), name) ||
            text_is_digits(text_after(name, arena_printf(a, "%s-%s-", project->name, service)) ?: ""))
            return service;
    return NULL;
}

static void add_move(struct arena *a, struct compose_moves *moves, struct compose_move move)
{
    struct compose_move *known = FIND(other, moves, text_is(other->container.name, move.container.name));

    if (known)
        known->verb = MAX(known->verb, move.verb);
    else
        *PUSH(a, moves) = move;
}

static int by_container(const void *one, const void *other)
{
    return by_name(&((const struct compose_move *)one)->container,
                   &((const struct compose_move *)other)->container);
}

struct compose_moves compose_parse_moves(struct arena *a, const struct compose_project *project,
                                         const char *printed)
{
    static const char *const words[] = {[COMPOSE_RESTART] = "Stopping",
                                        [COMPOSE_CREATE] = "Creating",
                                        [COMPOSE_REMOVE] = "Removing",
                                        [COMPOSE_RECREATE] = "Recreate"};
    struct words lines = text_split(a, printed, "\r\n");
    struct compose_moves moves = {0};

    EACH (line, &lines) {
        struct words fields = text_split(a, strstr(*line, "Container "), " ");

        for (enum compose_verb verb = COMPOSE_RESTART; fields.count > 2 && verb <= COMPOSE_RECREATE; verb++) {
            const char *name = fields.items[1];
            const struct container *there = FIND(one, &project->containers, text_is(one->name, name));

            if (!text_is(fields.items[2], words[verb]) || (!there && verb != COMPOSE_CREATE))
                continue;
            add_move(
                a, &moves,
                (struct compose_move){verb, there ? *there
                                                  : (struct container){.name = name,
                                                                       .project = project->name,
                                                                       .service = service_of(a, project, name),
                                                                       .folder = project->folder}});
        }
    }
    EACH (one, &project->containers)
        if (!text_is(one->state, "running"))
            add_move(a, &moves, (struct compose_move){COMPOSE_START, *one});
    /* Compose stops what depends on a service that it recreates. Not every version says so. */
    EACH (one, &project->containers)
        EACH_MEMBER (needed, how, get(compose_service(project, one->service), "depends_on"))
            if (get_bool(how, "restart") &&
                ANY(move, &moves, move->verb == COMPOSE_RECREATE && text_is(move->container.service, needed)))
                add_move(a, &moves, (struct compose_move){COMPOSE_RESTART, *one});
    SORT(&moves, by_container);
    return moves;
}

bool compose_rehearse(struct call *c, const struct compose_project *project, struct compose_moves *ret)
{
    /* A start would wait for health checks, and a pull or a build would leave the host. */
    struct command command = compose_command(
        c->arena, project,
        WORDS("--dry-run", "up", "--no-start", "--no-build", "--remove-orphans=false", "--pull=never"));
    struct output said;

    /* Compose runs their programs even in a dry run. */
    EACH_MEMBER (service, settings, get(project->config, "services"))
        if (get(settings, "provider") || get(project->config, "models"))
            return fail(c->w, ERR_UNSUPPORTED,
                        "%s uses a provider or a model, so what `up` would do cannot be told." NEXT
                        "Run docker compose yourself.",
                        project->name);
    if (!host_run(c->w, project->host, &command, &said))
        return false;
    if (said.status != 0 || said.truncated)
        return compose_fail(c, project, "--dry-run up", &said);
    *ret =
        compose_parse_moves(c->arena, project, arena_printf(c->arena, "%s\n%s", said.out.data, said.err.data));
    return true;
}
