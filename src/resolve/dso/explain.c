/* Why names are missing, for the DSOs where that matters. */
#include "resolve/dso/internal.h"

#define SHARE_THAT_MATTERS 0.005
#define STRIPPED_SHARE_THAT_MATTERS 0.05

enum { MOST_EXPLAINED = 5 };

static const char jit_advice[] =
	"Code that a runtime generates has names only if the runtime lists them. Start it with:\n"
	"  node    --perf-prof, or --perf-basic-prof\n"
	"  Java    -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit (17 and later)\n"
	"  Python  -X perf (3.12 and later)\n"
	"  .NET    DOTNET_PerfMapEnabled=1 in its environment";

static const char ambiguous_map_note[] =
	"some generated code may bear the name of the code that replaced it\n"
	"A perf map has no times, and this one gives some sampled addresses several names.\n"
	"Have the runtime write a jitdump instead (for node: --perf-prof).";

static const char unclocked_dump_note[] =
	"some generated code may bear the name of other code that was at its address\n"
	"The jitdump began before the recording, so their clocks could not be matched.\n"
	"Record with -k monotonic.";

static const char partial_source_advice[] =
	"Part of its debug information (a .dwo, or dwz's common file) could not be read while recording.\n"
	"Report where the program and all of that information are.";

static const char stripped_advice[] =
	"The file is stripped.\n"
	"Install its debug symbols or set DEBUGINFOD_URLS; the recording need not be made again.";

static const char no_symbol_advice[] =
	"Its symbol table leaves this code out.\n"
	"Link it without -x, strip nothing from it or its parts, and give assembly routines a type and a size.";

void dsos_note_unnamed(struct dsos *dsos, struct dso *dso, double share)
{
	dsos->shares_known = true;
	dso->unnamed_share += share;
}

static const char *reason_for(const struct dso *dso)
{
	const struct stored_dso *stored = dso->stored;
	uint64_t flags = stored ? stored->flags : 0;
	bool found = dso->file || (flags & STORED_HAD_FILE);

	if (dso->damaged)
		return dso->trouble;
	if (dso->jit) {
		const struct jit_names *jit = dso->jit;

		if (stored && *stored->trouble)
			return stored->trouble;
		if (flags & STORED_DUMP_UNFINISHED)
			return "The runtime was still running, and node holds back the end of its jitdump until it exits.\n"
			       "Report again after that, or start it with --perf-basic-prof too.";
		return found || jit->listed.pieces.count || jit->dumped.pieces.count
			       ? "The runtime's list of its code leaves these addresses out."
			       : jit_advice;
	}
	if (dso->key.kind == DSO_GUEST_KERNEL && dso->table)
		return "They lie outside the symbols given. For modules, add --guestmodules FILE.\n"
		       "The files must come from the same boot of the guest as the recording.";

	bool matters =
		dso->key.kind == DSO_FILE && dso->unnamed_share >= STRIPPED_SHARE_THAT_MATTERS;
	if (dso->table ? dso->has_symtab || dso_in_kernel(dso) : flags & STORED_HAS_SYMTAB)
		return matters ? no_symbol_advice : NULL;
	if (!found)
		return stored && *stored->trouble ? stored->trouble : dso->trouble;
	return matters ? stripped_advice : NULL;
}

static int compare_shares(const void *a, const void *b)
{
	const struct dso *first = *(struct dso *const *)a, *second = *(struct dso *const *)b;

	return COMPARE(second->unnamed_share, first->unnamed_share)
		       ?: COMPARE(first->number, second->number);
}

static const char *label_of(const struct dso *dso)
{
	return dso->jit || dso_in_kernel(dso) ? dso->short_name : dso->path;
}

static void explain_source(const struct dso *dso, struct notes *notes)
{
	struct debug_gaps gaps = debug_info_gaps(dso->source);
	const char *trouble = elf_file_trouble(dso->source_file);

	if (gaps.missing_file)
		notes_add(
			notes,
			"%s lacks some lines and inlined calls\nPart of its debug information is in %s, "
			"which is missing or of another build.",
			label_of(dso), gaps.missing_file);
	else if (trouble || gaps.damaged || gaps.no_memory)
		notes_add(
			notes,
			"%s lacks some lines and inlined calls\nIts debug information could not be read: %s.",
			label_of(dso),
			trouble
				?: gaps.damaged ? "it is damaged"
						: "out of memory");
}

static void explain_unproven(const struct dsos *dsos, struct notes *notes)
{
	const struct dso *first = NULL;
	size_t count = 0;

	vec_for_each(dso, &dsos->all)
		if ((*dso)->unproven && (*dso)->table && !count++)
			first = *dso;
	if (first)
		notes_add(
			notes,
			"names may be wrong in %s%s\n"
			"The process mapped another copy, as in a container, and perf may have listed the host's build-id.\n"
			"Record with tacho, or with perf record --buildid-mmap.",
			first->path, count > 1 ? " and other files" : "");
}

static void explain_names(const struct dso *dso, bool *flags_listed, struct notes *notes)
{
	const char *reason = reason_for(dso);

	if (reason == jit_advice && *flags_listed)
		reason = "Its runtime needs one of those flags too.";
	*flags_listed |= reason == jit_advice;
	if (dso->owner->shares_known && dso->unnamed_share > 0)
		notes_add(notes, "%.1f%% of the samples have no name, in %s\n%s",
			  100 * dso->unnamed_share, label_of(dso), reason);
	else
		notes_add(notes, "names are missing in %s\n%s", label_of(dso), reason);
}

void dsos_explain(struct dsos *dsos, struct notes *notes)
{
	AUTO_VEC(struct dso *) unnamed = { 0 };
	bool ambiguous = false, unclocked = false;
	double total = 0;

	vec_for_each(text, &dsos->notes.texts)
		notes_add(notes, "%s", *text);
	vec_for_each(each, &dsos->all) {
		struct dso *dso = *each;

		ambiguous |= dso->jit && dso->jit->ambiguous;
		unclocked |= dso->jit && dso->jit->unclocked;
		if (dso->source)
			explain_source(dso, notes);
		else if (dso->used_partial_source)
			notes_add(notes, "%s lacks some lines and inlined calls\n%s", label_of(dso),
				  partial_source_advice);
		if ((dso->missed || dso->damaged) && reason_for(dso)) {
			notes->incomplete |= !vec_push(&unnamed, dso);
			total += dso->unnamed_share;
		}
	}
	vec_sort(&unnamed, compare_shares);

	/* Many small DSOs may matter together. */
	size_t shown = 0;
	bool flags_listed = false;
	for (; shown < MIN(unnamed.count, MOST_EXPLAINED); shown++) {
		if (dsos->shares_known && total < SHARE_THAT_MATTERS)
			break;
		explain_names(unnamed.items[shown], &flags_listed, notes);
		total -= unnamed.items[shown]->unnamed_share;
	}
	if (shown < unnamed.count && (!dsos->shares_known || total >= SHARE_THAT_MATTERS))
		notes_add(notes, "names are missing in %zu more objects\nSort by dso to see which.",
			  unnamed.count - shown);
	explain_unproven(dsos, notes);
	if (unclocked)
		notes_add(notes, "%s", unclocked_dump_note);
	if (ambiguous)
		notes_add(notes, "%s", ambiguous_map_note);
	if (dsos->debuginfod && debuginfod_trouble(dsos->debuginfod))
		notes_add(notes, "%s", debuginfod_trouble(dsos->debuginfod));
}
