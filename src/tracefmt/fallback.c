#include "tracefmt/fallback.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <traceevent/event-parse.h>

#include "base/linkage.h"

#define LIBRARY_FUNCTIONS(X)         \
	X(tep_alloc)                 \
	X(tep_set_long_size)         \
	X(tep_set_file_bigendian)    \
	X(tep_set_function_resolver) \
	X(tep_parse_format)          \
	X(tep_print_event)           \
	X(trace_seq_init)            \
	X(trace_seq_reset)

struct traceevent_calls {
#define DECLARE(name) __typeof__(name) *(name);
	LIBRARY_FUNCTIONS(DECLARE)
#undef DECLARE
};

enum { CHILD_SECONDS = 5 }; /* for one format or sample; after that it is taken to hang */

/* The parent sends a sample. The child may ask for symbols, then answers with text or a failure. */
struct message {
	enum { SAYS_FAILED, SAYS_READY, SAYS_SAMPLE, SAYS_TEXT, SAYS_ADDRESS, SAYS_SYMBOL } kind;
	uint32_t size;
	uint64_t number; /* the address, or how far into the symbol it is */
	char bytes[UINT16_MAX + 1];
};

/* After the fork, each process has its own copy, with its own end of the socket. */
struct trace_fallback {
	pid_t child;
	int socket;
	pthread_mutex_t lock;
	struct message message, symbol;
};

static void tell(int socket, struct message *message, unsigned kind, const void *bytes, size_t size)
{
	message->kind = kind;
	message->size = (uint32_t)MIN(size, sizeof(message->bytes) - 1);
	memcpy(message->bytes, bytes, message->size);
	if (TEMP_FAILURE_RETRY(send(socket, message,
				    offsetof(struct message, bytes) + message->size,
				    MSG_NOSIGNAL)) < 0)
		shutdown(socket, SHUT_RDWR);
}

/* Returns the message's kind. Its bytes are followed by a NUL. */
static unsigned hear(int socket, struct message *message)
{
	ssize_t got = TEMP_FAILURE_RETRY(recv(socket, message, sizeof(*message) - 1, 0));

	if (got != (ssize_t)(offsetof(struct message, bytes) + message->size))
		return SAYS_FAILED;
	message->bytes[message->size] = '\0';
	return message->kind;
}

static char *ask_parent_for_symbol(void *context, unsigned long long *address, char **module)
{
	struct trace_fallback *fallback = context;
	struct message *symbol = &fallback->symbol;

	symbol->number = *address;
	tell(fallback->socket, symbol, SAYS_ADDRESS, "", 0);
	if (hear(fallback->socket, symbol) != SAYS_SYMBOL || !symbol->size)
		return NULL;
	*address -= symbol->number;
	*module = NULL;
	return symbol->bytes;
}

/* Closes the parent's files in the child, and lets a crash end it with no handler and no core. */
static void isolate(struct trace_fallback *fallback)
{
	sigset_t none;

	prctl(PR_SET_DUMPABLE, 0);
	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	pthread_sigmask(SIG_SETMASK, &none, NULL);
	fallback->socket = dup2(fallback->socket, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
}

static void serve(struct trace_fallback *fallback, const struct traceevent_calls *library,
		  const struct trace_format *format)
{
	struct message *message = &fallback->message;
	struct tep_handle *handle = library->tep_alloc();
	struct tep_event *event = NULL;
	struct trace_seq text;

	if (!handle)
		return;
	alarm(CHILD_SECONDS);
	library->tep_set_long_size(handle, (int)format->kernel->long_size);
	library->tep_set_file_bigendian(handle, format->kernel->big_endian ? TEP_BIG_ENDIAN
									   : TEP_LITTLE_ENDIAN);
	if (library->tep_set_function_resolver(handle, ask_parent_for_symbol, fallback) ||
	    library->tep_parse_format(handle, &event, format->text, strlen(format->text),
				      format->system) ||
	    event->flags & TEP_EVENT_FL_FAILED)
		return;
	library->trace_seq_init(&text);
	tell(fallback->socket, message, SAYS_READY, "", 0);
	for (alarm(0); hear(fallback->socket, message) == SAYS_SAMPLE; alarm(0)) {
		struct tep_record record = { .data = message->bytes, .size = (int)message->size };

		alarm(CHILD_SECONDS);
		library->trace_seq_reset(&text);
		library->tep_print_event(handle, &text, &record, "%s", TEP_PRINT_INFO);

		/* The library finds the format by the id that opens the sample. */
		bool failed = text.state != TRACE_SEQ__GOOD || event->flags & TEP_EVENT_FL_FAILED ||
			      load_u16(message->bytes, format->kernel->swapped) != event->id;
		tell(fallback->socket, message, failed ? SAYS_FAILED : SAYS_TEXT, text.buffer,
		     text.len);
		event->flags &= (int)~TEP_EVENT_FL_FAILED;
	}
}

/* Called before the fork: in the child, another thread's hold on the loader's lock would last. */
static bool load_library(struct traceevent_calls *library)
{
	void *handle = optional_library_open("libtraceevent.so.1");
	bool loaded = handle;

#define LOAD(name) loaded = loaded && (library->name = dlsym(handle, #name));
	LIBRARY_FUNCTIONS(LOAD)
#undef LOAD
	return loaded;
}

bool fallback_is_available(void)
{
	struct traceevent_calls library;

	return load_library(&library);
}

struct trace_fallback *fallback_new(const struct trace_format *format)
{
	AUTO_FREE struct trace_fallback *fallback = calloc(1, sizeof(*fallback));
	struct traceevent_calls library;
	int ends[2];

	if (!fallback || !load_library(&library) ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return NULL;
	fallback->child = fork();
	if (!fallback->child) {
		fallback->socket = ends[1];
		isolate(fallback);
		serve(fallback, &library, format);
		_exit(0);
	}
	close(ends[1]);
	fallback->socket = ends[0];
	pthread_mutex_init(&fallback->lock, NULL);
	if (hear(fallback->socket, &fallback->message) != SAYS_READY)
		fallback_free(TAKE(fallback));
	return TAKE(fallback);
}

void fallback_free(struct trace_fallback *fallback)
{
	if (!fallback)
		return;
	shutdown(fallback->socket, SHUT_RDWR);
	close(fallback->socket);
	if (fallback->child > 0)
		TEMP_FAILURE_RETRY(waitpid(fallback->child, NULL, 0));
	pthread_mutex_destroy(&fallback->lock);
	free(fallback);
}

bool fallback_print(struct trace_fallback *fallback, struct bytes raw,
		    const struct trace_symbols *symbols, struct buffer *out)
{
	struct message *message = &fallback->message;
	unsigned kind;

	pthread_mutex_lock(&fallback->lock);
	tell(fallback->socket, message, SAYS_SAMPLE, raw.size ? raw.data : (const uint8_t *)"",
	     raw.size);
	while ((kind = hear(fallback->socket, message)) == SAYS_ADDRESS) {
		const char *name =
			symbols ? symbols->find(symbols->context, message->number, &message->number)
				: NULL;

		tell(fallback->socket, message, SAYS_SYMBOL, name ? name : "",
		     name ? strlen(name) : 0);
	}
	if (kind == SAYS_TEXT)
		buffer_printable(out, message->bytes, message->size);
	pthread_mutex_unlock(&fallback->lock);
	return kind == SAYS_TEXT;
}
