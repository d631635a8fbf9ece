#include "cmd/script/event_dumps.h"

#include <inttypes.h>

#include "base/text.h"
#include "cmd/cli/command.h"

/* An event's name comes from the recording, and must not lead to another folder. */
static char *path_for(const char *input_path, const char *event)
{
	const char *base = text_equal(input_path, "-") ? "perf.data" : input_path;
	char *path = text_format("%s.%s.dump", base, event);

	for (char *at = path ? path + strlen(base) : NULL; at && *at; at++)
		if (*at == '/' || (unsigned char)*at < ' ')
			*at = '_';
	return path;
}

struct error *event_dumps_open(struct event_dumps *dumps, const char *input_path,
			       const struct recording *recording)
{
	TRY_ALLOC(vec_reserve(&dumps->files, recording->events.count));
	vec_for_each(event, &recording->events) {
		AUTO_FREE char *path = path_for(input_path, event->name);
		uint32_t number = path ? textset_add(&dumps->paths, path, strlen(path)) : KEY_NONE;

		TRY_ALLOC(number != KEY_NONE);
		if (number == dumps->files.count) {
			struct dump_file *file = vec_add(&dumps->files);

			TRY_ALLOC(file);
			file->dump.name = textset_text(&dumps->paths, number);
			TRY(destination_open(&file->destination, file->dump.name));
			file->dump.fd = file->destination.fd;
		}
		TRY_ALLOC(vec_push(&dumps->of_event, &dumps->files.items[number].dump));
	}
	return NULL;
}

struct error *event_dumps_commit(struct event_dumps *dumps)
{
	vec_for_each(file, &dumps->files) {
		TRY(buffer_write(&file->dump.text, file->dump.fd, file->dump.name));
		TRY(destination_commit(&file->destination));
		say("wrote %s (%" PRIu64 " samples)", file->dump.name, file->dump.samples);
	}
	return NULL;
}

void event_dumps_release(struct event_dumps *dumps)
{
	vec_for_each(file, &dumps->files) {
		buffer_release(&file->dump.text);
		destination_release(&file->destination);
	}
	vec_release(&dumps->files);
	vec_release(&dumps->of_event);
	textset_release(&dumps->paths);
}
