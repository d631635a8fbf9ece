/* The notes on why symbols or source lines are missing, for the DSOs where that matters. */
#include "resolve/dso/internal.h"
#include "resolve/jit/internal.h"

enum { MOST_EXPLAINED = 5 };

static const char partial_source_advice[] =
	"Part of its debug information (a .dwo, or dwz's common file) could not be read while recording.\n"
	"Report where the program and all of that information are.";

void dsos_note_unnamed(struct dsos *dsos, struct dso *dso, double share)
{
	dsos->shares_known = true;
	dso->unnamed_share += share;
}

static const char *reason_for(const struct dso *dso)
{
	if (dso->damaged)
		return dso->trouble;
	return dso->ops->explain ? dso->ops->explain(dso) : NULL;
}

static int compare_shares(const void *a, const void *b)
{
	const struct dso *first = *(struct dso *const *)a, *second = *(struct dso *const *)b;

	return COMPARE(second->unnamed_share, first->unnamed_share)
		       ?: COMPARE(first->number, second->number);
}

static const char *label_of(const struct dso *dso)
{
	return dso->ops->is_generated || dso->ops->is_kernel ? dso->short_name : dso->path;
}

static void explain_source(const struct dso *dso, struct notes *notes)
{
	struct debug_gaps gaps = debug_info_gaps(dso->dwarf);
	const char *trouble = elf_file_trouble(dso->dwarf_file);

	if (gaps.missing_file && !dso->obstacle)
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

static void explain_unnamed(const struct dso *dso, double at_stake, bool *flags_listed,
			    struct notes *notes)
{
	const char *reason = reason_for(dso);

	if (reason == jit_advice && *flags_listed)
		reason = "Its runtime needs one of those flags too.";
	*flags_listed |= reason == jit_advice;
	if (dso->owner->shares_known && dso->unnamed_share > 0)
		notes_add_share(notes, at_stake, "%.1f%% of the samples have no name, in %s\n%s",
				100 * dso->unnamed_share, label_of(dso), reason);
	else
		notes_add_share(notes, at_stake, "names are missing in %s\n%s", label_of(dso),
				reason);
}

void dsos_explain(struct dsos *dsos, struct notes *notes)
{
	AUTO_VEC(struct dso *) unnamed = { 0 };
	double percent = dsos->shares_known ? 0 : 100;

	vec_for_each(text, &dsos->notes.texts)
		notes_add(notes, "%s", *text);
	vec_for_each(each, &dsos->all) {
		struct dso *dso = *each;

		if (dso->lacked_memory)
			notes_add(notes, "%s may lack names, lines or callers: out of memory",
				  label_of(dso));
		if (dso->obstacle)
			notes_add(notes, "%s may lack names, lines or callers\n%s", label_of(dso),
				  dso->obstacle);
		if (dso->dwarf)
			explain_source(dso, notes);
		else if (dso->unpacked->used_partial_source)
			notes_add(notes, "%s lacks some lines and inlined calls\n%s", label_of(dso),
				  partial_source_advice);
		if ((dso->missed || dso->damaged) && reason_for(dso)) {
			notes->incomplete |= !vec_push(&unnamed, dso);
			percent += 100 * dso->unnamed_share;
		}
	}
	vec_sort(&unnamed, compare_shares);

	/* Many small DSOs may matter together. */
	size_t shown = 0;
	bool flags_listed = false;
	for (; shown < MIN(unnamed.count, MOST_EXPLAINED); shown++) {
		explain_unnamed(unnamed.items[shown], percent, &flags_listed, notes);
		percent -= 100 * unnamed.items[shown]->unnamed_share;
	}
	if (shown < unnamed.count)
		notes_add_share(notes, percent,
				"names are missing in %zu more objects\nSort by dso to see which.",
				unnamed.count - shown);
	dso_kinds_add_doubts(dsos, notes);
	if (dsos->debuginfod && debuginfod_trouble(dsos->debuginfod))
		notes_add(notes, "%s", debuginfod_trouble(dsos->debuginfod));
}

void dsos_explain_twins(const struct dsos *dsos, struct notes *notes)
{
	const struct dso *first = NULL;
	bool more = false;

	vec_for_each(dso, &dsos->all) {
		if (!(*dso)->gave_twins)
			continue;
		first = first ?: *dso;
		more |= strcmp(first->path, (*dso)->path) != 0;
	}
	if (first)
		notes_add(
			notes,
			"identical functions share their code in %s%s, so a name may be of one that never ran\n"
			"'tacho report' shows the others. To keep them apart, build with -fno-ipa-icf and link without --icf.",
			first->path, more ? " and other files" : "");
}
