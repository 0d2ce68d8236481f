#include "terminal.h"

#include "draw.h"
#include "keys.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 25 };

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};

static struct {
    SCREEN *screen;
    FILE *keyboard;
    WINDOW *input; /* a pad, so that reading a key never writes to the screen */
    sigset_t usual_mask;
    struct sigaction usual_endings[COUNT_OF(ending_signals)], usual_crashes[COUNT_OF(crash_signals)];
    bool reports_drags;
    VEC(Watch) watches;
    VEC(int) keys_ahead;
    int after_escape; /* a key that was read to see whether an Esc stood alone */
} terminal;

static volatile sig_atomic_t ended_by;

static void on_ending(int number)
{
    ended_by = number;
}

static void on_crash(int number)
{
    ui_restore_terminal();
    raise(number);
}

/* Signals are only let in while waiting for a key, so none can slip between a check and the wait. */
static void catch_signals(void)
{
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGWINCH);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        sigaddset(&held, ending_signals[i]);
        sigaction(ending_signals[i], &(struct sigaction){.sa_handler = on_ending},
                  &terminal.usual_endings[i]);
    }
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        sigaction(crash_signals[i], &(struct sigaction){.sa_handler = on_crash}, &terminal.usual_crashes[i]);
    sigprocmask(SIG_BLOCK, &held, &terminal.usual_mask);
}

bool terminal_start(const ViewOptions *options, Error *error)
{
    /* A board rarely knows the terminal that ssh comes from, which nearly always speaks one of these. */
    static const char *const types[] = {NULL, "xterm-256color", "xterm", "vt100"};
    const char *type = getenv("TERM");
    if (type && strcmp(type, "dumb") == 0)
        return FAIL(error, "this terminal (TERM=dumb) cannot show the screen; try 'gpugantt summary'");
    terminal.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!terminal.keyboard)
        return FAIL(error, "/dev/tty: no keyboard to read (%s); try 'gpugantt summary'", strerror(errno));
    for (size_t i = 0; i < COUNT_OF(types) && !terminal.screen; i++)
        terminal.screen = newterm(types[i], stdout, terminal.keyboard);
    if (!terminal.screen)
        return FAIL(error,
                    "no description of the terminal '%s' is installed; install ncurses-base, or set TERMINFO",
                    type ? type : "");
    catch_signals();
    raw();
    noecho();
    nonl();
    terminal.input = newpad(1, 1);
    keypad(terminal.input, true);
    nodelay(terminal.input, true);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    mouseinterval(0);
    const char *no_color = getenv("NO_COLOR");
    theme_start(options->color == COLOR_ALWAYS || (options->color == COLOR_AUTO && !(no_color && *no_color)),
                !options->ascii && strcmp(nl_langinfo(CODESET), "UTF-8") == 0);
    return true;
}

static void send(const char *sequence)
{
    fputs(sequence, stdout);
    fflush(stdout);
}

/* curses asks only for presses and releases. */
static void report_drags(bool enabled)
{
    if (enabled != terminal.reports_drags)
        send(enabled ? "\033[?1002h" : "\033[?1002l");
    terminal.reports_drags = enabled;
}

void terminal_set_mouse(bool enabled)
{
    if (!enabled)
        report_drags(false);
    mmask_t granted = mousemask(enabled ? ALL_MOUSE_EVENTS | REPORT_MOUSE_POSITION : 0, NULL);
    refresh();
    report_drags(enabled && granted);
}

void ui_restore_terminal(void)
{
    if (!terminal.screen)
        return;
    report_drags(false);
    endwin();
    terminal.screen = NULL;
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaction(ending_signals[i], &terminal.usual_endings[i], NULL);
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        sigaction(crash_signals[i], &terminal.usual_crashes[i], NULL);
    sigprocmask(SIG_SETMASK, &terminal.usual_mask, NULL);
}

void terminal_suspend(void)
{
    bool drags = terminal.reports_drags;
    report_drags(false);
    kill(0, SIGTSTP); /* curses catches it, restores the terminal, stops, and repaints afterwards */
    report_drags(drags);
}

void terminal_watch(Watch watch)
{
    VEC_PUSH(terminal.watches, watch);
}

void terminal_unwatch(int fd)
{
    VEC_EACH(Watch, watch, terminal.watches)
        if (watch->fd == fd)
            *watch = terminal.watches.items[--terminal.watches.count];
}

bool terminal_wait(int milliseconds)
{
    size_t count = terminal.watches.count;
    struct pollfd *polled = allocate(count + 1, sizeof *polled);
    for (size_t i = 0; i < count; i++)
        polled[i] = (struct pollfd){.fd = terminal.watches.items[i].fd, .events = POLLIN};
    polled[count] =
        (struct pollfd){.fd = terminal.keyboard ? fileno(terminal.keyboard) : -1, .events = POLLIN};
    struct timespec timeout = {milliseconds / 1000, milliseconds % 1000 * MILLISECOND};
    bool was_woken = ended_by || ppoll(polled, count + 1, milliseconds == WAIT_FOR_EVER ? NULL : &timeout,
                                       &terminal.usual_mask) != 0;
    if (polled[count].revents & (POLLHUP | POLLERR | POLLNVAL))
        ended_by = SIGHUP;
    size_t ready = 0;
    while (ready < count && !polled[ready].revents)
        ready++;
    free(polled);
    if (ready == count)
        return was_woken;
    /* It goes to the back of the queue, so that a busy one cannot starve the others. */
    Watch watch = terminal.watches.items[ready];
    memmove(&terminal.watches.items[ready], &terminal.watches.items[ready + 1],
            (count - ready - 1) * sizeof watch);
    VEC_LAST(terminal.watches) = watch;
    watch.on_readable(watch.context);
    return true;
}

static int next_key(void)
{
    wint_t key;
    int kind = wget_wch(terminal.input, &key);
    return kind == ERR ? 0 : kind == KEY_CODE_YES ? FUNCTION_KEY((int)key) : (int)key;
}

/* A control sequence that the terminal's description lacks would otherwise be Esc and a string of commands.
 */
static int next_known_key(void)
{
    for (;;) {
        int key = terminal.after_escape ? terminal.after_escape : next_key();
        terminal.after_escape = key == ESCAPE_KEY ? next_key() : 0;
        if (terminal.after_escape != '[')
            return key;
        terminal.after_escape = 0;
        do
            key = next_key();
        while (key >= ' ' && key < '@'); /* its parameters, up to the letter that ends it */
    }
}

/*
 * Within a mouse report, and after one that it was not asked for, curses reads on whatever its delay, and
 * would wait there with our signals held. The flag is shared with the shell and the output, so it is set only
 * for this call.
 */
static int read_key(void)
{
    if (!terminal.keyboard || ended_by)
        return 0;
    int fd = fileno(terminal.keyboard);
    int flags = fcntl(fd, F_GETFL);
    fcntl(fd, F_SETFL, flags | O_NONBLOCK);
    int key = next_known_key();
    fcntl(fd, F_SETFL, flags);
    return key;
}

int terminal_key(void)
{
    if (terminal.keys_ahead.count == 0 || ended_by)
        return read_key();
    int key = terminal.keys_ahead.items[0];
    memmove(terminal.keys_ahead.items, terminal.keys_ahead.items + 1,
            --terminal.keys_ahead.count * sizeof key);
    return key;
}

int terminal_key_ahead(void)
{
    int key = read_key();
    /* A click is aimed at a screen that the work is about to change. */
    if (key == FUNCTION_KEY(KEY_MOUSE))
        getmouse(&(MEVENT){0});
    else if (key)
        VEC_PUSH(terminal.keys_ahead, key);
    return key;
}

void terminal_forget_keys(void)
{
    terminal.keys_ahead.count = 0;
}

int terminal_signal(void)
{
    return ended_by;
}

/* OSC 52, which works through ssh. */
void terminal_copy(StrView text)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    Text sequence = {0};
    text_add(&sequence, "\033]52;c;");
    for (size_t at = 0; at < text.length; at += 3) {
        uint8_t group[4] = {0};
        size_t count = MIN(text.length - at, 3);
        memcpy(group + 1, text.start + at, count);
        uint64_t bits = load_number(group, sizeof group, true);
        for (size_t i = 0; i < 4; i++)
            text_append(&sequence, i <= count ? &alphabet[bits >> (18 - 6 * i) & 63] : "=", 1);
    }
    text_add_char(&sequence, '\a');
    send(text_string(&sequence));
    VEC_FREE(sequence);
}
