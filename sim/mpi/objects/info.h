/* Info objects: key-value pairs in insertion order. */
#pragma once

#include "sim/mpi/core/mpi_process.h"

typedef struct Info Info;

Info *info_new(void);

/* Functions that only read or free `info` treat nullptr as an empty Info. */
Info *info_dup(const Info *info);
void info_free(Info *info);
const char *info_get(const Info *info, const char *key);

void info_set(Info *info, const char *key, const char *value);

/* Creates the program's handle for `info`; the handle takes ownership of `info`. */
MPI_Info info_create_handle(MpiProcess *mpi, Info *info);

/* Copies every pair of `changes` into `*info`, allocating `*info` if it is nullptr. */
void info_merge(Info **info, const Info *changes);

/* Returns true if the value of `key` is "true". */
bool info_is_true(const Info *info, const char *key);

/* Returns false if `key` is not set. */
bool info_delete(Info *info, const char *key);

int info_get_key_count(const Info *info);
const char *info_get_nth_key(const Info *info, int index);

/* Returns the Info behind MPI_INFO_ENV: the launch parameters of the process. `mpi` owns the
 * result. */
Info *info_get_env(MpiProcess *mpi);
