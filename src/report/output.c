#include "gpugantt/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FLUSH_BYTES = 128 << 10, MOST_NAME_TRIES = 100 };

Output output_to_descriptor(int fd, const char *name)
{
    return (Output){.fd = fd, .name = name};
}

static bool is_an_input(const struct stat *file, const char *const *inputs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct stat input;
        int status = strcmp(inputs[i], "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(inputs[i], &input);
        if (status == 0 && input.st_dev == file->st_dev && input.st_ino == file->st_ino)
            return true;
    }
    return false;
}

/* Beside its target, so that renaming it is atomic. */
static void create_temporary(Output *output)
{
    const char *slash = strrchr(output->path, '/');
    Text name = {0};
    for (int attempt = 0; output->fd < 0 && attempt < MOST_NAME_TRIES; attempt++) {
        name.count = 0;
        text_format(&name, "%.*s.gpugantt-%ld-%d", slash ? (int)(slash + 1 - output->path) : 0, output->path,
                    (long)getpid(), attempt);
        output->fd = open(text_string(&name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (output->fd < 0 && errno != EEXIST)
            break;
    }
    output->fault = output->fd < 0 ? errno : 0;
    output->temporary = output->fd < 0 ? NULL : name.items;
    if (output->fd < 0)
        VEC_FREE(name);
}

bool output_to_file(Output *output, const char *path, const char *const *inputs, size_t input_count,
                    Error *error)
{
    *output = output_to_descriptor(-1, path);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISREG(status.st_mode) && is_an_input(&status, inputs, input_count))
        return FAIL(error, "%s: is an input, and is never replaced", path);
    if (exists && !S_ISREG(status.st_mode)) {
        output->fd = open(path, O_WRONLY | O_CLOEXEC);
        return output->fd >= 0 || FAIL(error, "%s: cannot write: %s", path, strerror(errno));
    }
    if (exists && access(path, W_OK) != 0)
        return FAIL(error, "%s: cannot write: %s", path, strerror(errno));
    output->path = exists ? realpath(path, NULL) : strdup(path); /* through a link, not over it */
    if (!output->path)
        return FAIL(error, "%s: cannot write: %s", path, strerror(errno));
    create_temporary(output);
    if (output->fault)
        return output_finish(output, error);
    if (exists)
        (void)fchmod(output->fd, status.st_mode & 0777);
    return true;
}

static void flush(Output *output)
{
    if (output->fd < 0)
        return;
    for (size_t done = 0; done < output->text.count && !output->fault;) {
        ssize_t written = write(output->fd, output->text.items + done, output->text.count - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            output->fault = errno;
    }
    output->text.count = 0;
}

bool output_drain(Output *output)
{
    if (output->text.count >= FLUSH_BYTES)
        flush(output);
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

bool output_finish(Output *output, Error *error)
{
    flush(output);
    if (output->temporary && !output->fault) {
        /* Some file systems report a full disk only on close. */
        int closed = close(output->fd);
        output->fd = -1;
        if (closed != 0 || rename(output->temporary, output->path) != 0)
            output->fault = errno;
    }
    output_abandon(output);
    return !output->fault || FAIL(error, "%s: cannot write: %s", output->name, strerror(output->fault));
}

void csv_add_text(Text *out, const char *text)
{
    bool quoted = text[strcspn(text, ",\"")] != '\0';
    text_add(out, quoted ? "\"" : "");
    char first = text[strspn(text, " ")];
    if (first && strchr("=+-@", first))
        text_add_char(out, '\'');
    size_t start = out->count;
    text_add_clean(out, text);
    if (!quoted)
        return;
    for (size_t at = start; at < out->count; at++)
        if (out->items[at] == '"') {
            text_add_char(out, '\0');
            memmove(out->items + at + 1, out->items + at, out->count - at - 1);
            at++;
        }
    text_add_char(out, '"');
}

void json_add_string(Text *out, const char *text)
{
    enum { REPLACEMENT_CHARACTER = 0xfffd };
    text_add_char(out, '"');
    while (*text) {
        uint32_t code_point = utf8_next(&text);
        if (code_point == '"' || code_point == '\\')
            text_add_char(out, '\\');
        if (code_point_is_safe(code_point))
            text_add_code_point(out, code_point);
        else
            text_format(out, "\\u%04x",
                        (unsigned)(code_point == INVALID_CODE_POINT ? REPLACEMENT_CHARACTER : code_point));
    }
    text_add_char(out, '"');
}
