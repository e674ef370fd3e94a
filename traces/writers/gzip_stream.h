/* A stream that compresses what is written to it. */
#pragma once

#include <stdio.h>

/* Returns a stream that writes in the gzip format to `target`, whose error indicator reports
 * failures. Closing the stream completes the output, and leaves `target` open. */
FILE *gzip_stream_open(FILE *target);
