#include "analysis/kvm/events.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

static const struct tracepoint_use tracepoints[] = {
	{ "kvm_entry", KVM_ENTERS, { "vcpu_id" } },
	{ "kvm_entry", KVM_ENTERS },
	{ "kvm_exit", KVM_LEAVES, { "exit_reason", "isa" } },
	{ "kvm_exit", KVM_LEAVES, { "esr_ec", "ret" } },
	{ "kvm_vcpu_wakeup", KVM_WAKES, { "ns" } },
	{ "kvm_wfx_arm64", KVM_WAITS, { "is_wfe" } },
	{ "kvm_userspace_exit", KVM_GOES_TO_USER, { "reason", "errno" } },
	{ "kvm_fpu", KVM_LOADS_FPU, { "load" } },
	{ "sys_enter_ioctl", KVM_CALLS_IOCTL, { "cmd" } },
	{ "task_newtask", KVM_NAMES_CHILD, { "comm" }, 0, THREAD_IS_BORN, "pid" },
	{ "kvm_mmio", KVM_EMULATES_MMIO, { "gpa", "type" }, KVM_MMIO },
	{ "kvm_fast_mmio", KVM_ACCESSES, { "gpa" }, KVM_MMIO }, /* always a write */
	{ "kvm_pio", KVM_ACCESSES, { "port", "rw" }, KVM_PORTS },
	{ "kvm_msr", KVM_ACCESSES, { "ecx", "write" }, KVM_MSRS },
	{ 0 },
};

static MUST_USE struct error *lacks(const struct recording *recording, const char *what)
{
	return error_new(ERROR_UNSUPPORTED, "%s holds no %s\nRecord with 'tacho kvm stat record'.",
			 recording->path, what);
}

struct error *kvm_events_open(struct kvm_events *events, const struct pipeline *pipeline,
			      enum kvm_subject subject)
{
	static const char *const accesses[] = {
		[KVM_MMIO] = "kvm:kvm_mmio events",
		[KVM_PORTS] = "kvm:kvm_pio events, which only x86 has",
		[KVM_MSRS] = "kvm:kvm_msr events, which only x86 has",
	};
	const struct recording *recording = pipeline_recording(pipeline);

	events->reader.table = tracepoints;
	events->reader.variant = subject;
	events->reader.timed = "exits";
	TRY(ordered_events_open(&events->reader, pipeline));
	/* Every kernel lists kvm_fpu, but it fires only on x86. */
	if (pipeline_arch(pipeline) == ARCH_ARM64)
		events->reader.actions &= ~BIT(KVM_LOADS_FPU);
	if (!recording->formats)
		return lacks(recording, "exits from a guest");
	if (!kvm_holds(events, KVM_LEAVES) || !kvm_holds(events, KVM_ENTERS))
		return lacks(recording, "kvm:kvm_exit and kvm:kvm_entry events of x86 or arm64");
	if (subject != KVM_EXITS && !kvm_holds(events, KVM_ACCESSES) &&
	    !kvm_holds(events, KVM_EMULATES_MMIO))
		return lacks(recording, accesses[subject]);
	return NULL;
}

void kvm_events_release(struct kvm_events *events)
{
	ordered_events_release(&events->reader);
	map_release(&events->reason_of_code);
	textset_release(&events->reasons);
	vec_release(&events->is_halt);
}

/* What stands between the two marks, or nothing. */
static struct bytes text_between(const char *text, const char *before, const char *after)
{
	const char *start = strstr(text, before);
	const char *end = start ? strstr(start += strlen(before), after) : NULL;

	return (struct bytes){ (const uint8_t *)start, end ? (size_t)(end - start) : 0 };
}

/* x86 prints "reason NAME rip 0x...", and arm64 "KIND: HSR_EC: 0x... (CLASS), PC: 0x...". */
static struct bytes reason_in(const char *text)
{
	if (strstr(text, "reason "))
		return text_between(text, "reason ", " rip ");
	return text_starts(text, "TRAP:") ? text_between(text, "(", ")")
					  : text_between(text, "", ":");
}

static const char halts[] = "HLT hlt idle-halt vmgexit_ap_hlt_loop WFx";

static uint32_t reason_called(struct kvm_events *events, const char *name, size_t length)
{
	uint32_t reason = textset_add(&events->reasons, name, length);

	if (reason == events->is_halt.count &&
	    !vec_push(&events->is_halt,
		      text_has_word(halts, textset_text(&events->reasons, reason))))
		return KEY_NONE;
	return reason;
}

uint32_t kvm_reason_of_spin(struct kvm_events *events)
{
	return reason_called(events, "WFE", strlen("WFE"));
}

static uint32_t add_reason(struct kvm_events *events, const struct ordered_event *exit)
{
	SCOPED(buffer) text = { 0 };
	char number[sizeof("0x12345678")];

	trace_format_print(exit->decoder->format, exit->raw, NULL, &text);

	struct bytes name = reason_in(buffer_as_text(&text));
	if (!name.size)
		name = (struct bytes){ (const uint8_t *)number,
				       (size_t)snprintf(number, sizeof(number), "0x%" PRIx32,
							(uint32_t)exit->values[0]) };
	return text.failed ? KEY_NONE : reason_called(events, (const char *)name.data, name.size);
}

uint32_t kvm_reason_of(struct kvm_events *events, const struct ordered_event *exit)
{
	uint64_t code = exit->values[1] << 32 | (uint32_t)exit->values[0];
	const uint32_t *reason =
		map_find_or_put(&events->reason_of_code, MAP_KEY(code), add_reason(events, exit));

	return reason ? *reason : KEY_NONE;
}
