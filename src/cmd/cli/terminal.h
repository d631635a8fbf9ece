/*
 * What a command does differently on a terminal: a pager, colour and a line of progress. main opens
 * the one terminal and closes it, which ends the progress and waits for the pager. It belongs to
 * the main thread.
 */
#pragma once

#include "base/progress.h"
#include "cmd/cli/options.h"

enum color_choice { WHEN_AUTO, WHEN_NEVER, WHEN_ALWAYS };

struct terminal {
	bool shows_output; /* standard output was a terminal at the start */
	enum color_choice paging;
	struct progress *progress; /* NULL unless standard error is a terminal */
	const char *pager;
	pid_t pager_pid; /* 0 while there is none */
};

/* --color and perf's --stdio-color, for a field of type enum color_choice. */
extern const struct option color_options[];

void terminal_open(struct terminal *terminal);
/* Whether standard output gets colours. */
bool terminal_colors(const struct terminal *terminal, enum color_choice wish);
/* Whether a full-screen program can run: input and output are a terminal that moves its cursor. */
bool terminal_is_interactive(const struct terminal *terminal);
/* Whether a shell would find the first word. All but plain words is left to the shell. */
bool shell_can_run(const char *command);
/*
 * Call this just before the first output, when most errors are past. On a terminal, standard output
 * leads to the pager from then on. Progress ends, unless the output goes to a file.
 */
void terminal_page(struct terminal *terminal);
/* Waits until the user has left the pager. Messages go after this, where they can be seen. */
MUST_USE struct error *terminal_close(struct terminal *terminal);
/* The same for a signal handler that is about to give a last message and exit, on any thread. */
void terminal_abandon(void);
