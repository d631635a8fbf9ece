#include "analysis/mem/coherence.h"

#include "perfdata/data_source.h"

/* Bits of data_src. */
#define LEVEL_UNKNOWN BIT(5)
#define LEVEL_HIT BIT(6)
#define LEVEL_MISS BIT(7)
#define LEVEL_L1 BIT(8)
#define LEVEL_FILL_BUFFER BIT(9)
#define LEVEL_L2 BIT(10)
#define LEVEL_L3 BIT(11)
#define LEVEL_LOCAL_RAM BIT(12)
#define LEVEL_REMOTE_RAM (BIT(13) | BIT(14))
#define LEVEL_REMOTE_CACHE (BIT(15) | BIT(16))
#define LEVEL_IO BIT(17)
#define LEVEL_UNCACHED BIT(18)
#define ANY_LEVEL (BIT(19) - BIT(8))
#define SNOOP_HIT BIT(21)
#define SNOOP_HITM BIT(23)
#define LOCKED BIT(25)
#define REMOTE BIT(37)
#define SNOOP_PEER BIT(39)
#define BLOCKED_BY_DATA BIT(41)
#define BLOCKED_BY_ADDRESS BIT(42)
#define ANY_HOPS (BIT(46) - BIT(43))

static uint64_t when(bool holds, uint64_t counters)
{
	return holds ? counters : 0;
}

/* The bits for levels are deprecated, so a driver may give only a level's number. */
static uint64_t with_level_bits(uint64_t source)
{
	static const uint64_t local[16] = {
		[1] = LEVEL_L1,	 [2] = LEVEL_L2,  [3] = LEVEL_L3,	    [8] = LEVEL_UNCACHED,
		[10] = LEVEL_IO, [11] = LEVEL_L3, [12] = LEVEL_FILL_BUFFER, [13] = LEVEL_LOCAL_RAM,
	};
	uint64_t level = local[source >> 33 & 15];

	if (source & ANY_LEVEL || !level)
		return source;
	if (!(source & REMOTE))
		return source | level;
	return source | when(source & ANY_HOPS,
			     level == LEVEL_LOCAL_RAM ? LEVEL_REMOTE_RAM : LEVEL_REMOTE_CACHE);
}

static uint64_t classify_hit(uint64_t source, bool remote)
{
	bool in_cache = source & (LEVEL_L2 | LEVEL_L3);
	uint64_t counters = when(source & LEVEL_UNCACHED, COUNTED(LOAD_UNCACHED)) |
			    when(source & LEVEL_IO, COUNTED(LOAD_IO)) |
			    when(source & LEVEL_FILL_BUFFER, COUNTED(FILL_BUFFER)) |
			    when(source & LEVEL_L1, COUNTED(L1)) |
			    when(source & LEVEL_LOCAL_RAM, COUNTED(LOCAL_DRAM)) |
			    when(source & LEVEL_REMOTE_RAM || remote, COUNTED(REMOTE_DRAM));

	if (counters & (COUNTED(LOCAL_DRAM) | COUNTED(REMOTE_DRAM)))
		counters |= source & SNOOP_HIT ? COUNTED(SHARED) : COUNTED(EXCLUSIVE);
	if (in_cache && source & SNOOP_HITM)
		return counters | COUNTED(LOCAL_HITM);
	return counters | when(source & LEVEL_L2, COUNTED(L2)) |
	       when(source & LEVEL_L3, COUNTED(LLC)) |
	       when(in_cache && source & SNOOP_PEER, COUNTED(LOCAL_PEER));
}

static uint64_t classify_remote_cache(uint64_t source)
{
	if (source & SNOOP_HIT)
		return COUNTED(REMOTE_HIT);
	if (source & SNOOP_HITM)
		return COUNTED(REMOTE_HITM);
	return when(source & SNOOP_PEER, COUNTED(REMOTE_HIT) | COUNTED(REMOTE_PEER));
}

static uint64_t classify_load(uint64_t source)
{
	/* With hops, "remote" may mean no more than another core. */
	bool remote = source & REMOTE && !(source & ANY_HOPS);
	uint64_t hit = when(source & LEVEL_HIT, classify_hit(source, remote));
	uint64_t far = when(source & LEVEL_REMOTE_CACHE || remote, classify_remote_cache(source));

	return hit | far | when(far && hit & COUNTED(REMOTE_DRAM), COUNTED(COUNTED_TWICE)) |
	       when(source & LEVEL_MISS, COUNTED(LOAD_MISS));
}

static uint64_t classify_store(uint64_t source)
{
	return when(source & LEVEL_HIT && source & LEVEL_UNCACHED, COUNTED(STORE_UNCACHED)) |
	       when(source & LEVEL_HIT && source & LEVEL_L1, COUNTED(STORE_L1_HIT)) |
	       when(source & LEVEL_MISS && source & LEVEL_L1, COUNTED(STORE_L1_MISS)) |
	       when(source & LEVEL_UNKNOWN, COUNTED(STORE_NO_LEVEL));
}

uint64_t coherence_classify(uint64_t source, bool has_address, bool is_mapped)
{
	uint64_t counters = COUNTED(RECORDS) | when(source & LOCKED, COUNTED(LOCKED)) |
			    when(source & BLOCKED_BY_DATA, COUNTED(BLOCKED_BY_DATA)) |
			    when(source & BLOCKED_BY_ADDRESS, COUNTED(BLOCKED_BY_ADDRESS));
	bool loads = source & DATA_SOURCE_LOAD;

	if (!loads && !(source & DATA_SOURCE_STORE))
		return counters | COUNTED(UNPARSED);
	counters |= loads ? COUNTED(LOADS) : COUNTED(STORES);
	if (!has_address)
		return counters | (loads ? COUNTED(LOAD_NO_ADDRESS) : COUNTED(STORE_NO_ADDRESS));
	source = with_level_bits(source);
	return counters | when(!is_mapped, COUNTED(UNMAPPED)) |
	       (loads ? classify_load(source) : classify_store(source));
}

void coherence_add(struct coherence_counts *counts, uint64_t counters, uint64_t samples)
{
	for (; counters; counters &= counters - 1)
		counts->of[__builtin_ctzll(counters)] += samples;
}

uint64_t coherence_sum(const struct coherence_counts *counts, uint64_t counters)
{
	uint64_t sum = 0;

	for (; counters; counters &= counters - 1)
		sum += counts->of[__builtin_ctzll(counters)];
	return sum;
}
