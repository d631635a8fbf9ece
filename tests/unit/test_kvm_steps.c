/* A live count catches up several times a second. That must not change its sums. */
#include "support/unit.h"

#include "analysis/kvm/stat.h"

static void take(struct kvm_stat *stat, enum kvm_action action, uint64_t time, uint64_t value)
{
	struct ordered_event event = { .thread = { .time = time, .task = { 50, 51 } },
				       .action = action,
				       .values = { value } };

	assert_null(stat->events.reader.take(stat, &event));
}

TEST(a_wait_in_another_exit_is_idleness_however_often_it_is_looked_at)
{
	const struct kvm_query query = { .vcpu = VCPU_UNKNOWN };
	struct kvm_stat stat = { .query = &query, .has_intervals = true };

	kvm_follow_vcpus(&stat);
	take(&stat, KVM_WAKES, 1000, 0);

	struct kvm_thread *vcpu = stat.tracker.threads.entries;
	for (stat.tracker.now = 1300; stat.tracker.now < 2000; stat.tracker.now += 300) {
		vcpu->times_before = vcpu->times;
		kvm_catch_up(&stat, vcpu);
	}
	take(&stat, KVM_WAKES, 2200, 1190);
	take(&stat, KVM_ENTERS, 2205, 0);
	assert_int_equal(vcpu->times.of[USE_KERNEL], 15);
	assert_int_equal(vcpu->times.of[USE_HALTED], 1190);
	/* The last interval began at 1600. */
	assert_int_equal(vcpu->times.of[USE_KERNEL] - vcpu->times_before.of[USE_KERNEL], 5);
	assert_int_equal(vcpu->times.of[USE_HALTED] - vcpu->times_before.of[USE_HALTED], 600);
	kvm_stat_release(&stat);
}

RUN_TESTS(cmocka_unit_test(a_wait_in_another_exit_is_idleness_however_often_it_is_looked_at))
