//! Numbers keys in the order in which they first come.

use super::packing::{Packing, Words};

/// Keys of up to this many bits always get a slot each.
const FEW_BITS: u32 = 16;

/// Keys of up to this many get one if a thirty-second are used, and wider ones if a quarter are.
const CACHED_BITS: u32 = 22;

/// The slots of this many rows are fetched from memory together, before any is needed.
const FETCHED_ROWS: usize = 256;

/// The high half of a hashed slot, which is that of the hash.
const TAG: u64 = u64::MAX << 32;

/// The quickest way that the keys so far allow. A slot holds its group's number plus one, or zero.
#[derive(Default)]
enum Lookup {
    /// No key has been less than the one before, so each is the last one or new.
    #[default]
    Ascending,
    /// A slot for each possible key.
    Direct(Vec<u32>),
    /// Linear probing, from the highest bits of the hash, in slots of which at most half are used.
    Hashed(Vec<u64>),
    /// The keys have been packed anew.
    Outdated,
}

#[derive(Default)]
pub(super) struct KeyIndex {
    packing: Packing,
    /// Of each group.
    keys: Words,
    lookup: Lookup,
}

/// What [`KeyIndex::insert`] found.
pub(super) struct Found {
    /// Of each row.
    pub(super) groups: Vec<usize>,
    /// The first row of each new group.
    pub(super) new_rows: Vec<u32>,
}

impl KeyIndex {
    pub(super) fn len(&self) -> usize {
        self.keys.first().map_or(0, Vec::len)
    }

    pub(super) fn is_hashed(&self) -> bool {
        matches!(self.lookup, Lookup::Hashed(_))
    }

    pub(super) fn size(&self) -> usize {
        let slots = match &self.lookup {
            Lookup::Direct(slots) => size_of_val(&slots[..]),
            Lookup::Hashed(slots) => size_of_val(&slots[..]),
            Lookup::Ascending | Lookup::Outdated => 0,
        };
        slots + self.keys.iter().map(|words| words.capacity() * size_of::<u64>()).sum::<usize>()
    }

    /// Takes `rows` keys, as a column for each of their numbers.
    pub(super) fn insert(&mut self, numbers: &[impl AsRef<[i64]>], rows: usize) -> Found {
        let words = loop {
            match self.packing.pack(numbers, rows) {
                Some(words) => break words,
                None => self.packing.widen(numbers, &mut self.keys),
            }
            // Packing keeps the order of the keys, unless a distance has wrapped around.
            let ascends = matches!((&self.lookup, &self.keys[..]), (Lookup::Ascending, [keys]) if keys.is_sorted());
            self.lookup = if ascends { Lookup::Ascending } else { Lookup::Outdated };
        };
        self.prepare(&words);
        let mut found = Found { groups: vec![0; rows], new_rows: Vec::new() };
        match &mut self.lookup {
            Lookup::Direct(slots) => by_slot(slots, &mut self.keys[0], &words[0], &mut found),
            Lookup::Hashed(slots) => by_hash(slots, &mut self.keys, &words, &mut found),
            Lookup::Ascending | Lookup::Outdated => by_runs(&mut self.keys[0], &words[0], &mut found),
        }
        found
    }

    /// Leaves a lookup that can take `words`.
    fn prepare(&mut self, words: &Words) {
        let (bits, most) = (self.packing.bits(), self.len() + words[0].len());
        let sparsest = if bits <= CACHED_BITS { 32 } else { 4 };
        let is_dense = bits <= FEW_BITS || (bits < u32::BITS && 1 << bits <= sparsest * most);
        let ascends = || self.keys[0].last().into_iter().chain(&words[0]).is_sorted();
        let hashed_slots = (2 * most).next_power_of_two().max(2);
        self.lookup = match std::mem::take(&mut self.lookup) {
            Lookup::Ascending if ascends() => Lookup::Ascending,
            direct @ Lookup::Direct(_) => direct,
            _ if is_dense => {
                let mut slots = vec![0; 1 << bits];
                (1..).zip(&self.keys[0]).for_each(|(slot, key)| slots[*key as usize] = slot);
                Lookup::Direct(slots)
            }
            Lookup::Hashed(slots) if slots.len() >= hashed_slots => Lookup::Hashed(slots),
            Lookup::Hashed(slots) => Lookup::Hashed(spread(slots.into_iter().filter(|it| *it != 0), hashed_slots)),
            _ => {
                let used = (1..).zip(hashes(&self.keys)).map(|(group, hash)| hash & TAG | group);
                Lookup::Hashed(spread(used, hashed_slots))
            }
        };
    }
}

fn by_runs(keys: &mut Vec<u64>, words: &[u64], found: &mut Found) {
    let (known, mut new) = (keys.len(), 0);
    let mut last = keys.last().copied().or(words.first().map(|first| !first)).unwrap_or(0);
    // With no branch, which short runs would mislead.
    found.new_rows.resize(words.len(), 0);
    for (row, (group, &word)) in (0..).zip(found.groups.iter_mut().zip(words)) {
        found.new_rows[new] = row;
        new += usize::from(std::mem::replace(&mut last, word) != word);
        *group = known + new - 1;
    }
    found.new_rows.truncate(new);
    keys.extend(found.new_rows.iter().map(|&row| words[row as usize]));
}

fn by_slot(slots: &mut [u32], keys: &mut Vec<u64>, words: &[u64], found: &mut Found) {
    for (row, (group, &word)) in (0..).zip(found.groups.iter_mut().zip(words)) {
        let slot = &mut slots[word as usize];
        if *slot == 0 {
            keys.push(word);
            found.new_rows.push(row);
            *slot = keys.len() as u32;
        }
        *group = *slot as usize - 1;
    }
}

fn by_hash(slots: &mut [u64], keys: &mut Words, words: &Words, found: &mut Found) {
    let (hashes, count) = (hashes(words), slots.len());
    for (row, &hash) in hashes.iter().enumerate() {
        if row % FETCHED_ROWS == 0 {
            let ahead = hashes[row..].iter().take(FETCHED_ROWS);
            std::hint::black_box(ahead.fold(0, |all, hash| all | slots[home(*hash, count)]));
        }
        let mut at = home(hash, count);
        found.groups[row] = loop {
            let slot = slots[at];
            if slot == 0 {
                keys.iter_mut().zip(words).for_each(|(keys, words)| keys.push(words[row]));
                found.new_rows.push(row as u32);
                slots[at] = hash & TAG | keys[0].len() as u64;
                break keys[0].len() - 1;
            }
            let group = (slot & !TAG) as usize - 1;
            if (slot ^ hash) & TAG == 0 && keys.iter().zip(words).all(|(keys, words)| keys[group] == words[row]) {
                break group;
            }
            at = (at + 1) & (count - 1);
        };
    }
}

/// A table of `count` slots that has the `used` ones.
fn spread(used: impl Iterator<Item = u64>, count: usize) -> Vec<u64> {
    let mut slots = vec![0; count];
    for slot in used {
        let mut at = home(slot, count);
        while slots[at] != 0 {
            at = (at + 1) & (count - 1);
        }
        slots[at] = slot;
    }
    slots
}

/// Where the search for a hash starts. The tag is enough to tell, so a table grows without reading a key.
fn home(hash: u64, slots: usize) -> usize {
    (((hash >> 32) * slots as u64) >> 32) as usize
}

fn hashes(words: &Words) -> Vec<u64> {
    let mut hashes = vec![0; words[0].len()];
    for words in words {
        hashes.iter_mut().zip(words).for_each(|(hash, word)| *hash = mix(*hash ^ word));
    }
    hashes
}

/// Spreads every bit of `word` over the high ones.
pub(super) fn mix(word: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let word = word.wrapping_mul(GOLDEN_RATIO);
    (word ^ word >> 32).wrapping_mul(GOLDEN_RATIO)
}
