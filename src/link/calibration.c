#include "gpugantt/link/calibration.h"

bool calibration_get(const Calibration *calibration, const char *key, int64_t *value)
{
    size_t length = strlen(key);
    if (!calibration->keys || !pool_holds(calibration->keys, key, length))
        return false;
    uint32_t place = map_get(&calibration->index, key_of_address(intern(calibration->keys, key, length)), 0);
    if (place != NONE)
        *value = calibration->entries.items[place].value;
    return place != NONE;
}

int64_t calibration_put(Calibration *calibration, const char *key, int64_t value)
{
    if (!calibration->keys)
        calibration->keys = pool_new();
    const char *owned = intern(calibration->keys, key, strlen(key));
    uint32_t *place = map_slot(&calibration->index, key_of_address(owned), 0);
    if (*place == NONE) {
        *place = (uint32_t)calibration->entries.count;
        VEC_PUSH(calibration->entries, (CalibrationEntry){owned, value});
    }
    return calibration->entries.items[*place].value;
}

void calibration_merge(Calibration *into, const Calibration *from)
{
    for (size_t i = 0; from && i < from->entries.count; i++)
        calibration_put(into, from->entries.items[i].key, from->entries.items[i].value);
}

void calibration_free(Calibration *calibration)
{
    if (calibration->keys)
        pool_free(calibration->keys);
    VEC_FREE(calibration->entries);
    map_free(&calibration->index);
    *calibration = (Calibration){0};
}
