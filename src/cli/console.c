/* Standard error, and signals. */
#include "allocator.h"
#include "cli.h"

#include "gpugantt/base/clock.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define PROGRESS_DELAY (400 * MILLISECOND)
#define PROGRESS_PERIOD (100 * MILLISECOND)

static const char *volatile half_written_file;
static volatile sig_atomic_t progress_shown;
static Nanos next_progress = UNKNOWN;

static void erase_progress(void)
{
    static const char blank[] = "\r                                                            \r";
    if (progress_shown && write(STDERR_FILENO, blank, sizeof blank - 1) > 0)
        progress_shown = false;
}

static void on_fatal_signal(int number)
{
    if (half_written_file)
        unlink(half_written_file);
    erase_progress();
    signal(number, SIG_DFL);
    raise(number);
}

/*
 * A closed standard descriptor would be given to the next file that is opened, which would then get what was
 * meant for it. Its stand-in is opened the wrong way round, so that using it still fails.
 */
static void hold_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd)
            _exit(EXIT_INPUT_OUTPUT);
}

void console_start(void)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    hold_standard_descriptors();
    tune_allocator();
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (signal(fatal[i], on_fatal_signal) == SIG_IGN)
            signal(fatal[i], SIG_IGN);
    /* Both then show as a failed write, which is reported and cleaned up. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void remove_if_interrupted(const char *path)
{
    half_written_file = path;
}

_Noreturn void out_of_memory(void)
{
    ui_restore_terminal();
    if (half_written_file)
        unlink(half_written_file);
    fputs("gpugantt: out of memory; --window loads only a part of a trace\n", stderr);
    _exit(EXIT_INPUT_OUTPUT);
}

void complain(const char *format, ...)
{
    Text raw = {0};
    Text line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&raw, format, arguments);
    va_end(arguments);
    text_add_clean(&line, text_string(&raw));
    erase_progress();
    fprintf(stderr, "gpugantt: %s\n", text_string(&line));
    VEC_FREE(raw);
    VEC_FREE(line);
}

ExitStatus complain_about_expression(const char *option, const char *text, const Error *error)
{
    complain("%s '%s': column %zu: %s", option, text, error->column + 1, error->message);
    return EXIT_USAGE;
}

bool show_progress(void *context, const char *stage, uint64_t done, uint64_t total)
{
    (void)context;
    Nanos now = monotonic_now();
    if (!known(next_progress))
        next_progress = isatty(STDERR_FILENO) ? now + PROGRESS_DELAY : INT64_MAX;
    if (now < next_progress)
        return true;
    next_progress = now + PROGRESS_PERIOD;
    progress_shown = true;
    fprintf(stderr, "\rgpugantt: %s, %llu%s (Ctrl-C stops)   ", stage,
            (unsigned long long)(total ? done * 100 / total : done >> 20), total ? "%" : " MiB");
    return true;
}

void clear_progress(void)
{
    erase_progress();
    next_progress = UNKNOWN;
}
