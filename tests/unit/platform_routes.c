/* Random platforms, with SimGrid as the oracle: every platform that passes validation must load and
 * have all routes. */
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <sys/wait.h>

#include "sim/placement/allocation.h"
#include "sim/platform/simgrid_export.h"
#include "tests/unit/platform_text.h"
#include "tests/unit/unit.h"

static constexpr int PLATFORM_COUNT = 500;

typedef struct {
    GRand *random;
    GString *text;
    int last_id;
} PlatformGenerator;

/* A member of a zone, and the hosts and routers that the member contains. */
typedef struct {
    int id;
    GPtrArray *gateways;
} GeneratedElement;

static int draw_random_int(PlatformGenerator *generator, int limit)
{
    return g_rand_int_range(generator->random, 0, limit);
}

#define PICK_RANDOM(generator, ...)                    \
    ((const char *[]){ __VA_ARGS__ })[draw_random_int( \
        generator, G_N_ELEMENTS(((const char *[]){ __VA_ARGS__ })))]
#define APPEND_TEXT(generator, ...) g_string_append_printf((generator)->text, __VA_ARGS__)

static void append_route(PlatformGenerator *generator, const GeneratedElement *from,
                         const GeneratedElement *to, bool has_subzones, bool symmetric)
{
    const bool bypass = !has_subzones && !symmetric && draw_random_int(generator, 5) == 0;
    const char *element = has_subzones ? "zoneRoute" : bypass ? "bypassRoute" : "route";
    APPEND_TEXT(generator, "<%s src='p%d' dst='p%d'", element, from->id, to->id);
    if (has_subzones) {
        APPEND_TEXT(
            generator, " gw_src='%s'",
            (char *)from->gateways->pdata[draw_random_int(generator, (int)from->gateways->len)]);
        APPEND_TEXT(
            generator, " gw_dst='%s'",
            (char *)to->gateways->pdata[draw_random_int(generator, (int)to->gateways->len)]);
    }
    APPEND_TEXT(
        generator, "%s><link_ctn %s/></%s>\n", symmetric || bypass ? "" : " symmetrical='NO'",
        PICK_RANDOM(generator, "id='plain'", "id='split' direction='UP'", "id='split_DOWN'"),
        element);
}

static void append_routes(PlatformGenerator *generator, const GeneratedElement *members,
                          int member_count, bool has_subzones)
{
    for (int i = 0; i < member_count; i++)
        for (int j = 0; j < i; j++) {
            const int choice = draw_random_int(generator, 12);
            if (choice > 0)
                append_route(generator, &members[i], &members[j], has_subzones, choice > 3);
            if (choice == 2 || choice == 3)
                append_route(generator, &members[j], &members[i], has_subzones, false);
        }
}

static void append_cluster(PlatformGenerator *generator, const GeneratedElement *member)
{
    const char *topology =
        PICK_RANDOM(generator, "", "bb_bw='1GBps'", "topology='TORUS' topo_parameters='2,1,2,1'",
                    "topology='FAT_TREE' topo_parameters='2;2,2;1,2;1,2'",
                    "topology='DRAGONFLY' topo_parameters='2,1;1,1;2,1;1'");
    APPEND_TEXT(
        generator,
        "<cluster id='p%d' prefix='p%d-' radical='7,1-3' speed='1Gf' bw='1GBps' lat='1us' %s ",
        member->id, member->id, topology);
    APPEND_TEXT(generator, "%s/>\n",
                PICK_RANDOM(generator, "", "limiter_link='2GBps'", "sharing_policy='SHARED'"));
    g_ptr_array_add(member->gateways, g_strdup_printf("p%d-3", member->id));
    if (!g_str_has_prefix(topology, "topology"))
        g_ptr_array_add(member->gateways,
                        g_strdup_printf("p%d-p%d_router", member->id, member->id));
}

static void append_leaf(PlatformGenerator *generator, const GeneratedElement *member, bool is_star)
{
    const bool is_host = draw_random_int(generator, 4) > 0;
    APPEND_TEXT(generator, is_host ? "<host id='p%d' speed='1Gf'/>\n" : "<router id='p%d'/>\n",
                member->id);
    if (is_star && is_host && draw_random_int(generator, 8) > 0)
        APPEND_TEXT(generator, "<host_link id='p%d' up='split_UP' down='plain'/>\n", member->id);
    if (is_star && draw_random_int(generator, 3) == 0)
        APPEND_TEXT(
            generator,
            "<cabinet id='c' prefix='c%d-' radical='1-2' speed='1Gf' bw='1GBps' lat='0'/>\n",
            member->id);
    g_ptr_array_add(member->gateways, g_strdup_printf("p%d", member->id));
}

static void append_zone(PlatformGenerator *generator, const GeneratedElement *zone, int depth)
{
    const bool has_subzones = draw_random_int(generator, 3) >= depth + (depth > 0);
    const bool is_star = !has_subzones && draw_random_int(generator, 4) == 0;
    APPEND_TEXT(generator, "<zone id='p%d' routing='%s'>\n", zone->id,
                is_star ? "Cluster" : PICK_RANDOM(generator, "Full", "Full", "Floyd", "Dijkstra"));
    if (depth == 0)
        APPEND_TEXT(generator,
                    "<link id='plain' bandwidth='1GBps'/><link id='split' bandwidth='1GBps' "
                    "sharing_policy='SPLITDUPLEX'/>\n");
    if (is_star && draw_random_int(generator, 2))
        APPEND_TEXT(generator, "<backbone id='b%d' bandwidth='1GBps' latency='1us'/>\n", zone->id);

    GeneratedElement members[3];
    const int member_count = 1 + draw_random_int(generator, G_N_ELEMENTS(members));
    for (GeneratedElement *member = members; member < members + member_count; member++) {
        *member =
            (GeneratedElement){ ++generator->last_id, g_ptr_array_new_with_free_func(g_free) };
        if (!has_subzones)
            append_leaf(generator, member, is_star);
        else if (draw_random_int(generator, 3) == 0)
            append_cluster(generator, member);
        else
            append_zone(generator, member, depth + 1);
    }
    if (!is_star)
        append_routes(generator, members, member_count, has_subzones);
    for (GeneratedElement *member = members; member < members + member_count; member++)
        g_ptr_array_extend_and_steal(zone->gateways, member->gateways);
    APPEND_TEXT(generator, "</zone>\n");
}

/* Runs in a child process, since SimGrid loads one platform per process and aborts on any error. */
static bool has_all_simgrid_routes(const Platform *platform, const Allocation *shape)
{
    g_autoptr(SimgridExporter) copy = simgrid_exporter_new(platform->graph);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < shape->node_ranges->len; i++) {
        const NodeRange *run = &g_array_index(shape->node_ranges, NodeRange, i);
        for (int position = run->host_indexes.first;
             int_range_contains(run->host_indexes, position); position++)
            g_ptr_array_add(names,
                            g_strdup(simgrid_exporter_assign_name(
                                         copy, (NetPoint){ run->group->zone_element, position })
                                         .text));
    }
    simgrid_init(&(int){ 1 }, (char *[]){ "test", nullptr });
    simgrid_load_platform(write_temporary_file(simgrid_exporter_write_xml(copy)->str));
    simgrid_run();

    for (guint i = 0; i < names->len; i++)
        for (guint j = 0; j < names->len; j++)
            if (i != j && sg_host_get_route_bandwidth(sg_host_by_name(names->pdata[i]),
                                                      sg_host_by_name(names->pdata[j])) <= 0)
                return false;
    return true;
}

/* Returns whether the platform was accepted. */
static bool check_platform(PlatformGenerator *generator)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(Platform) platform = parse_platform_body(generator->text->str, &error);
    RunConfig config = {
        .node_count = platform ? 1 + draw_random_int(generator, (int)platform->host_count) : 0,
        .thread_count = 1
    };
    g_autoptr(Allocation) shape =
        platform ? allocation_resolve(platform, &config, &error) : nullptr;
    if (!shape) {
        CU_ASSERT(strstr(error->message, "there is no route") ||
                  strstr(error->message, "has no host"));
        return false;
    }

    const pid_t child = fork();
    if (child == 0)
        _exit(!has_all_simgrid_routes(platform, shape));
    int status = -1;
    waitpid(child, &status, 0);
    CU_ASSERT_EQUAL(status, 0);
    if (status != 0)
        fprintf(stderr, "on %d nodes of\n%s", config.node_count, generator->text->str);
    return true;
}

static void test_accepted_platforms_have_all_routes(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int accepted_count = 0;
    for (int i = 0; i < PLATFORM_COUNT; i++) {
        g_autoptr(GString) text = g_string_new(nullptr);
        g_autoptr(GPtrArray) gateways = g_ptr_array_new_with_free_func(g_free);
        PlatformGenerator generator = { random, text, 0 };
        append_zone(&generator, &(GeneratedElement){ 0, gateways }, 0);
        accepted_count += check_platform(&generator);
    }
    CU_ASSERT(accepted_count > PLATFORM_COUNT / 2);
    CU_ASSERT(accepted_count < PLATFORM_COUNT * 9 / 10);
}

UNIT_MAIN(TEST(test_accepted_platforms_have_all_routes))
