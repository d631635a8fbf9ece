//! Work for the compiler: the standard collections, instantiated for several types of key.
use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::{fmt::Debug, hash::Hash};

fn rank<K: Clone + Debug + Hash + Ord>(key_of: impl Fn(usize) -> K) {
    let mut counts = HashMap::new();
    for number in 0..std::env::args().count() * 1000 {
        *counts.entry(key_of(number)).or_insert(0usize) += 1;
    }
    let mut sorted: BTreeMap<_, _> = counts.into_iter().collect();
    sorted.retain(|_, count| *count > 1);
    let heap: BinaryHeap<_> = sorted.into_iter().map(|(key, count)| (count, key)).collect();
    println!("{:?}", heap.into_sorted_vec().last());
}

fn main() {
    rank(|number| number % 7);
    rank(|number| (number % 13).to_string());
    rank(|number| (number as u8, number % 3 == 0));
}
