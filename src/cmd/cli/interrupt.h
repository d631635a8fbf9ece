/*
 * Ctrl-C, for a command at the end of a pipe from a recorder. The handler belongs to the whole
 * process, so the main thread sets it, before reading starts.
 */
#pragma once

/*
 * Ctrl-C is how a recording is ended, and it reaches the whole pipeline. So if `input` is "-" and
 * that is a pipe, the first leaves it to the writer to end the job. The second has its usual
 * effect.
 */
void interrupt_leave_to_writer(const char *input);
