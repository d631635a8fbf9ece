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

static void map_at_random(struct map_history *maps, uint64_t time, uint64_t process,
			  uint16_t *pages, uint64_t *seed)
{
	uint64_t start = random_below(seed, PAGES),
		 end = start + 1 + random_below(seed, PAGES - start) / 3;
	uint16_t bias = (uint16_t)random_below(seed, 1000);
	struct mapping mapping = { start, end, bias, bias % 10 ? (struct dso *)maps : NULL };

	assert_ok(map_history_map(maps, time, task(process).pid, &mapping));
	for (uint64_t page = start; page < end; page++)
		pages[page] = mapping.dso ? bias : 0;
}

static void change_at_random(struct map_history *maps, struct model *model, uint64_t time,
			     uint64_t *seed)
{
	uint64_t process = random_below(seed, PROCESSES), parent = (process + 1) % PROCESSES,
		 kind = random_below(seed, 20);
	uint16_t *pages = model->bias[time][process];

	if (kind == 0) {
		assert_ok(map_history_rename(maps, time, task(process), "new", true));
		memset(pages, 0, PAGES * sizeof(*pages));
	} else if (kind == 1) {
		assert_ok(map_history_fork(maps, time, task(process), task(parent), true));
		memcpy(pages, model->bias[time][parent], PAGES * sizeof(*pages));
	} else {
		map_at_random(maps, time, process, pages, seed);
	}
}

static void compare_with_model(const struct map_history *maps, const struct model *model)
{
	for (uint64_t time = 0; time <= CHANGES; time++)
		for (uint64_t process = 0; process < PROCESSES; process++) {
			struct thread_snapshot snapshot;

			map_history_at(maps, task(process), time, &snapshot);
			assert_true(snapshot_covers(&snapshot, task(process), time));
			assert_memory_equal(model->bias[snapshot.since][process],
					    model->bias[MIN(snapshot.until - 1, CHANGES)][process],
					    sizeof(model->bias[0][0]));
			for (uint64_t page = 0; page < PAGES; page++) {
				const struct mapping *mapping =
					addr_space_find(snapshot.user, page);

				assert_int_equal(mapping ? mapping->bias : 0,
						 model->bias[time][process][page]);
			}
		}
}

TEST(every_past_snapshot_keeps_its_maps)
{
	for (uint64_t round = 0, seed = 0; round < 10; round++) {
		AUTO(map_history) *maps = map_history_new();
		AUTO_FREE struct model *model = calloc(1, sizeof(*model));

		for (uint64_t i = 0; i < 60; i++)
			map_at_random(maps, 0, i / 20, model->bias[0][i / 20], &seed);
		for (uint64_t time = 1; time <= CHANGES; time++) {
			memcpy(model->bias[time], model->bias[time - 1], sizeof(model->bias[0]));
			change_at_random(maps, model, time, &seed);
		}
		compare_with_model(maps, model);
	}
}

TEST(a_thread_has_its_parents_name_until_it_takes_one)
{
	static const char *const names[] = { ":8", "shell", "worker" };
	AUTO(map_history) *maps = map_history_new();
	struct task_id parent = { 7, 7 }, thread = { 7, 8 };

	assert_ok(map_history_rename(maps, 0, parent, "shell", false));
	assert_ok(map_history_fork(maps, 1, thread, parent, true));
	assert_ok(map_history_rename(maps, 2, thread, "worker", false));
	for (uint64_t time = 0; time < COUNT_OF(names); time++) {
		struct thread_snapshot snapshot;

		map_history_at(maps, thread, time, &snapshot);
		assert_string_equal(snapshot_comm(&snapshot).text, names[time]);
	}
}

TEST(mapping_the_same_again_makes_no_new_space)
{
	AUTO(map_history) *maps = map_history_new();
	struct mapping mapping = { 10, 20, 5, (struct dso *)maps };
	struct thread_snapshot snapshot;

	for (uint64_t time = 1; time < 100; time++)
		assert_ok(map_history_map(maps, time, 1, &mapping));
	map_history_at(maps, task(0), 50, &snapshot);
	assert_int_equal(snapshot.since, 1);
	assert_int_equal(snapshot.until, UINT64_MAX);
}

static bool only_first_exists(int32_t id)
{
	return id == task(0).pid;
}

static void count_sighting(struct dso *dso)
{
	++*(unsigned *)dso;
}

TEST(forgetting_keeps_the_present_and_drops_the_twice_missed)
{
	AUTO(map_history) *maps = map_history_new();
	struct forgetting forgetting = { only_first_exists, count_sighting };
	unsigned replaced = 0, shared = 0, own = 0;
	struct thread_snapshot parent, child;

	assert_ok(map_history_rename(maps, 1, task(0), "parent", true));
	assert_ok(map_history_map(maps, 2, task(0).pid,
				  &(struct mapping){ 10, 20, 0, (struct dso *)&replaced }));
	assert_ok(map_history_map(maps, 3, task(0).pid,
				  &(struct mapping){ 10, 20, 0, (struct dso *)&shared }));
	assert_ok(map_history_fork(maps, 4, task(1), task(0), true));
	assert_ok(map_history_forget(maps, forgetting));
	map_history_at(maps, task(0), 5, &parent);
	map_history_at(maps, task(1), 5, &child);
	assert_ptr_equal(parent.user, child.user);
	assert_ptr_equal(parent.comm, child.comm);
	assert_true(!replaced && shared == 1);

	/* A change shows that the id is in use again. */
	assert_ok(map_history_map(maps, 6, task(1).pid,
				  &(struct mapping){ 30, 40, 0, (struct dso *)&own }));
	assert_ok(map_history_forget(maps, forgetting));
	assert_ok(map_history_forget(maps, forgetting));
	assert_int_equal(own, 1);
	map_history_at(maps, task(0), 7, &parent);
	map_history_at(maps, task(1), 7, &child);
	assert_true(!child.user && !child.comm);
	assert_string_equal(parent.comm, "parent");
	assert_ptr_equal(addr_space_find(parent.user, 15)->dso, &shared);
}

RUN_TESTS(cmocka_unit_test(forgetting_keeps_the_present_and_drops_the_twice_missed),
	  cmocka_unit_test(mapping_the_same_again_makes_no_new_space),
	  cmocka_unit_test(every_past_snapshot_keeps_its_maps),
	  cmocka_unit_test(a_thread_has_its_parents_name_until_it_takes_one))
