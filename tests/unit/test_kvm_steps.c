/* A live count catches up several times a second. That must not change its sums. */
#include "support/unit.h"

#include "analysis/kvm/stat.h"

static void step(struct kvm_stat *stat, enum kvm_step kind, uint64_t time, uint64_t value)
{
	assert_null(
		kvm_take_step(stat, &(struct kvm_event){ time, value, { 50, 51 }, .step = kind }));
}

TEST(a_wait_in_another_exit_is_idleness_however_often_it_is_looked_at)
{
	const struct kvm_query query = { .vcpu = VCPU_UNKNOWN };
	struct kvm_stat stat = { &query, .has_intervals = true };

	step(&stat, STEP_WAKEUP, 1000, 0);

	struct kvm_thread *vcpu = stat.threads.all.items;
	for (stat.now = 1300; stat.now < 2000; stat.now += 300) {
		vcpu->times_before = vcpu->times;
		kvm_catch_up(&stat, vcpu);
	}
	step(&stat, STEP_WAKEUP, 2200, 1190);
	step(&stat, STEP_ENTRY, 2205, 0);
	assert_int_equal(vcpu->times.of[USE_KERNEL], 15);
	assert_int_equal(vcpu->times.of[USE_HALTED], 1190);
	/* The last interval began at 1600. */
	assert_int_equal(vcpu->times.of[USE_KERNEL] - vcpu->times_before.of[USE_KERNEL], 5);
	assert_int_equal(vcpu->times.of[USE_HALTED] - vcpu->times_before.of[USE_HALTED], 600);
	kvm_stat_release(&stat);
}

RUN_TESTS(cmocka_unit_test(a_wait_in_another_exit_is_idleness_however_often_it_is_looked_at))
