#include "sim/runtime/compute/fair_share.h"

#include <math.h>

#include "sim/base/list.h"

static double get_user_rate(const FairShare *resource)
{
    return resource->get_capacity(resource->params, resource->user_count) / resource->user_count;
}

static ShareRequest *get_first_request(const FairShare *resource)
{
    return g_sequence_get(g_sequence_get_begin_iter(resource->requests));
}

static void update_service(FairShare *resource)
{
    const double elapsed_ps = (double)(engine_get_time() - resource->updated_ps);
    resource->updated_ps = engine_get_time();
    resource->service =
        resource->user_count ? resource->service + elapsed_ps * get_user_rate(resource) : 0;
}

static void schedule_completion(FairShare *resource)
{
    if (resource->user_count == 0) {
        engine_cancel_event(&resource->next_completion);
        return;
    }
    const double remaining = MAX(get_first_request(resource)->end_service - resource->service, 0);
    engine_post_event(&resource->next_completion,
                      engine_get_time() + (Picoseconds)ceil(remaining / get_user_rate(resource)));
}

static void remove_request(ShareRequest *request)
{
    g_sequence_remove(g_steal_pointer(&request->position));
    request->resource->user_count--;
    request->resource = nullptr;
}

static void complete_requests(Event *event)
{
    FairShare *resource = CONTAINER_OF(event, FairShare, next_completion);
    update_service(resource);
    while (resource->user_count && get_first_request(resource)->end_service <= resource->service) {
        ShareRequest *request = get_first_request(resource);
        remove_request(request);
        actor_wake(request->actor, engine_get_time());
    }
    schedule_completion(resource);
}

static int compare_requests(const void *left, const void *right, [[maybe_unused]] void *data)
{
    const double difference =
        ((const ShareRequest *)left)->end_service - ((const ShareRequest *)right)->end_service;
    return (difference > 0) - (difference < 0);
}

static void start_request(Event *event)
{
    ShareRequest *request = CONTAINER_OF(event, ShareRequest, start);
    FairShare *resource = request->resource;
    update_service(resource);
    request->end_service = resource->service + request->amount;
    request->position =
        g_sequence_insert_sorted(resource->requests, request, compare_requests, nullptr);
    resource->user_count++;
    schedule_completion(resource);
}

Picoseconds fair_share_use(FairShare *resource, ShareRequest *request, Actor *actor,
                           Picoseconds start_ps, double amount)
{
    if (!resource->requests) {
        resource->requests = g_sequence_new(nullptr);
        resource->next_completion.fire = complete_requests;
    }
    request->start.fire = start_request;
    request->resource = resource;
    request->actor = actor;
    request->amount = amount;
    engine_post_event(&request->start, start_ps);
    while (request->resource)
        actor_block();
    return engine_get_time();
}

void fair_share_cancel(ShareRequest *request)
{
    FairShare *resource = request->resource;
    if (resource && request->position) {
        update_service(resource);
        remove_request(request);
        schedule_completion(resource);
    } else if (resource) {
        engine_cancel_event(&request->start);
    }
}
