#include "capture/watch.h"

#include <errno.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/text.h"

#define TARGET_CHECK_INTERVAL (50 * NS_PER_MS)

enum { POLLED_SIGNALS, POLLED_CONTROL, POLLED_DATA };

static sigset_t watched_signals(void)
{
	static const int always[] = { SIGINT, SIGTERM, SIGUSR2, SIGCHLD, SIGPIPE, SIGXFSZ };
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(always); i++)
		sigaddset(&set, always[i]);
	/* Under nohup, go on. */
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	return set;
}

struct error *watch_init(struct watch *watch, const struct system *system, const char *control,
			 struct notes *notes)
{
	watch->watched = watched_signals();
	/* First, so that a descriptor named by mistake cannot be one of ours. */
	if (control)
		TRY(control_open(&watch->control, control));
	watch->system = system;
	watch->notes = notes;
	watch->signals = signalfd(-1, &watch->watched, SFD_CLOEXEC | SFD_NONBLOCK);
	if (watch->signals < 0)
		return error_system(errno, "cannot watch for signals");
	pthread_sigmask(SIG_BLOCK, &watch->watched, &watch->former_mask);
	watch->active = true;
	return NULL;
}

void watch_suspend(const struct watch *watch, bool suspended)
{
	sigset_t interrupts;

	sigemptyset(&interrupts);
	sigaddset(&interrupts, SIGINT);
	sigaddset(&interrupts, SIGTERM);
	if (sigismember(&watch->watched, SIGHUP))
		sigaddset(&interrupts, SIGHUP);
	pthread_sigmask(suspended ? SIG_UNBLOCK : SIG_BLOCK, &interrupts, NULL);
}

static int next_signal(struct watch *watch)
{
	struct signalfd_siginfo info;

	if (read(watch->signals, &info, sizeof(info)) != sizeof(info))
		return 0;
	watch->from_kernel = info.ssi_code == SI_KERNEL;
	return (int)info.ssi_signo;
}

static void settle_ack(struct watch *watch)
{
	if (watch->owes_ack)
		control_acknowledge(&watch->control);
	watch->owes_ack = false;
}

void watch_release(struct watch *watch)
{
	settle_ack(watch);
	control_release(&watch->control);
	vec_release(&watch->polled);
	if (!watch->active)
		return;
	while (next_signal(watch))
		continue;
	close(watch->signals);
	pthread_sigmask(SIG_SETMASK, &watch->former_mask, NULL);
	watch->active = false;
}

static bool take_command(struct watch *watch, enum watch_cause *out)
{
	static const struct {
		const char *word;
		enum watch_cause cause;
	} commands[] = {
		{ "enable", WATCH_ENABLE },
		{ "disable", WATCH_DISABLE },
		{ "snapshot", WATCH_SNAPSHOT },
		{ "stop", WATCH_STOP },
	};

	while (control_next(&watch->control, watch->line)) {
		char *rest;
		const char *word = strtok_r(watch->line, " \t\r", &rest);

		if (!word)
			continue;
		watch->event_name = strtok_r(NULL, " \t\r", &rest);
		watch->owes_ack = true;
		for (size_t i = 0; i < COUNT_OF(commands); i++) {
			if (text_equal(word, commands[i].word)) {
				*out = commands[i].cause;
				return true;
			}
		}
		if (!text_equal(word, "ping"))
			notes_add(watch->notes,
				  "--control: an unknown command was passed over\n"
				  "The commands are enable, disable, snapshot, stop and ping.");
		settle_ack(watch);
	}
	return false;
}

static bool take_signal(struct watch *watch, enum watch_cause *out)
{
	for (int number; (number = next_signal(watch));) {
		if (number == SIGUSR2) {
			*out = WATCH_SNAPSHOT;
			return true;
		}
		if (number == SIGINT || number == SIGTERM || number == SIGHUP) {
			watch->signal_number = number;
			*out = WATCH_INTERRUPT;
			return true;
		}
	}
	return false;
}

int watch_take_interrupt(struct watch *watch)
{
	for (enum watch_cause cause; take_signal(watch, &cause);)
		if (cause == WATCH_INTERRUPT)
			return watch->signal_number;
	return 0;
}

static bool follows_target(const struct watch *watch)
{
	return watch->target && watch->target->kind == TARGET_THREADS && !watch->workload->pid;
}

static bool has_ended(struct watch *watch, uint64_t now)
{
	if (!follows_target(watch))
		return workload_poll(watch->workload);
	if (now < watch->next_target_check)
		return false;
	watch->next_target_check = now + TARGET_CHECK_INTERVAL;
	return !target_is_alive(watch->system, watch->target);
}

static MUST_USE struct error *sleep_until(struct watch *watch, uint64_t deadline)
{
	TRY_ALLOC(vec_reserve(&watch->polled, POLLED_DATA + watch->data_count));

	struct pollfd *polled = watch->polled.items;
	polled[POLLED_SIGNALS] = (struct pollfd){ .fd = watch->signals, .events = POLLIN };
	polled[POLLED_CONTROL] =
		(struct pollfd){ .fd = watch->control.open ? watch->control.commands : -1,
				 .events = POLLIN };
	for (size_t i = 0; i < watch->data_count; i++)
		polled[POLLED_DATA + i] =
			(struct pollfd){ .fd = watch->data[i].fd, .events = POLLIN };

	uint64_t now = monotonic_now(), wait = deadline > now ? deadline - now : 0;
	struct timespec timeout = timespec_of(wait);
	if (ppoll(polled, POLLED_DATA + watch->data_count, deadline == NEVER ? NULL : &timeout,
		  NULL) < 0 &&
	    errno != EINTR)
		return error_system(errno, "cannot wait for events");
	return NULL;
}

struct error *watch_next(struct watch *watch, uint64_t deadline, enum watch_cause *out)
{
	settle_ack(watch);
	for (;;) {
		if (take_command(watch, out))
			return NULL;
		if (has_ended(watch, monotonic_now())) {
			/* Ctrl-C reaches the workload too, which may be quicker to act on it. */
			if (!take_signal(watch, out))
				*out = WATCH_END;
			return NULL;
		}
		TRY(sleep_until(watch, follows_target(watch)
					       ? MIN(deadline, watch->next_target_check)
					       : deadline));
		if (watch->polled.items[POLLED_CONTROL].revents)
			control_receive(&watch->control);
		if (watch->polled.items[POLLED_SIGNALS].revents && take_signal(watch, out))
			return NULL;
		*out = WATCH_DEADLINE;
		for (size_t i = 0; i < watch->data_count; i++) {
			watch->data[i].revents = watch->polled.items[POLLED_DATA + i].revents;
			if (watch->data[i].revents)
				*out = WATCH_DATA;
		}
		if (*out == WATCH_DATA || monotonic_now() >= deadline)
			return NULL;
	}
}
