//! The subset construction, extended to look-around.
//!
//! A *thread* is an NFA state with *obligations*. A set of threads stands for the texts that some
//! thread accepts. A thread that passes an assertion takes on an obligation: that another set
//! accept the rest of the text or, if negated, that it not. That set then reads each character
//! along with the thread.
//!
//! In `^(?!ab)\w+`, the first thread is obliged not to match `ab`. After `a`, it is obliged not to
//! match `b`. After `ac` the obligation is met, and is dropped.
//!
//! - For a look-ahead, the obligation's set is the body, started at this position.
//! - For a look-behind, a *monitor* set has been searching for the body since the text began. The
//!   obligation's set holds the monitor's threads that end here, which may have obligations of
//!   their own.
//!
//! A state of the result is the main set together with the monitors.
//!
//! Invariant: sets of threads and of obligations are sorted and interned, so equal sets have equal
//! ids.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::char_classes::{CharClasses, ClassId};
use super::interner::Interner;
use super::meter::{AutomatonMeter, TooLarge};
use super::nfa::{Action, Nfa, NfaState};
use super::pattern::{Assertion, LookId};
use super::regex::Direction;
use super::table::Table;
use crate::util::id::id;

id! {
    /// A sorted set of threads, none of which can move without reading.
    SetId
}

id! {
    /// A sorted set of obligations.
    ObligationsId
}

const NOTHING: SetId = SetId::new(0);
const EVERYTHING: SetId = SetId::new(1);
const NO_OBLIGATIONS: ObligationsId = ObligationsId::new(0);

/// The state of a thread that has matched. It reads any text, and only its obligations still count.
const MATCHED: NfaState = NfaState::MAX;

/// The work of hashing and storing a set, besides its threads. An estimate; check it with the
/// `limits` example.
const STEPS_PER_SET: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Thread {
    state: NfaState,
    /// It has passed `$`, so it can read no more.
    at_end: bool,
    obligations: ObligationsId,
}

impl Thread {
    fn new(state: NfaState) -> Self {
        Self { state, at_end: false, obligations: NO_OBLIGATIONS }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Obligation {
    set: SetId,
    negated: bool,
}

pub(super) fn determinize(
    char_classes: CharClasses,
    nfa: &Nfa,
    meter: &AutomatonMeter,
) -> Result<Table, TooLarge> {
    let mut sets = Sets::new(nfa, meter);
    let mut monitor_lists = Interner::new();
    for look in nfa.look_behinds() {
        let monitor = sets.open(nfa.start_of(look))?;
        sets.monitors.push((look, monitor));
    }
    let start = (sets.open(nfa.start())?, monitor_lists.intern(&sets.monitors));
    sets.at_start = false;
    sets.memo.clear();

    Table::explore(char_classes, start, meter, |(main, monitors), row| {
        let monitors = Rc::clone(&monitor_lists.slices()[monitors]);
        for (class, cell) in (0..).map(ClassId::new).zip(row) {
            sets.step_monitors(&monitors, class)?;
            *cell = match sets.step(main, class)? {
                NOTHING => None,
                next => Some((next, monitor_lists.intern(&sets.monitors))),
            };
        }
        Ok(sets.accepts_now[main.index()])
    })
}

struct Sets<'a> {
    nfa: &'a Nfa,
    meter: &'a AutomatonMeter,
    sets: Interner<Thread>,
    /// By set: whether the text may end here.
    accepts_now: Vec<bool>,
    obligation_sets: Interner<Obligation>,
    /// Whether threads are moving to the start of the text, where `^` holds.
    at_start: bool,
    monitors: Vec<(LookId, SetId)>,
    memo: Memo,
    /// The threads still to follow, and those whose empty moves are done. Closures nest, so these
    /// are stacks: an inner closure works above the outer one's part.
    pending: Vec<Thread>,
    closed: Vec<Thread>,
    /// By state and `at_end`, the last closure in which a thread with no obligations visited it.
    visits: Vec<u32>,
    closure_count: u32,
}

/// Results that hold as long as `at_start` and the monitors stay the same.
#[derive(Default)]
struct Memo {
    closures: HashMap<Box<[Thread]>, SetId>,
    obligation_steps: HashMap<(SetId, ClassId), SetId>,
}

impl Memo {
    fn clear(&mut self) {
        self.closures.clear();
        self.obligation_steps.clear();
    }
}

impl<'a> Sets<'a> {
    fn new(nfa: &'a Nfa, meter: &'a AutomatonMeter) -> Self {
        let mut sets = Interner::new();
        sets.intern(&[Thread::new(MATCHED)]);
        Self {
            nfa,
            meter,
            sets,
            accepts_now: vec![false, true],
            obligation_sets: Interner::new(),
            at_start: true,
            monitors: Vec::new(),
            memo: Memo::default(),
            pending: Vec::new(),
            closed: Vec::new(),
            visits: vec![0; 2 * nfa.state_count()],
            closure_count: 0,
        }
    }

    /// Moves the monitors over a character. Inner ones come first, since outer ones depend on them.
    fn step_monitors(&mut self, from: &[(LookId, SetId)], class: ClassId) -> Result<(), TooLarge> {
        if !from.is_empty() {
            self.memo.clear();
        }
        for (index, &(look, monitor)) in from.iter().enumerate() {
            self.monitors[index] = (look, self.step(monitor, class)?);
        }
        Ok(())
    }

    /// What is left of `set` after a character of `class`.
    fn step(&mut self, set: SetId, class: ClassId) -> Result<SetId, TooLarge> {
        let threads = Rc::clone(&self.sets.slices()[set.index()]);
        self.meter.spend(threads.len())?;
        let base = self.pending.len();
        for thread in threads.iter().filter(|thread| !thread.at_end) {
            let state = match thread.state {
                MATCHED => Some(MATCHED),
                state => self.nfa.read(state, class),
            };
            if let Some(state) = state
                && let Some(obligations) = self.step_obligations(thread.obligations, class)?
            {
                self.pending.push(Thread { state, at_end: false, obligations });
            }
        }
        self.close(base)
    }

    /// Moves obligations over a character. `None` if one of them can no longer be met.
    fn step_obligations(
        &mut self,
        id: ObligationsId,
        class: ClassId,
    ) -> Result<Option<ObligationsId>, TooLarge> {
        if id == NO_OBLIGATIONS {
            return Ok(Some(NO_OBLIGATIONS));
        }
        let mut obligations = self.obligations(id).to_vec();
        for obligation in &mut obligations {
            let key = (obligation.set, class);
            obligation.set = match self.memo.obligation_steps.get(&key) {
                Some(&set) => set,
                None => self.step(obligation.set, class)?,
            };
            self.memo.obligation_steps.insert(key, obligation.set);
        }
        self.intern_obligations(obligations)
    }

    /// The set of one thread that starts in `state`.
    fn open(&mut self, state: NfaState) -> Result<SetId, TooLarge> {
        self.pending.push(Thread::new(state));
        self.close(self.pending.len() - 1)
    }

    /// The epsilon closure of the pending threads from `base` on.
    fn close(&mut self, base: usize) -> Result<SetId, TooLarge> {
        if self.pending.len() == base {
            return Ok(NOTHING);
        }
        if let Some(&set) = self.memo.closures.get(&self.pending[base..]) {
            self.pending.truncate(base);
            return Ok(set);
        }
        let seeds = self.pending[base..].into();
        let first_closed = self.closed.len();
        // An inner closure visits another body's states, so it cannot overwrite this one's marks.
        self.closure_count += 1;
        let mark = self.closure_count;
        let mut visited_with_obligations = HashSet::default();
        while self.pending.len() > base
            && let Some(thread) = self.pending.pop()
        {
            self.meter.spend(1)?;
            let is_new = if thread.obligations == NO_OBLIGATIONS && thread.state != MATCHED {
                let index = 2 * thread.state.as_usize() + usize::from(thread.at_end);
                std::mem::replace(&mut self.visits[index], mark) != mark
            } else {
                thread.state == MATCHED || visited_with_obligations.insert(thread)
            };
            if is_new {
                self.follow(thread)?;
            }
        }
        let set = self.intern_closed(first_closed)?;
        self.memo.closures.insert(seeds, set);
        Ok(set)
    }

    fn follow(&mut self, thread: Thread) -> Result<(), TooLarge> {
        let to = |state| Thread { state, ..thread };
        let action =
            if thread.state == MATCHED { Action::Match } else { self.nfa.action(thread.state) };
        match action {
            Action::Read if thread.at_end => {}
            Action::Read | Action::MatchBehind => self.closed.push(thread),
            Action::Match => self.closed.push(to(MATCHED)),
            Action::Skip(next) => self.pending.push(to(next)),
            Action::Fork(nexts) => self.pending.extend(nexts.iter().copied().map(to)),
            Action::ForkInTwo(nexts) => self.pending.extend(nexts.map(to)),
            Action::AtStart(next) => self.pending.extend(self.at_start.then(|| to(next))),
            Action::AtEnd(next) => self.pending.push(Thread { at_end: true, ..to(next) }),
            Action::Assert(Assertion { look, negated }, next) => {
                let obligation = Obligation { set: self.look_around(look)?, negated };
                let obligations = self.intern_obligations(
                    [self.obligations(thread.obligations), &[obligation]].concat(),
                )?;
                self.pending
                    .extend(obligations.map(|obligations| Thread { obligations, ..to(next) }));
            }
        }
        Ok(())
    }

    /// The texts that, coming next, make the look-around's body match here.
    fn look_around(&mut self, look: LookId) -> Result<SetId, TooLarge> {
        if self.nfa.direction(look) == Direction::Ahead {
            return self.open(self.nfa.start_of(look));
        }
        let (_, monitor) = self.monitors[self.monitors.partition_point(|entry| entry.0 < look)];
        let threads = &self.sets.slices()[monitor.index()];
        self.meter.spend(threads.len())?;
        let ended =
            threads.iter().filter(|t| matches!(self.nfa.action(t.state), Action::MatchBehind));
        let first = self.closed.len();
        self.closed.extend(ended.map(|&thread| Thread { state: MATCHED, ..thread }));
        self.intern_closed(first)
    }

    /// Drops the obligations that are met whatever follows. `None` if one fails whatever follows.
    fn intern_obligations(
        &mut self,
        mut obligations: Vec<Obligation>,
    ) -> Result<Option<ObligationsId>, TooLarge> {
        self.meter.spend(obligations.len() + STEPS_PER_SET)?;
        if obligations.iter().any(|obligation| {
            obligation.set == if obligation.negated { EVERYTHING } else { NOTHING }
        }) {
            return Ok(None);
        }
        obligations.retain(|obligation| !matches!(obligation.set, NOTHING | EVERYTHING));
        obligations.sort_unstable();
        obligations.dedup();
        Ok(Some(ObligationsId::new(self.obligation_sets.intern(&obligations))))
    }

    /// Makes a set of the closed threads from `first` on, and pops them.
    fn intern_closed(&mut self, first: usize) -> Result<SetId, TooLarge> {
        self.meter.spend(STEPS_PER_SET)?;
        self.closed[first..].sort_unstable();
        let set = if self.closed[first..].contains(&Thread::new(MATCHED)) {
            EVERYTHING
        } else {
            self.drop_redundant(first)?;
            SetId::new(self.sets.intern(&self.closed[first..]))
        };
        if set.index() == self.accepts_now.len() {
            let accepts = self.closed[first..].iter().any(|thread| self.may_end(thread));
            self.accepts_now.push(accepts);
        }
        self.closed.truncate(first);
        Ok(set)
    }

    /// Drops each thread that an earlier one subsumes. That one is in the same state, or an earlier
    /// copy of it, and has a subset of its obligations.
    fn drop_redundant(&mut self, first: usize) -> Result<(), TooLarge> {
        let mut kept = first;
        for index in first..self.closed.len() {
            let thread = self.closed[index];
            let obligations = self.obligations(thread.obligations);
            let last_copy = self.nfa.last_copy(thread.state);
            let peers = self.closed[first..kept].iter().rev();
            let mut is_redundant = false;
            for peer in peers.take_while(|peer| self.nfa.last_copy(peer.state) == last_copy) {
                let asked = self.obligations(peer.obligations);
                self.meter.spend(1 + asked.len())?;
                is_redundant |=
                    asked.iter().all(|obligation| obligations.binary_search(obligation).is_ok());
            }
            if !is_redundant {
                self.closed[kept] = thread;
                kept += 1;
            }
        }
        self.closed.truncate(kept);
        Ok(())
    }

    fn may_end(&self, thread: &Thread) -> bool {
        let is_met = |obligation: &Obligation| {
            self.accepts_now[obligation.set.index()] != obligation.negated
        };
        thread.state == MATCHED && self.obligations(thread.obligations).iter().all(is_met)
    }

    fn obligations(&self, id: ObligationsId) -> &[Obligation] {
        &self.obligation_sets.slices()[id.index()]
    }
}
