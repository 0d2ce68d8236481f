#include "gpugantt/base/nanos.h"

#include <inttypes.h>
#include <stdio.h>

int64_t saturating_add(int64_t a, int64_t b)
{
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum) || sum == UNKNOWN)
        return b > 0 ? INT64_MAX : -INT64_MAX;
    return sum;
}

Nanos time_shifted(Nanos time, int64_t shift)
{
    if (!known(time))
        return UNKNOWN;
    Nanos sum = saturating_add(time, shift);
    return CLAMP(sum, -TIME_LIMIT, TIME_LIMIT);
}

/* By halves and long division, since 32-bit Arm has no 128-bit type. Saturates. */
uint64_t wide_scale(uint64_t a, uint64_t b, uint64_t divisor)
{
    uint64_t lows = (a & UINT32_MAX) * (b & UINT32_MAX);
    uint64_t cross = (a >> 32) * (b & UINT32_MAX) + (lows >> 32);
    uint64_t middle = (a & UINT32_MAX) * (b >> 32) + (cross & UINT32_MAX);
    uint64_t high = (a >> 32) * (b >> 32) + (cross >> 32) + (middle >> 32);
    uint64_t low = a * b;
    if (high >= divisor)
        return UINT64_MAX;
    if ((divisor & (divisor - 1)) == 0) {
        int shift = __builtin_ctzll(divisor);
        return shift ? high << (64 - shift) | low >> shift : low;
    }
    for (int bit = 0; bit < 64; bit++) {
        bool carry = high >> 63;
        high = high << 1 | low >> 63;
        low <<= 1;
        if (carry || high >= divisor) {
            high -= divisor;
            low |= 1;
        }
    }
    return low;
}

int64_t unwrap(int64_t near, uint64_t wrapped, unsigned bits)
{
    uint64_t half = UINT64_C(1) << (bits - 1);
    uint64_t ahead = (wrapped - (uint64_t)near + half) & (2 * half - 1);
    return (int64_t)((uint64_t)near + ahead - half);
}

const char *parse_decimal(const char *text, int64_t unit, int64_t *value)
{
    bool negative = *text == '-';
    text += negative || *text == '+';
    if (!is_digit(text[*text == '.']))
        return NULL;
    int64_t total = 0;
    for (; is_digit(*text); text++) {
        if (total > TIME_LIMIT / 10)
            return NULL;
        total = total * 10 + (*text - '0');
    }
    if (total > TIME_LIMIT / unit)
        return NULL;
    total *= unit;
    if (*text == '.') {
        int64_t fraction = 0;
        uint64_t denominator = 1;
        for (text++; is_digit(*text); text++)
            if (denominator < (uint64_t)SECOND * SECOND) {
                fraction = fraction * 10 + (*text - '0');
                denominator *= 10;
            }
        total += scale(fraction, (uint64_t)unit, denominator);
    }
    *value = negative ? -total : total;
    return text;
}

bool parse_duration(const char *text, int64_t bare_unit, Nanos *duration)
{
    static const struct {
        const char *suffix;
        int64_t unit;
    } units[] = {{"ns", 1},           {"us", MICROSECOND}, {"\u00b5s", MICROSECOND},
                 {"ms", MILLISECOND}, {"s", SECOND},       {"min", 60 * SECOND}};
    const char *suffix = parse_decimal(text, 1, duration);
    if (!suffix)
        return false;
    if (!*suffix)
        return bare_unit ? parse_decimal(text, bare_unit, duration) != NULL
                         : strspn(text, "0.") == strlen(text);
    suffix += *suffix == ' ';
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(suffix, units[i].suffix) == 0)
            return parse_decimal(text, units[i].unit, duration) != NULL;
    return false;
}

static uint64_t power_of_ten(int exponent)
{
    uint64_t power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

/* `scaled` is the number times 10^decimals. */
static Label fixed_point(bool negative, uint64_t scaled, int decimals, const char *suffix)
{
    Label label;
    uint64_t one = power_of_ten(decimals);
    snprintf(label.text, sizeof label.text, "%s%" PRIu64 "%s%.*" PRIu32 "%.4s", negative ? "-" : "",
             scaled / one, decimals ? "." : "", CLAMP(decimals, 0, 9), (uint32_t)(scaled % one), suffix);
    return label;
}

Label duration_label(Nanos duration)
{
    static const char *const units[] = {" us", " ms", " s"};
    if (!known(duration))
        return (Label){"-"};
    uint64_t magnitude = (uint64_t)llabs(duration);
    if (magnitude < 1000)
        return fixed_point(duration < 0, magnitude, 0, magnitude ? " ns" : "");
    /* Three significant digits: the finest step from 10 ns up that leaves fewer than four. */
    for (int exponent = 1;; exponent++) {
        uint64_t step = power_of_ten(exponent);
        uint64_t rounded = (magnitude + step / 2) / step;
        if (rounded < 1000 || exponent == 9)
            return fixed_point(duration < 0, rounded, 2 - (exponent - 1) % 3, units[(exponent - 1) / 3]);
    }
}

static Label seconds_with(Nanos time, int decimals, const char *suffix)
{
    return fixed_point(time < 0, (uint64_t)llabs(time) / power_of_ten(9 - decimals), decimals, suffix);
}

Label seconds_label(Nanos time, int decimals)
{
    return known(time) ? seconds_with(time, decimals, "") : (Label){"-"};
}

Label instant_label(Nanos time, Nanos origin)
{
    return known(time) ? seconds_with(time - origin, 6, " s") : (Label){"-"};
}

Label count_label(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    Label label = {{0}};
    for (int from = 0, to = 0; from < length; from++) {
        if (from > 0 && (length - from) % 3 == 0)
            label.text[to++] = ',';
        label.text[to++] = digits[from];
    }
    return label;
}

Label percent_label(int64_t part, int64_t whole)
{
    if (whole <= 0 || !known(part))
        return (Label){"-"};
    uint64_t half_tenths = (uint64_t)llabs(scale(part, 2000, (uint64_t)whole));
    if (part != 0 && half_tenths == 0)
        return (Label){"<0.1%"};
    if (part != 0 && half_tenths < 19)
        return fixed_point(part < 0, (half_tenths + 1) / 2, 1, "%");
    return fixed_point(part < 0, (half_tenths + 10) / 20, 0, "%");
}

bool parse_frame_target(const char *text, Nanos *target)
{
    enum { THOUSANDTHS = 1000 };
    int64_t rate = 0;
    const char *unit = parse_decimal(text, THOUSANDTHS, &rate);
    if (unit && rate > 0 && (strcasecmp(unit, "Hz") == 0 || strcasecmp(unit, "fps") == 0))
        *target = THOUSANDTHS * SECOND / rate;
    else if (!parse_duration(text, 0, target))
        return false;
    return *target >= 10 * MICROSECOND && *target <= 60 * SECOND;
}
