#include "record/output/file_series.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

#include "base/text.h"
#include "record/session/describe.h"

void volumes_release(struct volumes *volumes)
{
	writer_release(&volumes->writer);
	output_file_release(&volumes->file);
	payloads_release(&volumes->payloads);
	cpu_meter_release(&volumes->meter);
	vec_for_each(path, &volumes->dated)
		free(*path);
	vec_release(&volumes->dated);
}

static struct error *begin_file(struct volumes *volumes)
{
	const struct session *session = volumes->session;
	const struct record_settings *settings = session->settings;

	TRY(output_file_create(&volumes->file, settings->output));
	if (volumes->file.is_stream && dates_files(settings))
		return error_new(
			ERROR_USAGE,
			"--switch-output and --timestamp-filename need a file, and %s is none",
			volumes->file.path);
	if (volumes->file.is_stream && settings->repeat)
		return error_explain(error_new(ERROR_USAGE, "--repeat needs a file, and %s is none",
					       volumes->file.path),
				     "A pipe cannot say where runs begin. Give -o FILE.");
	volumes->count++;
	volumes->first_sample = UINT64_MAX;
	volumes->last_sample = 0;
	volumes->writer = (struct writer){ volumes->file.fd, volumes->file.path,
					   volumes->file.is_stream, (int)settings->compression };
	return writer_begin(
		&volumes->writer,
		(struct written_events){ session->written.items, session->written.count },
		&volumes->payloads);
}

struct error *volumes_open(struct volumes *volumes, const struct session *session)
{
	volumes->session = session;
	TRY(describe_recording(session, &volumes->payloads));
	return begin_file(volumes);
}

struct error *volumes_publish(struct volumes *volumes)
{
	return output_file_publish(&volumes->file);
}

/* perf's form: the local time down to hundredths of a second. */
static char *dated_path(const char *path)
{
	struct timespec now;
	struct tm local;
	char date[32] = "";

	clock_gettime(CLOCK_REALTIME, &now);
	if (localtime_r(&now.tv_sec, &local))
		strftime(date, sizeof(date), "%Y%m%d%H%M%S", &local);
	return text_format("%s.%s%02u", path, date,
			   (unsigned)((uint64_t)now.tv_nsec / (10 * NS_PER_MS)));
}

static struct error *give_dated_name(struct volumes *volumes)
{
	static const struct timespec tick = { .tv_nsec = 10 * NS_PER_MS };
	uint64_t most = volumes->session->settings->max_files;
	AUTO_FREE char *path = NULL;

	TRY_ALLOC(vec_reserve(&volumes->dated, 1));
	while ((path = dated_path(volumes->file.path)) && !access(path, F_OK)) {
		free(TAKE(path));
		nanosleep(&tick, NULL);
	}
	TRY_ALLOC(path);
	if (rename(volumes->file.path, path))
		return error_system(errno, "cannot rename %s to %s", volumes->file.path, path);
	volumes->dated.items[volumes->dated.count++] = TAKE(path);
	if (most && volumes->dated.count > most) {
		char **paths = volumes->dated.items;

		unlink(paths[0]);
		free(paths[0]);
		memmove((void *)paths, (void *)(paths + 1),
			--volumes->dated.count * sizeof(*paths));
	}
	return NULL;
}

struct error *volumes_finish(struct volumes *volumes)
{
	struct buffer *times = payloads_set(&volumes->payloads, FEATURE_SAMPLE_TIME);

	buffer_u64(times, MIN(volumes->first_sample, volumes->last_sample));
	buffer_u64(times, volumes->last_sample);
	cpu_meter_take(&volumes->meter, &volumes->payloads);
	TRY(writer_finish(&volumes->writer, &volumes->payloads));
	return dates_files(volumes->session->settings) ? give_dated_name(volumes) : NULL;
}

struct error *volumes_next(struct volumes *volumes, struct finished_volume **out)
{
	AUTO_FREE char *path = strdup(volumes_path(volumes));

	*out = path ? malloc(sizeof(**out)) : NULL;
	TRY_ALLOC(*out);
	volumes->payloads.has[FEATURE_SAMPLE_TIME] = false;
	volumes->payloads.has[FEATURE_CPU_USE] = false;
	volumes->earlier_bytes += volumes->writer.size;
	volumes->earlier_plain_bytes += volumes->writer.plain_bytes;
	volumes->earlier_hurried_bytes += volumes->writer.hurried_bytes;
	**out = (struct finished_volume){ volumes->file, volumes->writer, TAKE(path) };
	volumes->file = (struct output_file){ 0 };
	volumes->writer = (struct writer){ 0 };
	TRY(begin_file(volumes));
	return volumes_publish(volumes);
}

void finished_volume_free(struct finished_volume *finished)
{
	if (!finished)
		return;
	writer_release(&finished->writer);
	output_file_release(&finished->file);
	free(finished->path);
	free(finished);
}

const char *volumes_path(const struct volumes *volumes)
{
	return volumes->dated.count ? vec_last(&volumes->dated) : volumes->file.path;
}
