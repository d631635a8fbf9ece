/* Taking the terminal, giving it back, and reading its keys. */
#include "view/tui/screen.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/text.h"

/* The alternate screen, no cursor, and no wrapping, should the terminal reckon widths otherwise. */
#define TAKE_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define LEAVE_SCREEN "\033[m\033[?7h\033[?25h\033[?1049l"
#define LINE_MODES (ICANON | ECHO)
/* The bytes of one key come together. An escape that stays alone for this long is the key Esc. */
#define SEQUENCE_WAIT (40 * NS_PER_MS)

enum { ESCAPE = 033, DELETE = 0177, LARGEST_SIDE = 4096 };

/* All others end a process, and can be caught. Ctrl-C is a key. */
static const char spared_signals[] = { SIGKILL, SIGSTOP, SIGINT,  SIGCHLD, SIGCONT,
				       SIGTSTP, SIGTTIN, SIGTTOU, SIGURG,  SIGWINCH };

static void send_text(const char *text)
{
	ssize_t ignored __attribute__((unused)) = write(STDOUT_FILENO, text, strlen(text));
}

/* It needs no saved state, since taking the terminal changes only what this puts back. */
static void restore_modes_and_die(int number)
{
	struct termios modes;

	if (tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &modes) == 0) {
		modes.c_lflag |= LINE_MODES;
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	}
	signal(number, SIG_DFL);
	raise(number);
}

static void leave_screen_and_die(int number)
{
	if (tcgetpgrp(STDIN_FILENO) == getpgrp())
		send_text(LEAVE_SCREEN);
	restore_modes_and_die(number);
}

static sighandler_t fatal_handler(const struct screen *screen)
{
	return screen->alternate ? leave_screen_and_die : restore_modes_and_die;
}

/* A signal that is ignored, or that has a handler of its own, stays so. */
static void replace_handlers(sighandler_t from, sighandler_t to)
{
	for (int number = 1; number <= SIGRTMAX; number++) {
		struct sigaction action;

		if (!memchr(spared_signals, number, sizeof(spared_signals)) &&
		    sigaction(number, NULL, &action) == 0 && action.sa_handler == from)
			signal(number, to);
	}
}

static void measure(struct screen *screen)
{
	struct winsize size = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	screen->width = size.ws_col ? MIN(size.ws_col, LARGEST_SIDE) : 80;
	screen->height = size.ws_row ? MIN(size.ws_row, LARGEST_SIDE) : 24;
	screen_forget(screen);
}

/* In the background, setting the modes stops the process until it has the terminal. */
static int take_terminal(struct screen *screen)
{
	struct termios modes = screen->former;

	modes.c_lflag &= ~(tcflag_t)LINE_MODES;
	if (TEMP_FAILURE_RETRY(tcsetattr(STDIN_FILENO, TCSADRAIN, &modes)) != 0)
		return errno;
	if (screen->alternate)
		send_text(TAKE_SCREEN);
	measure(screen);
	return 0;
}

static void give_terminal_back(const struct screen *screen)
{
	if (screen->alternate)
		send_text(LEAVE_SCREEN);
	tcsetattr(STDIN_FILENO, TCSADRAIN, &screen->former);
}

/* The locale's name is believed even if it is not installed here, as happens over ssh. */
static locale_t find_utf8(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };
	const char *name = "";

	for (size_t i = 0; i < COUNT_OF(variables) && !*name; i++)
		name = secure_getenv(variables[i]) ?: "";
	if (!strcasestr(name, "UTF-8") && !strcasestr(name, "utf8"))
		return NULL;
	return newlocale(LC_CTYPE_MASK, name, NULL) ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

struct error *screen_open(struct screen *screen, bool colored, bool alternate)
{
	static const int awaited[] = { SIGINT, SIGWINCH, SIGTSTP, SIGCONT };
	sigset_t set;

	*screen = (struct screen){ .colored = colored, .alternate = alternate };
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(awaited); i++)
		sigaddset(&set, awaited[i]);
	/* Draining waits for the foreground. Until then the modes are the shell's editor's. */
	if (TEMP_FAILURE_RETRY(tcdrain(STDIN_FILENO)) != 0 ||
	    tcgetattr(STDIN_FILENO, &screen->former) != 0 ||
	    (screen->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
		return error_explain(error_system(errno, "cannot use the terminal"),
				     "Give --stdio for plain text.");
	pthread_sigmask(SIG_BLOCK, &set, &screen->former_mask);
	replace_handlers(SIG_DFL, fatal_handler(screen));
	screen->open = true;
	screen->utf8 = find_utf8();

	int code = take_terminal(screen);
	return code ? error_system(code, "cannot use the terminal") : NULL;
}

static int next_signal(const struct screen *screen)
{
	struct signalfd_siginfo info;

	return read(screen->signals, &info, sizeof(info)) == sizeof(info) ? (int)info.ssi_signo : 0;
}

void screen_release(struct screen *screen)
{
	if (!screen->open)
		return;
	give_terminal_back(screen);
	replace_handlers(fatal_handler(screen), SIG_DFL);
	while (next_signal(screen))
		continue;
	close(screen->signals);
	pthread_sigmask(SIG_SETMASK, &screen->former_mask, NULL);
	if (screen->utf8)
		freelocale(screen->utf8);
	buffer_release(&screen->out);
	vec_release(&screen->lines);
	screen->open = false;
}

static void suspend(const struct screen *screen)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	give_terminal_back(screen);
	raise(SIGTSTP);
	pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
}

static int obey_signal(struct screen *screen, int number)
{
	if (number == SIGTSTP)
		suspend(screen);
	if (number == SIGWINCH)
		measure(screen);
	else if (number == SIGINT || take_terminal(screen))
		return KEY_INTERRUPT;
	return KEY_REDRAW;
}

/* Returns 0 if more has been typed. */
static int await_bytes(struct screen *screen, uint64_t deadline)
{
	struct pollfd polls[] = { { screen->signals, POLLIN }, { STDIN_FILENO, POLLIN } };
	uint64_t now = monotonic_now(), wait = deadline > now ? deadline - now : 0;
	struct timespec timeout = { (time_t)(wait / NS_PER_SECOND), (long)(wait % NS_PER_SECOND) };

	if (ppoll(polls, COUNT_OF(polls), deadline == NEVER ? NULL : &timeout, NULL) == 0)
		return KEY_DEADLINE;
	if (polls[0].revents)
		return obey_signal(screen, next_signal(screen));
	if (!polls[1].revents)
		return KEY_REDRAW;

	ssize_t got = read(STDIN_FILENO, screen->typed + screen->typed_count,
			   sizeof(screen->typed) - screen->typed_count);
	if (got <= 0)
		return got && (errno == EAGAIN || errno == EINTR) ? KEY_REDRAW : KEY_INTERRUPT;
	screen->typed_count += (size_t)got;
	return 0;
}

/* `sequence` is what follows the escape. */
static int key_of_sequence(const unsigned char *sequence, size_t length)
{
	static const struct {
		const char *text;
		enum screen_key key;
	} known[] = {
		{ "A", KEY_UP },       { "B", KEY_DOWN },     { "C", KEY_RIGHT },
		{ "D", KEY_LEFT },     { "H", KEY_HOME },     { "F", KEY_END },
		{ "Z", KEY_BACK_TAB }, { "P", KEY_F1 },	      { "M", KEY_ENTER },
		{ "1~", KEY_HOME },    { "7~", KEY_HOME },    { "4~", KEY_END },
		{ "8~", KEY_END },     { "5~", KEY_PAGE_UP }, { "6~", KEY_PAGE_DOWN },
		{ "11~", KEY_F1 },     { "[A", KEY_F1 },
	};

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (strlen(known[i].text) == length - 1 &&
		    !memcmp(known[i].text, sequence + 1, length - 1))
			return known[i].key;
	return KEY_OTHER;
}

/* How many of the bytes make up the first key; 0 if it may go on. */
static size_t key_length(const unsigned char *bytes, size_t count)
{
	if (!count || bytes[0] != ESCAPE)
		return MIN(count, 1);
	if (count > 1 && bytes[1] != '[' && bytes[1] != 'O')
		return 1;
	/* The Linux console has a second bracket in its function keys. */
	for (size_t i = 2; i < count; i++)
		if (bytes[i] >= '@' && bytes[i] != '[')
			return i + 1;
	return 0;
}

static int take_key(struct screen *screen, size_t length)
{
	static const int controls[UINT8_MAX + 1] = {
		[ESCAPE] = KEY_ESCAPE, ['\r'] = KEY_ENTER,     ['\n'] = KEY_ENTER,
		['\t'] = KEY_TAB,      ['\b'] = KEY_BACKSPACE, [DELETE] = KEY_BACKSPACE,
		['\f'] = KEY_REDRAW,
	};
	int byte = controls[screen->typed[0]] ?: screen->typed[0];
	int key = length > 1 ? key_of_sequence(screen->typed + 1, length - 1) : byte;

	screen->typed_count -= length;
	memmove(screen->typed, screen->typed + length, screen->typed_count);
	if (key == KEY_REDRAW)
		screen_forget(screen);
	return key;
}

int screen_next_key(struct screen *screen, uint64_t deadline)
{
	while (!key_length(screen->typed, screen->typed_count)) {
		size_t begun = screen->typed_count;
		int other = begun == sizeof(screen->typed)
				    ? KEY_DEADLINE
				    : await_bytes(screen, begun ? monotonic_now() + SEQUENCE_WAIT
								: deadline);

		if (other)
			return other == KEY_DEADLINE && begun ? take_key(screen, begun) : other;
	}
	return take_key(screen, key_length(screen->typed, screen->typed_count));
}
