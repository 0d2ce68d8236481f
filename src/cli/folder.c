/* The summary of a folder of ranks. Each file is read alone, and only its sums are kept. */
#include "folder.h"

#include <dirent.h>
#include <fnmatch.h>

/* As profilers name them, perhaps with a compressor's ending. */
static int is_profile(const struct dirent *entry)
{
    static const char *const patterns[] = {"*.json",   "*.json.gz",   "*.json.zst",
                                           "*.sqlite", "*.sqlite.gz", "*.sqlite.zst"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], entry->d_name, FNM_PERIOD) == 0)
            return true;
    return false;
}

static int by_number(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

Strings profiles_in_folder(StringPool *strings, const char *folder)
{
    Strings paths = {0};
    DIR *directory = opendir(folder);
    for (const struct dirent *entry; directory && (entry = readdir(directory)) != NULL;)
        if (is_profile(entry))
            VEC_PUSH(paths, intern_format(strings, "%s%s%s", folder,
                                          folder[strlen(folder) - 1] == '/' ? "" : "/", entry->d_name));
    if (directory)
        closedir(directory);
    VEC_SORT(paths, by_number);
    return paths;
}

static ExitStatus add_file(Ranks *ranks, Strings *warnings, const Options *options, const char *path)
{
    Session session = {.options = options};
    ExitStatus status = session_load(&session, &path, 1);
    if (status == EXIT_OK) {
        const Trace *trace = &session.recording->trace;
        ranks_add(ranks, &session.selection);
        VEC_EACH(const Note, note, trace->notes)
            if (note->kind == NOTE_WARNING)
                VEC_PUSH(*warnings, intern_format(ranks->strings, "%s", note->text));
        if (!has_streams(trace))
            VEC_PUSH(*warnings, intern_format(ranks->strings, "%s has no GPU work, and was skipped", path));
    } else {
        VEC_PUSH(*warnings, intern_format(ranks->strings, "%s could not be read, and was skipped", path));
    }
    ExitStatus closed = session_close(&session, EXIT_OK);
    return MAX(status, closed);
}

/* One damaged rank should not cost the answer for a thousand, so it only sets the exit status. */
ExitStatus summarise_folder(const Options *options, StringPool *strings, const Strings *paths)
{
    static const Heading headings[] = {{"text", ""}};
    enum { MOST_WARNINGS = 20 };
    Options of_files = *options;
    of_files.operands = *paths;
    Session writer = {.options = &of_files};
    Trace empty;
    trace_init(&empty, strings);
    Ranks ranks = {.strings = strings, .is_of_folder = true};
    Strings warnings = {0};
    ExitStatus worst = EXIT_OK;
    ExitStatus status = EXIT_OK;
    for (size_t i = 0; i < paths->count && status == EXIT_OK; i++) {
        ExitStatus its = add_file(&ranks, &warnings, options, paths->items[i]);
        status = its == EXIT_USAGE ? its : status;
        worst = MAX(worst, its);
    }
    status = status == EXIT_OK ? session_open_output(&writer) : status;
    if (status == EXIT_OK) {
        Document document = {.trace = &empty};
        ranks_finish(&ranks);
        report_folder(&document, &ranks, options->operands.items[0], paths->count);
        DOCUMENT_SECTION(&document, SECTION_PROSE, "warnings", "Warnings", headings, MOST_WARNINGS);
        VEC_EACH(const char *const, warning, warnings)
            DOCUMENT_ROW(&document, NO_TARGET, TEXT_CELL(*warning));
        session_write(&writer, &document);
    }
    status = session_close(&writer, status);
    ranks_free(&ranks);
    VEC_FREE(warnings);
    trace_free(&empty);
    return status == EXIT_OK ? worst : status;
}
