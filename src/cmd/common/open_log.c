#include "cmd/common/open_log.h"

#include <string.h>

#include "view/records/attr_text.h"

static int open_event(const struct system *system, struct event_attr *attr,
		      struct event_scope scope)
{
	const struct open_log *log = (const struct open_log *)system;
	SCOPED(buffer) out = { 0 };

	buffer_text(&out, "perf_event_attr: ");
	attr_text(attr, (struct attr_labels){ 0 }, ": ", &out);

	int fd = log->real->open_event(log->real, attr, scope);
	buffer_printf(&out, "\nsys_perf_event_open: pid %d  cpu %d  group_fd %d  flags %#x = %d",
		      scope.pid, scope.cpu, scope.group_fd, scope.flags, fd);
	if (fd < 0)
		buffer_printf(&out, " (%s)", strerror(-fd));
	buffer_char(&out, '\n');
	/* A log that cannot be written must not change what is measured. */
	error_free(buffer_write(&out, log->fd, "the log"));
	return fd;
}

const struct system *open_log_start(struct open_log *log, const struct system *real, int fd)
{
	if (real->open_event == open_event)
		return real;
	*log = (struct open_log){ .system = *real, .real = real, .fd = fd };
	log->system.open_event = open_event;
	return &log->system;
}
