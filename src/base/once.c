#include "base/once.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

bool once_claim_or_wait(struct once *once)
{
	uint32_t idle = ONCE_IDLE;

	if (atomic_compare_exchange_strong(&once->state, &idle, ONCE_RUNNING))
		return true;
	while (!once_done(once))
		syscall(SYS_futex, &once->state, FUTEX_WAIT_PRIVATE, ONCE_RUNNING, NULL, NULL, 0);
	return false;
}

void once_end(struct once *once)
{
	atomic_store_explicit(&once->state, ONCE_DONE, memory_order_release);
	syscall(SYS_futex, &once->state, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}
