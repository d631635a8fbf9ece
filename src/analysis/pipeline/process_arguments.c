#include "analysis/pipeline/process_arguments.h"

#include "analysis/pipeline/worker.h"
#include "perfdata/command_lines.h"
#include "perfdata/sideband.h"

struct error *process_arguments_load(struct process_arguments *arguments,
				     const struct recording *recording, uint64_t *damaged)
{
	struct cursor in = command_lines_of(recording);
	SCOPED(buffer) spelled = { 0 };

	for (struct command_line_entry entry; command_line_next(&in, &entry); spelled.size = 0) {
		uint64_t key[] = { (uint32_t)entry.pid, entry.time };

		command_line_spell(&entry, &spelled);

		const char *text =
			textset_intern(&arguments->texts, buffer_as_text(&spelled), spelled.size);
		TRY_ALLOC(text && !spelled.failed && map_put(&arguments->of_exec, key, text));
		if (!entry.time)
			TRY(set_value(history_of(&arguments->current, entry.pid), 0, text));
	}
	*damaged += in.overrun;
	return NULL;
}

struct error *process_arguments_follow(struct process_arguments *arguments,
				       const struct record *record, uint64_t time)
{
	struct comm_record comm;
	struct task_record task;

	if (!arguments->of_exec.count || !time)
		return NULL;
	if (record->type == RECORD_COMM && comm_record_read(record, &comm) && comm.exec) {
		uint64_t key[] = { (uint32_t)comm.pid, time };
		const char *const *text = map_find(&arguments->of_exec, key);

		return set_value(history_of(&arguments->current, comm.pid), time,
				 text ? *text : NULL);
	}
	if (record->type != RECORD_FORK || !task_record_read(record, &task) || task.pid != task.tid)
		return NULL;

	const void *inherited = newest_value(find_history(&arguments->current, task.parent_pid));
	return set_value(history_of(&arguments->current, task.pid), time, inherited);
}

const char *process_arguments_at(const struct process_arguments *arguments, int32_t pid,
				 uint64_t time)
{
	return value_at(find_history(&arguments->current, pid), time,
			&(struct thread_snapshot){ 0 });
}

const char *sample_ctx_command_line(const struct sample_ctx *ctx)
{
	return process_arguments_at(ctx->state->arguments, ctx->sample.pid, ctx->time);
}

void process_arguments_release(struct process_arguments *arguments)
{
	map_release(&arguments->of_exec);
	task_values_release(&arguments->current);
	textset_release(&arguments->texts);
}

struct error *need_command_lines(const struct recording *recording)
{
	if (recording_has(recording, FEATURE_COMMAND_LINES))
		return NULL;
	return error_new(
		ERROR_UNSUPPORTED,
		"%s holds no command lines\n"
		"'tacho record' adds them when it finishes a file, unless --no-command-lines is given. A pipe has none.",
		recording->path);
}
