#include "sim/platform/platform.h"

#include <string.h>

#include "sim/base/diag.h"
#include "sim/platform/node/node_type_assignment.h"
#include "sim/platform/xml/routes.h"
#include "sim/platform/xml/schema.h"

static const struct {
    const char *name;
    const unsigned char *text;
} builtins[] = {
    { "edr",
      (const unsigned char[]){
#embed "edr.xml" suffix(, 0)
      } },
    { "hdr100",
      (const unsigned char[]){
#embed "hdr100.xml" suffix(, 0)
      } },
    { "laptop",
      (const unsigned char[]){
#embed "laptop.xml" suffix(, 0)
      } },
    { "multi-nic",
      (const unsigned char[]){
#embed "multi-nic.xml" suffix(, 0)
      } },
    { "omnipath",
      (const unsigned char[]){
#embed "omnipath.xml" suffix(, 0)
      } },
    { "roce25",
      (const unsigned char[]){
#embed "roce25.xml" suffix(, 0)
      } },
    { "slingshot",
      (const unsigned char[]){
#embed "slingshot.xml" suffix(, 0)
      } },
};

const char **platform_list_builtin_names(void)
{
    const char **names = g_new0(const char *, G_N_ELEMENTS(builtins) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
        names[i] = builtins[i].name;
    return names;
}

static xmlDoc *read_document(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++) {
        const char *text = (const char *)builtins[i].text;
        if (g_str_equal(name, builtins[i].name))
            return xml_read_text(text, strlen(text), name, error);
    }
    if (g_file_test(name, G_FILE_TEST_EXISTS) || strchr(name, '/'))
        return xml_read_file(name, error);

    g_autofree const char **names = platform_list_builtin_names();
    g_autofree char *stem = g_strndup(name, strcspn(name, "."));
    const char *nearest = diag_suggest_spelling(stem, names);
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    diag_fail(error, "there is no file or built-in platform '%.200s'; %s %s%s", name,
              nearest ? "did you mean" : "the built-in platforms are", nearest ? nearest : list,
              nearest ? "?" : "");
    return nullptr;
}

static void count_hosts(Platform *platform)
{
    const GPtrArray *groups = platform->graph->groups;
    for (guint i = 0; i < groups->len; i++) {
        HostGroup *group = groups->pdata[i];
        if (group->node_type->values.is_growable) {
            host_group_grow(group);
            platform->is_growable = true;
        }
        platform->host_count += group->host_count;
        platform->max_flops = MAX(platform->max_flops, group->flops);
    }
}

static bool parse_platform(Platform *platform, const RunConfig *config, GError **error)
{
    platform->document = read_document(platform->name, error);
    if (!platform->document)
        return false;
    xmlNode *root = xmlDocGetRootElement(platform->document);
    platform->graph = schema_check(root, error) ? platform_graph_read(root, error) : nullptr;
    if (!platform->graph || !routes_read(platform->graph, error))
        return false;
    g_autofree PropertySetting *defaults = settings_new();
    if (!smpi_config_read(root, &platform->smpi_config, defaults, error))
        return false;
    platform->node_types = node_type_assign_all(platform->graph, defaults, config, error);
    return platform->node_types != nullptr;
}

Platform *platform_read(const RunConfig *config, GError **error)
{
    g_autoptr(Platform) platform = g_new0(Platform, 1);
    platform->name = g_intern_string(config->platform ? config->platform : "hdr100");
    if (!parse_platform(platform, config, error))
        return nullptr;
    count_hosts(platform);
    return g_steal_pointer(&platform);
}

void platform_apply_compute_settings(const Platform *platform, RunConfig *config, bool has_compute,
                                     bool has_compute_scale)
{
    if (!has_compute && platform->smpi_config.skips_computation)
        config->compute = COMPUTE_NONE;
    if (!has_compute_scale && platform->smpi_config.host_flops > 0)
        config->compute_scale =
            CLAMP(platform->smpi_config.host_flops / platform->max_flops, 1e-9, 1e9);
}

void platform_free(Platform *platform)
{
    g_free(platform->smpi_config.ignored_names);
    if (platform->node_types)
        g_ptr_array_unref(platform->node_types);
    if (platform->graph)
        platform_graph_free(platform->graph);
    xmlFreeDoc(platform->document);
    g_free(platform);
}

/* Searches `node`, its descendants and its following siblings in document order. */
static const xmlNode *find_first_comment(const xmlNode *node)
{
    for (; node; node = node->next) {
        const xmlNode *found =
            node->type == XML_ELEMENT_NODE ? find_first_comment(node->children) : node;
        if (found && found->type == XML_COMMENT_NODE)
            return found;
    }
    return nullptr;
}

char *platform_get_summary(const Platform *platform)
{
    const xmlNode *comment = find_first_comment(platform->document->children);
    char *text =
        g_strchug(g_strdup(comment && comment->content ? (const char *)comment->content : ""));
    text[strcspn(text, "\n")] = '\0';
    return g_strchomp(text);
}
