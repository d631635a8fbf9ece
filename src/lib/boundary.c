#include "lib/boundary.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

#include "count/readout.h"
#include "explain/failure.h"

const char *tacho_version(void)
{
	return TACHO_VERSION;
}

static MUST_USE const struct error *inner(const struct tacho_error *error)
{
	return (const struct error *)error;
}

enum tacho_error_kind tacho_error_kind_of(const struct tacho_error *error)
{
	if (!error)
		return TACHO_ERROR_NONE;
	switch (inner(error)->kind) {
	case ERROR_NO_MEMORY:
		return TACHO_ERROR_NO_MEMORY;
	case ERROR_SYSTEM:
		return TACHO_ERROR_SYSTEM;
	case ERROR_USAGE:
		return TACHO_ERROR_USAGE;
	case ERROR_DAMAGED:
		return TACHO_ERROR_DAMAGED;
	default:
		return TACHO_ERROR_UNAVAILABLE;
	}
}

const char *tacho_error_text(const struct tacho_error *error)
{
	return error ? inner(error)->text : "";
}

int tacho_error_errno(const struct tacho_error *error)
{
	return error ? inner(error)->system_code : 0;
}

void tacho_error_free(struct tacho_error *error)
{
	error_free((struct error *)error);
}

struct error *options_accept(const void *given, size_t oldest_size, void *out, size_t size)
{
	enum { LARGEST_OPTIONS = 4096 };

	if (!given)
		return NULL;

	size_t given_size = *(const size_t *)given;
	if (given_size < oldest_size || given_size > LARGEST_OPTIONS)
		return error_new(ERROR_USAGE,
				 "the options' size is %zu\nSet it to sizeof the struct.",
				 given_size);
	for (size_t i = size; i < given_size; i++)
		if (((const char *)given)[i])
			return error_new(
				ERROR_UNSUPPORTED,
				"an option is set that libtacho " TACHO_VERSION " does not know\n"
				"Install a newer library, or zero the struct before filling it.");
	memcpy(out, given, MIN(size, given_size));
	return NULL;
}

struct system embedded_system(void)
{
	struct system system = system_here(NULL);

	system.embedded = true;
	return system;
}

struct error *target_of_scope(const struct system *system, uint64_t scope, struct target *out)
{
	char id[16];

	if (scope != TACHO_THREAD && scope != TACHO_PROCESS)
		return error_new(ERROR_USAGE, "%" PRIu64 " is not a scope", scope);
	if (scope == TACHO_THREAD) {
		out->kind = TARGET_THREADS;
		TRY_ALLOC(vec_push(&out->threads.ids,
				   (struct thread_id){ .pid = getpid(), .tid = gettid() }));
		return cpus_online(system, &out->cpus);
	}
	snprintf(id, sizeof(id), "%d", gettid());
	return target_resolve(system, &(struct target_request){ .pids = id }, out);
}

struct error *refuse_blinded(const struct event_list *list)
{
	SCOPED(notes) why = { 0 };

	vec_for_each(event, &list->events) {
		if (!event_is_blinded(event))
			continue;
		explain_user_only(list->system, &why);
		TRY_ALLOC(why.texts.count);
		return error_new(ERROR_UNSUPPORTED, "%s happens only in the kernel\nBut %s.",
				 event->written, why.texts.items[0]);
	}
	return NULL;
}

static void add_note(struct buffer *text, const char *note)
{
	for (const char *line = note; *line; line += *line == '\n') {
		size_t length = strcspn(line, "\n");

		buffer_repeat(text, ' ', line == note ? 0 : 2);
		buffer_printable(text, line, length);
		buffer_char(text, '\n');
		line += length;
	}
}

const char *notes_as_text(const struct notes *notes, struct buffer *text)
{
	text->size = 0;
	vec_for_each(note, &notes->texts)
		add_note(text, *note);
	vec_for_each(note, &notes->minor)
		add_note(text, *note);

	const char *all = buffer_as_text(text);
	return text->failed || notes->incomplete ? "notes were lost for lack of memory\n" : all;
}

struct error *opener_init(struct opener *opener)
{
	void *page = mmap(NULL, sizeof(pid_t), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);

	TRY_ALLOC(page != MAP_FAILED);
	*opener = (struct opener){ page, !madvise(page, sizeof(pid_t), MADV_WIPEONFORK) };
	*opener->pid = getpid();
	return NULL;
}

void opener_release(struct opener *opener)
{
	if (opener->pid)
		munmap(opener->pid, sizeof(pid_t));
}

struct error *error_null(const char *parameter)
{
	return error_new(ERROR_USAGE, "the argument '%s' is NULL", parameter);
}

struct error *error_in_child(void)
{
	return error_new(ERROR_USAGE, "this handle was opened by another process, before a fork\n"
				      "Close it here, and open a new one.");
}
