/* The tables that the text and the JSON of `kvm stat` share. They keep no state. */
#pragma once

#include "view/format/table.h"
#include "view/kvm/stat.h"

/* `table` gives the output, and these add the columns. */
void kvm_add_exits(const struct kvm_summary *summary, struct table table);
void kvm_add_vcpus(const struct kvm_summary *summary, const struct kvm_machine *machine,
		   struct table table);
