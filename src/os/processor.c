#include "os/processor.h"

#include "base/text.h"
#include "os/cpus.h"

struct proc_value proc_field(const char *text, const char *label)
{
	struct proc_value field = { "" };

	for (const char *at = text; (at = strstr(at, label));) {
		at += strlen(label);
		at += strspn(at, " \t");
		if (*at != ':')
			continue;
		at += strspn(at, ": \t");
		memcpy(field.text, at, MIN(strcspn(at, "\n"), sizeof(field.text) - 1));
		break;
	}
	return field;
}

static void read_head(const struct system *system, char *out, size_t size)
{
	AUTO_CLOSE int fd = system_open(system, 0, "/proc/cpuinfo");
	ssize_t got = fd < 0 ? 0 : read(fd, out, size - 1);

	out[MAX(got, 0)] = '\0';
}

void cpuinfo_read(const struct system *system, struct cpuinfo *out)
{
	read_head(system, out->text, sizeof(out->text));
}

static unsigned long number_of(const struct cpuinfo *info, const char *label)
{
	return strtoul(proc_field(info->text, label).text, NULL, 10);
}

struct processor_id processor_id(const struct system *system, int cpu)
{
	const char *given = secure_getenv("PERF_CPUID");
	struct processor_id id = { "" };
	struct cpuinfo info;

	if (given && *given) {
		(void)snprintf(id.text, sizeof(id.text), "%s", given);
		return id;
	}
	if (system_line(system, id.text, sizeof(id.text),
			CPU_FOLDER "/cpu%d/regs/identification/midr_el1", cpu))
		return id;
	cpuinfo_read(system, &info);
	if (*proc_field(info.text, "vendor_id").text)
		(void)snprintf(id.text, sizeof(id.text), "%.24s-%lu-%lX-%lX",
			       proc_field(info.text, "vendor_id").text,
			       number_of(&info, "cpu family"), number_of(&info, "model"),
			       number_of(&info, "stepping"));
	return id;
}

/* On x86 the kernel's delay loop waits on that counter, at two BogoMIPS to a megahertz. */
double processor_tsc_frequency(const struct system *system)
{
	char head[8 * KIB];
	uint64_t hertz;

	read_head(system, head, sizeof(head));
	return text_scan_scaled(proc_field(head, "bogomips").text, 500000, &hertz) ? (double)hertz
										   : 0;
}
