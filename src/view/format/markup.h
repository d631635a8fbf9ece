#pragma once

#include "base/buffer.h"

/* Text that is printable already, as HTML and XML take it. */
void markup_text(const char *text, size_t length, struct buffer *out);
