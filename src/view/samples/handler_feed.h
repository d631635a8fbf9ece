/*
 * A recording as messages for the Python program that calls a script's handlers. Each line is a
 * JSON array of messages, and each message an array: the name of a method of Session, in
 * cmd/script/python/tacho_handlers.py, and its arguments. A place in the code is described once,
 * and goes by its number after that. Call these from the thread that owns the pipeline.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"

/* Sets what the pipeline must deliver. Call it before opening that. */
void handler_feed_prepare(struct stream_options *stream);
/* Runs the pipeline. `fd` is a socket. Unless all went well, the message "end" is not sent. */
MUST_USE struct error *view_handler_feed(struct pipeline *pipeline, struct notes *notes, int fd);
