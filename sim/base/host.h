/* Memory usage and limits of the host that runs epsim. */
#pragma once

/* Returns `field` of /proc/meminfo, such as "MemAvailable", in bytes; 0 if unknown. */
double host_read_meminfo_bytes(const char *field);

/* Returns the resident set size of this process; 0 if unknown. Async-signal-safe. */
double host_get_resident_bytes(void);

/* Like host_get_resident_bytes(), but counts a page once however often it is mapped. Takes time in
 * proportion to the resident set size. */
double host_get_proportional_bytes(void);

typedef struct {
    double limit_bytes;
    const char *source; /* completes "the limit is 2 GiB, ..." */
} HostMemoryLimit;

/* Returns the lowest limit on the resident memory of this process. */
HostMemoryLimit host_get_memory_limit(void);
