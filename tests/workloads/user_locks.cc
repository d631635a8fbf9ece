// Five times each, `take` waits for a mutex and a shared mutex that `hold` keeps for 10 ms.
#include <atomic>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "asleep.h"

namespace store {
std::mutex cache_lock;
std::shared_mutex table_lock;
}

static std::atomic<int> turn;

static void await(int wanted)
{
	while (turn != wanted)
		usleep(200);
}

template <class Lock> [[gnu::noinline]] void hold(Lock &lock)
{
	std::lock_guard guard(lock);
	turn++;
	let_sleep_in_futex(getpid());
}

template <class Lock> [[gnu::noinline]] void take(Lock &lock)
{
	std::lock_guard guard(lock);
	turn++;
}

int main()
{
	std::thread holder([] {
		for (int i = 0; i < 10; i++) {
			await(2 * i);
			i % 2 ? hold(store::table_lock) : hold(store::cache_lock);
		}
	});
	for (int i = 0; i < 10; i++) {
		await(2 * i + 1);
		i % 2 ? take(store::table_lock) : take(store::cache_lock);
	}
	holder.join();
}
