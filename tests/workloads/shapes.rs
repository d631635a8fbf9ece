// Never run: Rust's iterators give deep chains of inlined calls, across crates.
use std::collections::BTreeMap;

#[inline(never)]
fn tally(words: &[String]) -> BTreeMap<usize, usize> {
    let mut lengths = BTreeMap::new();
    for word in words.iter().filter(|word| !word.is_empty()) {
        *lengths.entry(word.chars().count()).or_insert(0) += 1;
    }
    lengths
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    println!("{:?}", tally(&words));
}
