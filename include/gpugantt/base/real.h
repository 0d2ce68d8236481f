/* Numbers with fractions, such as a counter's values, among code that sorts and compares 64-bit integers. */
#ifndef GPUGANTT_BASE_REAL_H
#define GPUGANTT_BASE_REAL_H

#include "gpugantt/base/nanos.h"

/* Keys are in the order of their numbers, and negating one negates its number. NAN's is UNKNOWN. */
int64_t key_of_real(double real);
double real_of_key(int64_t key);

void text_add_real(Text *text, double real); /* in as few digits as read back the same */
Label real_label(double real);               /* three digits: "0.0123", "45.6", "7.89M" */

#endif
