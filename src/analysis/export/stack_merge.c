/* Merges the smallest functions of a stack set that is not yet finished. */
#include "analysis/export/stack_shares.h"
#include "base/sort.h"

struct function_merger {
	struct stack_set *set;
	uint64_t *share_of; /* by the text of a name; 0 if it is no function's */
	uint64_t limit; /* functions up to this share are merged */
	/* The set's new tables, and for each old frame and node the new one. */
	struct textset texts;
	struct keyset frames, nodes, threads;
	uint32_t *frame_of, *node_of;
	uint32_t merged_name;
	bool failed; /* no memory: every number given out since is 0 */
};

static void function_merger_release(struct function_merger *merger)
{
	free(merger->share_of);
	textset_release(&merger->texts);
	keyset_release(&merger->frames);
	keyset_release(&merger->nodes);
	keyset_release(&merger->threads);
	free(merger->frame_of);
	free(merger->node_of);
}

static MUST_USE struct error *weigh_functions(struct function_merger *merger)
{
	const struct stack_set *set = merger->set;
	AUTO_FREE uint64_t *of_node = stack_shares_of_nodes(set);

	merger->share_of = calloc(set->known_texts.texts.count, sizeof(*merger->share_of));
	TRY_ALLOC(of_node && merger->share_of);
	for (uint32_t number = set->known_nodes.count; number; number--) {
		struct stack_node node = stack_node_at(&set->known_nodes, number);
		struct stack_frame frame = stack_frame_at(&set->known_frames, node.frame);

		if (frame.kind < CODE_TIMED)
			merger->share_of[frame.name] += of_node[number];
	}
	return NULL;
}

static uint32_t checked(struct function_merger *merger, uint32_t number)
{
	merger->failed |= number == KEY_NONE;
	return number == KEY_NONE ? 0 : number;
}

static uint32_t keep_text(struct function_merger *merger, const char *text)
{
	return checked(merger, textset_add(&merger->texts, text, strlen(text)));
}

static void move_text(struct function_merger *merger, uint32_t *number)
{
	if (*number)
		*number = keep_text(merger, textset_text(&merger->set->known_texts, *number));
}

static uint32_t move_frame(struct function_merger *merger, struct stack_frame frame)
{
	uint64_t key[STACK_FRAME_WORDS];

	if (frame.kind < CODE_TIMED && merger->share_of[frame.name] <= merger->limit)
		frame = (struct stack_frame){ .name = merger->merged_name,
					      .dso = frame.dso,
					      .kind = frame.kind };
	else
		move_text(merger, &frame.name);
	move_text(merger, &frame.dso);
	move_text(merger, &frame.linkage_name);
	move_text(merger, &frame.file);
	memcpy(key, &frame, sizeof(key));
	return checked(merger, keyset_add(&merger->frames, key, COUNT_OF(key)));
}

/* Small functions that call each other become one box. */
static uint32_t move_node(struct function_merger *merger, struct stack_node node)
{
	uint32_t caller = merger->node_of[node.caller], frame = merger->frame_of[node.frame];
	uint64_t key = pack_pair(caller, frame);

	if (caller && stack_node_at(&merger->nodes, caller).frame == frame &&
	    stack_frame_at(&merger->frames, frame).name == merger->merged_name)
		return caller;
	return 1 + checked(merger, keyset_add(&merger->nodes, &key, 1));
}

static void move_thread(struct function_merger *merger, uint32_t number)
{
	struct stack_thread thread;
	uint64_t key[STACK_THREAD_WORDS];

	memcpy(&thread, keyset_key(&merger->set->known_threads, number, COUNT_OF(key)),
	       sizeof(key));
	move_text(merger, &thread.name);
	move_text(merger, &thread.process_name);
	memcpy(key, &thread, sizeof(key));
	checked(merger, keyset_add(&merger->threads, key, COUNT_OF(key)));
}

static MUST_USE struct error *make_tables(struct function_merger *merger)
{
	const struct stack_set *set = merger->set;

	merger->frame_of = calloc(set->known_frames.count, sizeof(*merger->frame_of));
	merger->node_of = calloc(set->known_nodes.count + 1, sizeof(*merger->node_of));
	TRY_ALLOC(merger->frame_of && merger->node_of);
	keep_text(merger, "");
	merger->merged_name = keep_text(merger, MERGED_FUNCTIONS);
	vec_for_each(event, &set->events)
		keep_text(merger, event->name);
	for (uint32_t i = 0; i < set->known_threads.count; i++)
		move_thread(merger, i);
	for (uint32_t i = 0; i < set->known_frames.count; i++)
		merger->frame_of[i] = move_frame(merger, stack_frame_at(&set->known_frames, i));
	for (uint32_t i = 1; i <= set->known_nodes.count && !merger->failed; i++)
		merger->node_of[i] = move_node(merger, stack_node_at(&set->known_nodes, i));
	TRY_ALLOC(!merger->failed);
	return NULL;
}

static void hand_over_tables(struct function_merger *merger)
{
	struct stack_set *set = merger->set;

	vec_for_each(event, &set->events)
		event->name = textset_text(&merger->texts, textset_find(&merger->texts, event->name,
									strlen(event->name)));
	vec_for_each(row, &set->rows)
		row->stack = (struct split_stack){ merger->node_of[row->stack.outer],
						   merger->node_of[row->stack.inner] };
	textset_release(&set->known_texts);
	keyset_release(&set->known_frames);
	keyset_release(&set->known_nodes);
	keyset_release(&set->known_threads);
	set->known_texts = merger->texts;
	set->known_frames = merger->frames;
	set->known_nodes = merger->nodes;
	set->known_threads = merger->threads;
	merger->texts = (struct textset){ 0 };
	merger->frames = merger->nodes = merger->threads = (struct keyset){ 0 };
}

struct error *stack_set_merge_functions(struct stack_set *set, size_t most, struct notes *notes)
{
	SCOPED(function_merger) merger = { .set = set };
	SCOPED(share_ranks) ranks = { 0 };

	if (set->known_texts.texts.count <= most)
		return NULL;
	TRY(weigh_functions(&merger));
	TRY(share_ranks_make(merger.share_of, set->known_texts.texts.count, &ranks));
	if (ranks.list.count <= most)
		return NULL;
	merger.limit = share_ranks_limit(&ranks, most);
	TRY(make_tables(&merger));
	hand_over_tables(&merger);
	notes_add(
		notes,
		"%zu functions of at most %.2g%% each are merged into " MERGED_FUNCTIONS "\n"
		"A page holds %zu. The figures of the others are exact. To see more, narrow it with --time, --comms or --dsos, raise --max-functions, or use 'tacho report'.",
		count_up_to(ranks.list.items, ranks.list.count, sizeof(uint64_t), merger.limit),
		percent_of(merger.limit, WHOLE_SHARE), most);
	return NULL;
}
