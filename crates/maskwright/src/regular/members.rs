//! Counts and lists the strings of an automaton. Lowering uses this to tell whether keys or unique
//! items can run out.

use super::char_set::LAST_CODE;
use super::dfa::Dfa;
use super::meter::{AutomatonMeter, TooLarge};
use super::table::StateId;
use crate::util::counts::Counts;

impl Dfa {
    /// How many members have a length within `length`, saturating at `cap`.
    ///
    /// It is also `cap` if the meter runs out. That takes lengths in the many thousands, with
    /// counts that neither reach `cap` nor repeat.
    pub(crate) fn count(&self, length: Counts, cap: u32, meter: &AutomatonMeter) -> u32 {
        StringCounter::new(self, cap, meter).count(length).unwrap_or(cap)
    }

    /// The members whose length is within `length`, sorted. `None` if there are more than `limit`,
    /// or if they are too long to list.
    pub(crate) fn members(
        &self,
        length: Counts,
        limit: usize,
        meter: &AutomatonMeter,
    ) -> Option<Vec<String>> {
        let counter = StringCounter::new(
            self,
            u32::try_from(limit.saturating_add(1)).unwrap_or(u32::MAX),
            meter,
        );
        let count = counter.count(length).ok().filter(|&count| count < counter.cap)?;
        counter.list(length.min, count).ok()
    }
}

/// The states that strings of one length lead to, sorted, each with how many strings do.
type Layer = Vec<(StateId, u32)>;

/// Counts strings one length at a time. Every number saturates at `cap`.
struct StringCounter<'a> {
    dfa: &'a Dfa,
    class_sizes: Vec<u32>,
    cap: u32,
    meter: &'a AutomatonMeter,
}

impl<'a> StringCounter<'a> {
    fn new(dfa: &'a Dfa, cap: u32, meter: &'a AutomatonMeter) -> Self {
        let mut class_sizes = vec![0; dfa.class_count()];
        for (codes, class) in dfa.runs(0..=LAST_CODE) {
            class_sizes[class.index()] += codes.end() - codes.start() + 1;
        }
        Self { dfa, class_sizes, cap, meter }
    }

    fn first_layer(&self) -> Layer {
        self.dfa.start().map(|start| (start, 1)).into_iter().collect()
    }

    fn next_layer(&self, layer: &Layer) -> Result<Layer, TooLarge> {
        // An estimate of the work for a layer besides its rows.
        const STEPS_PER_LAYER: usize = 8;
        self.meter.spend(layer.len() * self.class_sizes.len() + STEPS_PER_LAYER)?;
        let mut next = Layer::new();
        for &(state, ways) in layer {
            next.extend(self.dfa.table.edges(state).map(|(class, target)| {
                (target, ways.saturating_mul(self.class_sizes[class.index()]).min(self.cap))
            }));
        }
        next.sort_unstable();
        next.dedup_by(|(state, ways), (kept, total)| {
            if state == kept {
                *total = total.saturating_add(*ways).min(self.cap);
            }
            state == kept
        });
        Ok(next)
    }

    fn accepted(&self, layer: &Layer) -> u64 {
        let ends = layer.iter().filter(|(state, _)| self.dfa.is_accepting(*state));
        ends.map(|&(_, ways)| u64::from(ways)).sum()
    }

    fn count(&self, length: Counts) -> Result<u32, TooLarge> {
        self.meter.spend(self.dfa.run_count())?;
        if length.is_empty() {
            return Ok(0);
        }
        let mut layer = self.first_layer();
        let lengths = if length.is_bounded() {
            self.advance(&mut layer, length.min.into(), None)?;
            u64::from(length.max - length.min) + 1
        } else {
            // Every member of a finite language is shorter than the number of states. An infinite
            // language has infinitely many beyond any length. So there is no need to skip further
            // than that.
            let skipped = u64::from(length.min).min(self.dfa.state_count() as u64);
            self.advance(&mut layer, skipped, None)?;
            u64::MAX
        };
        let total = self.advance(&mut layer, lengths, Some(self.cap.into()))?;
        Ok(total.min(self.cap.into()) as u32)
    }

    /// Moves `layer` on by `steps` lengths, or until `enough` members have been passed, and returns
    /// how many were. Once a layer recurs, which Brent's cycle detection finds, whole periods are
    /// skipped.
    fn advance(&self, layer: &mut Layer, steps: u64, enough: Option<u64>) -> Result<u64, TooLarge> {
        let (mut taken, mut total) = (0, 0u64);
        let (mut earlier, mut taken_then, mut total_then) = (layer.clone(), taken, total);
        while taken < steps && enough.is_none_or(|enough| total < enough) {
            total = total.saturating_add(self.accepted(layer));
            *layer = self.next_layer(layer)?;
            taken += 1;
            if *layer == earlier {
                let period = taken - taken_then;
                let periods = (steps - taken) / period;
                total = total.saturating_add((total - total_then).saturating_mul(periods));
                taken += period * periods;
            } else if taken.is_power_of_two() {
                (earlier, taken_then, total_then) = (layer.clone(), taken, total);
            }
        }
        Ok(total)
    }

    /// The `count` shortest members of at least `min` characters. `count` must take in all the
    /// members of the last length.
    fn list(&self, min: u32, count: u32) -> Result<Vec<String>, TooLarge> {
        let min = min as usize;
        let layers = self.useful_layers(min, count)?;
        let mut members = Vec::new();
        let mut text = Vec::new();
        let mut pending = Vec::from_iter(self.dfa.start().map(|start| (start, 0, None)));
        while let Some((state, length, last)) = pending.pop() {
            text.truncate(usize::saturating_sub(length, 1));
            text.extend(last);
            self.meter.spend(self.dfa.run_count())?;
            if length >= min && self.dfa.is_accepting(state) {
                self.meter.spend(length)?;
                members.push(String::from_iter::<&[char]>(&text));
            }
            for (codes, class) in self.dfa.runs(0..=LAST_CODE) {
                let Some(target) = self.dfa.next(state, class) else { continue };
                if layers.get(length + 1).is_some_and(|next| holds(next, target)) {
                    self.meter.spend(codes.size_hint().0)?;
                    pending.extend(codes.map(|code| (target, length + 1, char::from_u32(code))));
                }
            }
        }
        members.sort_unstable();
        Ok(members)
    }

    /// A layer for each length, keeping only the states that those members pass through.
    fn useful_layers(&self, min: usize, count: u32) -> Result<Vec<Layer>, TooLarge> {
        let (mut layers, mut layer, mut found) = (Vec::new(), self.first_layer(), 0);
        while found < u64::from(count) {
            if layers.len() >= min {
                found += self.accepted(&layer);
            }
            let next = self.next_layer(&layer)?;
            layers.push(std::mem::replace(&mut layer, next));
        }
        let mut next = &Layer::new();
        for (length, layer) in layers.iter_mut().enumerate().rev() {
            layer.retain(|&(state, _)| {
                (length >= min && self.dfa.is_accepting(state))
                    || self.dfa.table.edges(state).any(|(_, target)| holds(next, target))
            });
            next = layer;
        }
        Ok(layers)
    }
}

fn holds(layer: &Layer, state: StateId) -> bool {
    layer.binary_search_by_key(&state, |entry| entry.0).is_ok()
}
