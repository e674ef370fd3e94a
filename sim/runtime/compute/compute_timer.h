/* Measures the host time of the program's code. Only one simulated thread runs at a time, so there
 * is a single timer. */
#pragma once

#include <stdint.h>

/* Busy-waits for at least `duration_ns`. */
void compute_spin(float duration_ns);

/* Measures the timer's overhead. Must precede the first compute_start_timer(). */
void compute_calibrate_timer(void);

void compute_start_timer(void);

/* Returns false, and does nothing, if the timer is already paused or has not been calibrated. */
bool compute_pause_timer(void);

/* Ends any pause, which then counts as `replacement_ns`. Starting or reading the timer also ends
 * it. */
void compute_continue_timer(float replacement_ns);

void compute_end_allocation(const bool *is_paused);

/* Makes the rest of the scope count as one call of the C library's allocator for a small block,
 * without the simulator's accounting or the page faults of the heap that all processes share. */
#define COMPUTE_TIME_AS_ALLOCATION() \
    [[gnu::cleanup(compute_end_allocation)]] const bool is_paused = compute_pause_timer()

/* Returns the time since compute_start_timer(), excluding the timer's overhead and any time for
 * which the host descheduled the simulator. */
int64_t compute_get_elapsed_ns(void);

/* Like compute_get_elapsed_ns(), but also excludes the time of the host's page faults, whose number
 * it stores in `fault_count`. Faults are counted only in periods of over 50 us. */
int64_t compute_get_elapsed_without_faults_ns(int64_t *fault_count);

/* Returns the number of page faults that the simulation has taken on the host. */
int64_t compute_get_fault_count(void);

/* Measures the time per independent integer operation, which rises while another hardware thread
 * uses the same host core. Takes under a microsecond. */
float compute_measure_operation_ns(void);

/* Returns the least result of compute_measure_operation_ns() so far. */
float compute_get_min_operation_ns(void);

/* Measures memcpy, or memset unless `has_source`, on buffers in the host's L2 cache. */
float compute_measure_copy_ns_per_byte(bool has_source);
