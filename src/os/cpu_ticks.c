#include "os/cpu_ticks.h"

#include <ctype.h>

static void read_line(const char *at, struct cpu_ticks *out)
{
	for (size_t kind = 0; kind < TICK_KINDS && *at == ' '; kind++) {
		char *end;

		out->of[kind] = strtoull(at, &end, 10);
		out->known = kind >= TICKS_IDLE;
		at = end;
	}
}

void cpu_ticks_read(const struct system *system, const struct cpus *cpus, struct cpu_ticks *out)
{
	SCOPED(buffer) text = { 0 };
	size_t next = 0, count = cpus->numbers.count;

	for (size_t i = 0; i < count; i++)
		out[i] = (struct cpu_ticks){ .cpu = (uint32_t)cpus->numbers.items[i] };
	if (system_read(system, &text, "/proc/stat"))
		return;
	/* The first line has the sums. Then the CPUs come in rising order. */
	for (const char *at = buffer_as_text(&text); (at = strstr(at, "\ncpu"));) {
		char *end;

		at += strlen("\ncpu");

		unsigned long cpu = strtoul(at, &end, 10);
		while (next < count && out[next].cpu < cpu)
			next++;
		if (isdigit((unsigned char)*at) && next < count && out[next].cpu == cpu)
			read_line(end, &out[next]);
	}
}
