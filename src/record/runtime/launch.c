#include "record/runtime/launch.h"

#include <limits.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/text.h"
#include "capture/bpf/python_layouts.h"
#include "object/common/regular_file.h"
#include "record/python/interpreter.h"

enum { HEAD_BYTES = 1024 };

/* The start of a regular file as text; "" if it cannot be read. */
static void read_head(const char *path, char out[static HEAD_BYTES])
{
	AUTO_CLOSE int fd = -1;
	AUTO(error) *error = regular_file_open(path, &fd);
	ssize_t size = error ? 0 : read(fd, out, HEAD_BYTES - 1);

	out[MAX(size, 0)] = '\0';
}

/* The number after `label` in a file that lies above the program's folder, or 0. */
static long number_beside(const char *program, const char *file, const char *label)
{
	AUTO_FREE char *path =
		text_format("%.*s../%s", (int)(text_basename(program) - program), program, file);
	char head[HEAD_BYTES] = "";

	if (path)
		read_head(path, head);

	const char *found = strstr(head, label);
	return found ? strtol(found + strlen(label), NULL, 10) : 0;
}

/* An older JVM would refuse to start. */
static bool is_java_17(const char *program)
{
	AUTO_FREE char *real = realpath(program, NULL);

	return real && number_beside(real, "release", "JAVA_VERSION=\"") >= 17;
}

/* A virtual environment may have a copy of the interpreter, under a name without its version. */
static long python_minor_of(const char *program)
{
	AUTO_FREE char *real = realpath(program, NULL);
	const char *name = real ? text_basename(real) : "";

	if (text_starts(name, "python3."))
		return strtol(name + strlen("python3."), NULL, 10);
	return number_beside(program, "pyvenv.cfg", "\nversion = 3.");
}

/* A version manager's shim does not tell. An older Python 3 ignores the flag. */
static bool may_be_python_3_12(const char *program)
{
	long minor = python_minor_of(program);

	return minor ? minor >= 12 : text_equal(text_basename(program), "python3");
}

/* The interpreter may be in a library, and then the program's name has to do. */
static bool is_python_for_bpf(const char *program)
{
	AUTO(elf_file) *file = NULL;

	error_free(elf_file_open(program, &file));

	struct python_interpreter interpreter = python_interpreter_in(file);
	if (interpreter.file)
		return python_interpreter_is_known(&interpreter);
	return python_minor_of(program) <= NEWEST_PYTHON && !text_ends(program, "t");
}

/* Lists have spaces between their words. */
static const struct runtime {
	const char *programs; /* their names, which a version may follow */
	const char *map_flags; /* make it write a perf map */
	const char *map_variable; /* does the same, for its children and scripts too */
	bool (*has_map_flags)(const char *program); /* NULL if every version has */
	const char *map_risk; /* a line on how they may break a program, or NULL */
	/* If the map lists only stand-ins for interpreted frames: whether BPF can read those. */
	bool (*is_read_by_bpf)(const char *program);
	const char *own_flags; /* with one of these, the user has seen to the map */
	const char *flag_variables; /* where else the user may give flags */
	const char *stack_flags;
} runtimes[] = {
	{ .programs = "java",
	  .map_flags = "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
	  .has_map_flags = is_java_17,
	  .own_flags = "-XX:+DumpPerfMapAtExit -XX:-DumpPerfMapAtExit",
	  .flag_variables = "JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS",
	  .stack_flags = "-XX:+PreserveFramePointer" },
	/*
	 * The map switches V8's log on. "+" is a file without a name; given /dev/null, it would log
	 * to standard output.
	 */
	{ .programs = "node nodejs",
	  .map_flags = "--perf-basic-prof --no-logfile-per-isolate --logfile=+",
	  .own_flags = "--perf-prof --perf-basic-prof --perf-basic-prof-only-functions --prof "
		       "--logfile --log --log-all --log-code --log-deopt --log-ic --log-maps",
	  .flag_variables = "NODE_OPTIONS",
	  .stack_flags = "--interpreted-frames-native-stack" },
	{ .programs = "python",
	  .map_flags = "-Xperf",
	  .map_variable = "PYTHONPERFSUPPORT",
	  .has_map_flags = may_be_python_3_12,
	  .map_risk =
		  "\nCalls then go through C: recursion deeper than some hundred calls may fail.",
	  .is_read_by_bpf = is_python_for_bpf,
	  .own_flags = "perf -Xperf perf_jit -Xperf_jit" },
};

/* Runs the body for each word of a list, which may be NULL. */
#define for_each_word(word, length, list)                                      \
	for (const char *word = (list) ?: ""; ((length) = strcspn(word, " ")); \
	     (word) += (length) + ((word)[length] == ' '))

static const struct runtime *runtime_named(const char *program)
{
	const char *name = text_basename(program);
	size_t length;

	for (size_t i = 0; i < COUNT_OF(runtimes); i++)
		for_each_word(word, length, runtimes[i].programs)
			if (!strncmp(name, word, length) &&
			    !name[length + strspn(name + length, "0123456789.t")])
				return &runtimes[i];
	return NULL;
}

/* A link to a runtime may have any name. */
static const struct runtime *runtime_at(const char *path)
{
	char real[PATH_MAX];

	return runtime_named(path) ?: realpath(path, real) ? runtime_named(real) : NULL;
}

/* The file that execvp would run, or "". */
static void find_program(const char *name, char out[static PATH_MAX])
{
	const char *folders = strchr(name, '/') ? "" : getenv("PATH") ?: "/bin:/usr/bin";

	do {
		int length = (int)strcspn(folders, ":");

		if (snprintf(out, PATH_MAX, "%.*s%s%s", length, folders, length ? "/" : "", name) <
			    PATH_MAX &&
		    !access(out, X_OK))
			return;
		folders += length;
	} while (*folders++);
	*out = '\0';
}

/* The program of a line "#!PROGRAM" or "#!/usr/bin/env PROGRAM", within `head`; or NULL. */
static char *interpreter_in(char *head)
{
	char *rest;

	if (!text_starts(head, "#!"))
		return NULL;
	head[strcspn(head, "\n")] = '\0';

	char *program = strtok_r(head + 2, " \t", &rest);
	if (program && text_equal(text_basename(program), "env"))
		program = strtok_r(NULL, " \t", &rest);
	return program && !strtok_r(NULL, " \t", &rest) ? program : NULL;
}

static bool is_own_flag(const struct runtime *runtime, const char *word)
{
	char name[64];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(word, "="), word);
	for (char *at = name; text_starts(name, "--") && (at = strchr(at, '_'));)
		*at = '-';
	return text_has_word(runtime->own_flags, name);
}

static bool has_own_variable(const struct runtime *runtime)
{
	size_t name_length, length;
	char name[64];

	for_each_word(variable, name_length, runtime->flag_variables) {
		snprintf(name, sizeof(name), "%.*s", (int)name_length, variable);

		const char *value = getenv(name) ?: "";
		for_each_word(flag, length, runtime->own_flags)
			if (memmem(value, strlen(value), flag, length))
				return true;
	}
	return runtime->map_variable && getenv(runtime->map_variable);
}

/* The runtime's own words end with the first that is neither a flag nor perhaps a flag's value. */
static bool has_own_flag(const struct runtime *runtime, char **command)
{
	for (size_t i = 1; command[i] && (*command[i] == '-' || *command[i - 1] == '-'); i++)
		if (is_own_flag(runtime, command[i]))
			return true;
	return false;
}

static bool add_flags(struct launch *launch, const char *flags, struct buffer *said)
{
	size_t length;

	for_each_word(word, length, flags) {
		char *flag = arena_copy(&launch->arena, word, length);

		if (!flag || !vec_push(&launch->words, flag))
			return false;
		buffer_printf(said, " %s", flag);
	}
	return true;
}

/* A command as a runtime gets it. */
struct runtime_call {
	const struct runtime *runtime;
	char *program; /* as the command or the script names it */
	char *script; /* the command's file, if that is what names the runtime; or NULL */
	char **command;
};

static MUST_USE struct error *compose(struct launch *launch, const struct runtime_call *call,
				      struct launch_needs needs, struct buffer *said)
{
	const struct runtime *runtime = call->runtime;

	launch->variable = launch->writes_maps ? runtime->map_variable : NULL;
	if (launch->variable)
		buffer_printf(said, " %s=1", launch->variable);
	/* A script that runs as it is keeps its name. */
	if (call->script && runtime->map_variable)
		return NULL;
	TRY_ALLOC(vec_push(&launch->words, call->program));
	TRY_ALLOC(!launch->writes_maps || add_flags(launch, runtime->map_flags, said));
	TRY_ALLOC(!needs.stacks || add_flags(launch, runtime->stack_flags, said));
	TRY_ALLOC(!call->script || vec_push(&launch->words, call->script));
	for (char **word = call->command; *word++;)
		TRY_ALLOC(vec_push(&launch->words, *word));
	if (!said->size)
		launch->words.count = 0;
	return NULL;
}

struct error *launch_plan(struct launch *launch, char **command, struct launch_needs needs,
			  struct notes *notes)
{
	struct runtime_call call = { .program = command[0], .command = command };
	char path[PATH_MAX], head[HEAD_BYTES];
	SCOPED(buffer) said = { 0 };

	find_program(command[0], path);
	call.runtime = runtime_at(path);
	if (!call.runtime) {
		read_head(path, head);

		const char *interpreter = interpreter_in(head);
		if (!interpreter)
			return NULL;
		TRY_ALLOC(call.program = arena_text(&launch->arena, interpreter));
		TRY_ALLOC(call.script = arena_text(&launch->arena, path));
		find_program(interpreter, path);
		call.runtime = runtime_at(path);
	}
	if (!call.runtime)
		return NULL;

	const struct runtime *runtime = call.runtime;
	bool wants_map = !runtime->is_read_by_bpf ||
			 (needs.stacks && !(needs.by_bpf && runtime->is_read_by_bpf(path)));
	/* node aborts if it cannot write its map. */
	launch->writes_maps = !access("/tmp", W_OK) && wants_map &&
			      (!runtime->has_map_flags || runtime->has_map_flags(path)) &&
			      !has_own_variable(runtime) &&
			      (call.script || !has_own_flag(runtime, command));
	TRY(compose(launch, &call, needs, &said));
	TRY_ALLOC(!said.failed);
	if (said.size)
		notes_add(notes, "%s runs with%s (--no-runtime-flags adds none)%s",
			  text_basename(call.program), buffer_as_text(&said),
			  runtime->map_risk ?: "");
	return NULL;
}

void launch_release(struct launch *launch)
{
	vec_release(&launch->words);
	arena_release(&launch->arena);
}
