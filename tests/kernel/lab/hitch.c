/* hitch FRAMES: a 60 Hz game on the simulated GPU. Every frame spends 6 ms in hot_function. Every 40th also
 * spends 30 ms in slow_function, and those in between of the second half sleep as long in wait_for_asset. It
 * prints when. hitch 0: computes a fixed amount, 30 calls deep, and prints how many nanoseconds that took.
 * Build it with -O0, which keeps every function and its frame pointer. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000LL
#define COMPUTE(time)                                                                                        \
    for (long long until = on(CLOCK_THREAD_CPUTIME_ID) + (time); on(CLOCK_THREAD_CPUTIME_ID) < until;)       \
        for (volatile int i = 0; i < 30000; i++)

static long long on(clockid_t clock)
{
    struct timespec t;
    clock_gettime(clock, &t);
    return t.tv_sec * 1000 * MS + t.tv_nsec;
}

static void hot_function(void)
{
    COMPUTE(6 * MS);
}

static void slow_function(void)
{
    COMPUTE(30 * MS);
}

/* libc's own wrapper has no frame pointer, and would hide its caller. */
static void wait_for_asset(void)
{
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(SYS_nanosleep), "D"(&(struct timespec){0, 30 * MS}), "S"(0)
                     : "rcx", "r11", "memory");
}

static void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    for (volatile int i = 0; !depth && i < 400000000; i++)
        continue;
}

int main(int argc, char **argv)
{
    int frames = argc > 1 ? atoi(argv[1]) : 0;
    if (frames == 0) {
        long long start = on(CLOCK_MONOTONIC);
        descend(30);
        return printf("%lld\n", on(CLOCK_MONOTONIC) - start) < 0;
    }
    int lab = open("/proc/gpulab", O_WRONLY);
    int marker = open("/sys/kernel/tracing/trace_marker", O_WRONLY);
    puts("function,time_ns");
    for (int frame = 1; frame <= frames; frame++) {
        if (dprintf(lab, "vblank") < 0)
            return 1;
        dprintf(marker, "B|%d|frame\n", getpid());
        hot_function();
        if (frame % 40 == 0 || (frame % 40 == 20 && frame > frames / 2)) {
            printf("%s,%lld\n", frame % 40 ? "wait_for_asset" : "slow_function",
                   on(CLOCK_MONOTONIC) + 15 * MS);
            (frame % 40 ? wait_for_asset : slow_function)();
        }
        dprintf(lab, "push 0 0 %lld -1", 2 * MS);
        dprintf(marker, "E|%d\n", getpid());
    }
    return 0;
}
