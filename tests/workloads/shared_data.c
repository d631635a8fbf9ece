/* Data of known layout. Each function touches one member, in a page that nothing has touched. */
#include <stdlib.h>
#include <sys/mman.h>

#define FUNCTION __attribute__((noinline))

enum { PAGE = 4096 };

struct slot {
	int key, value;
};

struct counters {
	long hits, misses;
	struct slot slots[2][2];
	unsigned ready : 1, rest : 31;
	union {
		int number;
		char bytes[4];
	} either;
};

struct queue {
	long head, tail;
	struct counters *counters;
	struct slot slots[8];
};

struct counters stats __attribute__((aligned(PAGE)));
char after_stats[PAGE] __attribute__((aligned(PAGE)));

FUNCTION void count_miss(void)
{
	stats.misses++;
}

FUNCTION void push(struct queue *queue)
{
	queue->tail = 1;
}

FUNCTION void count_hit(const struct queue *queue)
{
	queue->counters->hits = 1;
}

FUNCTION void fill(struct queue *queue, long index)
{
	queue->slots[index].value = 1;
}

static void *fresh_page(void)
{
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		abort();
	return page;
}

int main(int count, char **arguments)
{
	struct queue *queue = fresh_page();

	(void)arguments;
	count_miss();
	push(queue);
	queue->counters = fresh_page();
	count_hit(queue);
	fill(fresh_page(), count);
	return 0;
}
