#include "gpugantt/base/real.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

int64_t key_of_real(double real)
{
    double magnitude = fabs(real);
    int64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    return isnan(real) ? UNKNOWN : real < 0 ? -bits : bits;
}

double real_of_key(int64_t key)
{
    if (!known(key))
        return NAN;
    int64_t bits = llabs(key);
    double magnitude;
    memcpy(&magnitude, &bits, sizeof magnitude);
    return key < 0 ? -magnitude : magnitude;
}

void text_add_real(Text *text, double real)
{
    Label label;
    int digits = DBL_DIG;
    do
        snprintf(label.text, sizeof label.text, "%.*g", digits++, real);
    while (digits <= DBL_DECIMAL_DIG && strtod(label.text, NULL) != real);
    text_add(text, label.text);
}

Label real_label(double real)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    /* Up to four digits need no prefix, so that a clock in MHz reads as it usually does. */
    bool is_long = fabs(real) >= 9999.5;
    size_t prefix = 0;
    for (; is_long && fabs(real) >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        real /= 1000;
    Label label = {"-"};
    if (!isnan(real))
        snprintf(label.text, sizeof label.text, "%.*g%s", fabs(real) >= 999.5 ? 4 : 3, real,
                 prefixes[prefix]);
    return label;
}
