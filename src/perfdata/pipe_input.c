#include "perfdata/pipe_input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>

#include "base/new_file.h"

enum { READ_SIZE = 256 * 1024 };

static MUST_USE struct error *read_more(struct pipe_input *input, const char *name)
{
	char *room = buffer_room(&input->bytes, READ_SIZE);
	TRY_ALLOC(room);

	ssize_t got = read(input->fd, room, READ_SIZE);
	if (got >= 0) {
		input->bytes.size += (size_t)got;
		input->ended = !got;
	} else if (errno == EAGAIN) {
		poll(&(struct pollfd){ .fd = input->fd, .events = POLLIN }, 1, -1);
	} else if (errno != EINTR) {
		return error_system(errno, "cannot read %s", name);
	}
	return NULL;
}

struct error *pipe_input_fill(struct pipe_input *input, struct cursor *records, uint64_t needed,
			      const char *name)
{
	size_t kept = cursor_left(records);
	struct error *error = NULL;

	if (kept)
		memmove(input->bytes.data, records->at, kept);
	input->offset += input->bytes.size - kept;
	input->bytes.size = kept;
	while (!error && !input->ended && input->bytes.size < needed)
		error = read_more(input, name);

	*records = cursor_over(input->bytes.data, input->bytes.size, records->swapped);
	return error;
}

struct error *pipe_input_spool(struct pipe_input *input, const char *name, int *out)
{
	AUTO_CLOSE int fd = open(temporary_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	if (fd < 0)
		fd = memfd_create("recording", MFD_CLOEXEC);
	if (fd < 0)
		return error_system(errno, "cannot make a temporary copy of %s", name);
	while (input->bytes.size || !input->ended) {
		TRY(buffer_write(&input->bytes, fd, "a temporary copy of the input"));
		if (!input->ended)
			TRY(read_more(input, name));
	}
	*out = take_descriptor(&fd);
	return NULL;
}
