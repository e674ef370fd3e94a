#include "sim/engine/actor.h"

#include <errno.h>
#include <fenv.h>
#include <locale.h>
#include <setjmp.h>

#include "sim/base/pool.h"
#include "sim/engine/coroutine.h"
#include "sim/engine/dispatch.h"
#include "sim/engine/fabric.h"
#include "sim/engine/stack.h"

static constexpr size_t MIN_EVENT_STACK_BYTES = 8 << 20;

/* The actors whose stacks have the same size. */
typedef struct {
    size_t stack_bytes;
    StackArena stacks;
    Actor *first_idle;
} ActorClass;

/* A context switch uses only the first cache line. */
struct Actor {
    Event wake_event; /* its nullptr `fire` makes the event loop switch to this actor */
    Coroutine coroutine;
    FloatState float_state; /* stale while `is_running` */
    bool ignores_wakeups;
    bool is_running;     /* false before the start, and inside actor_block() */
    bool is_stack_ready; /* the stack is allocated, and has a dedicated guard */
    StackBounds stack;   /* allocated when the actor first runs */
    ActorClass *class;
    Actor *next_idle;
    void (*body)(void *);
    void *data;
};

static Actor *current_actor;
static Pool actor_pool = POOL_INIT(Actor);
static sigjmp_buf stop_jump_buffer;

/* Events run on one stack, which stays in the cache, and not on that of each blocked actor. It is
 * nullptr while in use, since a callback of the program can block inside an event. */
static char *free_event_stack;

static ActorClass *get_class(size_t stack_bytes)
{
    static GHashTable *by_stack_size;
    if (!by_stack_size)
        by_stack_size = g_hash_table_new(nullptr, nullptr);
    ActorClass *class = g_hash_table_lookup(by_stack_size, GSIZE_TO_POINTER(stack_bytes));
    if (!class) {
        class = g_new(ActorClass, 1);
        *class = (ActorClass){ .stack_bytes = stack_bytes };
        g_hash_table_insert(by_stack_size, GSIZE_TO_POINTER(stack_bytes), class);
    }
    return class;
}

[[noreturn]] static void run_actor(void)
{
    Actor *self = current_actor;
    errno = 0;
    self->is_running = true;
    float_state_set(self->float_state);
    self->body(self->data);
    actor_exit();
}

[[gnu::noinline]] static void prepare_stack(Actor *actor)
{
    if (!actor->stack.low) {
        actor->stack = stack_allocate(&actor->class->stacks, actor->class->stack_bytes);
        coroutine_init(&actor->coroutine, actor->stack.low, actor->stack.high, run_actor);
    }
    actor->is_stack_ready = !actor->stack.uses_shared_guard;
    if (actor->stack.uses_shared_guard)
        stack_move_shared_guard(&actor->stack);
}

static void *select_next_actor(void)
{
    Actor *next = (Actor *)dispatch_run_until_wakeup();
    if (G_UNLIKELY(!next->is_stack_ready))
        prepare_stack(next);
    coroutine_prefetch(&next->coroutine);
    const Actor *after_next = (const Actor *)dispatch_peek_wakeup();
    if (after_next)
        coroutine_prefetch(&after_next->coroutine);
    return next;
}

/* Fires events until an actor is due, and returns that actor. */
static inline Actor *dispatch_events(void)
{
    char *event_stack = g_steal_pointer(&free_event_stack);
    if (G_UNLIKELY(!event_stack))
        return select_next_actor();
    Actor *next = coroutine_call_on_stack(select_next_actor, event_stack);
    free_event_stack = event_stack;
    return next;
}

void actor_block(void)
{
    Actor *self = current_actor;
    const int saved_errno = errno;
    const FloatState float_state = self->float_state = float_state_get();
    const bool has_default_mode = float_state_has_default_mode(float_state);
    self->is_running = false;
    const locale_t locale = uselocale(nullptr);
    if (G_UNLIKELY(locale != LC_GLOBAL_LOCALE))
        uselocale(LC_GLOBAL_LOCALE);
    if (G_UNLIKELY(!has_default_mode))
        fesetmode(FE_DFL_MODE);
    Actor *next = current_actor = dispatch_events();
    /* Reading the environment again would double the cost of a switch. */
    if (G_UNLIKELY(!has_default_mode || !float_state_is_equal(float_state, next->float_state)))
        float_state_set(next->float_state);
    if (next != self)
        coroutine_switch(&self->coroutine, &next->coroutine);
    self->is_running = true;
    if (G_UNLIKELY(locale != LC_GLOBAL_LOCALE))
        uselocale(locale);
    errno = saved_errno;
}

[[noreturn]] static void leave_stack(Actor *next)
{
    static Coroutine discarded;
    current_actor = next;
    float_state_set(next->float_state);
    coroutine_switch(&discarded, &next->coroutine);
    g_assert_not_reached();
}

/* The actor becomes idle only after the events have run, since they may start new actors. */
void actor_exit(void)
{
    Actor *self = current_actor;
    engine_cancel_event(&self->wake_event);
    self->is_running = false;
    uselocale(LC_GLOBAL_LOCALE);
    fesetmode(FE_DFL_MODE);
    Actor *next = dispatch_events();
    coroutine_init(&self->coroutine, self->stack.low, self->stack.high, run_actor);
    self->next_idle = self->class->first_idle;
    self->class->first_idle = self;
    leave_stack(next);
}

FloatState actor_load_float_state(const Actor *actor)
{
    const FloatState outer_state = float_state_get();
    if (!actor->is_running)
        float_state_set(actor->float_state);
    return outer_state;
}

void actor_store_float_state(Actor *actor, FloatState outer_state)
{
    if (actor->is_running)
        return;
    actor->float_state = float_state_get();
    float_state_set(outer_state);
}

Actor *actor_start(size_t stack_bytes, void (*body)(void *), void *data, Picoseconds time_ps)
{
    ActorClass *class = get_class(stack_bytes);
    Actor *actor = class->first_idle;
    if (actor) {
        class->first_idle = actor->next_idle;
    } else {
        actor = pool_get(&actor_pool);
        *actor = (Actor){ .class = class };
    }
    actor->body = body;
    actor->data = data;
    if (!current_actor) /* the launcher's own exception flags are not inherited */
        feclearexcept(FE_ALL_EXCEPT);
    actor->float_state = float_state_get();
    engine_post_event(&actor->wake_event, time_ps);
    return actor;
}

void actor_wake(Actor *actor, Picoseconds time_ps)
{
    if (!actor->ignores_wakeups &&
        (actor->wake_event.due_ps == NOT_PENDING || time_ps < actor->wake_event.due_ps))
        engine_post_event(&actor->wake_event, time_ps);
}

bool actor_is_scheduled(const Actor *actor)
{
    return actor->wake_event.due_ps != NOT_PENDING;
}

void actor_abandon(Actor *actor)
{
    engine_cancel_event(&actor->wake_event);
    actor->ignores_wakeups = true;
}

void actor_wait_until(Picoseconds time_ps)
{
    if (dispatch_try_advance_clock(time_ps))
        return;
    Actor *self = current_actor;
    engine_post_event(&self->wake_event, time_ps);
    self->ignores_wakeups = true;
    actor_block();
    self->ignores_wakeups = false;
}

StackBounds actor_get_stack(const Actor *actor)
{
    return actor->stack;
}

static void start_first_actor(void)
{
    leave_stack(current_actor);
}

void engine_run(void (*stall_callback)(void *data), void *data)
{
    dispatch_set_stall_callback(stall_callback, data);
    if (sigsetjmp(stop_jump_buffer, true)) {
        fesetmode(FE_DFL_MODE);
        return;
    }
    Actor *first = (Actor *)dispatch_run_until_wakeup();
    free_event_stack =
        stack_allocate(&(StackArena){ 0 }, MAX(first->class->stack_bytes, MIN_EVENT_STACK_BYTES))
            .high;
    prepare_stack(current_actor = first);
    fabric_run_in_simgrid(start_first_actor);
}

void engine_stop(void)
{
    siglongjmp(stop_jump_buffer, 1);
}
