/*
 * From what a user asks for to the lines that tracefs takes, and from such lines back to names. It
 * writes nothing, and runs on the subject's thread.
 */
#pragma once

#include "dynevent/registry.h"
#include "dynevent/subject.h"

struct dynevent_naming {
	const struct dynevents *existing; /* may be NULL */
	bool renumbers; /* a name that is taken gets a number, rather than an error */
};

/* Appends a line for each place. The places of one function make one event. */
MUST_USE struct error *dynevent_define(struct subject *subject,
				       const struct dynevent_request *request,
				       struct dynevent_naming naming, struct dynevents *out);
/* As in "on place+4 in /bin/shop with count". `kernel` is read when it is first needed. */
MUST_USE struct error *dynevent_describe(const struct dynevent *event, struct subject *kernel,
					 struct buffer *out);
