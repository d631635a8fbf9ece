/* Works, and then does what its first argument says: `exec PROGRAM WORD...`, `fork` or `wait`. */
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

FUNCTION void before_exec(long ms)
{
	SPIN(ms);
}

FUNCTION void in_child(void)
{
	SPIN(30);
}

FUNCTION void in_last(void)
{
	SPIN(MS);
}

int main(int count, char **words)
{
	if (count > 2 && strstr(words[1], "exec")) {
		before_exec(strcmp(words[1], "exec") ? 1 : MS);
		return execv(words[2], words + 2);
	}
	if (!strcmp(words[1], "wait")) {
		puts("ready");
		fflush(stdout);
		for (;;)
			in_last();
	}
	in_last();
	if (!strcmp(words[1], "fork") && !fork())
		in_child();
	wait(NULL);
	return 0;
}
