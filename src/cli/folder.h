#ifndef GPUGANTT_CLI_FOLDER_H
#define GPUGANTT_CLI_FOLDER_H

#include "cli.h"

Strings profiles_in_folder(StringPool *strings, const char *folder); /* none for what is no folder */
ExitStatus summarise_folder(const Options *options, StringPool *strings, const Strings *paths);

#endif
