/* A live view runs for days: it lets go of the DSOs that nothing uses any more. */
#include "resolve/dso/internal.h"

void dso_keep(struct dso *dso)
{
	for (; dso; dso = dso->parent)
		dso->idle_sweeps = 0;
}

/*
 * A DSO survives one idle sweep, so that a program that runs every few seconds is read only once.
 */
static bool is_unused(const struct dso *dso)
{
	return dso->idle_sweeps > 1 && !dso->ops->is_kernel;
}

static void drop_unused(struct dsos *dsos)
{
	size_t kept = 0;

	vec_for_each(jit, &dsos->watched_jits)
		if (!is_unused(*jit))
			dsos->watched_jits.items[kept++] = *jit;
	dsos->watched_jits.count = kept;
	kept = 0;
	vec_for_each(dso, &dsos->all) {
		if (is_unused(*dso)) {
			dso_free(*dso);
			continue;
		}
		(*dso)->idle_sweeps++;
		(*dso)->number = (uint32_t)kept;
		dsos->all.items[kept++] = *dso;
	}
	dsos->all.count = kept;
}

struct error *dsos_forget_unused(struct dsos *dsos)
{
	size_t count = dsos->all.count;

	drop_unused(dsos);
	dsos->fork_work = 0;
	if (dsos->all.count == count)
		return NULL;
	textset_release(&dsos->paths);
	map_clear(&dsos->lineages);
	dsos->path_build_ids.count = 0;
	vec_for_each(dso, &dsos->all) {
		struct dso_key key = (*dso)->key;
		struct dso_lineage *lineage;

		TRY(dsos_lineage(dsos, &key, &lineage));
		lineage->newest = *dso;
	}
	return NULL;
}

void dsos_forget_unnamed(struct dsos *dsos)
{
	vec_for_each(dso, &dsos->all)
		(*dso)->unnamed_share = 0;
}
