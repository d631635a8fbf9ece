/*
 * Copies of user stacks at any depth, by a BPF program that runs before each sample of an event.
 * Its messages go through an output event of each CPU into the ring that the samples take, so a
 * stack comes just ahead of its sample, and the kernel counts the losses of both.
 *
 * The caller owns the struct, and a zeroed one is not in use. One thread sets it up. After that,
 * each ring's records must pass through stack_copier_read in order; different rings may do so on
 * different threads.
 */
#pragma once

#include "capture/bpf/loader.h"
#include "capture/bpf/mirror.h"
#include "os/system.h"
#include "perfdata/sample.h"

struct copier_output {
	int fd;
	uint64_t id;
	struct stack_mirror mirror;
};

struct stack_copier {
	const struct system *system;
	struct loaded_bpf *bpf; /* NULL unless it is in the kernel */
	bool tried; /* to load it */
	uint64_t cookie;
	struct sample_layout layout; /* of the output events */
	VEC(struct copier_output) outputs; /* one for each ring, in their order */
};

/* Whether this process has the capabilities. It is quick, and loads nothing. */
bool stack_copier_is_allowed(void);
/* The error says why there can be no such copies, and then what to do. */
MUST_USE struct error *stack_copier_load(struct stack_copier *copier, const struct system *system);
/* `like` is the attribute of an event that has the program, and `ring_fd` one that is mapped. */
MUST_USE struct error *stack_copier_add_ring(struct stack_copier *copier,
					     const struct event_attr *like, int cpu, int ring_fd);
/* Until this is called, the program drops every sample. */
MUST_USE struct error *stack_copier_start(struct stack_copier *copier, size_t ring_size);
/* Gives the program and its events back to the kernel. Records can still be read. */
void stack_copier_close(struct stack_copier *copier);
void stack_copier_release(struct stack_copier *copier);

/* The copy ran out after `depth` bytes. If its top was not known, later ones are made longer. */
void stack_copier_note_cut(const struct stack_copier *copier, const struct copied_stack *stack,
			   uint64_t depth);

/* The samples that were dropped since their stacks found no room (known since Linux 6.0). */
uint64_t stack_copier_lost(const struct stack_copier *copier);

/* Takes note of a ring's next record. If *is_message, it was the program's, and is used up. */
MUST_USE struct error *stack_copier_read(const struct stack_copier *copier, size_t ring,
					 const struct record *record, bool *is_message);
/*
 * Appends a RECORD_LOST. It names the event that wrote next: if that is the output event, which no
 * recording describes, `id` takes its place.
 */
void stack_copier_copy_loss(const struct stack_copier *copier, size_t ring,
			    const struct record *record, uint64_t id, struct buffer *out);

/* Call it for each sample of an event that has the program. NULL if no stack came with it. */
static inline const struct copied_stack *stack_copier_take(const struct stack_copier *copier,
							   size_t ring, int32_t tid)
{
	return stack_mirror_take(&copier->outputs.items[ring].mirror, tid);
}
