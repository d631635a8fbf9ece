#include "perfdata/data_source.h"

static unsigned bits_of(uint64_t word, unsigned lowest, unsigned count)
{
	return (unsigned)(word >> lowest & (BIT(count) - 1));
}

/* The names of the set bits, joined by " or ". False if none of them has a name. */
static bool add_alternatives(struct buffer *out, unsigned bits, const char *const *names,
			     size_t count)
{
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		if (!(bits & BIT(i)) || !names[i])
			continue;
		if (any)
			buffer_text(out, " or ");
		buffer_text(out, names[i]);
		any = true;
	}
	return any;
}

/* The level and TLB fields begin alike. */
enum { HIT = 2, MISS = 4 };

void data_source_operation(uint64_t source, struct buffer *out)
{
	static const char *const names[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC", "No" };

	buffer_text(out, names[__builtin_ctz(bits_of(source, 0, 5) | 1U << 5)]);
}

static bool add_numbered_level(uint64_t source, struct buffer *out)
{
	static const char *const levels[16] = {
		NULL,	"L1",	    "L2",  "L3",  "L4",	       "L2 MHB",  "Memory-side Cache",
		"L0",	"Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
		"PMEM", NULL,
	};
	static const char *const hops[8] = {
		NULL, "core, same node ", "node, same socket ", "socket, same board ", "board ",
	};
	const char *level = levels[bits_of(source, 33, 4)], *hop = hops[bits_of(source, 43, 3)];

	if (!level)
		return false;
	if (source & BIT(37))
		buffer_text(out, "Remote ");
	if (hop)
		buffer_text(out, hop);
	buffer_text(out, level);
	return true;
}

void data_source_level(uint64_t source, struct buffer *out)
{
	static const char *const names[] = {
		[3] = "L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	unsigned bits = bits_of(source, 5, 14);

	if (!add_numbered_level(source, out) &&
	    !add_alternatives(out, bits, names, COUNT_OF(names)))
		buffer_text(out, "N/A");
	else if (bits & (HIT | MISS))
		buffer_text(out, bits & HIT ? " hit" : " miss");
	else
		buffer_char(out, ' ');
}

void data_source_snoop(uint64_t source, struct buffer *out)
{
	static const char *const names[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	unsigned bits = bits_of(source, 19, 5) | bits_of(source, 38, 2) << 5;

	if (!add_alternatives(out, bits, names, COUNT_OF(names)))
		buffer_text(out, "N/A");
}

void data_source_tlb(uint64_t source, struct buffer *out)
{
	static const char *const names[] = { "N/A", NULL, NULL, "L1", "L2", "Walker", "Fault" };
	unsigned bits = bits_of(source, 26, 7);

	if (!add_alternatives(out, bits, names, COUNT_OF(names)))
		buffer_text(out, "N/A");
	if (bits & HIT)
		buffer_text(out, " hit");
	if (bits & MISS)
		buffer_text(out, " miss");
}

void data_source_lock(uint64_t source, struct buffer *out)
{
	static const char *const locks[] = { "No", "N/A", "Yes", "N/A" };

	buffer_text(out, locks[bits_of(source, 24, 2)]);
}

void data_source_blocked(uint64_t source, struct buffer *out)
{
	static const char *const blocks[] = { " N/A", " Data", " Addr", " Data Addr" };

	buffer_text(out, blocks[source & BIT(40) ? 0 : bits_of(source, 41, 2)]);
}

static enum access_class class_of_operation(uint64_t source)
{
	static const uint8_t of_bit[] = { ACCESS_LOAD, ACCESS_STORE, ACCESS_PREFETCH,
					  ACCESS_EXECUTE, ACCESS_OTHER_OPERATION };

	return bits_of(source, 1, 2) == 3 ? ACCESS_LOAD_AND_STORE
					  : of_bit[__builtin_ctz(bits_of(source, 1, 4) | 1U << 4)];
}

/* That of a cache or of a memory; else 0. Old kernels give a level only as a bit. */
static enum access_class class_of_level(uint64_t source)
{
	static const uint8_t of_number[16] = {
		[1] = ACCESS_L1,
		ACCESS_L2,
		ACCESS_L3,
		ACCESS_L4,
		ACCESS_L2_BUFFER,
		ACCESS_MEMORY_SIDE_CACHE,
		[8] = ACCESS_UNCACHED,
		ACCESS_CXL,
		ACCESS_IO,
		[12] = ACCESS_L1_BUFFER,
		ACCESS_RAM,
		ACCESS_PERSISTENT,
	};
	static const uint8_t of_bit[12] = {
		ACCESS_L1,  ACCESS_L1_BUFFER, ACCESS_L2,       ACCESS_L3,	ACCESS_RAM,
		ACCESS_RAM, ACCESS_RAM,	      [9] = ACCESS_IO, ACCESS_UNCACHED,
	};

	if (bits_of(source, 33, 4) || !(bits_of(source, 5, 3) & HIT))
		return of_number[bits_of(source, 33, 4)];
	return of_bit[__builtin_ctz(bits_of(source, 8, 11) | 1U << 11)];
}

static enum access_class class_of_tlb(uint64_t source)
{
	static const uint8_t of_levels[] = { ACCESS_SOME_TLB, ACCESS_L1_TLB, ACCESS_L2_TLB,
					     ACCESS_SOME_TLB };
	unsigned bits = bits_of(source, 26, 3);

	return bits & HIT    ? of_levels[bits_of(source, 29, 2)]
	       : bits & MISS ? ACCESS_TLB_MISS
			     : ACCESS_OTHER_TLB;
}

uint64_t data_source_classes(uint64_t source)
{
	enum access_class level = class_of_level(source);

	return BIT(class_of_operation(source)) |
	       BIT(level && level < ACCESS_RAM ? level : ACCESS_OTHER_CACHE) |
	       BIT(level >= ACCESS_RAM ? level : ACCESS_OTHER_MEMORY) | BIT(class_of_tlb(source));
}

void page_size_text(uint64_t size, struct buffer *out)
{
	const char *unit = "BKMG";

	if (!size) {
		buffer_text(out, "N/A");
		return;
	}
	for (; size / KIB > 1 && unit[1]; unit++)
		size /= KIB;
	buffer_decimal(out, size, 0, ' ');
	buffer_char(out, *unit);
}
