#include "sim/mpi/pt2pt/sendrecv.h"

#include "sim/mpi/core/progress.h"

enum { SEND_INDEX, RECEIVE_INDEX, CHILD_COUNT };

typedef struct {
    Request request;
    Request *children[CHILD_COUNT];
    int pending_count;
    Picoseconds completion_ps;
} SendrecvRequest;

static void record_child_completion(SendrecvRequest *sendrecv, Picoseconds time_ps)
{
    sendrecv->completion_ps = MAX(sendrecv->completion_ps, time_ps);
    if (--sendrecv->pending_count > 0)
        return;
    sendrecv->request.status = sendrecv->children[RECEIVE_INDEX]->status;
    request_complete(&sendrecv->request, sendrecv->completion_ps);
}

static void handle_child_done(Request *child, Picoseconds time_ps)
{
    if (G_UNLIKELY(child->dependence)) {
        dependence_merge(&((Request *)child->parent)->dependence, child->dependence);
        dependence_clear(&child->dependence);
    }
    record_child_completion(child->parent, time_ps);
}

static Picoseconds start_sendrecv(Request *request, Picoseconds time_ps)
{
    SendrecvRequest *sendrecv = (SendrecvRequest *)request;
    sendrecv->pending_count = CHILD_COUNT;
    for (int i = 0; i < CHILD_COUNT; i++)
        time_ps = request_start(sendrecv->children[i], request->owner, time_ps);
    return time_ps;
}

static void destroy_sendrecv(Request *request)
{
    SendrecvRequest *sendrecv = (SendrecvRequest *)request;
    for (int i = 0; i < CHILD_COUNT; i++)
        request_free(sendrecv->children[i]);
    g_free(sendrecv);
}

static void describe_sendrecv(const Request *request, GString *text)
{
    Request *const *children = ((const SendrecvRequest *)request)->children;
    if (request->done)
        children[RECEIVE_INDEX]->ops->describe(children[RECEIVE_INDEX], text);
    else
        progress_describe_requests(children, CHILD_COUNT, text);
}

static void finish_sendrecv(Call *call, Request *request)
{
    Request *send = ((SendrecvRequest *)request)->children[SEND_INDEX];
    send->ops->finish(call, send);
}

static void release_send_buffer(Request *request)
{
    Request *send = ((SendrecvRequest *)request)->children[SEND_INDEX];
    send->ops->on_free_active(send);
}

static const RequestOps sendrecv_ops = { .start = start_sendrecv,
                                         .destroy = destroy_sendrecv,
                                         .describe = describe_sendrecv,
                                         .finish = finish_sendrecv,
                                         .on_free_active = release_send_buffer };

Request *sendrecv_create_request(Request *send, Request *receive)
{
    SendrecvRequest *sendrecv = g_new(SendrecvRequest, 1);
    *sendrecv = (SendrecvRequest){ .children = { send, receive } };
    request_init(&sendrecv->request, &sendrecv_ops, send->comm);
    for (int i = 0; i < CHILD_COUNT; i++) {
        sendrecv->children[i]->on_done = handle_child_done;
        sendrecv->children[i]->parent = sendrecv;
    }
    return &sendrecv->request;
}
