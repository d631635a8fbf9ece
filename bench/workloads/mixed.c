/*
 * A fixed amount of work in eight functions that a busy machine slows by different factors.
 * usage: mixed [NUMBER PERCENT]    gives function NUMBER, from 0, that much more to do
 */
#include <stdint.h>
#include <stdlib.h>

#define FUNCTION __attribute__((noinline)) static uint64_t
#define KEEP(value) __asm__ volatile("" : "+r"(value)::"memory")

enum { TABLE = 1 << 16, BLOCK = 4096, ROUNDS = 10 };

static uint32_t table[TABLE];

static inline uint64_t scrambled(uint64_t x)
{
	return x * 6364136223846793005U + 1442695040888963407U;
}

FUNCTION multiply(long count)
{
	uint64_t x = 1;

	while (count--) {
		x = scrambled(x);
		KEEP(x);
	}
	return x;
}

FUNCTION add(long count)
{
	uint64_t a = 1, b = 2, c = 3, d = 4;

	while (count--) {
		a += (uint64_t)count;
		b ^= (uint64_t)count;
		c -= (uint64_t)count;
		d += 3;
		__asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
	}
	return a + b + c + d;
}

FUNCTION divide(long count)
{
	uint64_t x = 12345;

	while (count--)
		x = (UINT64_MAX - x) / (x % 1000 + 3);
	return x;
}

FUNCTION chase(long count)
{
	uint32_t at = 0;

	while (count--)
		at = table[at];
	return at;
}

FUNCTION branch(long count)
{
	uint64_t x = 1, taken = 0;

	while (count--) {
		x = scrambled(x);
		if (x >> 63) {
			taken++;
			KEEP(taken);
		}
	}
	return taken;
}

FUNCTION sum(long count)
{
	uint64_t total = 0;

	while (count--) {
		total += table[count % TABLE];
		KEEP(total);
	}
	return total;
}

FUNCTION store(long count)
{
	volatile uint8_t block[BLOCK] = { 0 };

	while (count--)
		block[count % BLOCK] = (uint8_t)count;
	return block[0];
}

FUNCTION average(long count)
{
	double x = 1;

	while (count--)
		x = (x + (double)count) * 0.5;
	return (uint64_t)x;
}

int main(int argc, char **argv)
{
	static const struct {
		uint64_t (*function)(long count);
		long count;
	} parts[] = {
		{ multiply, 1600000 }, { add, 2400000 }, { divide, 160000 }, { chase, 300000 },
		{ branch, 200000 },    { sum, 1400000 }, { store, 1400000 }, { average, 400000 },
	};
	size_t slower = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;
	long percent = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	for (uint32_t i = 0; i < TABLE; i++)
		table[i] = (i * 20077 + 12345) % TABLE;
	for (int round = 0; round < ROUNDS; round++)
		for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++) {
			uint64_t result = parts[i].function(parts[i].count *
							    (100 + (i == slower) * percent) / 100);

			KEEP(result);
		}
	return 0;
}
