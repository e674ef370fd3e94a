/* Attributes cached on a communicator, window or datatype. */
#pragma once

#include "sim/mpi/core/call.h"

/* A zero-initialized set is empty. */
typedef struct {
    GArray *entries; /* in insertion order; nullptr if the set is empty */
} Attributes;

/* Runs the copy callbacks on the attributes `source` of the object `handle`, as a dup does, and
 * appends the results to `destination`. A callback error fails `call`. */
void attributes_copy(Call *call, const Attributes *source, void *handle, Attributes *destination);

/* Deletes all `attributes` in reverse insertion order and runs their delete callbacks. A callback
 * error fails `call`. */
void attributes_clear(Call *call, Attributes *attributes, void *handle);

/* The program's attribute callbacks, for any handle type. */
typedef int AttributeCopy(void *handle, int key, void *extra_state, void *value_in, void *value_out,
                          int *flag);
typedef int AttributeDelete(void *handle, int key, void *value, void *extra_state);

/* The same callbacks in Fortran. */
typedef void FortranAttributeCopy(int *handle, int *key, MPI_Aint *extra_state, MPI_Aint *value_in,
                                  MPI_Aint *value_out, int *flag, int *error_code);
typedef void FortranAttributeDelete(int *handle, int *key, MPI_Aint *value, MPI_Aint *extra_state,
                                    int *error_code);

/* An attribute key, allocated as a GRcBox. Its integer ID stays valid until the program has freed
 * the key and no attribute references the key. */
typedef struct {
    HandleKind kind; /* the object type that the key is valid for */
    void *on_copy, *on_delete;
    void *extra_state;
    bool is_fortran;         /* the language of the callbacks */
    bool has_integer_values; /* Fortran's callbacks take INTEGERs, as MPI_Keyval_create's do */
    void *handle;
    MpiProcess *mpi;
    bool freed;
} Keyval;

/* Creates a key from the fields of `prototype` before `handle`, and returns its integer ID. */
int keyval_create(MpiProcess *mpi, Keyval prototype);

/* Returns the key with ID `keyval_id`, or nullptr if no such key exists. */
Keyval *keyval_find(MpiProcess *mpi, int keyval_id);
void keyval_free(Keyval *key);

/* Stores the value of `key` in `*value`, or returns false if the attribute is not set. For an
 * integer that Fortran has set, a C `call` gets the integer's address. */
bool attributes_get(const Call *call, const Attributes *attributes, const Keyval *key,
                    const void **value);

/* Both functions run the delete callback on the old value of `key`. If the callback fails,
 * `attributes` is unchanged and attributes_delete() returns false. */
void attributes_set(Call *call, Attributes *attributes, void *handle, Keyval *key, void *value);
bool attributes_delete(Call *call, Attributes *attributes, void *handle, Keyval *key);
