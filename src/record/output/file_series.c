#include "record/output/file_series.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

#include "abi/file.h"
#include "base/hash.h"
#include "base/text.h"

void file_series_release(struct file_series *series)
{
	writer_release(&series->writer);
	output_file_release(&series->file);
	payloads_release(&series->payloads);

	vec_for_each(path, &series->dated)
		free(*path);
	vec_release(&series->dated);
}

/* Of what follows the header, which is written once, and holds ids that no other recording has. */
static uint64_t hash_of_tables(const struct file_series *series)
{
	char bytes[512] = { 0 };

	if (series->file.is_stream)
		return 0;
	(void)!pread(series->file.fd, bytes,
		     MIN(sizeof(bytes), series->writer.data_offset - FILE_HEADER_SIZE),
		     FILE_HEADER_SIZE);
	return hash_bytes(bytes, sizeof(bytes));
}

static MUST_USE struct error *begin_file(struct file_series *series)
{
	const struct session *session = series->session;
	const struct record_settings *settings = session->settings;

	TRY(output_file_create(&series->file, settings->output));
	if (series->file.is_stream && dates_files(settings))
		return error_new(
			ERROR_USAGE,
			"--switch-output and --timestamp-filename need a file, and %s is none",
			series->file.path);
	if (series->file.is_stream && settings->repeat)
		return error_new(ERROR_USAGE,
				 "--repeat needs a file, and %s is none\n"
				 "A pipe cannot say where runs begin. Give -o FILE.",
				 series->file.path);

	series->first_sample = UINT64_MAX;
	series->last_sample = 0;
	series->writer = (struct writer){ .fd = series->file.fd,
					  .name = series->file.path,
					  .pipe_form = series->file.is_stream,
					  .compression = (int)settings->compression };
	TRY(writer_begin(&series->writer,
			 (struct written_events){ session->written.items, session->written.count },
			 &series->payloads));
	series->tables_hash = hash_of_tables(series);
	return NULL;
}

struct error *file_series_open(struct file_series *series, const struct session *session)
{
	series->session = session;
	/* A file that ends up with a dated name can make do with another until then. */
	if (!dates_files(session->settings))
		TRY(output_check_free(session->settings->output));
	TRY(session_describe(session, &series->payloads));
	return begin_file(series);
}

struct error *file_series_add_losses(struct file_series *series, uint64_t *lost)
{
	SCOPED(buffer) records = { 0 };

	*lost = session_compose_losses(series->session, &records);
	return writer_take(&series->writer, &records);
}

struct date_stamp date_stamp_now(void)
{
	struct date_stamp stamp = { 0 };
	struct timespec now;
	struct tm local;
	size_t length = 0;

	clock_gettime(CLOCK_REALTIME, &now);
	if (localtime_r(&now.tv_sec, &local))
		length = strftime(stamp.text, sizeof(stamp.text), "%Y%m%d%H%M%S", &local);
	snprintf(stamp.text + length, sizeof(stamp.text) - length, "%02u",
		 (unsigned)((uint64_t)now.tv_nsec / (10 * NS_PER_MS)));
	return stamp;
}

static char *dated_path(const char *path)
{
	return text_format("%s.%s", path, date_stamp_now().text);
}

static MUST_USE struct error *give_dated_name(struct file_series *series)
{
	static const struct timespec tick = { .tv_nsec = 10 * NS_PER_MS };
	uint64_t most = series->session->settings->max_files;
	AUTO_FREE char *path = NULL;

	TRY_ALLOC(vec_reserve(&series->dated, 1));
	while ((path = dated_path(series->session->settings->output)) && !access(path, F_OK)) {
		free(TAKE(path));
		nanosleep(&tick, NULL);
	}
	TRY_ALLOC(path);
	if (rename(series->file.path, path))
		return error_system(errno, "cannot rename %s to %s", series->file.path, path);
	series->dated.items[series->dated.count++] = TAKE(path);
	if (most && series->dated.count > most) {
		char **paths = series->dated.items;

		unlink(paths[0]);
		free(paths[0]);
		memmove((void *)paths, (void *)(paths + 1), --series->dated.count * sizeof(*paths));
	}
	return NULL;
}

/* After `> FILE` the writer goes on at its offset, behind a hole. */
static MUST_USE struct error *check_not_overwritten(const struct file_series *series)
{
	if (hash_of_tables(series) == series->tables_hash)
		return NULL;
	return error_new(ERROR_DAMAGED,
			 "%s was emptied or overwritten during the recording, which is lost\n"
			 "Give -o a file that nothing else writes to.",
			 series->file.path);
}

struct error *file_series_finish(struct file_series *series)
{
	struct buffer *times = payloads_set(&series->payloads, FEATURE_SAMPLE_TIME);

	buffer_u64(times, MIN(series->first_sample, series->last_sample));
	buffer_u64(times, series->last_sample);

	TRY(check_not_overwritten(series));
	TRY(writer_finish(&series->writer, &series->payloads));
	TRY(output_file_settle(&series->file));
	return dates_files(series->session->settings) ? give_dated_name(series) : NULL;
}

struct error *file_series_next(struct file_series *series, struct finished_file **out)
{
	AUTO_FREE char *path = strdup(file_series_path(series));

	*out = path ? malloc(sizeof(**out)) : NULL;
	TRY_ALLOC(*out);
	series->payloads.has[FEATURE_SAMPLE_TIME] = false;
	series->payloads.has[FEATURE_CPU_USE] = false;
	series->payloads.has[FEATURE_COMMAND_LINES] = false;

	**out = (struct finished_file){ .file = series->file,
					.writer = series->writer,
					.path = TAKE(path) };
	series->file = (struct output_file){ 0 };
	series->writer = (struct writer){ 0 };
	TRY(begin_file(series));
	return output_file_publish(&series->file);
}

void finished_file_free(struct finished_file *finished)
{
	if (!finished)
		return;
	writer_release(&finished->writer);
	output_file_release(&finished->file);
	free(finished->path);
	free(finished);
}

void file_series_close(const struct file_series *series, struct notes *notes)
{
	output_file_unlock(&series->file);
	if (!series->dated.count)
		output_file_explain(&series->file, notes);
}

const char *file_series_path(const struct file_series *series)
{
	return series->dated.count ? vec_last(&series->dated) : series->file.path;
}
