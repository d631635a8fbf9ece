#include "cmd/stat/output.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "base/text.h"
#include "perfdata/output_file.h"

enum { INTERVALS_PER_HEADING = 25 };

/* Only this is taken from the locale: the decimal point stays a point. */
static void find_thousands(char *out, size_t size)
{
	locale_t locale = newlocale(LC_NUMERIC_MASK, "", NULL);

	if (!locale)
		return;

	const char *mark = nl_langinfo_l(THOUSEP, locale);
	(void)snprintf(out, size, "%s", text_equal(mark, ".") ? "," : mark);
	freelocale(locale);
}

static MUST_USE struct error *open_destination(struct stat_output *output)
{
	const struct stat_output_settings *settings = output->settings;

	if (settings->log_fd != NO_LOG_FD) {
		output->fd = (int)settings->log_fd;
		output->name = "the descriptor of --log-fd";

		int flags = fcntl(output->fd, F_GETFL);
		if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
			return error_new(ERROR_USAGE, "--log-fd: %d is not open for writing",
					 output->fd);
	} else if (settings->path && !text_equal(settings->path, "-")) {
		/* The command may write there too, so it must not be emptied or rewound. */
		int shared = output_is_descriptor(settings->path, STDOUT_FILENO)   ? STDOUT_FILENO
			     : output_is_descriptor(settings->path, STDERR_FILENO) ? STDERR_FILENO
										   : -1;

		output->name = settings->path;
		output->keeps_contents = settings->append || shared >= 0;
		output->fd = shared >= 0 ? fcntl(shared, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
					 : open(settings->path,
						O_WRONLY | O_CREAT | O_CLOEXEC |
							(settings->append ? O_APPEND : 0),
						0666);
		if (output->fd < 0)
			return error_system(errno, "cannot write to %s", settings->path);
		output->owns_fd = true;
	}
	return NULL;
}

struct error *stat_output_open(struct stat_output *output,
			       const struct stat_output_settings *settings)
{
	const char *separator = settings->separator;

	*output = (struct stat_output){ .settings = settings,
					.fd = STDERR_FILENO,
					.left_to_reader = output->left_to_reader,
					.name = "standard error" };
	output->view.style = (struct stat_style){
		.separator = separator && text_equal(separator, "\\t") ? "\t" : separator,
		.json = settings->json,
		.metric_only = settings->metric_only,
		.labels_summary = settings->csv_summary,
		.thousands = output->thousands,
	};
	if (settings->big_numbers && !separator && !settings->json)
		find_thousands(output->thousands, sizeof(output->thousands));
	output->opened_at = time(NULL);
	return open_destination(output);
}

static MUST_USE struct error *start_file(struct stat_output *output, struct buffer *out)
{
	struct stat status;
	char date[32];

	if (output->started || !output->owns_fd)
		return NULL;
	output->started = true;
	if (!output->keeps_contents && !fstat(output->fd, &status) && S_ISREG(status.st_mode) &&
	    ftruncate(output->fd, 0))
		return error_system(errno, "cannot empty %s", output->name);
	if (!output->settings->json && ctime_r(&output->opened_at, date))
		buffer_printf(out, "# started on %s\n", date);
	return NULL;
}

static MUST_USE struct error *show_readings(const struct stat_output *output)
{
	SCOPED(buffer) out = { 0 };

	if (!output->settings->verbosity)
		return NULL;
	stat_view_readings(&output->view, &out);
	return buffer_write(&out, STDERR_FILENO, "standard error");
}

struct error *stat_output_interval(struct stat_output *output, uint64_t time)
{
	SCOPED(buffer) out = { 0 };

	TRY(show_readings(output));
	if (output->settings->quiet || output->left_to_reader)
		return NULL;
	TRY(start_file(output, &out));
	if (output->settings->clear)
		buffer_text(&out, "\033[H\033[2J");

	/* A program gets a heading once. */
	bool heading =
		!output->intervals || output->settings->clear ||
		(output->intervals % INTERVALS_PER_HEADING == 0 && !output->settings->separator);
	output->intervals++;
	TRY(stat_view_interval(&output->view, time, heading, &out));
	return buffer_write(&out, output->fd, output->name);
}

struct error *stat_output_totals(struct stat_output *output, const char *subject)
{
	SCOPED(buffer) out = { 0 };

	TRY(show_readings(output));
	if (output->settings->quiet || output->left_to_reader)
		return NULL;
	TRY(start_file(output, &out));
	TRY(stat_view_totals(&output->view, subject, &out));
	return buffer_write(&out, output->fd, output->name);
}

void stat_output_release(struct stat_output *output)
{
	if (output->owns_fd)
		close(output->fd);
}
