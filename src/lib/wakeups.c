/* The three ways in which a program learns that samples wait. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "lib/sampler.h"

/* By edge: a descriptor whose threads have all ended would otherwise be ready for ever. */
static MUST_USE struct error *open_poll(struct wakeups *wakeups, const struct rings *rings)
{
	wakeups->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (wakeups->poll_fd < 0)
		return error_system(errno, "cannot make a descriptor to poll");
	vec_for_each(ring, &rings->all)
		vec_for_each(writer, &ring->writers)
			if (epoll_ctl(wakeups->poll_fd, EPOLL_CTL_ADD, *writer,
				      &(struct epoll_event){ EPOLLIN | EPOLLET }))
				return error_system(errno, "cannot poll a ring");
	return NULL;
}

void wakeups_clear(const struct wakeups *wakeups)
{
	enum { BATCH = 16 };
	struct epoll_event ready[BATCH];

	while (wakeups->poll_fd >= 0 && epoll_wait(wakeups->poll_fd, ready, BATCH, 0) == BATCH)
		continue;
}

static void *run_thread(void *argument)
{
	struct tacho_sampler *sampler = argument;
	struct pollfd polls[] = { { sampler->wakeups.poll_fd, POLLIN },
				  { sampler->wakeups.quit_fd, POLLIN } };

	pthread_setname_np(pthread_self(), "tacho-sampler");
	while (poll(polls, COUNT_OF(polls), -1) < 0 || !polls[1].revents)
		tacho_sampler_drain(sampler);
	return NULL;
}

static MUST_USE struct error *ask_for_signal(const struct tacho_sampler *sampler, int fd)
{
	struct f_owner_ex owner = { F_OWNER_TID, sampler->session.target.threads.ids.items->tid };
	int number = sampler->options.signal_number;

	if (fcntl(fd, F_SETOWN_EX, &owner) || fcntl(fd, F_SETSIG, number) ||
	    fcntl(fd, F_SETFL, O_ASYNC))
		return error_system(errno, "cannot ask for signal %d", number);
	return NULL;
}

/* The same event, overflowing `every` times less often, with nothing to record. */
static struct event_attr companion_of(struct event_attr attr, uint64_t every)
{
	if (attr.flags & ATTR_FREQ)
		attr.period = (attr.period + every - 1) / every;
	else if (__builtin_mul_overflow(attr.period, every, &attr.period) ||
		 attr.period > INT64_MAX)
		attr.period = INT64_MAX;
	attr.flags &= ~(ATTR_DISABLED | ATTR_PINNED | ATTR_EXCLUSIVE | ATTR_WATERMARK);
	attr.sample_type = attr.read_format = attr.branch_sample_type = 0;
	attr.user_regs = attr.user_stack_size = attr.max_stack = 0;
	attr.wakeup = 1; /* or PEBS would save up its overflows */
	return attr;
}

/*
 * The kernel signals at every overflow, whatever the ring's watermark, so the signal comes from a
 * companion. In the event's group, that starts, stops and has a counter just when the event does.
 */
static MUST_USE struct error *open_signaller(struct tacho_sampler *sampler, size_t index)
{
	const struct event *event = &sampler->list.events.items[index];
	const struct opened_event *opened = sampler->session.opened.of;
	const struct descriptor *own = opened[index].descriptors.items;
	struct event_attr attr = companion_of(event->attr, sampler->options.signal_every);
	struct event_scope scope = { .pid = own->thread.tid,
				     .cpu = own->cpu,
				     .group_fd = opened[event->leader].descriptors.items->fd };
	char meaning[64];

	if (sampler->options.signal_every == 1)
		return ask_for_signal(sampler, own->fd);
	TRY_ALLOC(vec_reserve(&sampler->wakeups.signallers, 1));

	int fd = sampler->system.open_event(&sampler->system, &attr, scope);
	if (fd >= 0)
		sampler->wakeups.signallers.items[sampler->wakeups.signallers.count++] = fd;
	else
		notes_add(
			&sampler->notes,
			"%s signals at every sample\n"
			"A second such event, to signal less often, did not open (%s). Deliver by poll or thread to be interrupted less.",
			event->name, strerror_r(-fd, meaning, sizeof(meaning)));
	return ask_for_signal(sampler, fd >= 0 ? fd : own->fd);
}

struct error *wakeups_open(struct tacho_sampler *sampler)
{
	struct wakeups *wakeups = &sampler->wakeups;

	if (sampler->options.delivery == TACHO_BY_SIGNAL) {
		for (size_t i = 0; i < sampler->list.events.count; i++)
			if (sampler_delivers(sampler, i))
				TRY(open_signaller(sampler, i));
		return NULL;
	}
	TRY(open_poll(wakeups, &sampler->session.rings));
	if (sampler->options.delivery != TACHO_BY_THREAD)
		return NULL;
	wakeups->quit_fd = eventfd(0, EFD_CLOEXEC);
	if (wakeups->quit_fd < 0)
		return error_system(errno, "cannot start a thread");
	return thread_spawn(&wakeups->thread, run_thread, sampler);
}

static int sideband_fd(const struct session *session)
{
	return session->opened.of[session->plan.sideband_event].descriptors.items->fd;
}

/* Mappings could fill the ring between signals. Linux 6.10 signals at the watermark. */
struct error *wakeups_start(const struct tacho_sampler *sampler)
{
	int number = sampler->options.signal_number;
	struct sigaction action;

	if (sampler->options.delivery != TACHO_BY_SIGNAL)
		return NULL;
	if (sigaction(number, NULL, &action) || action.sa_handler == SIG_DFL ||
	    action.sa_handler == SIG_IGN)
		return error_new(
			ERROR_USAGE,
			"signal %d has no handler\nInstall one that calls tacho_sampler_drain, and then start.",
			number);
	return ask_for_signal(sampler, sideband_fd(&sampler->session));
}

void wakeups_stop(const struct tacho_sampler *sampler)
{
	if (sampler->options.delivery == TACHO_BY_SIGNAL)
		fcntl(sideband_fd(&sampler->session), F_SETFL, 0);
}

void wakeups_release(struct wakeups *wakeups, bool in_child)
{
	if (wakeups->thread.running && !in_child && !eventfd_write(wakeups->quit_fd, 1))
		error_free(thread_join(&wakeups->thread));
	vec_for_each(fd, &wakeups->signallers)
		close(*fd);
	vec_release(&wakeups->signallers);
	cleanup_descriptor(&wakeups->poll_fd);
	cleanup_descriptor(&wakeups->quit_fd);
}
