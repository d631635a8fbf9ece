/* The shape of a build: four processes compile at once, and then one links. */
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

FUNCTION void compile(void)
{
	SPIN(60);
}

FUNCTION void link_all(void)
{
	SPIN(160);
}

int main(void)
{
	for (int i = 0; i < 4; i++)
		if (!fork()) {
			compile();
			return 0;
		}
	while (wait(NULL) > 0)
		;
	link_all();
	return 0;
}
