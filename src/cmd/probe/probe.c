/* tacho probe: defines, lists and removes dynamic events, and shows what can be probed. */

#include "base/choice.h"
#include "base/text.h"
#include "cmd/cli/command.h"
#include "cmd/cli/options.h"
#include "cmd/probe/browse.h"
#include "dynevent/define.h"
#include "view/format/wrap.h"

struct probe_texts {
	VEC(const char *) all;
};

/* An option whose value may be left out. */
struct listing_request {
	bool wanted;
	const char *filter;
};

struct probe_settings {
	struct probe_texts additions, deletions, definitions, variables;
	struct listing_request events, functions;
	struct buffer operands; /* together they are one probe */
	struct subject_choice subject;
	const char *lines, *filter;
	bool dry_run, force, quiet, verbose, globals, ranges, for_boot, cache;
	enum choice demangle, demangle_kernel;
};

static void probe_settings_release(struct probe_settings *settings)
{
	vec_release(&settings->additions.all);
	vec_release(&settings->deletions.all);
	vec_release(&settings->definitions.all);
	vec_release(&settings->variables.all);
	buffer_release(&settings->operands);
}

static MUST_USE struct error *take_text(void *field, const char *value)
{
	struct probe_texts *texts = field;

	TRY_ALLOC(vec_push(&texts->all, value));
	return NULL;
}

static MUST_USE struct error *take_listing(void *field, const char *value)
{
	*(struct listing_request *)field = (struct listing_request){ true, value };
	return value ? name_filter_check(value) : NULL;
}

static MUST_USE struct error *take_operand(void *field, const char *word)
{
	struct probe_settings *settings = field;
	struct subject_choice *subject = &settings->subject;

	if (*word != '/' || settings->operands.size || subject->program || subject->module ||
	    access(word, F_OK) != 0)
		buffer_printf(&settings->operands, "%s%s", settings->operands.size ? " " : "",
			      word);
	else if (text_ends(word, ".ko"))
		subject->module = word;
	else
		subject->program = word;
	return NULL;
}

/* A filter without a colon is of names in any group. */
static bool is_chosen(const struct dynevent *event, const char *filter)
{
	char name[512];

	(void)snprintf(name, sizeof(name), "%s:%s", event->group, event->name);
	return name_filter_passes(filter, strchr(filter, ':') ? name : event->name);
}

static MUST_USE struct error *spell_events(const struct invocation *invocation,
					   const struct dynevents *events, const char *filter,
					   struct buffer *out)
{
	SCOPED(subject) kernel = { .system = invocation->system };

	vec_for_each(event, &events->all) {
		if (!is_chosen(event, filter))
			continue;

		int width = 19 - (int)strlen(event->group);
		buffer_printf(out, "  %s:%-*s (", event->group, MAX(width, 0), event->name);
		TRY(dynevent_describe(event, &kernel, out));
		buffer_text(out, ")\n");
	}
	return NULL;
}

static MUST_USE struct error *list_events(struct invocation *invocation, const char *filter)
{
	SCOPED(dynevent_registry) registry = { 0 };
	SCOPED(buffer) out = { 0 };

	TRY(dynevent_registry_open(invocation->system, &registry));
	TRY(spell_events(invocation, &registry.defined, filter ? filter : "*", &out));
	return print_paged(invocation, &out);
}

/* Progress goes to standard error, as perf's does. */
static MUST_USE struct error *tell(const struct probe_settings *settings, struct buffer *text)
{
	return settings->quiet ? NULL : buffer_write(text, STDERR_FILENO, "standard error");
}

static bool is_doomed(const struct probe_settings *settings, const struct dynevent *event)
{
	vec_for_each(filter, &settings->deletions.all)
		if (is_chosen(event, *filter))
			return true;
	return false;
}

/* It goes on after an event that is in use, and leaves in the registry's list what remains. */
static MUST_USE struct error *delete_events(const struct probe_settings *settings,
					    struct dynevent_registry *registry)
{
	struct dynevents *defined = &registry->defined;
	AUTO(error) *failure = NULL;
	SCOPED(buffer) text = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < defined->all.count; i++) {
		const struct dynevent *event = &defined->all.items[i];
		if (!is_doomed(settings, event) ||
		    dynevents_have(defined, i, event->group, event->name))
			continue;

		AUTO(error) *error =
			settings->dry_run ? NULL : dynevent_registry_remove(registry, event);
		if (!error)
			buffer_printf(&text, "%s event: %s:%s\n",
				      settings->dry_run ? "Would remove" : "Removed", event->group,
				      event->name);
		else
			failure = failure ? error_explain(failure, "%s", error->text) : TAKE(error);
	}
	TRY(tell(settings, &text));
	vec_for_each(event, &defined->all)
		if (!is_doomed(settings, event))
			defined->all.items[kept++] = *event;
	if (kept == defined->all.count && !settings->additions.all.count)
		return error_new(ERROR_NOT_FOUND,
				 "no event matches what -d names\n-l lists the events.");
	defined->all.count = kept;
	return TAKE(failure);
}

static MUST_USE struct error *define_all(struct subject *subject, const struct probe_texts *texts,
					 struct dynevent_naming naming, struct dynevents *out)
{
	vec_for_each(text, &texts->all) {
		struct dynevent_request request;
		struct error *error = dynevent_request_parse(*text, &subject->arena, &request);

		if (!error)
			error = dynevent_define(subject, &request, naming, out);
		if (error)
			return error_context(error, "probe '%.200s'", *text);
	}
	return NULL;
}

static void spell_definitions(const struct dynevents *events, struct buffer *out)
{
	vec_for_each(event, &events->all) {
		SCOPED(buffer) line = { 0 };

		dynevent_spell(event, &line);
		buffer_printable_text(out, buffer_as_text(&line));
		buffer_char(out, '\n');
		out->failed |= line.failed;
	}
}

/* In the syntax of the kernel's boot configuration, which has a suffix for a return probe. */
static MUST_USE struct error *spell_for_boot(const struct dynevents *events, struct buffer *out)
{
	for (size_t i = 0; i < events->all.count; i++) {
		const struct dynevent *event = &events->all.items[i];

		TRY(refuse_if(strchr(event->arguments, '\''),
			      "--bootconfig cannot hold an argument with a single quote"));
		format_printable(out, "ftrace.event.kprobes.%s.probes %s '%s%s%s'", event->name,
				 dynevents_have(events, i, event->group, event->name) ? "+=" : "=",
				 event->place, event->is_return ? "%return" : "", event->arguments);
		buffer_char(out, '\n');
	}
	return NULL;
}

static MUST_USE struct error *add_events(const struct invocation *invocation,
					 const struct probe_settings *settings,
					 struct subject *subject,
					 const struct dynevent_registry *registry)
{
	SCOPED(dynevents) events = { 0 };
	SCOPED(buffer) text = { 0 };

	TRY(define_all(subject, &settings->additions,
		       (struct dynevent_naming){ &registry->defined, settings->force }, &events));
	if (settings->verbose)
		spell_definitions(&events, &text);
	buffer_printf(&text, "%s new event%s:\n", settings->dry_run ? "Would add" : "Added",
		      events.all.count > 1 ? "s" : "");
	TRY(spell_events(invocation, &events, "*", &text));
	if (!settings->dry_run) {
		assert(events.all.count);
		TRY(dynevent_registry_add(registry, &events));
		buffer_printf(&text, "\nRecord it with:\n\n\ttacho record -e %s:%s -a sleep 1\n\n",
			      vec_last(&events.all).group, vec_last(&events.all).name);
	}
	return tell(settings, &text);
}

static MUST_USE struct error *change_events(const struct invocation *invocation,
					    const struct probe_settings *settings,
					    struct subject *subject)
{
	SCOPED(dynevent_registry) registry = { 0 };
	SCOPED(dynevents) trial = { 0 };

	vec_for_each(filter, &settings->deletions.all)
		TRY(name_filter_check(*filter));
	/* Nothing is removed for the sake of a probe that cannot be made. */
	if (settings->deletions.all.count)
		TRY(define_all(subject, &settings->additions, (struct dynevent_naming){ 0 },
			       &trial));
	TRY(dynevent_registry_open(invocation->system, &registry));
	if (settings->deletions.all.count)
		TRY(delete_events(settings, &registry));
	return settings->additions.all.count ? add_events(invocation, settings, subject, &registry)
					     : NULL;
}

static MUST_USE struct error *show(const struct probe_settings *settings, struct subject *subject,
				   struct buffer *out)
{
	const char *filter =
		settings->functions.filter ? settings->functions.filter : settings->filter;
	struct variable_listing listing = { .filter = filter ?: "!__k???tab_* & !__crc_*",
					    .with_globals = settings->globals,
					    .with_ranges = settings->ranges };
	enum choice demangle = subject->choice.program ? settings->demangle : settings->demangle_kernel ?: settings->demangle;
	SCOPED(dynevents) events = { 0 };

	if (filter)
		TRY(name_filter_check(filter));
	if (settings->functions.wanted)
		return browse_functions(subject, filter ? filter : "!_*", demangle != CHOICE_NO,
					out);
	if (settings->lines)
		return browse_lines(subject, settings->lines, out);
	vec_for_each(point, &settings->variables.all)
		TRY(browse_variables(subject, *point, &listing, out));
	TRY(define_all(subject, &settings->definitions, (struct dynevent_naming){ 0 }, &events));
	if (settings->for_boot)
		return spell_for_boot(&events, out);
	spell_definitions(&events, out);
	return NULL;
}

/* Operands are the filter of -l or -F, or else a probe to add. */
static MUST_USE struct error *use_operands(struct probe_settings *settings)
{
	const char *text = buffer_as_text(&settings->operands);

	TRY_ALLOC(!settings->operands.failed);
	if (!*text)
		return NULL;
	if (settings->events.wanted && !settings->events.filter)
		return take_listing(&settings->events, text);
	if (settings->functions.wanted && !settings->functions.filter)
		return take_listing(&settings->functions, text);
	TRY(refuse_if(settings->deletions.all.count && !settings->additions.all.count,
		      "-d takes one pattern\nQuote it, or repeat -d. To add a probe too, use -a."));
	return take_text(&settings->additions, text);
}

static bool changes_events(const struct probe_settings *settings)
{
	return settings->additions.all.count || settings->deletions.all.count;
}

static MUST_USE struct error *check_settings(const struct probe_settings *settings)
{
	const struct subject_choice *subject = &settings->subject;
	bool has_variables = settings->variables.all.count;
	int actions = changes_events(settings) + settings->events.wanted +
		      settings->functions.wanted + !!settings->lines + has_variables +
		      !!settings->definitions.all.count;

	TRY(refuse_if(!actions, "probe needs a probe to add, or one of -d, -l, -D, -F, -L and -V"));
	TRY(refuse_if(actions > 1, "-l, -D, -F, -L and -V go neither together, nor with adding or "
				   "deleting\nQuote a probe that has arguments."));
	TRY(refuse_if(!!subject->program + !!subject->module + !!subject->vmlinux > 1,
		      "-x, -m and -k each name what is probed, so give only one"));
	TRY(refuse_if(settings->events.wanted && (subject->program || subject->module),
		      "-l lists all events, so it cannot go with -x or -m"));
	TRY(refuse_if(settings->filter && !has_variables && !settings->functions.wanted,
		      "--filter needs -F or -V"));
	TRY(refuse_if(settings->globals && !has_variables, "--externs needs -V"));
	TRY(refuse_if(settings->ranges && !has_variables, "--range needs -V"));
	TRY(refuse_if(settings->for_boot && (!settings->definitions.all.count || subject->program),
		      "--bootconfig needs -D, and is for the kernel's probes"));
	TRY(refuse_if(
		(subject->symfs || subject->viewer) && !subject->program,
		"--symfs and --target-ns are for the program of -x\nName the kernel's debug information with -k."));
	TRY(refuse_if(subject->viewer && *subject->program != '/',
		      "with --target-ns, -x takes an absolute path"));
	TRY(refuse_if(settings->cache && (settings->events.wanted || settings->deletions.all.count),
		      "tacho keeps no cache of probes, so --cache has none to list or delete\n"
		      "'tacho list sdt:FILE' shows a file's markers."));
	return refuse_if(settings->quiet && settings->verbose, "-q cannot go with -v");
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(probe_settings) settings = { .subject.most_places = 128 };
	SCOPED(notes) unsaid = { 0 };
	SCOPED(buffer) out = { 0 };

	TRY(parse_arguments(invocation, &settings));
	TRY(use_operands(&settings));
	TRY(check_settings(&settings));
	if (settings.events.wanted)
		return list_events(invocation, settings.events.filter);
	settings.subject.may_be_other_kernel = !changes_events(&settings);

	SCOPED(subject) subject = { .system = invocation->system,
				    .choice = settings.subject,
				    .notes = settings.quiet ? &unsaid : &invocation->notes };
	TRY(subject_open(&subject));
	if (changes_events(&settings))
		return change_events(invocation, &settings, &subject);
	TRY(show(&settings, &subject, &out));
	return print_paged(invocation, &out);
}

#define S struct probe_settings
static const struct option rarer_options[] = {
	FLAG(0, "range", S, ranges, "with -V, show where in the function each variable exists"),
	FLAG(0, "bootconfig", S, for_boot,
	     "with -D, print lines for the kernel's boot configuration"),
	TEXT(0, "symfs", "DIR", S, subject.symfs,
	     "look for the program's debug information under DIR"),
	NUMBER(0, "target-ns", "PID", S, subject.viewer, 1, INT32_MAX,
	       "find the file of -x as this process does, in its container"),
	TRISTATE(0, "demangle-kernel", S, demangle_kernel, "as --demangle, for the kernel alone",
		 "as --no-demangle, for the kernel alone"),
	FLAG(0, "cache", S, cache, "no effect: a probe is worked out anew each time"),
	END_OF_OPTIONS,
};

static const struct option options[] = {
	CALL('a', "add", "PROBE", S, additions, take_text,
	     "define an event: [[GROUP:]NAME=]POINT [ARGUMENT...]"),
	CALL('d', "del", "[GROUP:]NAME", S, deletions, take_text, "remove the events that match"),
	CALL('l', "list", "[FILTER]", S, events, take_listing, "list the defined events"),
	CALL('D', "definition", "PROBE", S, definitions, take_text,
	     "print the line for tracefs, and define nothing"),
	CALL('F', "funcs", "[FILTER]", S, functions, take_listing, "list the functions"),
	TEXT('L', "line", "RANGE", S, lines, "show source lines, and number those with code"),
	CALL('V', "vars", "POINT", S, variables, take_text,
	     "list the variables that can be read there"),
	TEXT('x', "exec", "FILE", S, subject.program, "probe this program or library"),
	TEXT('m', "module", "NAME", S, subject.module, "probe this loaded module"),
	TEXT('k', "vmlinux", "FILE", S, subject.vmlinux, "the kernel's debug information"),
	TEXT('s', "source", "FOLDER", S, subject.source_folder,
	     "where -L and ;PATTERN find source files"),
	FLAG('n', "dry-run", S, dry_run, "say what would be added or removed, and change nothing"),
	FLAG('f', "force", S, force, "if the name is taken, add a number to it"),
	TEXT(0, "filter", "FILTER", S, filter, "keep only these names, with -F or -V"),
	FLAG(0, "externs", S, globals, "with -V, list the source file's global variables too"),
	FLAG(0, "no-inlines", S, subject.without_inlined, "leave a function's inlined copies out"),
	NUMBER(0, "max-probes", "N", S, subject.most_places, 1, 10000,
	       "the most places that one probe may have (default: 128)"),
	TRISTATE(0, "demangle", S, demangle, "with -F, show source names (the default)",
		 "with -F, show linkage names"),
	FLAG('q', "quiet", S, quiet, "say nothing but errors"),
	FLAG('v', "verbose", S, verbose, "show the lines that are written to tracefs"),
	INCLUDE_UNABBREVIATED(rarer_options),
	EACH_OPERAND(take_operand),
	END_OF_OPTIONS,
};

const struct command command_probe = {
	.name = "probe",
	.usage = "[OPTIONS] [PROBE]",
	.summary = "Define events on functions, lines and variables",
	.examples = "  tacho probe -x ./program -L parse\n"
		    "  tacho probe -x ./program 'parse:3 length name:string'\n"
		    "  tacho probe 'do_sys_openat2%return $retval'\n"
		    "  tacho probe -d 'parse*'\n",
	.options = options,
	.run = run,
};
