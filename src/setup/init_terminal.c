/* Lines and secrets from a terminal, which is left as it was found. */
#include "cli/render.h"
#include "setup/init.h"

#include <poll.h>
#include <signal.h>
#include <termios.h>

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static volatile sig_atomic_t ended;

static void note_ending(int number)
{
    (void)number;
    ended = true;
}

static bool has_ended(void *context)
{
    (void)context;
    return ended;
}

static void show(struct interview *i, const char *text)
{
    render_text(i->arena, stderr, PAINT_NONE, arena_printf(i->arena, "%s\n", text));
}

/* The end of input ends the work as Ctrl-C does, so that no default is taken for an answer. */
static void await_line(struct buf *line)
{
    while (!ended && !text_ends(buf_text(line), "\n"))
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 200) > 0 && buf_read(line, STDIN_FILENO) <= 0)
            ended = true;
}

static bool read_line(struct interview *i, const char *prompt, bool hidden, const char **ret)
{
    struct buf line = {i->arena};
    struct termios usual = {0};
    bool is_terminal = tcgetattr(STDIN_FILENO, &usual) == 0;
    struct termios asking = usual;

    if (hidden) {
        asking.c_lflag &= ~(tcflag_t)ECHO;
        /* After Ctrl-Z, the shell would hand the terminal back with its echo on. */
        asking.c_cc[VSUSP] = _POSIX_VDISABLE;
    }
    /* What was typed before the question was on the screen is no answer to it. */
    if (!is_terminal || tcsetattr(STDIN_FILENO, TCSAFLUSH, &asking) < 0)
        ended = true;
    render_text(i->arena, stderr, PAINT_BOLD, prompt);
    await_line(&line);
    if (is_terminal)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
    if (hidden || ended)
        fputc('\n', stderr);
    *ret = text_trim(i->arena, buf_text(&line));
    return !ended || work_fail_stopped(i->w);
}

void init_terminal_begin(struct interview *i, bool asks)
{
    for (size_t at = 0; at < COUNT(endings); at++)
        sigaction(endings[at], &(struct sigaction){.sa_handler = note_ending, .sa_flags = SA_RESTART}, NULL);
    i->w->should_stop = has_ended;
    i->show = show;
    i->read = asks ? read_line : NULL;
}

void init_terminal_end(struct interview *i)
{
    for (size_t at = 0; at < COUNT(endings); at++)
        signal(endings[at], SIG_DFL);
    i->w->should_stop = NULL;
}
