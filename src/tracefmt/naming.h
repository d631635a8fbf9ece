/*
 * The names that a format gives to a field's values or bits. What is returned belongs to the
 * format, and any thread may ask.
 */
#pragma once

#include "tracefmt/expression.h"

/* The OP_FLAGS or OP_SYMBOLIC that prints the field, whole or masked; or NULL. */
const struct trace_node *trace_format_naming(const struct trace_format *format,
					     const struct trace_field *field);
