#include "cmd/cli/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "perfdata/output_file.h"

static void go_on(int number)
{
	static const char line[] =
		"tacho: finishing with what the pipe brings; Ctrl-C again stops at once\n";
	int saved = errno;

	(void)number;
	(void)!write(STDERR_FILENO, line, sizeof(line) - 1);
	errno = saved;
}

void interrupt_leave_to_writer(const char *input)
{
	struct sigaction former,
		action = { .sa_handler = go_on, .sa_flags = SA_RESTART | SA_RESETHAND };

	if (text_equal(input, "-") && descriptor_is_pipe(STDIN_FILENO) &&
	    !sigaction(SIGINT, NULL, &former) && former.sa_handler == SIG_DFL)
		sigaction(SIGINT, &action, NULL);
}
