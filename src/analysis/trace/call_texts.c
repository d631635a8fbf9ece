#include "analysis/trace/call_texts.h"

static MUST_USE struct error *store(struct call_text *text, const struct syscall_message *message,
				    struct cursor bytes)
{
	text->bytes.size = 0;
	text->is_cut = message->flags & SYSCALL_MESSAGE_CUT;
	if (message->kind == SYSCALL_MESSAGE_BYTES)
		buffer_add(&text->bytes, bytes.at, cursor_left(&bytes));
	else if (cursor_left(&bytes))
		described_file_spell(bytes, message->flags, &text->bytes);
	/* So that even an empty text has an address. */
	TRY_ALLOC(buffer_room(&text->bytes, 0) && !text->bytes.failed);
	return NULL;
}

struct error *call_texts_take(struct call_texts **holder, struct bytes raw, bool swapped)
{
	struct syscall_message message;
	struct cursor bytes;

	if (!syscall_message_read(cursor_over(raw.data, raw.size, swapped), &message, &bytes))
		return NULL;
	if (!*holder)
		TRY_ALLOC(*holder = calloc(1, sizeof(**holder)));

	struct call_texts *texts = *holder;
	if (texts->number != message.number)
		call_texts_forget(texts, false);
	texts->number = message.number;
	texts->doubts_files = false;
	if (message.kind == SYSCALL_MESSAGE_FILE) {
		struct known_file *slot = &texts->files[message.which % FILE_SLOTS], former = *slot;

		*slot = (struct known_file){ message.which, texts->evicted.name };
		texts->evicted = former;
		return store(&slot->name, &message, bytes);
	}
	texts->is_32_bit |= message.kind == SYSCALL_MESSAGE_32_BIT;

	bool is_result = message.kind == SYSCALL_MESSAGE_RESULT && message.size;
	if (!is_result &&
	    (message.kind != SYSCALL_MESSAGE_BYTES || message.which >= SYSCALL_ARGUMENTS))
		return NULL;

	size_t index = is_result ? SYSCALL_ARGUMENTS : (size_t)message.which;
	texts->present |= BIT(index);
	return store(&texts->of[index], &message, bytes);
}

static const struct call_text *file_behind(const struct call_texts *texts, int32_t fd)
{
	if (fd < 0 || texts->doubts_files)
		return NULL;

	const struct known_file *file = &texts->files[fd % FILE_SLOTS];
	if (file->fd != fd)
		file = &texts->evicted;
	return file->fd == fd && file->name.bytes.size ? &file->name : NULL;
}

void call_texts_lend(const struct call_texts *texts, struct syscall_call *call)
{
	const struct syscall_argument *parameters = call_parameters(call);
	unsigned present = texts->number == call->number ? texts->present : 0;

	for (size_t i = 0; i <= SYSCALL_ARGUMENTS; i++)
		call->texts[i] = present & BIT(i) ? &texts->of[i] : NULL;
	for (size_t i = 0; i < SYSCALL_ARGUMENTS && call->has_arguments; i++)
		if (parameters[i].type == ARG_FD || parameters[i].type == ARG_DIRFD)
			call->texts[i] = file_behind(texts, (int32_t)call->arguments[i]);
}

void call_texts_forget(struct call_texts *texts, bool after_loss)
{
	texts->present = 0;
	texts->evicted.fd = -1;
	texts->is_32_bit = false;
	texts->doubts_files = after_loss;
}

void call_texts_free(struct call_texts *texts)
{
	if (!texts)
		return;
	for (size_t i = 0; i < COUNT_OF(texts->of); i++)
		buffer_release(&texts->of[i].bytes);
	for (size_t i = 0; i < COUNT_OF(texts->files); i++)
		buffer_release(&texts->files[i].name.bytes);
	buffer_release(&texts->evicted.name.bytes);
	free(texts);
}
