/*
 * The record that tells where a part of a guest's kernel lies, as perf writes it. Its path points
 * into `part`. Any thread may call it.
 */
#pragma once

#include <sys/mman.h>

#include "object/kernel/guests.h"
#include "perfdata/sideband.h"

static inline struct mmap_record guest_map(const struct guest *guest, const struct guest_part *part)
{
	return (struct mmap_record){ .pid = guest->pid,
				     .start = part->start,
				     .length = part->end - part->start,
				     .file_offset = part->reference,
				     .protection = PROT_READ | PROT_EXEC,
				     .mode = MODE_GUEST_KERNEL,
				     .executable = true,
				     .build_id = part->build_id,
				     .path = part->name };
}
