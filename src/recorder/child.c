/* The command that runs during a recording, and the signals that end both. */
#include "processes.h"

#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WAIT_STEP_MS = 10, PATIENCE_MS = 3000 };

/* nohup ignores SIGHUP on purpose. A script ignores SIGINT in all that it starts with &, and still sends it.
 */
bool signals_hold(Signals *signals, Error *error)
{
    static const int ending[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,   SIGALRM,
                                 SIGUSR1, SIGUSR2, SIGXCPU, SIGVTALRM, SIGPWR};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(ending); i++) {
        struct sigaction action;
        sigaction(ending[i], NULL, &action);
        if (ending[i] != SIGHUP || action.sa_handler != SIG_IGN)
            sigaddset(&held, ending[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    sigaddset(&held, SIGCHLD);
    *signals = (Signals){.fd = signalfd(-1, &held, SFD_NONBLOCK | SFD_CLOEXEC)};
    if (signals->fd < 0)
        return FAIL(error, "cannot watch for signals: %s", strerror(errno));
    pthread_sigmask(SIG_BLOCK, &held, &signals->before);
    return true;
}

/* When the terminal hangs up, the kernel tells only the session's leader, which we may be. */
bool signals_ended(Signals *signals)
{
    struct signalfd_siginfo info;
    while (read(signals->fd, &info, sizeof info) == sizeof info)
        if (info.ssi_signo != SIGCHLD && !signals->ending) {
            signals->ending = (int)info.ssi_signo;
            signals->from_terminal =
                info.ssi_code == SI_KERNEL && (signals->ending == SIGINT || signals->ending == SIGQUIT);
        }
    return signals->ending != 0;
}

void signals_release(Signals *signals)
{
    if (signals->fd < 0)
        return;
    signals_ended(signals);
    close(signals->fd);
    signals->fd = -1;
    pthread_sigmask(SIG_SETMASK, &signals->before, NULL);
}

bool child_start(Child *child, const Strings *command, ChildFiles files, const Signals *signals, Error *error)
{
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    sigaddset(&ignored_here, SIGXFSZ);
    sigaddset(&ignored_here, SIGINT);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &signals->before);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const int given[] = {files.input, files.output, files.errors};
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (given[fd] != fd)
            posix_spawn_file_actions_adddup2(&actions, given[fd], fd);
    char **argv = allocate(command->count + 1, sizeof *argv);
    /* exec does not write to them, whatever its type says. */
    memcpy((void *)argv, (const void *)command->items, command->count * sizeof *argv);
    pid_t pid = 0;
    int fault = posix_spawnp(&pid, argv[0], &actions, &attributes, argv, environ);
    free((void *)argv);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    *child = (Child){.pid = fault ? 0 : pid};
    return !fault || FAIL(error, "%s: cannot run: %s", command->items[0], strerror(fault));
}

bool child_ended(Child *child)
{
    if (child->pid && waitpid(child->pid, &child->status, WNOHANG) != 0)
        child->pid = 0;
    return !child->pid;
}

void child_interrupt(const Child *child, const Signals *signals)
{
    if (!child->pid || signals->from_terminal)
        return;
    int number = signals->ending == SIGINT || signals->ending == SIGHUP ? signals->ending : SIGTERM;
    Pids family = process_family(child->pid);
    VEC_EACH(const pid_t, pid, family) {
        kill(*pid, number);
        kill(*pid, SIGCONT); /* one that is stopped would never act on it */
    }
    VEC_FREE(family);
}

bool child_wait(Child *child)
{
    for (int waited = 0; !child_ended(child) && waited < PATIENCE_MS; waited += WAIT_STEP_MS)
        poll(NULL, 0, WAIT_STEP_MS);
    return !child->pid;
}
