/*
 * Reads the command lines of recorded processes from /proc, soon after each exec.
 *
 * By then a process may have run another program, or its id may be another's. So what was read
 * counts only once a later round has come, and has shown neither that nor a loss.
 *
 * The caller owns the struct, and the session outlives it. One thread at a time uses it.
 */
#pragma once

#include "perfdata/command_lines.h"
#include "record/session/rounds.h"
#include "record/session/session.h"

enum { TASK_NAME_SIZE = 16 };

enum arguments_state { ARGUMENTS_WANTED, ARGUMENTS_READ, ARGUMENTS_SURE, ARGUMENTS_MISSED };

/* One program that a process ran. */
struct started_program {
	struct command_line_entry entry; /* owns its words */
	enum arguments_state state;
	uint64_t read_at; /* by monotonic_now */
	/* As the exec's record has it, as the newest has it, and as /proc had it. */
	char first_name[TASK_NAME_SIZE], last_name[TASK_NAME_SIZE], found_name[TASK_NAME_SIZE];
	uint8_t tries;
	bool has_ended, ended_in_earlier_file;
};

struct arguments_reader {
	const struct session *session; /* NULL if no command lines are to be kept */
	VEC(struct started_program) programs;
	MAP(uint32_t) newest; /* by pid: an index into `programs` */
	size_t settled; /* so many programs are sure or missed */
	size_t bytes; /* that they take */
	uint64_t last_drain;
	bool was_full;
};

void arguments_init(struct arguments_reader *reader, const struct session *session);
void arguments_reader_release(struct arguments_reader *reader);

/* For the records that are synthesized for running processes. */
MUST_USE struct error *arguments_take_existing(struct arguments_reader *reader,
					       const struct buffer *records);
/* Each round in turn, as soon as it has come; and then NULL. */
MUST_USE struct error *arguments_take_round(struct arguments_reader *reader,
					    const struct round *round);

/* Adds the feature to a file that is about to be finished. */
void arguments_describe(const struct arguments_reader *reader, struct payloads *payloads);
/* Between two files of a series: lets go of the programs that the next cannot need. */
MUST_USE struct error *arguments_forget_ended(struct arguments_reader *reader);
void arguments_explain(const struct arguments_reader *reader, struct notes *notes);
