#include "sim/runtime/profile/source_location.h"

static constexpr size_t CACHE_SIZE = 1024;

static guint hash_location(gconstpointer location)
{
    return (guint)((const SourceLocation *)location)->offset;
}

static gboolean is_same_location(gconstpointer first, gconstpointer second)
{
    const SourceLocation *a = first, *b = second;
    return a->offset == b->offset && a->object == b->object;
}

SourceLocation *source_location_get(const Process *process, const void *return_address)
{
    static SourceLocation *cache[CACHE_SIZE];
    static GHashTable *locations;
    const Image *image = process->image;
    const int index = image_find_module(image, return_address);
    SourceLocation key = { 0 };
    if (index != NO_MODULE) {
        key.object = image->program->modules[index].object;
        key.offset = (const char *)return_address - 1 - image->bases[index];
    }
    SourceLocation **cached = &cache[key.offset % CACHE_SIZE];
    if (G_LIKELY(*cached && is_same_location(*cached, &key)))
        return *cached;
    if (!locations)
        locations = g_hash_table_new(hash_location, is_same_location);
    *cached = g_hash_table_lookup(locations, &key);
    if (!*cached)
        g_hash_table_add(locations, *cached = g_memdup2(&key, sizeof key));
    return *cached;
}

const SourceNames *source_location_get_names(SourceLocation *location)
{
    if (!location->names.function)
        location->names = symbolize_get_names(location->object, location->offset);
    return &location->names;
}

const SourceNames *source_location_name_call(const Process *process, const void *return_address)
{
    return source_location_get_names(source_location_get(process, return_address));
}
