/* A process that draws several layers has a series for each. */
#include "sources.h"

enum { LONGEST_LAYER_NAME = 40 };

IndexVec *layer_members(Layers *layers, const char *name)
{
    uint32_t *place = map_slot(&layers->places, key_of_address(name), 1);
    *place = MIN(*place, (uint32_t)layers->list.count);
    VEC_COVER(layers->list, *place);
    layers->list.items[*place].name = name;
    return &layers->list.items[*place].members;
}

/* A layer's name often repeats its package, and may be very long. Two that would then be alike keep theirs
 * whole. */
const char *series_named(StringPool *strings, const char *process, const char *layer, Layers *layers)
{
    const char *slash = strchr(layer, '/');
    const char *own = slash && starts_with(layer, process) ? slash + 1 : layer;
    own += starts_with(own, process) && own[strlen(process)] == '.' ? strlen(process) + 1 : 0;
    size_t length = strlen(own);
    for (size_t at = MIN(length, LONGEST_LAYER_NAME); at < strlen(own) && at > 0; at--)
        if (own[at] == ' ' || own[at] == '.') {
            length = at;
            break;
        }
    const char *name =
        intern_format(strings, "%s: %.*s%s", process, (int)length, own, own[length] ? "..." : "");
    uint32_t *is_taken = map_slot(&layers->places, key_of_address(name), 0);
    if (*is_taken != NONE)
        return intern_format(strings, "%s: %s", process, layer);
    *is_taken = 1;
    return name;
}

void layers_free(Layers *layers)
{
    VEC_EACH(LayerMembers, layer, layers->list)
        VEC_FREE(layer->members);
    VEC_FREE(layers->list);
    map_free(&layers->places);
}
