#include "support/unit.h"

#include <string.h>

#include "maps/map_history.h"

enum { PAGES = 64, PROCESSES = 4, CHANGES = 300 };

/* The plainest possible model: for each moment and process, which mapping each page is of. */
struct model {
	uint16_t bias[CHANGES + 1][PROCESSES][PAGES];
};

static struct task_id task(uint64_t process)
{
	return (struct task_id){ (int32_t)process + 1, (int32_t)process + 1 };
}

static void map_at_random(struct timeline *timeline, uint64_t time, uint64_t process,
			  uint16_t *pages, uint64_t *seed)
{
	uint64_t start = random_below(seed, PAGES),
		 end = start + 1 + random_below(seed, PAGES - start) / 3;
	uint16_t bias = (uint16_t)random_below(seed, 1000);
	struct mapping mapping = { start, end, bias, bias % 10 ? (struct object *)timeline : NULL };

	assert_ok(timeline_map(timeline, time, task(process).pid, &mapping));
	for (uint64_t page = start; page < end; page++)
		pages[page] = mapping.object ? bias : 0;
}

static void change_at_random(struct timeline *timeline, struct model *model, uint64_t time,
			     uint64_t *seed)
{
	uint64_t process = random_below(seed, PROCESSES), parent = (process + 1) % PROCESSES,
		 kind = random_below(seed, 20);
	uint16_t *pages = model->bias[time][process];

	if (kind == 0) {
		assert_ok(timeline_rename(timeline, time, task(process), "new", true));
		memset(pages, 0, PAGES * sizeof(*pages));
	} else if (kind == 1) {
		assert_ok(timeline_fork(timeline, time, task(process), task(parent), true));
		memcpy(pages, model->bias[time][parent], PAGES * sizeof(*pages));
	} else {
		map_at_random(timeline, time, process, pages, seed);
	}
}

static void compare_with_model(const struct timeline *timeline, const struct model *model)
{
	for (uint64_t time = 0; time <= CHANGES; time++)
		for (uint64_t process = 0; process < PROCESSES; process++) {
			struct moment moment;

			timeline_at(timeline, task(process), time, &moment);
			assert_true(moment_covers(&moment, task(process), time));
			assert_memory_equal(model->bias[moment.since][process],
					    model->bias[MIN(moment.until - 1, CHANGES)][process],
					    sizeof(model->bias[0][0]));
			for (uint64_t page = 0; page < PAGES; page++) {
				const struct mapping *mapping = space_find(moment.user, page);

				assert_int_equal(mapping ? mapping->bias : 0,
						 model->bias[time][process][page]);
			}
		}
}

TEST(every_past_moment_keeps_its_maps)
{
	for (uint64_t round = 0, seed = 0; round < 10; round++) {
		AUTO(timeline) *timeline = timeline_new();
		AUTO_FREE struct model *model = calloc(1, sizeof(*model));

		for (uint64_t i = 0; i < 60; i++)
			map_at_random(timeline, 0, i / 20, model->bias[0][i / 20], &seed);
		for (uint64_t time = 1; time <= CHANGES; time++) {
			memcpy(model->bias[time], model->bias[time - 1], sizeof(model->bias[0]));
			change_at_random(timeline, model, time, &seed);
		}
		compare_with_model(timeline, model);
	}
}

TEST(a_thread_has_its_parents_name_until_it_takes_one)
{
	static const char *const names[] = { ":8", "shell", "worker" };
	AUTO(timeline) *timeline = timeline_new();
	struct task_id parent = { 7, 7 }, thread = { 7, 8 };

	assert_ok(timeline_rename(timeline, 0, parent, "shell", false));
	assert_ok(timeline_fork(timeline, 1, thread, parent, true));
	assert_ok(timeline_rename(timeline, 2, thread, "worker", false));
	for (uint64_t time = 0; time < COUNT_OF(names); time++) {
		struct moment moment;

		timeline_at(timeline, thread, time, &moment);
		assert_string_equal(moment_comm(&moment).text, names[time]);
	}
}

TEST(mapping_the_same_again_makes_no_new_space)
{
	AUTO(timeline) *timeline = timeline_new();
	struct mapping mapping = { 10, 20, 5, (struct object *)timeline };
	struct moment moment;

	for (uint64_t time = 1; time < 100; time++)
		assert_ok(timeline_map(timeline, time, 1, &mapping));
	timeline_at(timeline, task(0), 50, &moment);
	assert_int_equal(moment.since, 1);
	assert_int_equal(moment.until, UINT64_MAX);
}

static bool only_first_exists(int32_t id)
{
	return id == task(0).pid;
}

static void count_sighting(struct object *object)
{
	++*(unsigned *)object;
}

TEST(forgetting_keeps_the_present_and_drops_the_twice_missed)
{
	AUTO(timeline) *timeline = timeline_new();
	struct forgetting forgetting = { only_first_exists, count_sighting };
	unsigned replaced = 0, shared = 0, own = 0;
	struct moment parent, child;

	assert_ok(timeline_rename(timeline, 1, task(0), "parent", true));
	assert_ok(timeline_map(timeline, 2, task(0).pid,
			       &(struct mapping){ 10, 20, 0, (struct object *)&replaced }));
	assert_ok(timeline_map(timeline, 3, task(0).pid,
			       &(struct mapping){ 10, 20, 0, (struct object *)&shared }));
	assert_ok(timeline_fork(timeline, 4, task(1), task(0), true));
	assert_ok(timeline_forget(timeline, forgetting));
	timeline_at(timeline, task(0), 5, &parent);
	timeline_at(timeline, task(1), 5, &child);
	assert_ptr_equal(parent.user, child.user);
	assert_ptr_equal(parent.comm, child.comm);
	assert_true(!replaced && shared == 1);

	/* A change shows that the id is in use again. */
	assert_ok(timeline_map(timeline, 6, task(1).pid,
			       &(struct mapping){ 30, 40, 0, (struct object *)&own }));
	assert_ok(timeline_forget(timeline, forgetting));
	assert_ok(timeline_forget(timeline, forgetting));
	assert_int_equal(own, 1);
	timeline_at(timeline, task(0), 7, &parent);
	timeline_at(timeline, task(1), 7, &child);
	assert_true(!child.user && !child.comm);
	assert_string_equal(parent.comm, "parent");
	assert_ptr_equal(space_find(parent.user, 15)->object, &shared);
}

RUN_TESTS(cmocka_unit_test(forgetting_keeps_the_present_and_drops_the_twice_missed),
	  cmocka_unit_test(mapping_the_same_again_makes_no_new_space),
	  cmocka_unit_test(every_past_moment_keeps_its_maps),
	  cmocka_unit_test(a_thread_has_its_parents_name_until_it_takes_one))
