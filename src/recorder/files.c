#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

bool instance_add_text(Instance *instance, const char *file, Text *out)
{
    char *text = tracefs_instance_file_read(instance, file, NULL);
    bool found = text != NULL;
    text_add(out, found ? text : "");
    free(text);
    return found;
}

Label instance_setting(Instance *instance, const char *file)
{
    Label value = {""};
    char *text = tracefs_instance_file_read(instance, file, NULL);
    if (text)
        snprintf(value.text, sizeof value.text, "%.*s", (int)strcspn(text, "\n"), text);
    free(text);
    return value;
}

bool instance_setting_is(Instance *instance, const char *file, const char *value)
{
    return strcmp(instance_setting(instance, file).text, value) == 0;
}

bool instance_set(Instance *instance, const char *file, const char *value)
{
    return tracefs_instance_file_write(instance, file, value) > 0;
}

bool instance_set_number(Instance *instance, const char *file, uint32_t value)
{
    Label digits;
    snprintf(digits.text, sizeof digits.text, "%" PRIu32, value);
    return instance_set(instance, file, digits.text);
}

Label instance_clock(Instance *instance)
{
    Label clock;
    char *name = tracefs_get_clock(instance);
    snprintf(clock.text, sizeof clock.text, "%s", name ? name : "");
    free(name);
    return clock;
}

Label cpu_file(uint32_t cpu, const char *name)
{
    Label path;
    snprintf(path.text, sizeof path.text, "per_cpu/cpu%" PRIu32 "/%s", cpu, name);
    return path;
}

/* The kernel numbers its possible CPUs without gaps. */
uint32_t instance_cpus(Instance *instance)
{
    uint32_t count = 0;
    while (tracefs_file_exists(instance, cpu_file(count, "stats").text))
        count++;
    return count;
}

uint64_t instance_counter(Instance *instance, uint32_t cpu, const char *name)
{
    Text stats = {0};
    Label key;
    snprintf(key.text, sizeof key.text, "\n%s: ", name);
    text_add_char(&stats, '\n');
    instance_add_text(instance, cpu_file(cpu, "stats").text, &stats);
    const char *line = strstr(text_string(&stats), key.text);
    uint64_t value = line ? strtoull(line + strlen(key.text), NULL, 10) : 0;
    VEC_FREE(stats);
    return value;
}

int instance_open_stats(Instance *instance)
{
    return tracefs_instance_file_open(instance, cpu_file(0, "stats").text, O_RDONLY | O_CLOEXEC);
}

Nanos now_in_stats(int stats_file)
{
    char stats[512];
    ssize_t length = pread(stats_file, stats, sizeof stats - 1, 0);
    stats[MAX(length, 0)] = '\0';
    const char *line = strstr(stats, "now ts:");
    if (!line)
        return UNKNOWN;
    char *point;
    Nanos seconds = strtoll(line + strlen("now ts:"), &point, 10);
    return *point == '.' ? seconds * SECOND + strtoll(point + 1, NULL, 10) * MICROSECOND : UNKNOWN;
}

Nanos instance_now(Instance *instance)
{
    int file = instance_open_stats(instance);
    if (file < 0)
        return UNKNOWN;
    Nanos now = now_in_stats(file);
    close(file);
    return now;
}

bool fail_for_group(const char *tracefs, Error *error)
{
    return FAIL(
        error,
        "no permission to trace with %s: its group may only read the files of a new instance, whatever "
        "gid=, mode= or chmod say; run this with sudo, or first: sudo chown -R $USER %s",
        tracefs, tracefs);
}

bool instance_fail(Instance *instance, const char *file, const char *verb, Error *error)
{
    int fault = errno;
    char *path = tracefs_instance_get_file(instance, file);
    error_set(error, "%s: cannot %s: %s", path ? path : file, verb, strerror(fault));
    tracefs_put_tracing_file(path);
    return false;
}
