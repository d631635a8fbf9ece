#include "analysis/report/task_tree.h"

static MUST_USE struct error *add_task(struct task_tree *tree, struct task_id id, uint32_t *place)
{
	*place = (uint32_t)tree->tasks.count;
	TRY_ALLOC(vec_push(&tree->tasks, (struct listed_task){ .id = id, .parent_tid = -1 }) &&
		  map_put(&tree->place_of_tid, MAP_KEY((uint32_t)id.tid), *place));
	return NULL;
}

static MUST_USE struct error *find_task(struct task_tree *tree, struct task_id id, uint32_t *place)
{
	const uint32_t *known = map_find(&tree->place_of_tid, MAP_KEY((uint32_t)id.tid));

	if (!known)
		return add_task(tree, id, place);
	*place = *known;
	return NULL;
}

static MUST_USE struct error *find_process(struct task_tree *tree, int32_t pid, uint32_t *place)
{
	return find_task(tree, (struct task_id){ pid, pid }, place);
}

/* The recorder's listing of running threads may name a child before its parent. */
static MUST_USE struct error *take_fork(struct task_tree *tree, const struct task_record *fork)
{
	struct task_id id = { fork->pid, fork->tid };
	uint32_t parent = 0, process = 0, place;

	if (fork->parent_tid > 0 && fork->parent_tid != fork->tid) {
		TRY(find_process(tree, fork->parent_pid, &process));
		TRY(find_task(tree, (struct task_id){ fork->parent_pid, fork->parent_tid },
			      &parent));
	}
	TRY(find_task(tree, id, &place));
	if (tree->tasks.items[place].was_born || (fork->time && place + 1 < tree->tasks.count))
		TRY(add_task(tree, id, &place));

	struct listed_task *tasks = tree->tasks.items, *task = &tasks[place];
	task->was_born = true;
	task->parent = parent;
	task->parent_tid = fork->parent_tid;
	task->comm = task->comm || !parent ? task->comm : tasks[parent].comm;
	if (fork->pid == fork->tid && fork->time && !task->maps)
		task->maps = tasks[process].maps;
	return NULL;
}

static MUST_USE struct error *take_comm(struct task_tree *tree, const struct comm_record *comm)
{
	uint32_t place;

	TRY(find_task(tree, (struct task_id){ comm->pid, comm->tid }, &place));
	TRY_ALLOC(tree->tasks.items[place].comm = arena_text(&tree->arena, comm->name));
	if (comm->exec)
		tree->tasks.items[place].maps = NULL;
	return NULL;
}

static MUST_USE struct error *take_map(struct task_tree *tree, const struct mmap_record *record)
{
	uint32_t place;

	TRY(find_process(tree, record->pid, &place));
	if (!tree->keeps_maps)
		return NULL;

	struct listed_map *map = arena_new(&tree->arena, struct listed_map);
	TRY_ALLOC(map);
	*map = (struct listed_map){ *record, tree->tasks.items[place].maps };
	TRY_ALLOC(map->record.path = arena_text(&tree->arena, record->path));
	tree->tasks.items[place].maps = map;
	return NULL;
}

static MUST_USE struct error *take_record(void *tree, const struct record *record)
{
	struct task_record fork;
	struct comm_record comm;
	struct mmap_record map;

	if (record->type == RECORD_FORK && task_record_read(record, &fork) && fork.tid > 0)
		return take_fork(tree, &fork);
	if (record->type == RECORD_COMM && comm_record_read(record, &comm))
		return take_comm(tree, &comm);
	if ((record->type == RECORD_MMAP || record->type == RECORD_MMAP2) &&
	    mmap_record_read(record, &map) && map.pid > 0)
		return take_map(tree, &map);
	return NULL;
}

/* In a damaged recording a task may be its own ancestor. Such a circle is opened. */
static MUST_USE struct error *open_circles(struct task_tree *tree)
{
	AUTO_FREE uint32_t *met_from = calloc(tree->tasks.count, sizeof(*met_from));

	TRY_ALLOC(met_from);
	for (uint32_t start = 1; start < tree->tasks.count; start++) {
		uint32_t at = start;

		for (; at && !met_from[at]; at = tree->tasks.items[at].parent)
			met_from[at] = start;
		if (met_from[at] == start)
			tree->tasks.items[at].parent = 0;
	}
	return NULL;
}

struct error *task_tree_read(struct task_tree *tree, struct pipeline *pipeline)
{
	uint32_t idle;

	TRY(add_task(tree, (struct task_id){ 0, 0 }, &idle));
	tree->tasks.items[idle].comm = "swapper";
	pipeline_listen(pipeline, (struct sideband_listener){ tree, take_record });
	TRY(pipeline_skim(pipeline));
	TRY(open_circles(tree));

	struct listed_task *tasks = tree->tasks.items;
	for (uint32_t place = 1; place < tree->tasks.count; place++) {
		struct listed_task *parent = &tasks[tasks[place].parent];

		if (parent->last_child)
			tasks[parent->last_child].next_sibling = place;
		else
			parent->first_child = place;
		parent->last_child = place;
	}
	return NULL;
}

void task_tree_release(struct task_tree *tree)
{
	vec_release(&tree->tasks);
	map_release(&tree->place_of_tid);
	arena_release(&tree->arena);
}
