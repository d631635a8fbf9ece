/*
 * stat --smi-cost: has Intel's counters stand still while the firmware runs, so that its cycles can
 * be told from the others. The setting is the whole machine's. The caller starts the struct zeroed,
 * and releasing it puts the setting back. It is for one thread.
 */
#pragma once

#include "events/events.h"

struct smi_freeze {
	bool changed;
	int fd;
};

MUST_USE struct error *smi_freeze_begin(struct smi_freeze *freeze, struct event_list *list);
void smi_freeze_release(struct smi_freeze *freeze);
