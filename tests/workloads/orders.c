/* Calls place() three times, with values that the tests of `probe` know. */
struct packing {
	short low;
	unsigned flag : 3, mode : 7;
};

struct order {
	long id;
	const char *name;
	struct packing packing;
	struct order *next;
	char tag[8];
	union {
		int sizes[4];
		long both;
	};
};

int placed = 7;
volatile int sink;

static inline int twice(int number)
{
	sink = number;
	return number * 2;
}

__attribute__((noinline)) long place(struct order *order, int count, const char *why)
{
	long sum = order->id;

	for (int i = 0; i < count; i++)
		sum += twice(i);
	placed++;
	return sum + why[0];
}

int main(void)
{
	struct order order = { 42, "pen", { -3, 5, 99 }, &order, "tag", { { 1, 2, 3, 4 } } };
	const char *volatile why = "A gift";

	/* Keeps the members that place() does not read. */
	__asm__ volatile("" : : "r"(&order) : "memory");
	for (volatile int count = 1; count <= 3; count++)
		sink = (int)place(&order, count, why);
	return 0;
}
