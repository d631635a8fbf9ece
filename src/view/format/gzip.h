/* Compresses a buffer. It keeps no state, so any thread may call it. */
#pragma once

#include "base/buffer.h"

/* Replaces the contents by a gzip file of them. */
MUST_USE struct error *gzip_buffer(struct buffer *bytes);
