/* Prose that fits a terminal. */
#pragma once

#include "base/buffer.h"

/* Appends `lead`, the text and a newline. Further lines are indented as far as `lead` is long. */
void wrap_text(struct buffer *out, const char *lead, const char *text);
