/* A live view runs for days: it lets go of the objects that nothing uses any more. */
#include "resolve/dso/internal.h"

void object_keep(struct object *object)
{
	for (; object; object = object->jit ? object->jit->parent : NULL)
		object->idle_sweeps = 0;
}

/* One sweep's grace spares reading again the programs that start every few seconds. */
static bool is_unused(const struct object *object)
{
	return object->idle_sweeps > 1 && !object_in_kernel(object);
}

static void give_back(struct object *object)
{
	struct objects *objects = object->owner;

	if (object->key.kind == OBJECT_FILE && object->file) {
		objects->files_held--;
		if (object->copied)
			objects->copy_budget += elf_file_facts(object->file)->image.size;
	}
	if (object->jit)
		objects->descriptor_budget += jit_names_close(object->jit);
	object_free(object);
}

static void drop_unused(struct objects *objects)
{
	size_t kept = 0;

	vec_for_each(jit, &objects->watched_jits)
		if (!is_unused(*jit))
			objects->watched_jits.items[kept++] = *jit;
	objects->watched_jits.count = kept;
	kept = 0;
	vec_for_each(object, &objects->all) {
		if (is_unused(*object)) {
			give_back(*object);
			continue;
		}
		(*object)->idle_sweeps++;
		(*object)->number = (uint32_t)kept;
		objects->all.items[kept++] = *object;
	}
	objects->all.count = kept;
}

struct error *objects_forget_unused(struct objects *objects)
{
	size_t count = objects->all.count;

	drop_unused(objects);
	objects->fork_work = 0;
	if (objects->all.count == count)
		return NULL;
	textset_release(&objects->paths);
	keyset_clear(&objects->keys);
	objects->path_build_ids.count = objects->lineages.count = 0;
	vec_for_each(object, &objects->all) {
		struct object_key key = (*object)->key;
		struct lineage *lineage;

		TRY(objects_lineage(objects, &key, &lineage));
		lineage->newest = *object;
	}
	return NULL;
}

void objects_forget_unnamed(struct objects *objects)
{
	vec_for_each(object, &objects->all)
		(*object)->unnamed_share = 0;
}
