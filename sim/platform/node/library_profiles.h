/* The properties that mpi/library implies. docs/libraries.md gives each value's source. */
#pragma once

/* The values that all profiles share. Calibration assumes them of an unnamed library too. */
static constexpr char LIBRARY_BLOCK_COST[] = "20ns";
static constexpr char LIBRARY_ALLGATHER_BANDWIDTH[] = "1GBps";
static constexpr char LIBRARY_JITTER[] = "4:1 8:1.1 16:1.22 32:1.4";

typedef struct {
    const char *name, *text;
    const char *origin; /* says whether the value is measured, from a source, or assumed */
} LibrarySetting;

/* Null-terminated. */
extern const char *const library_names[];

/* Indexed like library_names. A setting with a null name ends each profile. */
extern const LibrarySetting *const library_profiles[];
