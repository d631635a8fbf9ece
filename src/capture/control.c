#include "capture/control.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/text.h"

static MUST_USE struct error *adopt_descriptor(const char *text, int *out)
{
	uint64_t number;

	if (!text_to_u64(text, &number) || number > INT32_MAX)
		return error_new(ERROR_USAGE, "--control: '%s' is not a descriptor's number", text);
	*out = fcntl((int)number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return *out < 0 ? error_system(errno, "--control: descriptor %s", text) : NULL;
}

static MUST_USE struct error *open_fifo(const char *path, int *out)
{
	struct stat status;

	/* For writing too, so that it neither blocks now nor ends when one writer leaves. */
	*out = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (*out >= 0 && !fstat(*out, &status) && S_ISFIFO(status.st_mode))
		return NULL;
	return error_explain(*out < 0 ? error_system(errno, "--control: cannot open %s", path)
				      : error_new(ERROR_USAGE, "--control: %s is not a FIFO", path),
			     "Make one with mkfifo.");
}

struct error *control_open(struct control *control, const char *text)
{
	bool by_number = text_starts(text, "fd:");

	if (!by_number && !text_starts(text, "fifo:"))
		return error_new(ERROR_USAGE,
				 "--control: '%s' is neither fd:N[,ACK] nor fifo:PATH[,ACK]", text);

	AUTO_FREE char *names = strdup(strchr(text, ':') + 1);
	TRY_ALLOC(names);

	AUTO_CLOSE int commands = -1;
	AUTO_CLOSE int acks = -1;
	char *second = names;
	strsep(&second, ",");
	TRY((by_number ? adopt_descriptor : open_fifo)(names, &commands));
	if (second)
		TRY((by_number ? adopt_descriptor : open_fifo)(second, &acks));
	*control = (struct control){ .open = true,

				     .commands = take_descriptor(&commands),
				     .acks = take_descriptor(&acks) };
	return NULL;
}

void control_receive(struct control *control)
{
	char *room = control->pending + control->pending_size;
	ssize_t got = read(control->commands, room, CONTROL_LINE_MAX - 1 - control->pending_size);

	if (got > 0)
		control->pending_size += (size_t)got;
	else if (!got || (errno != EAGAIN && errno != EINTR))
		close(take_descriptor(&control->commands));
}

bool control_next(struct control *control, char line[CONTROL_LINE_MAX])
{
	if (!control->pending_size)
		return false;
	control->pending[control->pending_size] = '\0';

	/* As in perf, a command also ends where the input pauses: many senders omit the newline. */
	size_t length = strcspn(control->pending, "\n");
	struct pollfd more = { .fd = control->commands, .events = POLLIN };
	if (length == control->pending_size && length < CONTROL_LINE_MAX - 1 &&
	    poll(&more, 1, 0) > 0)
		return false;

	size_t used = MIN(length + 1, control->pending_size);
	memcpy(line, control->pending, length);
	line[length] = '\0';
	control->pending_size -= used;
	memmove(control->pending, control->pending + used, control->pending_size);
	return true;
}

void control_acknowledge(const struct control *control)
{
	static const char ack[] = "ack\n"; /* perf sends the NUL too, and clients count on it */
	struct pollfd room = { .fd = control->acks, .events = POLLOUT };

	/* A controller that does not listen must not stall the measurement. */
	if (control->open && poll(&room, 1, 0) > 0)
		error_free(write_all(control->acks, ack, sizeof(ack), "--control"));
}

void control_release(struct control *control)
{
	if (control->open) {
		cleanup_descriptor(&control->commands);
		cleanup_descriptor(&control->acks);
	}
	*control = (struct control){ 0 };
}
