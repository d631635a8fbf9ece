#include "timing/losses.h"

#include "base/sort.h"

/* Higher numbers share a place with lower ones. */
enum { MOST_CPUS = 8192 };

static MUST_USE struct error *add_loss(struct losses *all, struct cpu_losses *cpu, uint64_t start,
				       uint64_t end)
{
	all->any = true;
	TRY_ALLOC(vec_push(&cpu->list, (struct loss){ end, start }));
	return NULL;
}

struct error *losses_see_any(struct losses *all, uint32_t cpu, uint64_t time, bool is_lost)
{
	if (all->complete)
		return NULL;
	while (UNLIKELY(all->cpus.count <= cpu % MOST_CPUS))
		TRY_ALLOC(vec_add(&all->cpus));

	struct cpu_losses *losses = &all->cpus.items[cpu % MOST_CPUS];
	/* The record that found room again may be older than the LOST before it. */
	if (UNLIKELY(is_lost))
		return add_loss(all, losses, losses->before_last, time);
	losses->before_last = losses->last;
	losses->last = time;
	return NULL;
}

struct error *losses_complete(struct losses *all, bool at_end)
{
	all->complete = true;
	vec_for_each(cpu, &all->cpus)
		if (at_end && cpu->last)
			TRY(add_loss(all, cpu, cpu->last, UINT64_MAX));
	return NULL;
}

static bool overlaps(const struct cpu_losses *cpu, uint64_t from, uint64_t to)
{
	size_t over = count_up_to(cpu->list.items, cpu->list.count, sizeof(struct loss), from);

	return over < cpu->list.count && cpu->list.items[over].start < to;
}

bool lost_on_cpu(const struct losses *all, uint32_t cpu, uint64_t from, uint64_t to)
{
	return cpu % MOST_CPUS < all->cpus.count &&
	       overlaps(&all->cpus.items[cpu % MOST_CPUS], from, to);
}

bool lost_on_any_cpu(const struct losses *all, uint64_t from, uint64_t to)
{
	vec_for_each(cpu, &all->cpus)
		if (overlaps(cpu, from, to))
			return true;
	return false;
}

void losses_forget(struct losses *all)
{
	vec_for_each(cpu, &all->cpus) {
		if (cpu->list.count) {
			cpu->list.items[0] = vec_last(&cpu->list);
			cpu->list.count = 1;
		}
	}
}

void losses_release(struct losses *all)
{
	vec_for_each(cpu, &all->cpus)
		vec_release(&cpu->list);
	vec_release(&all->cpus);
}
