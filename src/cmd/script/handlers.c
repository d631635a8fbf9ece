#include "cmd/script/handlers.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "analysis/pipeline/caveats.h"
#include "base/text.h"
#include "capture/workload.h"
#include "cmd/cli/destination.h"
#include "cmd/common/input.h"
#include "object/common/child.h"
#include "view/format/json.h"
#include "view/samples/handler_feed.h"
#include "view/samples/starter.h"

#define STARTER "perf-script.py"
#define NO_PERL "Perl scripts are not built\nWrite it in Python: '-g python' gives a start."

/* The files of python/, in an order in which they can be imported. */
#define EACH_MODULE(X) X(Core) X(Util) X(perf_trace_context) X(tacho_handlers)
#define DECLARE_MODULE(name)                        \
	extern const unsigned char python_##name[]; \
	extern const size_t python_##name##_size;
EACH_MODULE(DECLARE_MODULE)

/* Makes modules of the feed's first line. No file in the current folder may stand in for json. */
static const char bootstrap[] = "import sys\n"
				"sys.path[:] = filter(None, sys.path)\n"
				"import json, types\n"
				"feed = open(int(sys.argv[1]), 'rb')\n"
				"start = json.loads(feed.readline())\n"
				"for name, source in start.pop('modules').items():\n"
				"    module = sys.modules[name] = types.ModuleType(name)\n"
				"    exec(compile(source, '<%s>' % name, 'exec'), vars(module))\n"
				"module.main(feed, **start)\n";

static bool is_one_of(const char *text, size_t length, const char *name, const char *other)
{
	return (length == strlen(name) && !strncasecmp(text, name, length)) ||
	       (length == strlen(other) && !strncasecmp(text, other, length));
}

/* [LANGUAGE:]FILE */
static MUST_USE struct error *parse_script(void *settings, const char *text)
{
	struct handlers_request *request = settings;
	size_t length = strcspn(text, ":");

	request->lists_languages = text_equal(text, "lang");
	if (text[length] && is_one_of(text, length, "python", "py"))
		text += length + 1;
	else if (is_one_of(text, length, "perl", "pl") || text_ends(text, ".pl"))
		return error_new(ERROR_USAGE, NO_PERL);
	request->script = text;
	return NULL;
}

static MUST_USE struct error *parse_language(void *settings, const char *text)
{
	struct handlers_request *request = settings;

	request->generates = true;
	request->lists_languages = text_equal(text, "lang");
	TRY(refuse_if(is_one_of(text, strlen(text), "perl", "pl"), NO_PERL));
	return request->lists_languages || is_one_of(text, strlen(text), "python", "py")
		       ? NULL
		       : error_new(ERROR_USAGE, "'%s' is not python", text);
}

const struct option handlers_options[] = {
	CALL_WITH_ALL('s', "script", "FILE", parse_script,
		      "call the handlers of this Python script, in python3;\n"
		      "the words after the options are its arguments"),
	CALL_WITH_ALL('g', "gen-script", "python", parse_language,
		      "write " STARTER ", with a handler for each event"),
	END_OF_OPTIONS,
};

static bool file_holds(const char *path, const struct buffer *text)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_FREE char *found = malloc(text->size + 1);

	return found && read(fd, found, text->size + 1) == (ssize_t)text->size &&
	       !memcmp(found, text->data, text->size);
}

/* The former one may hold somebody's work, and a repeated -g must not push that out. */
static MUST_USE struct error *generate(const struct recording *recording, struct notes *notes)
{
	SCOPED(destination) to = { 0 };
	SCOPED(buffer) out = { 0 };

	view_starter_script(recording, &out);
	TRY_ALLOC(!out.failed);
	TRY(destination_open(&to, STARTER));

	bool has_former =
		to.real_path && !access(to.real_path, F_OK) && !file_holds(to.real_path, &out);
	TRY(buffer_write(&out, to.fd, STARTER));
	if (has_former && rename(to.real_path, STARTER ".old") < 0)
		return error_system(errno, "cannot keep the former script as " STARTER ".old");
	TRY(destination_commit(&to));
	notes_add(notes, "generated Python script: " STARTER "%s",
		  has_former ? "\nThe former one is now " STARTER ".old." : "");
	return NULL;
}

static MUST_USE struct error *send_start(const char *script, bool reads_pipe,
					 const struct invocation *invocation, int fd)
{
	SCOPED(buffer) out = { 0 };
	struct json json = { .out = &out };

	json_object(&json, NULL);
	json_object(&json, "modules");
#define ADD_MODULE(name) \
	json_bytes(&json, #name, (const char *)python_##name, python_##name##_size);
	EACH_MODULE(ADD_MODULE)
	json_end_object(&json);
	json_object(&json, "config");
	vec_for_each(entry, &invocation->config.entries)
		json_text(&json, entry->key, entry->value);
	json_end_object(&json);
	json_bool(&json, "outlives_interrupt", reads_pipe);
	json_end_object(&json);
	return buffer_write(&out, fd, script);
}

/* Its arguments are the descriptor to read, the script, and the script's own. */
static MUST_USE struct error *start_python(const char *script, char **arguments, bool reads_pipe,
					   int feed, pid_t *child)
{
	AUTO_CLOSE int nothing = reads_pipe ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
	AUTO_FREE char *number = text_format("%d", feed);
	const char *head[] = { "python3", "-c", bootstrap, number, script };
	AUTO_VEC(const char *) words = { 0 };

	TRY_ALLOC(number);
	for (size_t i = 0; i < COUNT_OF(head); i++)
		TRY_ALLOC(vec_push(&words, head[i]));
	do
		TRY_ALLOC(vec_push(&words, *arguments));
	while (*arguments++);
	if ((reads_pipe && nothing < 0) || fcntl(feed, F_SETFD, 0) < 0)
		return error_system(errno, "cannot prepare for python3");

	int code = child_start(words.items,
			       (struct child_streams){ .input = reads_pipe ? nothing : STDIN_FILENO,
						       .output = STDOUT_FILENO,
						       .errors = STDERR_FILENO },
			       child);
	return code ? error_explain(
			      error_system(code, "cannot run python3"),
			      "Scripts run in the python3 that is first in PATH, 3.7 or later.")
		    : NULL;
}

static MUST_USE struct error *run_script(const char *script, struct pipeline *pipeline,
					 struct invocation *invocation)
{
	bool reads_pipe = text_equal(pipeline_options(pipeline)->path, "-");
	int ends[2], status = 0;
	pid_t child = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_system(errno, "cannot make a channel to python3");

	AUTO_CLOSE int feed = ends[1];
	AUTO(error) *error =
		start_python(script, invocation->arguments.words, reads_pipe, ends[0], &child);
	close(ends[0]);
	if (error)
		return TAKE(error);
	progress_silence(invocation->terminal->progress);
	signal(SIGPIPE, SIG_IGN);
	error = send_start(script, reads_pipe, invocation, feed)
			?: view_handler_feed(pipeline, &invocation->notes, feed);
	close(take_descriptor(&feed));
	TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	/* A script may end before the recording does. */
	if (error && error->system_code != EPIPE && error->system_code != ECONNRESET)
		return TAKE(error);
	if (WIFSIGNALED(status))
		notes_add(&invocation->notes, "python3 was killed by signal %d", WTERMSIG(status));
	invocation->status =
		WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNAL_BASE + WTERMSIG(status);
	if (!error)
		explain_caveats(pipeline, &invocation->notes);
	return NULL;
}

struct error *handlers_run(const struct handlers_request *request, struct pipeline_options *input,
			   struct invocation *invocation)
{
	AUTO(pipeline) *pipeline = NULL;
	SCOPED(buffer) out = { 0 };

	if (request->lists_languages) {
		buffer_text(&out, "Python\npy\n");
		return print(&out);
	}
	TRY(refuse_if(request->script && request->generates, "choose one of -s and -g"));
	if (request->script && access(request->script, R_OK) < 0)
		return error_explain(error_system(errno, "cannot read %s", request->script),
				     "-s takes a file. 'tacho script -l' lists what is built in.");
	handler_feed_prepare(&input->stream);
	TRY(input_open(input, invocation, &pipeline));
	return request->generates ? generate(pipeline_recording(pipeline), &invocation->notes)
				  : run_script(request->script, pipeline, invocation);
}
