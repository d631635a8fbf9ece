// Five times each, `take` waits for a Mutex and an RwLock that `hold` keeps for 10 ms.
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, RwLock};
use std::{fs, thread, time::Duration};

static CACHE_LOCK: Mutex<u32> = Mutex::new(0);
static TABLE_LOCK: RwLock<u32> = RwLock::new(0);
static TURN: AtomicU32 = AtomicU32::new(0);

fn wait_until(done: impl Fn() -> bool) {
    while !done() {
        thread::sleep(Duration::from_micros(200));
    }
}

#[inline(never)]
fn hold(round: u32) {
    let futex = if cfg!(target_arch = "x86_64") { "202 " } else { "98 " };
    let cache = (round % 2 == 0).then(|| CACHE_LOCK.lock());
    let table = (round % 2 == 1).then(|| TABLE_LOCK.write());
    TURN.fetch_add(1, SeqCst);
    wait_until(|| fs::read_to_string("/proc/self/syscall").unwrap().starts_with(futex));
    thread::sleep(Duration::from_millis(10));
    drop((cache, table));
    thread::yield_now(); // or the unlock would be a tail call
}

#[inline(never)]
fn take(round: u32) {
    if round % 2 == 0 {
        *CACHE_LOCK.lock().unwrap() += 1;
    } else {
        *TABLE_LOCK.write().unwrap() += 1;
    }
    TURN.fetch_add(1, SeqCst);
}

fn main() {
    let holder = thread::spawn(|| {
        for round in 0..10 {
            wait_until(|| TURN.load(SeqCst) == 2 * round);
            hold(round);
        }
    });
    for round in 0..10 {
        wait_until(|| TURN.load(SeqCst) == 2 * round + 1);
        take(round);
    }
    holder.join().unwrap();
}
