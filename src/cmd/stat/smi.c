#include "cmd/stat/smi.h"

#include <errno.h>
#include <fcntl.h>

#include "base/new_file.h"

#define SETTING PMU_FOLDER "/%s/freeze_on_smi"

static MUST_USE struct error *turn_on(struct smi_freeze *freeze, const struct system *system,
				      const char *pmu)
{
	AUTO_CLOSE int fd = system_open(system, O_WRONLY, SETTING, pmu);
	int code = fd < 0 ? -fd : write_bytes_at(fd, 0, "1", 1);

	if (code)
		return error_explain(error_system(code, "--smi-cost: cannot set " SETTING, pmu),
				     "Run this as root, or have root write 1 to that file.");
	*freeze = (struct smi_freeze){ true, take_descriptor(&fd) };
	return NULL;
}

struct error *smi_freeze_begin(struct smi_freeze *freeze, struct event_list *list)
{
	struct pmus *pmus;

	TRY(events_pmus(list, &pmus));
	vec_for_each(pmu, &pmus->all) {
		int64_t setting =
			pmu->core ? system_number(list->system, -1, SETTING, pmu->name) : -1;

		if (setting >= 0)
			return setting ? NULL : turn_on(freeze, list->system, pmu->name);
	}
	return error_new(ERROR_UNSUPPORTED,
			 "--smi-cost: not available here\n"
			 "It needs the counters of an Intel processor, outside a virtual machine.\n"
			 "-e msr/smi/ may still count the interrupts.");
}

void smi_freeze_release(struct smi_freeze *freeze)
{
	if (!freeze->changed)
		return;

	/* Nothing more can be done if this fails. */
	int ignored = write_bytes_at(freeze->fd, 0, "0", 1);
	(void)ignored;
	close(freeze->fd);
}
