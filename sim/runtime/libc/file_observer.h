/* Observes the files that real child processes use. A seccomp filter suspends each system call that
 * takes a path until a host thread has examined it, so static executables are observed too. */
#pragma once

typedef struct {
    const char *directory; /* to which `path` is relative; nullptr if `path` is absolute */
    const char *path;
    /* Those of an open() with the same effect. O_PATH stands for a call that only reads metadata.
     */
    int flags;
} ObservedAccess;

typedef struct {
    /* Returns 0 to let `access` proceed, or the errno with which it fails. Runs in the observer's
     * thread. May be nullptr. */
    int (*check_access)(const ObservedAccess *access, const void *data);
    const void *data; /* must outlive the child processes */
    bool includes_metadata;
} ObservationPolicy;

/* Calls `start` with `data` in a temporary host thread, and waits for it. All processes that
 * `start` creates, and their descendants, obey `policy` and add to the run's input files. They
 * cannot gain privileges. If the host does not permit this, calls `start` anyway, and returns
 * false. */
bool file_observer_call(void (*start)(void *data), void *data, ObservationPolicy policy);

/* Lets observed processes outlive this one. Ends the observation, so it may be called only once. */
void file_observer_detach(void);
