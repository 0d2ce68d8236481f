#include "gpugantt/base/io.h"

#include <errno.h>
#include <fcntl.h>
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
static int create_scratch_file(const char *preferred, Text *path)
{
    const char *const directories[] = {preferred, getenv("TMPDIR"), "/var/tmp", "/tmp", "/data/local/tmp"};
    int fd = -1;
    for (size_t i = 0; i < COUNT_OF(directories) && fd < 0; i++) {
        if (!directories[i] || !*directories[i])
            continue;
        text_set(path, directories[i]);
        text_add(path, "/gpugantt-XXXXXX");
        text_string(path);
        fd = mkostemp(path->items, O_CLOEXEC);
    }
    return fd;
}

int open_scratch_file(const char *preferred)
{
    Text path = {0};
    int fd = create_scratch_file(preferred, &path);
    if (fd >= 0)
        unlink(text_string(&path));
    VEC_FREE(path);
    return fd >= 0 ? fd : memfd_create("gpugantt", MFD_CLOEXEC);
}

int open_named_scratch_file(Text *path)
{
    return create_scratch_file(NULL, path);
}
