/* Spins in `early` until the file `turn` exists, then in `late` until `end` does. */
#include "spin.h"
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

FUNCTION void early(void)
{
	BURN();
}

FUNCTION void late(void)
{
	BURN();
}

int main(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* The rests keep it cheap to watch for long. */
	while (access("turn", F_OK)) {
		early();
		usleep(3000);
	}
	while (access("end", F_OK)) {
		late();
		usleep(3000);
	}
	return 0;
}
