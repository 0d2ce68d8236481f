/* switches COUNT: two processes pass a byte back and forth on one CPU. Prints the nanoseconds for each
 * switch. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int there[2], back[2];
    long count = argc == 2 ? atol(argv[1]) : 0;
    if (count <= 0 || pipe(there) != 0 || pipe(back) != 0)
        return 2;
    char byte = 0;
    if (fork() == 0) {
        for (long i = 0; i < count; i++)
            if (read(there[0], &byte, 1) != 1 || write(back[1], &byte, 1) != 1)
                return 1;
        return 0;
    }
    struct timespec begin, end;
    clock_gettime(CLOCK_MONOTONIC, &begin);
    for (long i = 0; i < count; i++)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            return 1;
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%ld\n", ((end.tv_sec - begin.tv_sec) * 1000000000 + end.tv_nsec - begin.tv_nsec) / (2 * count));
    return 0;
}
