/* Text laid out for a terminal. */
#pragma once

#include "base/buffer.h"

/* Appends `lead`, the text and a newline. Further lines are indented as far as `lead` is long. */
void wrap_text(struct buffer *out, const char *lead, const char *text);

/* Untrusted text, with spaces in front up to `width`, or behind if that is negative. */
void pad_text(struct buffer *out, const char *text, int width);
