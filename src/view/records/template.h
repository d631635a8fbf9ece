/* Prints fields that follow each other in a record or a header feature. It keeps no state. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

/*
 * Appends `template`, in which each of these reads a field from `in`:
 *   %2 %4 %8  an unsigned number of so many bytes    %d  a signed one of 8 bytes
 *   %x        8 bytes as by "%#x"                    %_  skips 4 bytes
 *   %s        a feature's string, made printable     %z  the same for one that ends with a NUL
 *   %( %)     a count of 4 bytes, and so many times what lies between; they do not nest
 * Too few bytes show as an overrun of `in`.
 */
void add_template(struct buffer *out, const char *template, struct cursor *in);
