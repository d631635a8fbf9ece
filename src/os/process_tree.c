#include "os/process_tree.h"

#include "base/clock.h"

/* The fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
	FIELD_PARENT = 4,
	FIELD_FLAGS = 9,
	FIELD_FIRST_TIME = 14,
	FIELD_LAST_TIME = 17,
	FIELD_START = 22
};
enum { FLAG_EXITING = 4 };

static bool process_node_read(const struct system *system, int32_t pid, struct process_node *out)
{
	SCOPED(buffer) file = { 0 };
	uint64_t fields[FIELD_START + 1] = { 0 };

	if (system_read(system, &file, "/proc/%d/stat", pid))
		return false;

	/* The name may hold brackets and spaces itself. */
	const char *line = buffer_as_text(&file), *name = strchr(line, '('),
		   *at = strrchr(line, ')');
	if (!name || !at || at < name)
		return false;
	*out = (struct process_node){ .pid = pid };
	snprintf(out->name, sizeof(out->name), "%.*s", (int)(at - name - 1), name + 1);
	for (size_t i = 3; i < COUNT_OF(fields) && (at = strchr(at, ' ')); i++)
		fields[i] = strtoull(++at, NULL, 10);
	out->parent_pid = (int32_t)fields[FIELD_PARENT];
	out->exiting = fields[FIELD_FLAGS] & FLAG_EXITING;
	out->started = fields[FIELD_START];
	for (size_t i = FIELD_FIRST_TIME; i <= FIELD_LAST_TIME; i++)
		out->cpu_time += fields[i] * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
	return true;
}

bool task_runs_on(const struct system *system, int32_t tid)
{
	struct process_node task;

	return process_node_read(system, tid, &task) && !task.exiting;
}

struct process_node *process_tree_find(const struct process_tree *tree, int32_t pid)
{
	return map_find(&tree->nodes, MAP_KEY((uint64_t)pid));
}

struct error *process_tree_read(const struct system *system, struct process_tree *out)
{
	SCOPED(thread_list) all = { 0 };
	int32_t own = getpid();

	TRY(process_list_all(system, &all));
	vec_for_each(id, &all.ids) {
		struct process_node node;

		if (id->pid != own && process_node_read(system, id->pid, &node))
			TRY_ALLOC(map_put(&out->nodes, MAP_KEY((uint64_t)id->pid), node));
	}
	for (uint32_t i = 0; i < out->nodes.count; i++) {
		struct process_node *node = &out->nodes.items[i];
		struct process_node *parent = process_tree_find(out, node->parent_pid);

		if (parent) {
			node->next_sibling = parent->first_child;
			parent->first_child = i + 1;
		}
	}
	return NULL;
}

/* Each link is cut as it is followed, so even a cycle of reused ids comes to an end. */
void process_tree_choose(struct process_tree *tree, int32_t pid)
{
	struct process_node *root = process_tree_find(tree, pid), *node = root;

	while (node) {
		node->chosen = true;
		if (node->first_child) {
			struct process_node *child = &tree->nodes.items[node->first_child - 1];

			node->first_child = child->next_sibling;
			node = child;
		} else {
			node = node == root ? NULL : process_tree_find(tree, node->parent_pid);
		}
	}
}
