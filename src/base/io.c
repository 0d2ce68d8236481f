#include "gpugantt/base/io.h"

#include "gpugantt/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(fd, (const char *)bytes + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* /var/tmp comes before /tmp, which on boards is usually memory. */
int open_scratch_file(const char *preferred)
{
    const char *const directories[] = {preferred, getenv("TMPDIR"), "/var/tmp", "/tmp", "/data/local/tmp"};
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        char path[4096];
        if (!directories[i] || !*directories[i])
            continue;
        snprintf(path, sizeof path, "%s/gpugantt-XXXXXX", directories[i]);
        int fd = mkostemp(path, O_CLOEXEC);
        if (fd >= 0) {
            unlink(path);
            return fd;
        }
    }
    return memfd_create("gpugantt", MFD_CLOEXEC);
}
