/* What a cut needs for its call chains: the mappings and the kernel's functions that they use, and no others.
 */
#ifndef GPUGANTT_INPUT_FORMATS_PERF_CUT_CHAINS_H
#define GPUGANTT_INPUT_FORMATS_PERF_CUT_CHAINS_H

#include "perf.h"

typedef struct {
    PerfFile *file;
    Spaces written; /* as a reader of the cut will have them */
    Map noted;      /* the kernel's addresses, and its functions */
} ChainCut;

void chain_cut_note_symbols(ChainCut *cut, const Sample *sample, Text *kallsyms);
/* Adds the body of the next PERF_RECORD_MMAP2 that must precede the sample. False when there is none. */
bool chain_cut_add_mapping(ChainCut *cut, const Sample *sample, Text *body, uint16_t *misc);
/* Adds the chain's field, and returns its innermost address. */
uint64_t chain_cut_add_chain(const ChainCut *cut, const Sample *sample, Text *field);
void chain_cut_free(ChainCut *cut);

#endif
