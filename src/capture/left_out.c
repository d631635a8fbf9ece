#include "capture/left_out.h"

#include "base/clock.h"

/* The kernel's figures go in steps of 10 ms. */
#define LEAST_WORK (30 * NS_PER_MS)

enum { MOST_NAMED = 4, SHARE_THAT_MATTERS = 10 };

struct error *left_out_find(struct left_out *left_out, const struct system *system,
			    struct target *target)
{
	struct process_tree *tree = &left_out->before;
	bool any = false;

	if (!target->processes.count || !target->inherit || target->tree || target->by_user)
		return NULL;
	TRY(process_tree_read(system, tree));
	vec_for_each(pid, &target->processes)
		process_tree_choose(tree, *pid);
	vec_for_each(pid, &target->processes) {
		struct process_node *measured = process_tree_find(tree, *pid);

		if (measured)
			measured->chosen = false;
	}
	vec_for_each(node, &tree->nodes)
		any |= node->chosen;
	if (!any)
		process_tree_release(tree);
	/* That took a while, and a thread that is in no list when the events open is missed. */
	return target_add_new_threads(system, target);
}

void spell_process(struct buffer *list, size_t index, size_t count, int32_t pid, const char *name)
{
	if (index == MOST_NAMED)
		buffer_printf(list, " and %zu more", count - index);
	if (index >= MOST_NAMED)
		return;
	buffer_printf(list, "%s%d (", index ? ", " : "", pid);
	buffer_printable_text(list, name);
	buffer_char(list, ')');
}

static int busiest_first(const void *left, const void *right)
{
	const struct process_node *a = left, *b = right;

	return COMPARE(b->cpu_time, a->cpu_time) ?: COMPARE(a->pid, b->pid);
}

/* Chooses those left out and what they have started since, and makes all times count from then. */
static void compare_trees(const struct process_tree *before, struct process_tree *now)
{
	vec_for_each(node, &now->nodes) {
		const struct process_node *then = process_tree_find(before, node->pid);

		if (!then || then->started != node->started)
			continue;
		node->cpu_time -= MIN(then->cpu_time, node->cpu_time);
		if (then->chosen)
			process_tree_choose(now, node->pid);
	}
}

void left_out_explain(const struct left_out *left_out, const struct system *system,
		      const struct target *target, struct notes *notes)
{
	SCOPED(process_tree) now = { 0 };
	SCOPED(buffer) list = { 0 };
	uint64_t missed = 0, measured = 0;
	size_t busy = 0;

	if (!left_out->before.nodes.count)
		return;

	AUTO(error) *error = process_tree_read(system, &now);
	notes->incomplete |= error != NULL;
	compare_trees(&left_out->before, &now);
	vec_for_each(pid, &target->processes) {
		struct process_node *node = process_tree_find(&now, *pid);

		if (node) {
			measured += node->cpu_time;
			node->chosen = false;
		}
	}
	vec_for_each(node, &now.nodes) {
		node->cpu_time = node->chosen ? node->cpu_time : 0;
		missed += node->cpu_time;
		busy += node->cpu_time != 0;
	}
	if (missed < MAX(LEAST_WORK, measured / SHARE_THAT_MATTERS))
		return;
	vec_sort(&now.nodes, busiest_first);
	for (size_t i = 0; i < busy; i++)
		spell_process(&list, i, busy, now.nodes.items[i].pid, now.nodes.items[i].name);
	notes_add(
		notes,
		"child processes used %.2f s of CPU that was not measured: %s\n"
		"-p leaves out the children that were running already. Add --tree to take them too.",
		(double)missed / (double)NS_PER_SECOND, buffer_as_text(&list));
}
