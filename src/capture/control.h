/*
 * --control: commands from another program, one per line, each answered with "ack". The struct owns
 * its copies of the descriptors. It is part of a watch, and is for one thread.
 */
#pragma once

#include "base/error.h"

enum { CONTROL_LINE_MAX = 256 };

/* A zeroed one is closed. */
struct control {
	bool open;
	int commands, acks; /* -1 for none */
	char pending[CONTROL_LINE_MAX];
	size_t pending_size;
};

/* `text` is "fd:N[,ACK]" or "fifo:PATH[,ACK_PATH]". */
MUST_USE struct error *control_open(struct control *control, const char *text);
/* Reads what has arrived. Call it when `commands` is readable. */
void control_receive(struct control *control);
/* Takes the next whole line, if there is one. */
bool control_next(struct control *control, char line[CONTROL_LINE_MAX]);
void control_acknowledge(const struct control *control);
void control_release(struct control *control);
