#include "processes.h"

#include "gpugantt/input/record.h"
#include "gpugantt/input/source.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_COMM = 15 };

static Label process_file(pid_t pid, const char *name)
{
    Label path;
    snprintf(path.text, sizeof path.text, "/proc/%ld/%s", (long)pid, name);
    return path;
}

static size_t read_start(Label path, char *text, size_t capacity)
{
    int fd = open(path.text, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, capacity - 1);
    text[MAX(length, 0)] = '\0';
    if (fd >= 0)
        close(fd);
    return (size_t)MAX(length, 0);
}

Label task_name(pid_t pid)
{
    Label name;
    read_start(process_file(pid, "comm"), name.text, sizeof name.text);
    name.text[strcspn(name.text, "\n")] = '\0';
    return name;
}

static Pids ids_in(const char *path)
{
    Pids pids = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return pids;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
        if (is_digit(*entry->d_name))
            VEC_PUSH(pids, atoi(entry->d_name));
    closedir(folder);
    return pids;
}

Pids all_processes(void)
{
    return ids_in("/proc");
}

Pids process_threads(pid_t process)
{
    return ids_in(process_file(process, "task").text);
}

/* The kernel escapes line ends in the name, which comes first. */
pid_t living_thread_process(pid_t thread)
{
    char status[256];
    read_start(process_file(thread, "status"), status, sizeof status);
    const char *tgid = strstr(status, "\nTgid:");
    return tgid && !strstr(status, "\nState:\tZ") ? atoi(tgid + strlen("\nTgid:")) : 0;
}

/* Wine's programs have Windows paths. */
static StrView last_component(StrView path)
{
    const char *start = path.start + path.length;
    while (start > path.start && start[-1] != '/' && start[-1] != '\\')
        start--;
    return str_between(start, path.start + path.length);
}

static bool ends_with(StrView text, const char *end)
{
    return text.length >= strlen(end) && has_magic(text, text.length - strlen(end), end, strlen(end));
}

static const char *name_from_executable(pid_t process, const char *comm, StringPool *pool)
{
    static const char deleted[] = " (deleted)";
    char path[PATH_MAX];
    ssize_t length = readlink(process_file(process, "exe").text, path, sizeof path);
    StrView name = last_component((StrView){path, (size_t)MAX(length, 0)});
    name.length -= ends_with(name, deleted) ? strlen(deleted) : 0;
    return str_starts_with(name, comm) ? intern(pool, name.start, name.length) : NULL;
}

/*
 * A script follows its interpreter and maybe one option. Android cuts a name's start instead of its end. A
 * program may have joined its arguments to its name, so a blank ends that, unless it is a Windows program's.
 */
static const char *name_from_command_line(pid_t process, const char *comm, StringPool *pool)
{
    enum { MOST_WORDS = 3 };
    char line[PATH_MAX];
    const char *end = line + read_start(process_file(process, "cmdline"), line, sizeof line);
    const char *word = line;
    for (int i = 0; i < MOST_WORDS && word < end; i++, word += strlen(word) + 1) {
        bool is_windows = i == 0 && ends_with(str_of(word), ".exe") && strchr(word, '\\');
        StrView name = last_component((StrView){word, is_windows ? strlen(word) : strcspn(word, " ")});
        if (!memchr(name.start, '=', name.length) &&
            (str_starts_with(name, comm) || (i == 0 && ends_with(name, comm))))
            return intern(pool, name.start, name.length);
    }
    return NULL;
}

/* The command line comes last, since reading it waits for a process that hangs with its memory locked. */
const char *program_name(pid_t process, StringPool *pool)
{
    char pages[8];
    read_start(process_file(process, "statm"), pages, sizeof pages);
    Label comm = atoi(pages) ? task_name(process) : (Label){""};
    if (strlen(comm.text) != LONGEST_COMM)
        return *comm.text ? intern_format(pool, "%s", comm.text) : NULL;
    const char *name = name_from_executable(process, comm.text, pool);
    name = name ? name : name_from_command_line(process, comm.text, pool);
    return name ? name : intern_format(pool, "%s", comm.text);
}

/* cgroup2's line is "0::PATH", and comes last. A kernel thread's is the root, which holds nobody back. */
const char *process_cgroup(pid_t process, StringPool *pool)
{
    char lines[PATH_MAX];
    read_start(process_file(process, "cgroup"), lines, sizeof lines);
    const char *line = starts_with(lines, "0::") ? lines : strstr(lines, "\n0::");
    const char *path = line ? strstr(line, "::") + strlen("::") : "";
    size_t length = strcspn(path, "\n");
    return length > 1 && length <= MAX_NAME_BYTES ? intern(pool, path, length) : NULL;
}

/* The first namespace has a fixed inode. A kernel without namespaces has no such file. */
static bool is_in_first_namespace(const char *process)
{
    const ino_t first = 0xEFFFFFFC;
    Label path;
    snprintf(path.text, sizeof path.text, "%s/ns/pid", process);
    struct stat status;
    if (stat(path.text, &status) == 0)
        return status.st_ino == first;
    return errno == ENOENT && stat(process, &status) == 0;
}

/* A /proc shows no process from outside its namespace. */
bool proc_has_kernel_ids(void)
{
    return is_in_first_namespace("/proc/self") || is_in_first_namespace("/proc/1");
}

/* The line starts "PID (NAME) STATE PARENT", and the name may hold anything. */
static pid_t parent_of(pid_t pid)
{
    char line[128];
    read_start(process_file(pid, "stat"), line, sizeof line);
    const char *name_end = strrchr(line, ')');
    return name_end && strlen(name_end) > strlen(") S ") ? atoi(name_end + strlen(") S ")) : 0;
}

Pids process_family(pid_t eldest)
{
    Pids all = all_processes();
    pid_t *parents = allocate(all.count, sizeof *parents);
    for (size_t i = 0; i < all.count; i++)
        parents[i] = all.items[i] == eldest ? 0 : parent_of(all.items[i]);
    Pids family = {0};
    VEC_PUSH(family, eldest);
    for (size_t member = 0; member < family.count; member++)
        for (size_t i = 0; i < all.count; i++)
            if (parents[i] == family.items[member])
                VEC_PUSH(family, all.items[i]);
    free(parents);
    VEC_FREE(all);
    return family;
}

static bool reads_top_buffer(pid_t pid)
{
    DIR *folder = opendir(process_file(pid, "fd").text);
    if (!folder)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(folder)) != NULL;) {
        char path[PATH_MAX];
        ssize_t length = readlinkat(dirfd(folder), entry->d_name, path, sizeof path - 1);
        path[MAX(length, 0)] = '\0';
        const char *name = strrchr(path, '/');
        found = name && (strcmp(name, "/trace_pipe") == 0 || strcmp(name, "/trace_pipe_raw") == 0) &&
                !strstr(path, "/instances/");
    }
    closedir(folder);
    return found;
}

pid_t top_buffer_reader(void)
{
    Pids all = all_processes();
    pid_t reader = 0;
    for (size_t i = 0; i < all.count && !reader; i++)
        reader = all.items[i] != getpid() && reads_top_buffer(all.items[i]) ? all.items[i] : 0;
    VEC_FREE(all);
    return reader;
}
