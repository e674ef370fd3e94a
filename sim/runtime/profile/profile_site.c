#include "sim/runtime/profile/profile_site.h"

static constexpr size_t CACHE_SIZE = 1021;

GPtrArray *profile_sites;

static guint hash_site(gconstpointer site)
{
    return (guint)((const ProfileSite *)site)->location->offset;
}

static gboolean is_same_site(gconstpointer first, gconstpointer second)
{
    const ProfileSite *a = first, *b = second;
    return a->location == b->location && a->call_name == b->call_name;
}

[[gnu::noinline]] static ProfileSite *intern_site(SourceLocation *location, const char *call_name)
{
    static GHashTable *sites;
    if (!sites) {
        sites = g_hash_table_new(hash_site, is_same_site);
        profile_sites = g_ptr_array_new();
    }
    const ProfileSite key = { location, call_name, .index = (int)profile_sites->len };
    ProfileSite *site = g_hash_table_lookup(sites, &key);
    if (!site) {
        g_hash_table_add(sites, site = g_memdup2(&key, sizeof key));
        g_ptr_array_add(profile_sites, site);
    }
    return site;
}

ProfileSite *profile_site_get(SourceLocation *location, const char *call_name)
{
    static ProfileSite *cache[CACHE_SIZE];
    ProfileSite **cached = &cache[(location->offset + (uintptr_t)call_name) % CACHE_SIZE];
    if (G_UNLIKELY(!*cached || (*cached)->location != location ||
                   (*cached)->call_name != call_name))
        *cached = intern_site(location, call_name);
    return *cached;
}
