#include "record/sideband/arguments.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "perfdata/sideband.h"

/* An exec is recorded before the kernel has laid out the arguments. */
enum { MOST_TRIES = 8, MOST_MIB = 64 };

static const struct sample_layout *layout_of(const struct session *session)
{
	return &session->layouts.items[session->plan.sideband_event];
}

void arguments_init(struct arguments_reader *reader, const struct session *session)
{
	const struct event_attr *attr = &session->written.items[session->plan.sideband_event].attr;

	/* Without times, or with a ring that is only read now and then, nothing could be checked.
	 */
	if (!session->settings->no_command_lines && layout_of(session)->type & SAMPLE_TIME &&
	    !(attr->flags & ATTR_WRITE_BACKWARD))
		reader->session = session;
}

static void drop_words(struct arguments_reader *reader, struct started_program *program)
{
	reader->bytes -= program->entry.words.size;
	free((void *)program->entry.words.data);
	program->entry.words = (struct bytes){ 0 };
}

void arguments_reader_release(struct arguments_reader *reader)
{
	vec_for_each(program, &reader->programs)
		drop_words(reader, program);
	vec_release(&reader->programs);
	map_release(&reader->newest);
}

static void distrust(struct arguments_reader *reader, struct started_program *program)
{
	if (program->state == ARGUMENTS_SURE)
		return;
	drop_words(reader, program);
	program->state = ARGUMENTS_MISSED;
}

static struct started_program *newest_of(const struct arguments_reader *reader, int32_t pid)
{
	const uint32_t *index = map_find(&reader->newest, MAP_KEY((uint32_t)pid));

	return index ? &reader->programs.items[*index] : NULL;
}

/* At `time`, the id went to another program. False if the newest one began later still. */
static bool replace(struct arguments_reader *reader, int32_t pid, uint64_t time)
{
	struct started_program *former = newest_of(reader, pid);

	if (former && former->entry.time >= time)
		return false;
	if (former) {
		former->has_ended = true;
		distrust(reader, former);
	}
	return true;
}

static MUST_USE struct error *take_name(struct arguments_reader *reader,
					const struct comm_record *comm, uint64_t time)
{
	struct started_program *current = newest_of(reader, comm->pid),
			       program = { .entry = { .time = time, .pid = comm->pid } };

	if (time && !comm->exec) {
		if (current)
			snprintf(current->last_name, TASK_NAME_SIZE, "%s", comm->name);
		return NULL;
	}
	if (!replace(reader, comm->pid, time))
		return NULL;
	if (reader->bytes >= MOST_MIB * MIB) {
		reader->was_full = true;
		return NULL;
	}
	snprintf(program.first_name, TASK_NAME_SIZE, "%s", comm->name);
	memcpy(program.last_name, program.first_name, TASK_NAME_SIZE);
	TRY_ALLOC(vec_push(&reader->programs, program) &&
		  map_put(&reader->newest, MAP_KEY((uint32_t)comm->pid),
			  (uint32_t)reader->programs.count - 1));
	reader->bytes += sizeof(program);
	return NULL;
}

static void take_exit(struct arguments_reader *reader, int32_t pid, uint64_t time)
{
	struct started_program *program = newest_of(reader, pid);

	if (!program || program->entry.time > time)
		return;
	program->has_ended = true;
	if (program->state == ARGUMENTS_WANTED)
		distrust(reader, program);
}

static MUST_USE struct error *take_record(struct arguments_reader *reader,
					  const struct record *record)
{
	struct comm_record comm;
	struct task_record task;
	struct sample where;

	if (!sample_read_trailer(layout_of(reader->session), record, &where))
		return NULL;
	if (record->type == RECORD_COMM)
		return comm_record_read(record, &comm) && comm.pid == comm.tid
			       ? take_name(reader, &comm, where.time)
			       : NULL;
	if (!task_record_read(record, &task) || task.pid != task.tid)
		return NULL;
	if (record->type == RECORD_FORK)
		replace(reader, task.pid, where.time);
	else
		take_exit(reader, task.pid, where.time);
	return NULL;
}

static MUST_USE struct error *take_records(struct arguments_reader *reader,
					   const struct buffer *records, bool *lost)
{
	chunk_for_each(record, records) {
		*lost |= record.type == RECORD_LOST;
		if (record.type == RECORD_COMM || record.type == RECORD_FORK ||
		    record.type == RECORD_EXIT)
			TRY(take_record(reader, &record));
	}
	return NULL;
}

static MUST_USE struct error *read_words(struct arguments_reader *reader,
					 struct started_program *program)
{
	const struct system *system = reader->session->list->system;
	struct command_line_entry *entry = &program->entry;
	char words[LONGEST_COMMAND_LINE + 1], name[4 * TASK_NAME_SIZE];
	AUTO_CLOSE int fd = system_open(system, O_NONBLOCK, "/proc/%d/cmdline", entry->pid);
	/* In one call, so that it is all of one program, and an exit cannot cut it short. */
	ssize_t size = fd < 0 ? -1 : TEMP_FAILURE_RETRY(read(fd, words, sizeof(words)));

	if (!size && entry->time && ++program->tries < MOST_TRIES)
		return NULL;
	if (size <= 0 || !system_line(system, name, sizeof(name), "/proc/%d/comm", entry->pid)) {
		distrust(reader, program);
		return NULL;
	}
	entry->is_cut = size > LONGEST_COMMAND_LINE;
	size -= entry->is_cut;

	void *copy = malloc((size_t)size);
	TRY_ALLOC(copy);
	entry->words = (struct bytes){ memcpy(copy, words, (size_t)size), (size_t)size };
	reader->bytes += entry->words.size;
	snprintf(program->found_name, TASK_NAME_SIZE, "%.*s", TASK_NAME_SIZE - 1, name);
	program->read_at = monotonic_now();
	program->state = ARGUMENTS_READ;
	return NULL;
}

/* The name tells of what no record does: an exec that ends the recording of its process. */
static void confirm(struct arguments_reader *reader, struct started_program *program)
{
	if (text_equal(program->found_name, program->first_name) ||
	    text_equal(program->found_name, program->last_name))
		program->state = ARGUMENTS_SURE;
	else
		distrust(reader, program);
}

/* All records up to `known_until` have been taken. */
static MUST_USE struct error *settle(struct arguments_reader *reader, uint64_t known_until,
				     bool lost)
{
	for (size_t i = reader->settled; i < reader->programs.count; i++) {
		struct started_program *program = &reader->programs.items[i];

		if (lost)
			distrust(reader, program);
		else if (program->state == ARGUMENTS_WANTED)
			TRY(read_words(reader, program));
		else if (program->state == ARGUMENTS_READ && program->read_at < known_until)
			confirm(reader, program);
		reader->settled += i == reader->settled && program->state >= ARGUMENTS_SURE;
	}
	return NULL;
}

struct error *arguments_take_existing(struct arguments_reader *reader, const struct buffer *records)
{
	/* The command has not begun: its process is still a copy of the recorder. */
	if (!reader->session || reader->session->target.kind == TARGET_COMMAND)
		return NULL;
	TRY(take_records(reader, records, &(bool){ false }));
	return settle(reader, 0, false);
}

struct error *arguments_take_round(struct arguments_reader *reader, const struct round *round)
{
	uint64_t began_after = reader->last_drain;
	bool lost = false;

	if (!reader->session)
		return NULL;
	for (size_t i = 0; round && i < round->chunk_count; i++)
		TRY(take_records(reader, &round->chunks[i], &lost));
	reader->last_drain = round ? round->drained_at : began_after;
	return settle(reader, began_after, lost);
}

void arguments_describe(const struct arguments_reader *reader, struct payloads *payloads)
{
	if (!reader->session)
		return;

	struct buffer *payload = describe_command_lines(payloads);
	vec_for_each(program, &reader->programs)
		if (program->state == ARGUMENTS_SURE)
			command_line_write(&program->entry, payload);
}

struct error *arguments_forget_ended(struct arguments_reader *reader)
{
	size_t kept = 0;

	vec_for_each(program, &reader->programs) {
		if (program->ended_in_earlier_file) {
			drop_words(reader, program);
			reader->bytes -= sizeof(*program);
			continue;
		}
		/* The round that told of its end may belong to the next file. */
		program->ended_in_earlier_file = program->has_ended;
		reader->programs.items[kept++] = *program;
	}
	reader->programs.count = kept;
	reader->settled = 0;
	map_release(&reader->newest);
	for (uint32_t i = 0; i < kept; i++)
		TRY_ALLOC(map_put(&reader->newest,
				  MAP_KEY((uint32_t)reader->programs.items[i].entry.pid), i));
	return NULL;
}

void arguments_explain(const struct arguments_reader *reader, struct notes *notes)
{
	if (reader->was_full)
		notes_add(notes,
			  "some command lines are left out: a file keeps %d MiB of them\n"
			  "With --switch-output, each file has that much.",
			  MOST_MIB);
}
