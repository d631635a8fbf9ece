#include "view/records/attr_text.h"

#include "view/format/wrap.h"

/* Lists of words: the Nth names the value N, or bit N. */
static const char types[] = "HARDWARE SOFTWARE TRACEPOINT HW_CACHE RAW BREAKPOINT";
static const char hardware_events[] =
	"CPU_CYCLES INSTRUCTIONS CACHE_REFERENCES CACHE_MISSES BRANCH_INSTRUCTIONS BRANCH_MISSES "
	"BUS_CYCLES STALLED_CYCLES_FRONTEND STALLED_CYCLES_BACKEND REF_CPU_CYCLES";
static const char software_events[] =
	"CPU_CLOCK TASK_CLOCK PAGE_FAULTS CONTEXT_SWITCHES CPU_MIGRATIONS PAGE_FAULTS_MIN "
	"PAGE_FAULTS_MAJ ALIGNMENT_FAULTS EMULATION_FAULTS DUMMY BPF_OUTPUT CGROUP_SWITCHES";
static const char sample_fields[] =
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER "
	"STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "
	"DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT";
static const char read_fields[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_filters[] =
	"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK "
	"IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";
static const char flags[] =
	"disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap "
	"comm freq inherit_stat enable_on_exec task watermark precise_ip precise_ip mmap_data "
	"sample_id_all exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user "
	"mmap2 comm_exec use_clockid context_switch write_backward namespaces ksymbol bpf_event "
	"aux_output cgroup text_poke build_id inherit_thread remove_on_exec sigtrap defer_callchain "
	"defer_output";

/* perf lists these out of their bits' order. */
static const uint8_t sample_order[] = { 0,  1,	2,  3,	4,  5,	6,  7,	8,  9,	10, 11, 12,
					13, 16, 18, 15, 14, 19, 20, 21, 22, 23, 24, 17 };

struct attr_text_lister {
	struct buffer *out;
	const char *equals;
};

/* Adds nothing if the list is too short. */
static bool add_word(struct buffer *out, const char *prefix, const char *words, uint64_t index)
{
	for (; index && (words = strchr(words, ' ')); index--)
		words++;
	if (words)
		buffer_printf(out, "%s%.*s", prefix, (int)strcspn(words, " "), words);
	return words;
}

static void add_number(const struct attr_text_lister *lister, const char *label, int64_t value)
{
	if (value)
		buffer_printf(lister->out, ", %s%s%lld", label, lister->equals, (long long)value);
}

static void add_hex(const struct attr_text_lister *lister, const char *label, uint64_t value)
{
	if (value)
		buffer_printf(lister->out, ", %s%s%#llx", label, lister->equals,
			      (unsigned long long)value);
}

static void add_bits(const struct attr_text_lister *lister, const char *label, const char *words,
		     uint64_t bits)
{
	const char *separator = "";

	if (bits)
		buffer_printf(lister->out, ", %s%s", label, lister->equals);
	for (unsigned i = 0; i < 64; i++) {
		unsigned bit =
			words == sample_fields && i < COUNT_OF(sample_order) ? sample_order[i] : i;

		if (!(bits & BIT(bit)))
			continue;
		if (!add_word(lister->out, separator, words, bit))
			buffer_printf(lister->out, "%s%#llx", separator, 1ULL << bit);
		separator = "|";
	}
}

static void add_flags(const struct attr_text_lister *lister, const struct event_attr *attr)
{
	for (unsigned bit = 0; bit < 64; bit++) {
		uint64_t value = attr->flags >> bit & 1;

		if (BIT(bit) & ATTR_PRECISE_MASK)
			value = bit == ATTR_PRECISE_SHIFT ? attr_precision(attr) : 0;
		if (!value)
			continue;
		if (!add_word(lister->out, ", ", flags, bit))
			buffer_printf(lister->out, ", flag_%u", bit);
		buffer_printf(lister->out, "%s%u", lister->equals, (unsigned)value);
	}
}

static bool name_cache_event(uint32_t config, struct buffer *out)
{
	return add_word(out, " (PERF_COUNT_HW_CACHE_RESULT_", "ACCESS MISS", config >> 16) &&
	       add_word(out, " | PERF_COUNT_HW_CACHE_OP_", "READ WRITE PREFETCH",
			config >> 8 & 0xff) &&
	       add_word(out, " | PERF_COUNT_HW_CACHE_", "L1D L1I LL DTLB ITLB BPU NODE",
			config & 0xff);
}

static void name_config(const struct event_attr *attr, struct attr_labels labels,
			struct buffer *out)
{
	uint32_t generic = (uint32_t)attr->config; /* the high half picks a hybrid CPU's PMU */
	size_t start = out->size;

	if ((attr->type == EVENT_TYPE_HARDWARE &&
	     add_word(out, " (PERF_COUNT_HW_", hardware_events, generic)) ||
	    (attr->type == EVENT_TYPE_SOFTWARE &&
	     add_word(out, " (PERF_COUNT_SW_", software_events, attr->config)) ||
	    (attr->type == EVENT_TYPE_CACHE && name_cache_event(generic, out))) {
		buffer_char(out, ')');
		return;
	}
	out->size = start;
	if (labels.tracepoint)
		format_printable(out, " (%s)", labels.tracepoint);
}

static void add_identity(const struct attr_text_lister *lister, const struct event_attr *attr,
			 struct attr_labels labels)
{
	struct buffer *out = lister->out;

	buffer_printf(out, "type%s%u", lister->equals, attr->type);
	if ((attr->type != EVENT_TYPE_RAW || !labels.pmu) &&
	    add_word(out, " (PERF_TYPE_", types, attr->type))
		buffer_char(out, ')');
	else if (labels.pmu)
		format_printable(out, " (%s)", labels.pmu);
	add_number(lister, "size", attr->size);
	buffer_printf(out, ", config%s%#llx", lister->equals, (unsigned long long)attr->config);
	name_config(attr, labels, out);
}

void attr_text(const struct event_attr *attr, struct attr_labels labels, const char *equals,
	       struct buffer *out)
{
	const struct attr_text_lister *lister = &(struct attr_text_lister){ out, equals };

	add_identity(lister, attr, labels);
	add_number(lister, "{ sample_period, sample_freq }", (int64_t)attr->period);
	add_bits(lister, "sample_type", sample_fields, attr->sample_type);
	add_bits(lister, "read_format", read_fields, attr->read_format);
	add_flags(lister, attr);
	add_number(lister, "{ wakeup_events, wakeup_watermark }", attr->wakeup);
	add_number(lister, "bp_type", attr->breakpoint_type);
	add_hex(lister, "{ bp_addr, config1 }", attr->config1);
	add_hex(lister, "{ bp_len, config2 }", attr->config2);
	add_bits(lister, "branch_sample_type", branch_filters, attr->branch_sample_type);
	add_hex(lister, "sample_regs_user", attr->user_regs);
	add_number(lister, "sample_stack_user", attr->user_stack_size);
	add_number(lister, "clockid", attr->clockid);
	add_hex(lister, "sample_regs_intr", attr->intr_regs);
	add_number(lister, "aux_watermark", attr->aux_watermark);
	add_number(lister, "sample_max_stack", attr->max_stack);
	add_number(lister, "aux_sample_size", attr->aux_sample_size);
	add_hex(lister, "aux_action", attr->aux_action);
	add_number(lister, "sig_data", (int64_t)attr->sig_data);
	add_hex(lister, "config3", attr->config3);
	add_hex(lister, "config4", attr->config4);
}

void attr_text_of_field(uint64_t fields, struct buffer *out)
{
	add_word(out, "", sample_fields, (uint64_t)__builtin_ctzll(fields));
}
