#include "view/script/backlog.h"

#include "base/pages.h"

static const char output_name[] = "standard output";

/* A long stretch goes out from where it lies. */
static MUST_USE struct error *pass_stretch(struct backlog *backlog, size_t from, size_t to, int fd)
{
	struct buffer stretch = { .data = backlog->text.data + from, .size = to - from };
	bool is_long = stretch.size >= BUFFER_FULL / 16;

	if (!is_long)
		buffer_add(&backlog->whole, stretch.data, stretch.size);
	if (is_long || backlog->whole.size >= BUFFER_FULL)
		TRY(buffer_write(&backlog->whole, fd, output_name));
	return is_long ? buffer_write(&stretch, fd, output_name) : NULL;
}

struct error *backlog_write(struct backlog *backlog, struct frame_texts *texts, int fd)
{
	size_t passed = 0;

	if (!backlog->text.data)
		return NULL;
	vec_for_each(frame, &backlog->frames) {
		TRY(pass_stretch(backlog, passed, frame->at, fd));
		TRY(frame_texts_add_postponed(texts, &frame->code, &backlog->whole));
		passed = frame->at;
	}
	TRY(pass_stretch(backlog, passed, backlog->text.size, fd));
	backlog->text.size = backlog->frames.count = 0;
	return buffer_write(&backlog->whole, fd, output_name);
}

struct error *backlog_pass(struct backlog *backlog, struct frame_texts *texts, struct buffer *slice,
			   int fd)
{
	size_t limit = backlog->unwinds ? 16 * MIB : MIB;
	struct buffer *held = &backlog->text;

	if (LIKELY(!held->size && !texts->postponed.count))
		return buffer_write(slice, fd, output_name);
	/* Room that is not touched costs nothing, and growing would copy. */
	TRY_ALLOC(!slice->failed && (held->data || buffer_room(held, limit + MIB)) &&
		  buffer_room(held, slice->size) &&
		  vec_reserve(&backlog->frames, texts->postponed.count));
	vec_for_each(frame, &texts->postponed)
		backlog->frames.items[backlog->frames.count++] =
			(struct postponed_frame){ held->size + frame->at, frame->code };
	pages_prepare(held->data + held->size, slice->size);
	buffer_add(held, slice->data, slice->size);
	slice->size = texts->postponed.count = 0;

	size_t bytes = held->size + backlog->frames.count * sizeof(struct postponed_frame);
	return bytes < limit && dsos_reading_kernel(texts->dsos)
		       ? NULL
		       : backlog_write(backlog, texts, fd);
}

void backlog_release(struct backlog *backlog)
{
	buffer_release(&backlog->text);
	buffer_release(&backlog->whole);
	vec_release(&backlog->frames);
}
