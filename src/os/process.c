#include "os/process.h"

#include <errno.h>

#include "base/text.h"

/* What follows `label` in a status file. A name cannot fake one: its newlines are escaped. */
static const char *status_field(const char *status, const char *label)
{
	const char *found = strstr(status, label);

	return found ? found + strlen(label) : "";
}

static void read_name(const char *at, char *out, size_t size)
{
	size_t length = 0;

	for (; *at && *at != '\n' && length + 1 < size; at++) {
		bool escaped = at[0] == '\\' && (at[1] == 'n' || at[1] == '\\');

		at += escaped;
		out[length++] = (char)(escaped && *at == 'n' ? '\n' : *at);
	}
	out[length] = '\0';
}

bool thread_status_read(const struct system *system, int32_t tid, struct thread_status *out)
{
	SCOPED(buffer) file = { 0 };

	if (system_read(system, &file, "/proc/%d/status", tid))
		return false;

	const char *status = buffer_as_text(&file);
	char state = *status_field(status, "\nState:\t");
	*out = (struct thread_status){
		.id = { (int32_t)strtol(status_field(status, "\nTgid:"), NULL, 10), tid },
		.parent_pid = (int32_t)strtol(status_field(status, "\nPPid:"), NULL, 10),
		.user = (uid_t)strtoul(status_field(status, "\nUid:"), NULL, 10),
		.ended = state == 'Z' || state == 'X',
	};
	read_name(status_field(status, "Name:\t"), out->name, sizeof(out->name));
	return out->id.pid > 0;
}

/* The line has the system call's number, perhaps its arguments, and then the two registers. */
bool thread_parked_at(const struct system *system, struct thread_id thread,
		      struct parked_registers *out)
{
	char line[256];

	*out = (struct parked_registers){ 0 };
	if (!system_line(system, line, sizeof(line), "/proc/%d/task/%d/syscall", thread.pid,
			 thread.tid))
		return false;
	for (const char *word = line; (word = strchr(word, ' '));)
		*out = (struct parked_registers){ out->pc, strtoull(++word, NULL, 16) };
	return out->sp && out->pc;
}

/* With a `pid` of 0, each name is a process of its own. */
static MUST_USE struct error *add_numbered(const struct listing *listing, int32_t pid,
					   struct thread_list *list)
{
	vec_for_each(name, &listing->names) {
		uint64_t number;

		if (!text_to_u64(*name, &number) || number > INT32_MAX)
			continue;

		struct thread_id id = { pid ? pid : (int32_t)number, (int32_t)number };
		TRY_ALLOC(vec_push(&list->ids, id));
	}
	return NULL;
}

struct error *process_list_threads(const struct system *system, int32_t pid,
				   struct thread_list *list)
{
	SCOPED(listing) listing = { 0 };
	int code = -system_list(system, &listing, "/proc/%d/task", pid);

	if (code && code != ENOENT && code != ESRCH && code != EPERM && code != EACCES)
		return error_system(code, "cannot list the threads of process %d", pid);
	return add_numbered(&listing, pid, list);
}

struct error *process_list_all(const struct system *system, struct thread_list *list)
{
	SCOPED(listing) listing = { 0 };
	int code = -system_list(system, &listing, "/proc");

	if (code)
		return error_system(code, "cannot list the processes in /proc");
	return add_numbered(&listing, 0, list);
}
