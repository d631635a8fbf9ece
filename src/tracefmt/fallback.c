#include "tracefmt/fallback.h"

#include <dlfcn.h>
#include <pthread.h>
#include <traceevent/event-parse.h>

#define LIBRARY_FUNCTIONS(X)         \
	X(tep_alloc)                 \
	X(tep_free)                  \
	X(tep_set_loglevel)          \
	X(tep_set_long_size)         \
	X(tep_set_file_bigendian)    \
	X(tep_set_function_resolver) \
	X(tep_parse_format)          \
	X(tep_print_event)           \
	X(trace_seq_init)            \
	X(trace_seq_reset)           \
	X(trace_seq_destroy)

/* The library follows 16-bit offsets and lengths unchecked: all of those stay within this. */
enum { PADDED_SAMPLE_BYTES = 4 * (UINT16_MAX + 1) };

struct fallback {
#define DECLARE(name) __typeof__(name) *(name);
	LIBRARY_FUNCTIONS(DECLARE)
#undef DECLARE
	struct tep_handle *handle;
	struct tep_event *event;
	uint64_t id;
	bool swapped;
	pthread_mutex_t lock; /* guards the handle and all that follows */
	struct trace_seq text;
	const struct trace_symbols *symbols;
	uint8_t sample[PADDED_SAMPLE_BYTES];
};

/* The library is never unloaded: it keeps state of its own. */
static bool load_library(struct fallback *fallback)
{
	void *library = dlopen("libtraceevent.so.1", RTLD_NOW | RTLD_LOCAL);
	bool loaded = library;

#define LOAD(name) loaded = loaded && (fallback->name = dlsym(library, #name));
	LIBRARY_FUNCTIONS(LOAD)
#undef LOAD
	return loaded;
}

static char *resolve(void *context, unsigned long long *address, char **module)
{
	const struct trace_symbols *symbols = ((struct fallback *)context)->symbols;
	uint64_t offset = 0;
	const char *name = symbols ? symbols->find(symbols->context, *address, &offset) : NULL;

	*address -= offset;
	*module = NULL;
	return (char *)name;
}

static bool parse(struct fallback *fallback, const struct trace_format *format)
{
	struct tep_handle *handle = fallback->handle;

	fallback->tep_set_loglevel(TEP_LOG_NONE);
	fallback->tep_set_long_size(handle, (int)format->kernel->long_size);
	fallback->tep_set_file_bigendian(handle, format->kernel->big_endian ? TEP_BIG_ENDIAN
									    : TEP_LITTLE_ENDIAN);
	return fallback->tep_set_function_resolver(handle, resolve, fallback) == 0 &&
	       fallback->tep_parse_format(handle, &fallback->event, format->text,
					  strlen(format->text), "fallback") == 0 &&
	       !(fallback->event->flags & TEP_EVENT_FL_FAILED);
}

struct fallback *fallback_new(const struct trace_format *format)
{
	struct fallback *fallback = calloc(1, sizeof(*fallback));

	if (!fallback || !load_library(fallback) || !(fallback->handle = fallback->tep_alloc())) {
		free(fallback);
		return NULL;
	}
	pthread_mutex_init(&fallback->lock, NULL);
	fallback->trace_seq_init(&fallback->text);
	if (parse(fallback, format)) {
		fallback->id = (uint64_t)fallback->event->id;
		fallback->swapped = format->kernel->swapped;
		return fallback;
	}
	fallback_free(fallback);
	return NULL;
}

void fallback_free(struct fallback *fallback)
{
	if (!fallback)
		return;
	fallback->trace_seq_destroy(&fallback->text);
	fallback->tep_free(fallback->handle);
	pthread_mutex_destroy(&fallback->lock);
	free(fallback);
}

bool fallback_print(struct fallback *fallback, struct bytes raw,
		    const struct trace_symbols *symbols, struct buffer *out)
{
	struct tep_record record = { .data = fallback->sample,
				     .size = (int)MIN(raw.size, UINT16_MAX) };

	/* The library finds the format by the id that opens the sample. */
	if (trace_load(raw, 0, 2, fallback->swapped) != fallback->id)
		return false;
	pthread_mutex_lock(&fallback->lock);
	memcpy(fallback->sample, raw.data, (size_t)record.size);
	fallback->symbols = symbols;
	fallback->trace_seq_reset(&fallback->text);
	fallback->tep_print_event(fallback->handle, &fallback->text, &record, "%s", TEP_PRINT_INFO);

	bool printed = fallback->text.state == TRACE_SEQ__GOOD &&
		       !(fallback->event->flags & TEP_EVENT_FL_FAILED);
	if (printed)
		buffer_printable(out, fallback->text.buffer, fallback->text.len);
	/* One sample must not change how the next is printed. */
	fallback->event->flags &= (int)~TEP_EVENT_FL_FAILED;
	memset(fallback->sample, 0, (size_t)record.size);
	pthread_mutex_unlock(&fallback->lock);
	return printed;
}
