#include "analysis/pipeline/recorded_cgroups.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/pipeline/worker.h"

static MUST_USE struct error *learn_path(struct recorded_cgroups *cgroups, struct cursor in)
{
	uint64_t id = cursor_u64(&in);
	const char *path = cursor_text(&in);

	if (in.overrun)
		return NULL;
	path = textset_intern(&cgroups->texts, path, strlen(path));
	TRY_ALLOC(path && map_put(&cgroups->paths, MAP_KEY(id), path));
	return NULL;
}

static MUST_USE struct error *learn_namespace(struct recorded_cgroups *cgroups, struct cursor in,
					      uint64_t time)
{
	enum { CGROUP_NAMESPACE = 6, BYTES_PER_NAMESPACE = 16 };
	char text[48];

	cursor_u32(&in);

	int32_t tid = (int32_t)cursor_u32(&in);
	uint64_t count = cursor_u64(&in);
	cursor_skip(&in, (size_t)CGROUP_NAMESPACE * BYTES_PER_NAMESPACE);

	uint64_t device = cursor_u64(&in), inode = cursor_u64(&in);
	if (in.overrun || count <= CGROUP_NAMESPACE)
		return NULL;
	snprintf(text, sizeof(text), "%" PRIu64 "/0x%" PRIx64, device, inode);

	const char *kept = textset_intern(&cgroups->texts, text, strlen(text));
	TRY_ALLOC(kept);
	return set_value(history_of(&cgroups->namespaces, tid), time, kept);
}

struct error *recorded_cgroups_follow(struct recorded_cgroups *cgroups, const struct record *record,
				      uint64_t time)
{
	return record->type == RECORD_CGROUP	   ? learn_path(cgroups, record->body)
	       : record->type == RECORD_NAMESPACES ? learn_namespace(cgroups, record->body, time)
						   : NULL;
}

void recorded_cgroups_release(struct recorded_cgroups *cgroups)
{
	map_release(&cgroups->paths);
	task_values_release(&cgroups->namespaces);
	textset_release(&cgroups->texts);
}

const char *sample_ctx_cgroup(const struct sample_ctx *ctx)
{
	const char *const *path = map_find(&ctx->state->cgroups->paths, MAP_KEY(ctx->tail.cgroup));

	return path ? *path : NULL;
}

const char *sample_ctx_cgroup_namespace(const struct sample_ctx *ctx)
{
	return value_at(find_history(&ctx->state->cgroups->namespaces, ctx->sample.tid), ctx->time,
			&(struct thread_snapshot){ 0 });
}
