/*
 * Work on a stream's next window, in parts. A recorder with large rings leaves windows that take
 * long to read, and meanwhile other threads can visit the one in use. The stream's rules on
 * ownership and threads apply.
 */
#pragma once

#include "stream/stream.h"

/*
 * Does a part of what the next stream_next would, which also returns any error. It reads about
 * `bytes`, and nothing from a pipe or a feed, which might make it wait.
 */
void stream_read_ahead(struct stream *stream, uint64_t bytes);
