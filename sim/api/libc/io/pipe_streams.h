/* stdio streams on pipes and sockets, whose reads and writes let the other threads run. */
#pragma once

#include <stdio.h>

/* Like fdopen(). */
FILE *pipe_stream_open(int fd, const char *mode);

/* Returns true if pipe_stream_open() made `stream`, which then must stay unbuffered for writing. */
bool pipe_stream_is_open(const FILE *stream);
