/* Items as users and command lines name them: "frame 7", "thread 123", "state 123 1.5s", "marker 123 1.5s".
 */
#ifndef GPUGANTT_UI_PROMPT_NAMING_H
#define GPUGANTT_UI_PROMPT_NAMING_H

#include "ui/state/view.h"

bool parse_listed_kind(const char *word, ItemKind *kind, Error *error); /* the first, in either number */
bool select_numbered(View *view, ItemKind kind, uint64_t number, Error *error);
bool select_named(View *view, const char *name, Error *error);
bool mark_named(View *view, const char *names,
                Error *error); /* a listed kind, and any count of its numbers */
void add_item_name(const View *view, Item item, bool with_kind, Text *out);
void add_exact_seconds(Text *out, Nanos time); /* no longer than it needs to be */

#endif
