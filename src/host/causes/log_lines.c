#include "host/causes/log_lines.h"

#include "base/formats/path.h"
#include "base/formats/utf8.h"

#define LINE_SHOWN 300

static bool has_any(const char *line, const char *const phrases[])
{
    for (; *phrases; phrases++)
        if (strcasestr(line, *phrases))
            return true;
    return false;
}

static const char *const *const phrases[] = {
    [SYMPTOM_PORT_TAKEN] =
        WORDS("already in use", "address in use", "EADDRINUSE", "is in use", "already allocated"),
    [SYMPTOM_OPEN_FILES] = WORDS("too many open files", "EMFILE", "no file descriptors"),
    [SYMPTOM_TASKS] = WORDS("cannot fork", "can't fork", "fork: r", "fork failed", "fork() failed",
                            "start new thread", "create native thread", "pthread_create"),
    [SYMPTOM_MEMORY] = WORDS("cannot allocate memory", "out of memory", "MemoryError", "OOM killer"),
    [SYMPTOM_FILE_SIZE] = WORDS("file too large", "file size limit"),
    [SYMPTOM_NO_SPACE] = WORDS("no space left", "ENOSPC", "quota exceeded", "disk is full"),
    [SYMPTOM_READ_ONLY] = WORDS("read-only file system", "EROFS"),
    [SYMPTOM_DENIED] = WORDS("permission denied", "not permitted", "EACCES", "not writable", "not readable"),
    [SYMPTOM_MISSING] = WORDS("no such file", "ENOENT", ": not found", "command not found", "does not exist",
                              "directory nonexistent"),
    [SYMPTOM_LOCKED] =
        WORDS("already running", "lock file", "lockfile", "pid file", "pidfile", "another instance"),
    [SYMPTOM_REFUSED] = WORDS("connection refused", "ECONNREFUSED"),
    [SYMPTOM_NO_NAME] = WORDS("name or service not known", "failure in name resolution", "could not resolve",
                              "host not found", "no such host", "ENOTFOUND"),
};

enum symptom symptom_of(const char *line)
{
    for (size_t i = SYMPTOM_NONE + 1; line && i < COUNT(phrases); i++)
        if (has_any(line, phrases[i]))
            return (enum symptom)i;
    return SYMPTOM_NONE;
}

/* A program's last line is often only its summary, such as "test failed". */
static int weight_of(const char *line)
{
    if (has_any(line, WORDS("warn", "deprecat", "[notice]", "[info]")))
        return 1;
    if (symptom_of(line))
        return 6;
    if (has_any(line, WORDS("emerg", "fatal", "panic", "syntax", "invalid", "unknown", "unexpected")))
        return 5;
    if (has_any(line,
                WORDS("error", "exception", "cannot", "can't", "could not", "unable", "missing", " not ")))
        return 4;
    return has_any(line, WORDS("fail")) ? 3 : isspace((unsigned char)*line) || !*line ? 0 : 2;
}

const char *decisive_line(const struct words *lines)
{
    const char *best = NULL;

    EACH (line, lines)
        if (!best || weight_of(*line) >= weight_of(best))
            best = *line;
    return best;
}

const char *line_shortened(struct arena *a, const char *line)
{
    struct bytes text = utf8_repair(a, bytes_of(text_trim(a, text_swap(a, line, "\r\n\t", ' '))));

    return arena_printf(a, "%.*s%s", (int)utf8_fit(text, LINE_SHOWN), text.data,
                        text.length > LINE_SHOWN ? "[cut]" : "");
}

struct words paths_in_line(struct arena *a, const char *line, const char *folder)
{
    static const char others[] = "/._-+@";
    struct words paths = {0};

    for (const char *at = line; *at;) {
        size_t length = 0;

        while (at[length] && (isalnum((unsigned char)at[length]) || strchr(others, at[length])))
            length++;
        char *word = arena_strndup(a, at, length);
        bool quoted = at > line && strchr("'\"", at[-1]) && at[length] == at[-1];
        if (text_ends(word, "."))
            word[length - 1] = '\0';
        if (*word == '/' && word[1] && word[1] != '/')
            words_add_once(a, &paths, path_clean(a, word));
        else if (folder && quoted && *word != '/' && strpbrk(word, "./") && !isdigit((unsigned char)*word))
            words_add_once(a, &paths, path_clean(a, path_join(a, folder, word)));
        at += MAX(length, 1);
    }
    return paths;
}

struct words ports_in_line(struct arena *a, const char *line)
{
    struct words ports = {0};

    for (const char *at = line; *at; at++) {
        const char *number = *at == ':'                        ? at + 1
                             : strncasecmp(at, "port", 4) == 0 ? at + 4 + strspn(at + 4, " =:\"'")
                             : text_starts(at, "', ")          ? at + 3
                                                               : "";
        size_t length = strspn(number, DIGITS);
        /* Such as 12:22:53. */
        bool is_time = *at == ':' && length == 2 && at - line >= 2 && strspn(at - 2, DIGITS) == 2 &&
                       (at - line == 2 || strchr(" T:[", at[-3]));

        if (length && length <= 5 && !is_time)
            words_add_once(a, &ports, arena_strndup(a, number, length));
    }
    return ports;
}
