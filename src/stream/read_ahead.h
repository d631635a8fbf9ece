/*
 * Work on a stream's next window, in parts. A recorder with large rings leaves windows that take
 * long to read, and meanwhile other threads can visit the one in use. The stream's rules on
 * ownership and threads apply.
 */
#pragma once

#include "base/pool.h"
#include "stream/stream.h"

/*
 * Does a part of what the next stream_next would, which also returns any error. It reads about
 * `bytes`, and nothing from a pipe or a feed, which might make it wait.
 */
void stream_read_ahead(struct stream *stream, uint64_t bytes);
/*
 * Scans a file as far as the next stream_next must, which again returns any error. The pool is
 * idle, and takes the kernel's share of a long scan.
 */
struct scanned_part stream_scan_ahead(struct stream *stream, struct pool *pool);
