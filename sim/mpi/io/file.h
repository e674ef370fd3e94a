/* Open files. All members of a file's communicator share one descriptor of the host. */
#pragma once

#include "sim/mpi/comm/comm.h"
#include "sim/mpi/io/datarep.h"
#include "sim/mpi/io/layout.h"

typedef struct {
    int fd;
    int ref_count;
    MPI_Offset position_bytes;    /* the shared file pointer */
    GHashTable *pending_accesses; /* private to buffers.c */
} SharedFile;

typedef struct {
    Datatype *etype, *filetype; /* as the program passed them; both hold references */
    const Datarep *datarep;
    MPI_Offset etype_bytes; /* in the file */
    FileLayout layout;
} FileView;

typedef struct {
    Comm *comm;
    SharedFile *shared;
    char *name;      /* as the program passed it */
    char *host_path; /* absolute; only in rank 0 */
    int access_mode;
    bool is_atomic;
    FileView view;
    MPI_Offset position_bytes; /* the individual file pointer */
    Info *hints;
    size_t collective_access_count;
    int64_t collective_buffer_bytes; /* recorded in the memory tracker */
    ErrorTarget errors;              /* errors.handle is the program's MPI_File */

    struct Request *split_request; /* the active split collective, or nullptr */
    int split_kind;                /* identifies the call that must end `split_request` */
} File;

/* Returns the error target of MPI_FILE_NULL, whose handler new files inherit. */
ErrorTarget *file_get_default_error_target(MpiProcess *mpi);

/* Fails `call` with the error class of `error_number`, unless `error_number` is 0. */
void file_report_errno(Call *call, const char *name, int error_number);

/* Collective over `parent`. Returns nullptr in all members if the file cannot be opened.
 * `host_path` is significant only in rank 0. */
File *file_open(Call *call, Comm *parent, const char *name, const char *host_path, int access_mode,
                const Info *hints);

/* Collective. Frees `file` and its handle, even if the call fails. */
void file_close(Call *call, File *file);

/* Runs once per collective call, on the File of rank 0. May replace `*value`. Returns an errno
 * value, or 0. */
typedef int FileAction(File *file, MPI_Offset *value);

/* Collective: runs `action`, unless it is nullptr, after all members have called, and returns the
 * resulting value. Fails `call` with MPI_ERR_NOT_SAME if `value`, the parameter called
 * `value_name`, differs between members. */
MPI_Offset file_run_collective_action(Call *call, File *file, FileAction *action, MPI_Offset value,
                                      const char *value_name);

/* Charges the calling thread for one round trip to the file system. */
void file_charge_round_trip(Call *call);

/* Returns the size of the host's file in bytes, or -1 with errno set. */
MPI_Offset file_get_size(const File *file);

/* Collective. Resets both file pointers. `displacement_bytes` may be MPI_DISPLACEMENT_CURRENT. */
void file_set_view(Call *call, File *file, MPI_Offset displacement_bytes, Datatype *etype,
                   Datatype *filetype, const Datarep *datarep);

/* Returns the file offset of `position_bytes` in the view of `file`. */
MPI_Offset file_get_byte_offset(File *file, MPI_Offset position_bytes);

/* Stores the keys of `hints` that the standard reserves for files. */
void file_set_hints(File *file, const Info *hints);

/* Returns a new Info with the current hints of `file`. */
Info *file_get_hints(const File *file);
