/* How a Fortran stub identifies its caller to the C entry point that it calls. */
#pragma once

/* The stub's return address, or nullptr. The next call_begin() takes it as the call site and clears
 * it; no other simulated thread runs in between. */
[[gnu::visibility("hidden")]] extern const void *call_fortran_site;

/* If set, returns the function that a Fortran binding must call instead of `entry_point`. */
extern void *(*call_interpose_entry_point)(void *entry_point);
