/*
 * Counts events around a region: filling a table that is new, and filling it again.
 *
 *   cc -O2 count_region.c $(pkg-config --cflags --libs tacho) -o count_region
 *   ./count_region [EVENT,...]
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tacho.h>

enum { TABLE_BYTES = 16 << 20 };

static void check(struct tacho_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "%s\n", tacho_error_text(error));
	tacho_error_free(error);
	exit(1);
}

static struct tacho_counters *open_usual(void)
{
	struct tacho_counters *counters;
	struct tacho_error *error =
		tacho_counters_open("cycles,instructions,page-faults", NULL, &counters);

	if (error) {
		fprintf(stderr, "%s\nCounting software events instead.\n", tacho_error_text(error));
		tacho_error_free(error);
		check(tacho_counters_open("task-clock,page-faults", NULL, &counters));
	}
	return counters;
}

static void measure(struct tacho_counters *counters, const char *title, volatile char *table)
{
	check(tacho_counters_start(counters));
	for (size_t at = 0; at < TABLE_BYTES; at += 64)
		table[at] = 1;
	check(tacho_counters_stop(counters));

	printf("%s:\n", title);
	for (size_t i = 0; i < tacho_counters_size(counters); i++) {
		struct tacho_count count;

		check(tacho_counters_read(counters, i, &count));
		printf("%14" PRIu64 "  %s", count.value, count.name);
		if (count.share < 1)
			printf("  (estimated from %.0f%% of the time)", 100 * count.share);
		printf("\n");
	}
}

int main(int argc, char **argv)
{
	struct tacho_counters *counters;

	if (argc > 1)
		check(tacho_counters_open(argv[1], NULL, &counters));
	else
		counters = open_usual();
	fputs(tacho_counters_notes(counters), stderr);

	char *table = (char *)malloc(TABLE_BYTES);
	if (!table)
		return 1;
	measure(counters, "first time", table);
	measure(counters, "second time", table);
	free(table);
	tacho_counters_close(counters);
	return 0;
}
