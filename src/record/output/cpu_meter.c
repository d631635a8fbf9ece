#include "record/output/cpu_meter.h"

#include "base/clock.h"

struct error *cpu_meter_init(struct cpu_meter *meter, const struct session *session)
{
	const struct target *target = &session->target;

	meter->use.scope = target->kind != TARGET_CPUS ? SCOPE_THREADS
			   : target->cgroups.count     ? SCOPE_CGROUPS
						       : SCOPE_CPUS;
	meter->use.recorder = getpid();
	meter->use.ticks_per_second = (uint32_t)sysconf(_SC_CLK_TCK);
	vec_for_each(cpu, &target->cpus.numbers)
		TRY_ALLOC(vec_push(&meter->use.cpus, (struct cpu_ticks){ .cpu = (uint32_t)*cpu }) &&
			  vec_add(&meter->former) && vec_add(&meter->latest));
	pthread_mutex_init(&meter->lock, NULL);
	meter->session = session;
	return NULL;
}

/* The time waiting for I/O can go down. */
static void add_rise(struct cpu_ticks *sum, const struct cpu_ticks *from,
		     const struct cpu_ticks *to)
{
	if (!from->known || !to->known)
		return;
	sum->known = true;
	for (size_t kind = 0; kind < TICK_KINDS; kind++)
		sum->of[kind] += to->of[kind] - MIN(from->of[kind], to->of[kind]);
}

static void catch_up(struct cpu_meter *meter)
{
	const struct session *session = meter->session;
	uint64_t now = monotonic_now();

	cpu_ticks_read(session->list->system, &session->target.cpus, meter->latest.items);
	for (size_t i = 0; i < meter->latest.count; i++) {
		if (meter->on)
			add_rise(&meter->use.cpus.items[i], &meter->former.items[i],
				 &meter->latest.items[i]);
		meter->former.items[i] = meter->latest.items[i];
	}
	meter->use.nanoseconds += meter->on ? now - meter->since : 0;
	meter->since = now;
}

void cpu_meter_enable(struct cpu_meter *meter, bool on)
{
	HOLD_LOCK(&meter->lock);
	if (on != meter->on)
		catch_up(meter);
	meter->on = on;
}

void cpu_meter_take(struct cpu_meter *meter, struct payloads *payloads)
{
	HOLD_LOCK(&meter->lock);
	if (meter->on)
		catch_up(meter);
	target_missed_cpus(meter->session->list->system, &meter->session->target,
			   &meter->use.missed);
	describe_cpu_use(&meter->use, payloads);
	meter->use.nanoseconds = 0;
	vec_for_each(ticks, &meter->use.cpus)
		*ticks = (struct cpu_ticks){ .cpu = ticks->cpu };
}

void cpu_meter_release(struct cpu_meter *meter)
{
	cpu_use_release(&meter->use);
	vec_release(&meter->former);
	vec_release(&meter->latest);
}
