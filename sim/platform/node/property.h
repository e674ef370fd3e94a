/* The node properties that a platform or --set can specify, as defined in property_table.c. */
#pragma once

#include <glib.h>

#include "models/cost/params.h"
#include "sim/base/units.h"

/* The parsed values of all properties. */
typedef struct {
    NodeParams params;
    char *topology;          /* node/topology */
    char *nic_numas;         /* nic/numa */
    bool is_growable;        /* cluster/grows */
    double link_bytes_per_s; /* link/bandwidth */
    double link_latency_s;   /* link/latency */
} PropertyValues;

/* The syntax of a value, and the C type of its field. */
typedef enum {
    PROPERTY_COUNT,      /* int */
    PROPERTY_FLAG,       /* bool: yes or no */
    PROPERTY_BYTES,      /* uint64_t */
    PROPERTY_TIME,       /* Picoseconds */
    PROPERTY_NUMBER,     /* double, in `unit` */
    PROPERTY_CURVE,      /* Curve, in `unit`: one value, "8B:150ns 64KiB:2us" by size, or "none" */
    PROPERTY_CORE_CURVE, /* Curve, in `unit`: one value, or "1:12GBps 4:44GBps" by core count */
    PROPERTY_CHOICE,     /* an enum whose value is the index in `choices` plus 1 */
    PROPERTY_TEXT,       /* char * */
} PropertyKind;

typedef struct {
    const char *name;
    PropertyKind kind;
    unsigned offset;          /* in PropertyValues */
    const char *default_text; /* in input syntax; nullptr leaves the field zero */
    const char *help;
    Unit unit;
    double min, max;            /* the valid range; `max` 0 selects the unit's default limit */
    const char *const *choices; /* null-terminated */
} Property;

extern const Property property_table[];
extern const int property_count;

/* Returns the property `name`, or nullptr with an `error` that suggests the nearest name. */
const Property *property_find(const char *name, GError **error);

/* Returns true if the <prop> id `name` is an epsim property, possibly misspelt, rather than a
 * property of another SimGrid tool. */
bool property_is_epsim_name(const char *name);

/* Returns true if the field of `property` is a Curve. */
static inline bool property_is_curve(const Property *property)
{
    return property->kind == PROPERTY_CURVE || property->kind == PROPERTY_CORE_CURVE;
}

/* Parses `text` into the field of `property` in `values`, which must still be zero. `error` does
 * not name the property. */
bool property_parse(const Property *property, const char *text, PropertyValues *values,
                    GError **error);

/* Parses yes, no and their synonyms into `flag`. */
bool property_parse_flag(const char *text, bool *flag, GError **error);

void property_values_clear(PropertyValues *values);
