/* Provides every run of a sweep with the sweep's complete standard input, if that is a file or a
 * pipe. */
#pragma once

/* Must be called once, before any run starts. */
void shared_stdin_init(void);

/* Called in the child process of a run: redirects standard input to the start of the shared input.
 */
void shared_stdin_attach(void);

/* Returns true if a run has read from a pipe. Such a sweep cannot resume, because a later
 * invocation cannot verify that its input is identical. */
bool shared_stdin_has_read_pipe(void);
