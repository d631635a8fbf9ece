#include "analysis/kvm/events.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

enum { MMIO_READ = 1, MMIO_WRITE = 2, USER_EXIT_HALT = 5, KVM_RUN_REQUEST = 0xae80 };

/* How the second field is read. */
enum reading_rule {
	PLAIN,
	HIGH_WORD,
	WRITES_IF_SET,
	MMIO_TYPE,
	ALWAYS_WRITES,
	RUN_IF_SET,
	RUN_IF_REQUEST,
	HALT_IF_CLEAR
};

static const struct tracepoint_use {
	const char *name;
	enum kvm_step step;
	const char *value, *detail; /* fields; NULL where none is needed */
	enum reading_rule rule;
	enum kvm_subject subject; /* of an access */
} uses[] = {
	{ "kvm_entry", STEP_ENTRY, "vcpu_id" },
	{ "kvm_entry", STEP_ENTRY },
	{ "kvm_exit", STEP_EXIT, "exit_reason", "isa", HIGH_WORD },
	{ "kvm_exit", STEP_EXIT, "esr_ec", "ret", HIGH_WORD },
	{ "kvm_vcpu_wakeup", STEP_WAKEUP, "ns" },
	{ "kvm_userspace_exit", STEP_TO_USER, "reason", "errno", HALT_IF_CLEAR },
	{ "kvm_fpu", STEP_RUN_CALL, NULL, "load", RUN_IF_SET },
	{ "sys_enter_ioctl", STEP_RUN_CALL, NULL, "cmd", RUN_IF_REQUEST },
	{ "task_newtask", STEP_NAMES_CHILD, "pid", "comm" },
	{ "kvm_mmio", STEP_ACCESS, "gpa", "type", MMIO_TYPE, KVM_MMIO },
	{ "kvm_fast_mmio", STEP_ACCESS, "gpa", NULL, ALWAYS_WRITES, KVM_MMIO },
	{ "kvm_pio", STEP_ACCESS, "port", "rw", WRITES_IF_SET, KVM_PORTS },
	{ "kvm_msr", STEP_ACCESS, "ecx", "write", WRITES_IF_SET, KVM_MSRS },
};

struct kvm_decoder {
	const struct tracepoint_use *use; /* NULL for any other event */
	const struct trace_format *format;
	const struct trace_field *value, *detail;
};

static struct kvm_decoder decoder_for(const struct trace_format *format, enum kvm_subject subject)
{
	for (const struct tracepoint_use *use = uses; use < uses + COUNT_OF(uses); use++) {
		if (!text_equal(use->name, trace_format_name(format)) ||
		    (use->step == STEP_ACCESS && use->subject != subject))
			continue;

		struct kvm_decoder decoder = {
			.use = use,
			.format = format,
			.value = use->value ? trace_format_field(format, use->value) : NULL,
			.detail = use->detail ? trace_format_field(format, use->detail) : NULL,
		};
		if (!use->value == !decoder.value && !use->detail == !decoder.detail)
			return decoder;
	}
	return (struct kvm_decoder){ 0 };
}

static MUST_USE struct error *lacks(const struct recording *recording, const char *what)
{
	return error_new(ERROR_UNSUPPORTED, "%s holds no %s\nRecord with 'tacho kvm stat record'.",
			 recording->path, what);
}

static MUST_USE struct error *lacks_formats(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if (event->attr.type == EVENT_TYPE_TRACEPOINT)
			return error_new(
				ERROR_DAMAGED,
				"%s has tracepoints, but not the formats that are needed to read them\n"
				"perf writes those at the end of a file, so one that is cut short lacks them.",
				recording->path);
	return lacks(recording, "exits from a guest");
}

static MUST_USE struct error *add_decoder(struct kvm_events *events,
					  const struct recording *recording, size_t number,
					  enum kvm_subject subject)
{
	const uint64_t needed = SAMPLE_RAW | SAMPLE_TIME | SAMPLE_TID;
	const struct event_attr *attr = &recording->events.items[number].attr;
	struct kvm_decoder *decoder = &events->decoders[number];
	const struct trace_format *format =
		(attr->sample_type & needed) == needed ? recording_format(recording, attr) : NULL;

	if (format)
		*decoder = decoder_for(format, subject);
	if (!decoder->use)
		return NULL;
	if (attr->flags & ATTR_FREQ || attr->period != 1)
		return error_new(ERROR_UNSUPPORTED,
				 "%s holds only some of the %s events, so exits cannot be timed\n"
				 "Record without -F and -c.",
				 recording->path, decoder->use->name);
	/* Of an event that is there twice, the first is the user's, and may have a filter. */
	for (size_t other = 0; other < number; other++)
		if (events->decoders[other].use == decoder->use)
			events->decoders[other].use = NULL;
	events->holds[decoder->use->step] = true;
	return NULL;
}

struct error *kvm_events_open(struct kvm_events *events, const struct recording *recording,
			      enum kvm_subject subject)
{
	static const char *const accesses[] = {
		[KVM_MMIO] = "kvm:kvm_mmio events",
		[KVM_PORTS] = "kvm:kvm_pio events, which only x86 has",
		[KVM_MSRS] = "kvm:kvm_msr events, which only x86 has",
	};

	if (!recording_has(recording, FEATURE_TRACING_DATA))
		return lacks_formats(recording);
	TRY(recording_read_formats(recording));
	TRY_ALLOC(events->decoders = calloc(recording->events.count, sizeof(*events->decoders)));
	for (size_t i = 0; i < recording->events.count; i++) {
		TRY(add_decoder(events, recording, i, subject));
		events->holds[STEP_SWITCH_IN] |=
			!!(recording->events.items[i].attr.flags & ATTR_CONTEXT_SWITCH);
	}
	if (!events->holds[STEP_EXIT] || !events->holds[STEP_ENTRY])
		return lacks(recording, "kvm:kvm_exit and kvm:kvm_entry events of x86 or arm64");
	if (subject != KVM_EXITS && !events->holds[STEP_ACCESS])
		return lacks(recording, accesses[subject]);
	return NULL;
}

void kvm_events_release(struct kvm_events *events)
{
	free(events->decoders);
	keyset_release(&events->codes);
	vec_release(&events->reason_of_code);
	textset_release(&events->reasons);
	vec_release(&events->is_halt);
}

static void read_tracepoint(const struct kvm_decoder *decoder, struct kvm_event *out)
{
	uint64_t detail = decoder->detail ? trace_field_number(decoder->detail, out->raw) : 0;

	out->step = decoder->use->step;
	out->value = decoder->value ? trace_field_number(decoder->value, out->raw) : VCPU_UNKNOWN;
	switch (decoder->use->rule) {
	case PLAIN:
		break;
	case HIGH_WORD:
		out->value = detail << 32 | (uint32_t)out->value;
		break;
	case WRITES_IF_SET:
	case ALWAYS_WRITES:
		out->flag = detail || !decoder->detail;
		break;
	case MMIO_TYPE:
		out->flag = detail == MMIO_WRITE;
		if (!out->flag)
			out->step = detail == MMIO_READ ? STEP_ACCESS_DONE : STEP_RUNS;
		break;
	case RUN_IF_SET:
		out->step = detail ? out->step : STEP_RUNS;
		break;
	case RUN_IF_REQUEST:
		out->step = (uint32_t)detail == KVM_RUN_REQUEST ? out->step : STEP_RUNS;
		break;
	case HALT_IF_CLEAR:
		out->flag = out->value == USER_EXIT_HALT && (int64_t)detail >= 0;
		break;
	}
}

static void read_other(const struct record *record, struct kvm_event *out)
{
	struct task_record task;

	if (record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE) {
		out->step = !(record->misc & MISC_SWITCH_OUT)	   ? STEP_SWITCH_IN
			    : record->misc & MISC_SWITCH_PREEMPTED ? STEP_PREEMPTED
								   : STEP_SWITCH_OUT;
	} else if (record->type == RECORD_LOST) {
		out->step = STEP_LOST;
	} else if ((record->type == RECORD_FORK || record->type == RECORD_EXIT) && out->time &&
		   task_record_read(record, &task)) {
		out->step = record->type == RECORD_FORK ? STEP_FORK : STEP_END;
		out->task = (struct task_id){ task.pid, task.tid };
		out->comm = NULL;
	}
}

void kvm_event_read(const struct kvm_events *events, const struct sample_ctx *ctx,
		    struct kvm_event *out)
{
	const struct kvm_decoder *decoder = &events->decoders[ctx->event_index];

	*out = (struct kvm_event){ .time = ctx->sample.time,
				   .task = { ctx->sample.pid, ctx->sample.tid },
				   .cpu = ctx->sample.cpu,
				   .event = ctx->event_index,
				   .comm = ctx->snapshot->comm };
	if (ctx->record.type != RECORD_SAMPLE) {
		read_other(&ctx->record, out);
	} else if (decoder->use) {
		out->raw = (struct bytes){ ctx->tail.raw.at, cursor_left(&ctx->tail.raw) };
		read_tracepoint(decoder, out);
	} else {
		out->step = STEP_RUNS;
	}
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

static bool is_halt(const char *reason)
{
	static const char *const halts[] = { "HLT", "hlt", "idle-halt", "vmgexit_ap_hlt_loop",
					     "WFx" };

	for (size_t i = 0; i < COUNT_OF(halts); i++)
		if (text_equal(reason, halts[i]))
			return true;
	return false;
}

static uint32_t add_reason(struct kvm_events *events, const struct kvm_event *exit)
{
	SCOPED(buffer) text = { 0 };
	char number[sizeof("0x12345678")];

	trace_format_print(events->decoders[exit->event].format, exit->raw, NULL, &text);

	struct bytes name = reason_in(buffer_as_text(&text));
	if (!name.size)
		name = (struct bytes){ (const uint8_t *)number,
				       (size_t)snprintf(number, sizeof(number), "0x%" PRIx32,
							(uint32_t)exit->value) };

	uint32_t reason = textset_add(&events->reasons, (const char *)name.data, name.size);
	if (text.failed || reason == KEY_NONE || !vec_push(&events->reason_of_code, reason) ||
	    (reason == events->is_halt.count &&
	     !vec_push(&events->is_halt, is_halt(textset_text(&events->reasons, reason)))))
		return KEY_NONE;
	return reason;
}

uint32_t kvm_reason_of(struct kvm_events *events, const struct kvm_event *exit)
{
	uint32_t code = keyset_add(&events->codes, &exit->value, 1);

	if (LIKELY(code < events->reason_of_code.count))
		return events->reason_of_code.items[code];
	return code == KEY_NONE ? KEY_NONE : add_reason(events, exit);
}

struct bytes kvm_child_name(const struct kvm_events *events, const struct kvm_event *event)
{
	return trace_field_text(events->decoders[event->event].detail, event->raw);
}
