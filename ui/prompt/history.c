#include "history.h"

#include "gpugantt/base/io.h"
#include "gpugantt/base/output.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KEPT_ENTRIES = 200, MOST_ENTRIES = 2 * KEPT_ENTRIES }; /* of each prompt */

static const char *const words[PROMPT_COUNT] = {[PROMPT_FILTER] = "filter ",
                                                [PROMPT_SEARCH] = "search ",
                                                [PROMPT_COMMAND] = "command ",
                                                [PROMPT_EXPORT] = "export "};

/* Empty where the user has no such folder. */
static Text history_path(void)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    Text path = {0};
    if (state && *state == '/')
        text_format(&path, "%s/gpugantt/history", state);
    else if (home && *home == '/')
        text_format(&path, "%s/.local/state/gpugantt/history", home);
    return path;
}

/* Anything but a plain file could block. */
static int open_history(Text *path, int flags)
{
    struct stat status;
    int fd = path->count ? open(text_string(path), flags | O_CLOEXEC | O_NONBLOCK, 0600) : -1;
    if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)))
        return fd;
    close(fd);
    return -1;
}

static void shorten(const Prompt *prompt, const char *path)
{
    Output output;
    Error error;
    if (!output_to_file(&output, path, NULL, 0, &error))
        return;
    for (PromptKind kind = 0; kind < PROMPT_COUNT; kind++) {
        size_t count = prompt->history[kind].count;
        for (size_t i = count - MIN(count, KEPT_ENTRIES); i < count; i++)
            text_format(&output.text, "%s%s\n", words[kind], prompt->history[kind].items[i]);
    }
    output_finish(&output, &error);
}

void history_load(Prompt *prompt)
{
    Text path = history_path();
    int fd = open_history(&path, O_RDONLY);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    char *line = NULL;
    size_t size = 0;
    bool is_long = false;
    while (file && getline(&line, &size, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        for (PromptKind kind = 0; kind < PROMPT_COUNT; kind++)
            if (words[kind] && starts_with(line, words[kind]) &&
                strlen(line + strlen(words[kind])) <= MAX_LINE_BYTES) {
                prompt_remember(prompt, kind, line + strlen(words[kind]));
                is_long |= prompt->history[kind].count > MOST_ENTRIES;
            }
    }
    free(line);
    if (file)
        fclose(file);
    if (is_long)
        shorten(prompt, path.items);
    prompt->keeps_history = true;
    VEC_FREE(path);
}

/* Appending lets several views share the file. */
void history_add(Prompt *prompt)
{
    if (!prompt_remember(prompt, prompt->kind, text_string(&prompt->line)) || !prompt->keeps_history)
        return;
    Text path = history_path();
    text_string(&path);
    for (size_t i = 1; i < path.count; i++)
        if (path.items[i] == '/') {
            path.items[i] = '\0';
            mkdir(path.items, 0700);
            path.items[i] = '/';
        }
    int fd = open_history(&path, O_WRONLY | O_APPEND | O_CREAT);
    Text entry = {0};
    text_format(&entry, "%s%s\n", words[prompt->kind], prompt->line.items);
    if (fd >= 0) {
        write_all(fd, entry.items, entry.count);
        close(fd);
    }
    VEC_FREE(entry);
    VEC_FREE(path);
}
