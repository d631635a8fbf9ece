/*
 * What the BPF program has read for one thread: the texts of its current call, and the files behind
 * its descriptors. The thread's entry owns them, and one thread at a time uses them.
 */
#pragma once

#include "abi/syscall_messages.h"
#include "syscalls/call.h"

struct known_file {
	int32_t fd;
	struct call_text name; /* empty if the descriptor is not open */
};

struct call_texts {
	int64_t number; /* of the call that the next three are about */
	uint8_t present; /* a bit for each of `of` */
	bool is_32_bit;
	struct call_text of[SYSCALL_ARGUMENTS + 1];

	bool doubts_files; /* a message about the next call may have been lost */
	struct known_file files[FILE_SLOTS];
	struct known_file evicted; /* by another argument of the current call, with the same slot */
};

/* `raw` is untrusted. *texts is allocated if it is NULL. */
MUST_USE struct error *call_texts_take(struct call_texts **texts, struct bytes raw, bool swapped);
/* Points the call to those that belong to it. They last until the next message. */
void call_texts_lend(const struct call_texts *texts, struct syscall_call *call);
/* For when a call has ended, or records were lost just before the thread's next. */
void call_texts_forget(struct call_texts *texts, bool after_loss);
void call_texts_free(struct call_texts *texts);
