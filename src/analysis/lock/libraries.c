#include "analysis/lock/libraries.h"

#include <linux/futex.h>

#include "base/text.h"

enum futex_kind {
	USE_GIL,
	USE_MUTEX,
	USE_RWLOCK,
	USE_ONCE,
	USE_SEMAPHORE,
	USE_BARRIER,
	USE_JOIN,
	USE_FUTURE,
	USE_GLIBC_CONDVAR,
	USE_CONDVAR,
	USE_PARK,
	USE_IN_STRIPPED_GLIBC,
	USE_OTHER,
	FUTEX_KINDS,
};

static const struct futex_use uses[FUTEX_KINDS] = {
	[USE_GIL] = { "gil", .has_pair = true },
	[USE_MUTEX] = { "mutex" },
	[USE_RWLOCK] = { "rwlock", .has_pair = true },
	[USE_ONCE] = { "once" },
	[USE_SEMAPHORE] = { "semaphore" },
	[USE_BARRIER] = { "barrier", .is_idle = true },
	[USE_JOIN] = { "join", .is_idle = true },
	[USE_FUTURE] = { "future", .is_idle = true },
	[USE_GLIBC_CONDVAR] = { "condvar", .is_idle = true, .has_pair = true },
	[USE_CONDVAR] = { "condvar", .is_idle = true },
	[USE_PARK] = { "park", .is_idle = true },
	[USE_IN_STRIPPED_GLIBC] = { "futex" },
	[USE_OTHER] = { "futex" },
};

/*
 * Parts of functions' names. One kind is often built on another, and the kind that is listed first
 * wins: a condition variable ends by taking a mutex, and the GIL is a condition variable.
 */
static const struct {
	const char *part;
	enum futex_kind kind;
} signs[] = {
	{ "take_gil", USE_GIL },
	{ "PyEval_RestoreThread", USE_GIL },
	{ "pthread_mutex_", USE_MUTEX },
	{ "lll_lock_wait", USE_MUTEX },
	{ "Mutex::lock", USE_MUTEX },
	{ "Mutex>::lock", USE_MUTEX },
	{ "runtime.lock2", USE_MUTEX },
	{ "pthread_rwlock_", USE_RWLOCK },
	{ "RwLock::", USE_RWLOCK },
	{ "RwLock>::", USE_RWLOCK },
	{ "pthread_once", USE_ONCE },
	{ "cxa_guard_acquire", USE_ONCE },
	{ "Once::call", USE_ONCE },
	{ "Once>::call", USE_ONCE },
	{ "sem_wait", USE_SEMAPHORE },
	{ "sem_timedwait", USE_SEMAPHORE },
	{ "sem_clockwait", USE_SEMAPHORE },
	{ "pthread_barrier_wait", USE_BARRIER },
	{ "pthread_join", USE_JOIN },
	{ "pthread_clockjoin", USE_JOIN },
	{ "pthread_timedjoin", USE_JOIN },
	{ "std::thread::join", USE_JOIN },
	{ "atomic_futex_unsigned", USE_FUTURE },
	{ "pthread_cond_", USE_CONDVAR },
	{ "Condvar::wait", USE_CONDVAR },
	{ "Condvar>::wait", USE_CONDVAR },
	{ "::park", USE_PARK },
	{ "runtime.notesleep", USE_PARK },
	{ "runtime.notetsleep", USE_PARK },
};

static bool starts_with_any(const char *text, const char *const *beginnings)
{
	while (*beginnings && !text_starts(text, *beginnings))
		beginnings++;
	return *beginnings;
}

static bool is_in_glibc(const struct lock_frame *frame)
{
	return frame->object &&
	       starts_with_any(frame->object,
			       (const char *const[]){ "libc.so.6", "libc-2.", "libpthread", NULL });
}

bool frame_is_plumbing(const struct lock_frame *frame)
{
	static const char *const other_libraries[] = { "libstdc++.", "libc++.", "ld-musl", NULL };
	static const char *const beginnings[] = {
		/* C */
		"pthread_",
		"lll_",
		"futex_",
		"do_futex_wait",
		"new_sem_",
		"sem_",
		"condvar_",
		"mtx_",
		"cnd_",
		"timedwait",
		"syscall_cancel",
		"internal_syscall_cancel",
		"libc_start_",
		/* C++ and Rust */
		"std::",
		"gthread_",
		"glibcxx_rwlock_",
		"cxa_guard_",
		"core::",
		"alloc::boxed::",
		"parking_lot",
		"lock_api::",
		/* Go and Python */
		"runtime.futex",
		"runtime.note",
		"runtime.sema",
		"runtime.lock",
		"runtime.unlock",
		"take_gil",
		"drop_gil",
		"PyCOND_",
		"PyEval_RestoreThread",
		"PyEval_SaveThread",
		NULL,
	};
	const char *name = frame->function;

	if (frame->in_kernel)
		return true;
	if (!name)
		return is_in_glibc(frame) ||
		       (frame->object && starts_with_any(frame->object, other_libraries));
	/* glibc's inner names begin with __GI_, and those of Rust's methods with a bracket. */
	name += text_starts(name, "__GI_") ? strlen("__GI_") : 0;
	name += strspn(name, "_<");
	return starts_with_any(name, beginnings) ||
	       text_has_word(
		       "syscall clone clone3 start_thread thread_start execute_native_thread_routine",
		       name) ||
	       text_equal(frame->function, "_start");
}

static enum futex_kind kind_of_frame(const struct lock_frame *frame)
{
	if (frame->in_kernel)
		return strstr(frame->function, "futex_wait") ? USE_OTHER : FUTEX_KINDS;
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (strstr(frame->function, signs[i].part))
			return signs[i].kind == USE_CONDVAR && is_in_glibc(frame)
				       ? USE_GLIBC_CONDVAR
				       : signs[i].kind;
	return FUTEX_KINDS;
}

const struct futex_use *futex_use_of_stack(const struct lock_stack *stack)
{
	enum futex_kind kind = FUTEX_KINDS;

	for (size_t i = 0; i < stack->count && frame_is_plumbing(&stack->frames[i]); i++) {
		const struct lock_frame *frame = &stack->frames[i];

		if (frame->function)
			kind = MIN(kind, kind_of_frame(frame));
		else if (kind == USE_OTHER && is_in_glibc(frame))
			kind = USE_IN_STRIPPED_GLIBC;
	}
	return kind < FUTEX_KINDS ? &uses[kind] : NULL;
}

const struct futex_use *futex_use_of_call(const struct futex_use *by_stack, uint32_t operation,
					  bool in_shared_memory)
{
	int command = (int)operation & FUTEX_CMD_MASK;
	bool is_stripped = by_stack == &uses[USE_IN_STRIPPED_GLIBC];

	/* Without its debug symbols, only the operation tells some of glibc's waits apart. */
	if (command == FUTEX_LOCK_PI ||
	    (command == FUTEX_WAIT && (is_stripped || by_stack == &uses[USE_GLIBC_CONDVAR])))
		return &uses[USE_MUTEX];
	if (is_stripped && !in_shared_memory && !(operation & FUTEX_PRIVATE_FLAG))
		return &uses[USE_JOIN];
	return by_stack && !is_stripped ? by_stack : &uses[USE_OTHER];
}

bool futex_type_exists(const char *name)
{
	for (size_t i = 0; i < FUTEX_KINDS; i++)
		if (text_equal(name, uses[i].type))
			return true;
	return false;
}
