/*
 * A file is written under no name in its own folder, and takes the place of the old one once it is whole. So
 * a failure or a signal, even SIGKILL, leaves the old file and nothing else.
 */
#include "gpugantt/base/output.h"

#include "gpugantt/base/io.h"
#include "gpugantt/base/nanos.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { FLUSH_BYTES = 128 << 10, MOST_NAME_TRIES = 100, MOST_LINKS = 40 };

Output output_to_descriptor(int fd, const char *name)
{
    return (Output){.fd = fd, .name = name};
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_an_input(const struct stat *file, const char *const *inputs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct stat input;
        int status = strcmp(inputs[i], "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(inputs[i], &input);
        if (status == 0 && is_same_file(&input, file))
            return true;
    }
    return false;
}

/* With its slash; 0 for a bare name. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

static Text beside(const char *path, const char *name)
{
    Text result = {0};
    text_format(&result, "%.*s%s", folder_length(path), path, name);
    return result;
}

static bool is_in_proc(const char *path)
{
    Text folder = beside(path, ".");
    struct statfs system;
    bool found = statfs(text_string(&folder), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
    VEC_FREE(folder);
    return found;
}

/* The name that the links lead to, whether or not it exists. Those in /proc stand for descriptors, and stay.
 */
static char *follow_links(const char *path)
{
    Text name = {0};
    text_add(&name, path);
    char target[PATH_MAX];
    for (int links = 0; links < MOST_LINKS && !is_in_proc(text_string(&name)); links++) {
        ssize_t length = readlink(text_string(&name), target, sizeof target - 1);
        if (length < 0)
            break;
        name.count = *target == '/' ? 0 : (size_t)folder_length(name.items);
        text_append(&name, target, (size_t)length);
    }
    text_string(&name);
    return name.items;
}

/* Opening /dev/stdout anew would start at the top of a file that the shell is appending to. */
static int open_descriptor(const char *link, const struct stat *file)
{
    int number = atoi(link + folder_length(link));
    struct stat ours;
    if (fstat(number, &ours) == 0 && is_same_file(&ours, file))
        return fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return open(link, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static Label descriptor_link(int fd)
{
    Label link;
    snprintf(link.text, sizeof link.text, "/proc/self/fd/%d", fd);
    return link;
}

/* Gives the unnamed file a free name beside its target, or creates one under such a name. */
static int name_temporary(Output *output)
{
    for (int attempt = 0; attempt < MOST_NAME_TRIES; attempt++) {
        Text name = beside(output->path, "");
        text_format(&name, ".gpugantt-%ld-%d", (long)getpid(), attempt);
        int result =
            output->fd >= 0
                ? linkat(AT_FDCWD, descriptor_link(output->fd).text, AT_FDCWD, text_string(&name),
                         AT_SYMLINK_FOLLOW)
                : (output->fd = open(text_string(&name), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        int fault = errno;
        if (result >= 0) {
            output->temporary = name.items;
            return 0;
        }
        VEC_FREE(name);
        if (fault != EEXIST)
            return fault;
    }
    return EEXIST;
}

static int create_temporary(Output *output)
{
    Text folder = beside(output->path, ".");
    if (is_in_proc("/proc/self/fd/"))
        output->fd = open(text_string(&folder), O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
    VEC_FREE(folder);
    return output->fd >= 0 ? 0 : name_temporary(output);
}

static void inherit_attributes(Output *output, const struct stat *old)
{
    output->in_place = old->st_nlink > 1 || fchown(output->fd, old->st_uid, old->st_gid) != 0 ||
                       getxattr(output->path, "system.posix_acl_access", NULL, 0) > 0;
    (void)fchmod(output->fd, old->st_mode & 0777);
}

static int open_target(Output *output, const char *path, const struct stat *old)
{
    char *target = follow_links(path);
    if (old && (is_in_proc(target) || !S_ISREG(old->st_mode))) {
        output->fd = is_in_proc(target) ? open_descriptor(target, old) : open(target, O_WRONLY | O_CLOEXEC);
        int fault = output->fd < 0 ? errno : 0;
        free(target);
        return fault;
    }
    output->path = target;
    int fault = old && access(target, W_OK) != 0 ? errno : create_temporary(output);
    if (!fault && old)
        inherit_attributes(output, old);
    return fault;
}

bool output_to_file(Output *output, const char *path, const char *const *inputs, size_t input_count,
                    Error *error)
{
    *output = output_to_descriptor(-1, path);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && (S_ISREG(old.st_mode) || S_ISBLK(old.st_mode)) && is_an_input(&old, inputs, input_count))
        return FAIL(error, "%s: is an input, and is never replaced", path);
    output->fault = exists || errno == ENOENT ? open_target(output, path, exists ? &old : NULL) : errno;
    return !output->fault || output_finish(output, error);
}

static void flush(Output *output)
{
    if (output->fd < 0)
        return;
    if (!output->fault)
        output->fault = write_all(output->fd, output->text.items, output->text.count);
    output->written += output->text.count;
    output->text.count = 0;
}

bool output_drain(Output *output)
{
    if (output->text.count >= FLUSH_BYTES) {
        flush(output);
        if (!output->fault && output->goes_on && !output->goes_on(output->context, output->written))
            output->fault = ECANCELED;
    }
    return !output->fault;
}

void output_abandon(Output *output)
{
    if (output->fd > STDERR_FILENO)
        close(output->fd);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->path);
    VEC_FREE(output->text);
    *output = (Output){.fd = -1, .fault = output->fault, .name = output->name};
}

/* Some file systems report a full disk only on close. */
static int close_checked(int fd, int fault)
{
    return close(fd) != 0 && !fault ? errno : fault;
}

/* The room is claimed before the old bytes are touched, so that a full disk leaves them alone. */
static int copy_in_place(Output *output)
{
    int target = open(output->path, O_RDWR | O_CLOEXEC);
    if (target < 0)
        return errno;
    off_t size = (off_t)output->written;
    off_t old_size = lseek(target, 0, SEEK_END);
    int fault = size > old_size ? posix_fallocate(target, old_size, size - old_size) : 0;
    if (ftruncate(target, fault ? old_size : size) != 0 || lseek(target, 0, SEEK_SET) != 0)
        fault = fault ? fault : errno;
    VEC_RESERVE(output->text, FLUSH_BYTES);
    for (off_t at = 0; at < size && !fault;) {
        ssize_t length = pread(output->fd, output->text.items, FLUSH_BYTES, at);
        fault = length > 0 ? write_all(target, output->text.items, (size_t)length) : EIO;
        at += length;
    }
    return close_checked(target, fault);
}

static int rename_into_place(Output *output)
{
    int fault = close_checked(output->fd, output->temporary ? 0 : name_temporary(output));
    output->fd = -1;
    return fault || rename(output->temporary, output->path) == 0 ? fault : errno;
}

bool output_finish(Output *output, Error *error)
{
    flush(output);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    if (output->path && !output->fault)
        output->fault = output->in_place ? copy_in_place(output) : rename_into_place(output);
    output_abandon(output);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !output->fault || FAIL(error, "%s: cannot write: %s", output->name, strerror(output->fault));
}
