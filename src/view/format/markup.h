/* Escapes text for HTML and XML. It keeps no state, so any thread may call it. */
#pragma once

#include "base/buffer.h"

/* Text that is printable already, as HTML and XML take it. */
void markup_text(const char *text, size_t length, struct buffer *out);
