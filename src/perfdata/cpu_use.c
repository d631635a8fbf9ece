#include "perfdata/cpu_use.h"

enum { CPU_USE_VERSION = 1, CPU_BYTES = 8 + 8 * TICK_KINDS };

void describe_cpu_use(const struct cpu_use *use, struct payloads *payloads)
{
	struct buffer *out = payloads_set(payloads, FEATURE_CPU_USE);

	buffer_u32(out, CPU_USE_VERSION);
	buffer_u32(out, use->scope);
	buffer_u64(out, use->nanoseconds);
	buffer_u32(out, use->ticks_per_second);
	buffer_u32(out, (uint32_t)use->cpus.count);
	vec_for_each(ticks, &use->cpus) {
		buffer_u32(out, ticks->cpu);
		buffer_u32(out, ticks->known);
		buffer_add(out, ticks->of, sizeof(ticks->of));
	}
	buffer_u32(out, (uint32_t)use->recorder);
	buffer_u32(out, (uint32_t)use->commands.count);
	vec_for_each(pid, &use->commands)
		buffer_u32(out, (uint32_t)*pid);
	vec_for_each(cpu, &use->missed.numbers)
		buffer_u32(out, (uint32_t)*cpu);
}

/* No real count comes near the limit, and below it no sum can overflow. */
static MUST_USE struct error *read_cpus(struct cursor in, struct cpu_use *out, bool *sound)
{
	while (cursor_left(&in) && *sound) {
		struct cpu_ticks ticks = { .cpu = cursor_u32(&in) };

		ticks.known = cursor_u32(&in);
		for (size_t kind = 0; kind < TICK_KINDS; kind++) {
			ticks.of[kind] = cursor_u64(&in);
			*sound &= ticks.of[kind] < BIT(40);
		}
		*sound &= ticks.cpu < MAX_CPUS &&
			  (!out->cpus.count || vec_last(&out->cpus).cpu < ticks.cpu);
		TRY_ALLOC(vec_push(&out->cpus, ticks));
	}
	return NULL;
}

struct error *cpu_use_read(const struct recording *recording, struct cpu_use *out)
{
	struct cursor in = recording_feature(recording, FEATURE_CPU_USE);
	uint32_t version = cursor_u32(&in), scope = cursor_u32(&in);

	*out = (struct cpu_use){ .scope = scope, .nanoseconds = cursor_u64(&in) };
	out->ticks_per_second = cursor_u32(&in);

	struct cursor cpus = cursor_split_array(&in, cursor_u32(&in), CPU_BYTES);
	out->recorder = (int32_t)cursor_u32(&in);

	struct cursor pids = cursor_split_array(&in, cursor_u32(&in), sizeof(int32_t));
	bool sound = !in.overrun && version == CPU_USE_VERSION && scope < SCOPE_UNKNOWN &&
		     out->ticks_per_second;
	TRY(read_cpus(cpus, out, &sound));
	while (sound && cursor_left(&pids))
		TRY_ALLOC(vec_push(&out->commands, (int32_t)cursor_u32(&pids)));
	while (sound && cursor_left(&in) >= sizeof(uint32_t)) {
		uint32_t cpu = cursor_u32(&in);

		sound = cpu < MAX_CPUS &&
			(!out->missed.numbers.count || vec_last(&out->missed.numbers) < (int)cpu);
		TRY_ALLOC(vec_push(&out->missed.numbers, (int)cpu));
	}
	if (!sound)
		cpu_use_release(out);
	return NULL;
}

void cpu_use_release(struct cpu_use *use)
{
	vec_release(&use->cpus);
	vec_release(&use->commands);
	cpus_release(&use->missed);
	*use = (struct cpu_use){ .scope = SCOPE_UNKNOWN };
}
