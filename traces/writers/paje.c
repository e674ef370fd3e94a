/* The Paje format, as pj_dump and ViTE read it. */
#include "traces/writers/line_buffer.h"
#include "traces/writers/writer.h"

typedef enum {
    DEFINE_CONTAINER_TYPE,
    DEFINE_STATE_TYPE,
    DEFINE_VARIABLE_TYPE,
    DEFINE_LINK_TYPE,
    DEFINE_VALUE,
    CREATE_CONTAINER,
    DESTROY_CONTAINER,
    SET_STATE,
    PUSH_STATE,
    POP_STATE,
    SET_VARIABLE,
    START_LINK,
    END_LINK,
    RECORD_COUNT,
} PajeRecord;

#define TYPE_FIELDS "Alias string,Type string,Name string"
#define TIMED_FIELDS "Time date,Type string,Container string"

static const struct {
    const char *name, *fields;
} records[RECORD_COUNT] = {
    [DEFINE_CONTAINER_TYPE] = { "DefineContainerType", TYPE_FIELDS },
    [DEFINE_STATE_TYPE] = { "DefineStateType", TYPE_FIELDS },
    [DEFINE_VARIABLE_TYPE] = { "DefineVariableType", TYPE_FIELDS ",Color color" },
    [DEFINE_LINK_TYPE] = { "DefineLinkType",
                           TYPE_FIELDS ",StartContainerType string,EndContainerType string" },
    [DEFINE_VALUE] = { "DefineEntityValue", TYPE_FIELDS ",Color color" },
    [CREATE_CONTAINER] = { "CreateContainer", TIMED_FIELDS ",Alias string,Name string" },
    [DESTROY_CONTAINER] = { "DestroyContainer", "Time date,Type string,Name string" },
    [SET_STATE] = { "SetState", TIMED_FIELDS ",Value string,Site string" },
    [PUSH_STATE] = { "PushState", TIMED_FIELDS ",Value string,Site string" },
    [POP_STATE] = { "PopState", TIMED_FIELDS },
    [SET_VARIABLE] = { "SetVariable", TIMED_FIELDS ",Value double" },
    [START_LINK] = { "StartLink", TIMED_FIELDS ",Value string,StartContainer string,Key string,"
                                               "Size double,Tag int" },
    [END_LINK] = { "EndLink",
                   TIMED_FIELDS ",Value string,EndContainer string,Key string,Received int" },
};

/* The aliases of each kind's container type, and of its state or variable type. */
static const struct {
    char type, parent, entity;
    const char *name, *state_type_name, *colour;
} kinds[TRACE_KIND_COUNT] = {
    [TRACE_NODE] = { 'N', '0', 'm', "node", .colour = "0.1 0.4 0.7" },
    [TRACE_NIC] = { 'I', 'N', 'l', "nic", .colour = "0.9 0.5 0.1" },
    [TRACE_PROCESS] = { 'P', 'N', .name = "process" },
    [TRACE_THREAD] = { 'T', 'P', 't', "thread", .state_type_name = "thread_state" },
    [TRACE_ENDPOINT] = { 'E', 'P', 'u', "endpoint", .colour = "0.6 0.2 0.6" },
    [TRACE_CONTEXT] = { 'C', 'P', 'c', "context", .state_type_name = "context_state" },
};

static constexpr char LINK_TYPE = 'M';
static constexpr size_t TIMESTAMP_BYTES = 24;

typedef struct {
    TraceWriter writer;
    GByteArray *defined_masks; /* by state index: one bit per container kind */
    Picoseconds timestamp_ps;
    char timestamp[TIMESTAMP_BYTES];
    size_t timestamp_length;
    LineBuffer lines;
} PajeWriter;

static void write_header(FILE *stream)
{
    for (PajeRecord record = 0; record < RECORD_COUNT; record++) {
        fprintf(stream, "%%EventDef Paje%s %d\n", records[record].name, record);
        g_auto(GStrv) fields = g_strsplit(records[record].fields, ",", -1);
        for (char **field = fields; *field; field++)
            fprintf(stream, "%% %s\n", *field);
        fputs("%EndEventDef\n", stream);
    }
    for (TraceKind kind = 0; kind < TRACE_KIND_COUNT; kind++) {
        const char type = kinds[kind].type, entity = kinds[kind].entity;
        fprintf(stream, "%d %c %c %s\n", DEFINE_CONTAINER_TYPE, type, kinds[kind].parent,
                kinds[kind].name);
        if (kinds[kind].state_type_name)
            fprintf(stream, "%d %c %c %s\n", DEFINE_STATE_TYPE, entity, type,
                    kinds[kind].state_type_name);
        if (trace_kind_get_variable_name(kind))
            fprintf(stream, "%d %c %c %s \"%s\"\n", DEFINE_VARIABLE_TYPE, entity, type,
                    trace_kind_get_variable_name(kind), kinds[kind].colour);
    }
    fprintf(stream, "%d %c 0 message E E\n", DEFINE_LINK_TYPE, LINK_TYPE);
}

static inline char *put_field(char *cursor, int64_t number)
{
    *cursor = ' ';
    return put_number(cursor + 1, number);
}

static inline char *put_alias(char *cursor, int64_t number)
{
    return put_number(put_text(cursor, " _"), number);
}

/* The format cannot escape a double quote, so a single quote is written instead. */
static char *put_name(char *cursor, const char *name)
{
    cursor = put_text(cursor, " \"");
    for (; *name; name++)
        *cursor++ = *name == '"' ? '\'' : *name;
    return put_text(cursor, "\"");
}

static inline char *begin_record(PajeWriter *paje, PajeRecord record, Picoseconds time_ps,
                                 char type)
{
    if (time_ps != paje->timestamp_ps) {
        paje->timestamp_ps = time_ps;
        paje->timestamp_length = put_time(paje->timestamp, time_ps, SECOND, 12) - paje->timestamp;
    }
    char *cursor = put_text(put_number(line_buffer_begin_line(&paje->lines), record), " ");
    memcpy(cursor, paje->timestamp, TIMESTAMP_BYTES);
    cursor += paje->timestamp_length;
    *cursor++ = ' ';
    *cursor++ = type;
    return cursor;
}

static void define_state(PajeWriter *paje, char type, const TraceState *state)
{
    char *cursor =
        put_alias(put_number(line_buffer_begin_line(&paje->lines), DEFINE_VALUE), state->index);
    *cursor++ = ' ';
    *cursor++ = type;
    cursor = put_text(put_name(cursor, state->name), " ");
    for (int shift = 16; shift >= 0; shift -= 8) {
        *cursor++ = shift == 16 ? '"' : ' ';
        cursor = put_time(cursor, (state->colour >> shift & 0xff) * 1000 / 255, 1000, 3);
    }
    line_buffer_end_line(&paje->lines, put_text(cursor, "\""));
}

static void create_container(TraceWriter *writer, const TraceContainer *container,
                             Picoseconds time_ps)
{
    PajeWriter *paje = (PajeWriter *)writer;
    char *cursor = begin_record(paje, CREATE_CONTAINER, time_ps, kinds[container->kind].type);
    cursor = container->parent ? put_alias(cursor, container->parent->id) : put_field(cursor, 0);
    /* ViTE also resolves aliases against names, and a host name may equal an alias or the root's
     * name. */
    const bool ambiguous = container->name[0] == '_' || strcmp(container->name, "0") == 0;
    g_autofree char *name = g_strconcat(ambiguous ? "node " : "", container->name, nullptr);
    line_buffer_end_line(&paje->lines, put_name(put_alias(cursor, container->id), name));
}

static void destroy_container(TraceWriter *writer, const TraceContainer *container,
                              Picoseconds time_ps)
{
    PajeWriter *paje = (PajeWriter *)writer;
    char *cursor = begin_record(paje, DESTROY_CONTAINER, time_ps, kinds[container->kind].type);
    line_buffer_end_line(&paje->lines, put_alias(cursor, container->id));
}

/* A thread's outermost state uses SetState instead of PushState and PopState, which halves the line
 * count. */
static bool is_set_state_record(const TraceContainer *container, int depth)
{
    return depth == 0 && container->kind == TRACE_THREAD;
}

static void begin_state(TraceWriter *writer, const TraceContainer *container,
                        const TraceState *state, int depth, Picoseconds time_ps)
{
    PajeWriter *paje = (PajeWriter *)writer;
    const char type = kinds[container->kind].entity;
    while (paje->defined_masks->len <= (guint)state->index)
        g_byte_array_append(paje->defined_masks, &(guint8){ 0 }, 1);
    if (!(paje->defined_masks->data[state->index] & 1 << container->kind)) {
        paje->defined_masks->data[state->index] |= 1 << container->kind;
        define_state(paje, type, state);
    }
    char *cursor = begin_record(
        paje, is_set_state_record(container, depth) ? SET_STATE : PUSH_STATE, time_ps, type);
    cursor = put_alias(put_alias(cursor, container->id), state->index);
    line_buffer_end_line(&paje->lines, state->site_name ? put_name(cursor, state->site_name)
                                                        : put_text(cursor, " -"));
}

static void end_state(TraceWriter *writer, const TraceContainer *container, int depth,
                      Picoseconds time_ps)
{
    PajeWriter *paje = (PajeWriter *)writer;
    if (is_set_state_record(container, depth))
        return;
    char *cursor = begin_record(paje, POP_STATE, time_ps, kinds[container->kind].entity);
    line_buffer_end_line(&paje->lines, put_alias(cursor, container->id));
}

static char *begin_link(PajeWriter *paje, PajeRecord record, const TraceTransfer *transfer,
                        const TraceContainer *container, Picoseconds time_ps)
{
    char *cursor = put_field(begin_record(paje, record, time_ps, LINK_TYPE), 0);
    cursor = put_name(cursor, transfer->communicator);
    return put_field(put_alias(cursor, container->id), transfer->sequence_number);
}

static void begin_message(TraceWriter *writer, const TraceTransfer *transfer, Picoseconds time_ps)
{
    PajeWriter *paje = (PajeWriter *)writer;
    char *cursor = begin_link(paje, START_LINK, transfer, transfer->from, time_ps);
    line_buffer_end_line(&paje->lines,
                         put_field(put_field(cursor, transfer->bytes), transfer->tag));
}

static void end_message(TraceWriter *writer, const TraceTransfer *transfer, Picoseconds time_ps)
{
    PajeWriter *paje = (PajeWriter *)writer;
    char *cursor = begin_link(paje, END_LINK, transfer, transfer->to, time_ps);
    line_buffer_end_line(&paje->lines, put_field(cursor, transfer->received));
}

static void set_variable(TraceWriter *writer, const TraceContainer *container, int64_t value,
                         Picoseconds time_ps)
{
    PajeWriter *paje = (PajeWriter *)writer;
    char *cursor = begin_record(paje, SET_VARIABLE, time_ps, kinds[container->kind].entity);
    line_buffer_end_line(&paje->lines, put_field(put_alias(cursor, container->id), value));
}

static void finish_trace(TraceWriter *writer, [[maybe_unused]] Picoseconds time_ps)
{
    PajeWriter *paje = (PajeWriter *)writer;
    line_buffer_flush(&paje->lines);
    g_byte_array_unref(paje->defined_masks);
    g_free(paje);
}

TraceWriter *paje_writer_new(FILE *stream, [[maybe_unused]] const RunConfig *config)
{
    PajeWriter *paje = g_new0(PajeWriter, 1);
    paje->writer =
        (TraceWriter){ create_container, destroy_container, begin_state,  end_state,
                       begin_message,    end_message,       set_variable, .finish = finish_trace };
    paje->defined_masks = g_byte_array_new();
    paje->timestamp_ps = -1;
    paje->lines.stream = stream;
    write_header(stream);
    return &paje->writer;
}
