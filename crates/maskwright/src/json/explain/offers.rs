//! Reads off an automaton the keys and values that it offers.
//!
//! The automaton is a graph that may have cycles and shared nodes, and the result is a tree. So a
//! node that was shown already becomes a reference to its path, and depth and size are bounded.

use foldhash::{HashMap, HashSet};

use super::strings::StringNames;
use crate::explanation::{Member, Offer, OfferKind, Slot};
use crate::json::automaton::{Array, Automaton, Node, NodeId, Object, Progress, StringId};
use crate::lexeme::unspell;
use crate::number::NumberSet;
use crate::util::counts::Counts;
use crate::util::print::{self, clip, quoted};

/// A tree that does not fit is made again with the next of these depths, so that what is left out
/// is the deepest levels and not the last keys.
const DEPTHS: [usize; 6] = [24, 8, 5, 3, 2, 1];
/// Of each kind, for one value.
const MAX_ALTERNATIVES: usize = 100;
/// A node with up to so many offers in its tree is shown again, which reads better than a path.
const MAX_REPEATED_SIZE: usize = 4;

/// The offers of the root, and whether any were left out. Each offer takes one from `room`.
pub(super) fn offers(
    automaton: &Automaton,
    names: &StringNames<'_>,
    room: &mut usize,
) -> (Vec<Offer>, bool) {
    let mut tree = Tree {
        automaton,
        names,
        texts: HashMap::default(),
        paths: HashMap::default(),
        room: 0,
        is_truncated: false,
    };
    let mut offers = Vec::new();
    for depth in DEPTHS {
        (tree.paths, tree.room, tree.is_truncated) = (HashMap::default(), *room, false);
        offers = tree.node(automaton.root, "$", depth);
        if tree.room > 0 {
            break;
        }
    }
    *room = tree.room;
    (offers, tree.is_truncated)
}

struct Tree<'a> {
    automaton: &'a Automaton,
    names: &'a StringNames<'a>,
    /// What `names` has said, by noun and set.
    texts: HashMap<(&'static str, StringId), String>,
    /// The nodes that have been shown or are being shown.
    paths: HashMap<NodeId, String>,
    room: usize,
    is_truncated: bool,
}

impl Tree<'_> {
    /// `depth` is how many levels of members may still be shown.
    fn node(&mut self, id: NodeId, path: &str, depth: usize) -> Vec<Offer> {
        let (automaton, node) = (self.automaton, self.automaton.node(id));
        if self.is_any(id) {
            return vec![self.offer(OfferKind::Any, "any value".into())];
        } else if let Some(earlier) = self.paths.get(&id) {
            return vec![self.offer(OfferKind::Repeated, format!("the same as {earlier}"))];
        }
        let room_before = self.room;
        self.paths.insert(id, path.into());
        let mut offers = Vec::new();
        let (ranges, values) = node.numbers.as_ref().map(|it| it.set().parts()).unwrap_or_default();
        self.add(&mut offers, Vec::from_iter(node.words()), |_, word| {
            Offer::new(OfferKind::Literal, word)
        });
        self.add(&mut offers, values, |_, it| Offer::new(OfferKind::Literal, it.to_string()));
        self.add(&mut offers, ranges, |_, it| Offer::new(OfferKind::Number, print::line(it)));
        self.add(&mut offers, Vec::from_iter(node.literals.iter()), |_, literal| {
            Offer::new(OfferKind::Literal, quoted(&unspell(literal)))
        });
        self.add(&mut offers, &node.strings, |tree, &id| {
            Offer::new(OfferKind::String, tree.strings("string", id))
        });
        self.add(&mut offers, &node.arrays, |tree, &id| {
            tree.array(automaton.array(id), path, depth)
        });
        self.add(&mut offers, &node.objects, |tree, &id| {
            tree.object(automaton.object(id), path, depth)
        });
        let is_small = room_before - self.room <= MAX_REPEATED_SIZE;
        if is_small || depth == 0 || node.arrays.is_empty() && node.objects.is_empty() {
            self.paths.remove(&id);
        }
        offers
    }

    fn offer(&mut self, kind: OfferKind, text: String) -> Offer {
        self.room = self.room.saturating_sub(1);
        Offer::new(kind, text)
    }

    /// Adds an offer for each item that there is room for, unless an equal one is there.
    fn add<T>(
        &mut self,
        offers: &mut Vec<Offer>,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut offer: impl FnMut(&mut Self, T) -> Offer,
    ) {
        let items = items.into_iter();
        let count = items.len();
        for (index, item) in items.enumerate() {
            if index == MAX_ALTERNATIVES || self.room == 0 && index > 0 {
                self.is_truncated = true;
                return offers
                    .push(Offer::new(OfferKind::Omitted, format!("{} more", count - index)));
            }
            self.room = self.room.saturating_sub(1);
            let offer = offer(self, item);
            if !offers.contains(&offer) {
                offers.push(offer);
            }
        }
    }

    fn strings(&mut self, noun: &'static str, id: StringId) -> String {
        let describe = || self.names.describe(noun, self.automaton.string(id));
        self.texts.entry((noun, id)).or_insert_with(describe).clone()
    }

    fn array(&mut self, array: &Array, path: &str, depth: usize) -> Offer {
        let (plan, mut members) = (array.plan(), Vec::new());
        for (index, choices) in plan.items.iter().enumerate().take(plan.length.max as usize) {
            let (slot, path) = match index + 1 == plan.items.len() {
                true => (Slot::OtherItems, format!("{path}[*]")),
                false => (Slot::Item(index), format!("{path}[{index}]")),
            };
            let nodes = self.usable(choices.iter().map(|choice| choice.node));
            let is_required = slot != Slot::OtherItems && index < plan.length.min as usize;
            if nodes.is_empty()
                || !self.member(&mut members, slot, is_required, &nodes, &path, depth)
            {
                break;
            }
        }
        let counted = plan.tallies.iter().filter_map(|count| count.in_words("item"));
        let facts = (plan.length.in_words("item").into_iter())
            .chain(plan.unique.then(|| "all different".into()))
            .chain(plan.repeats.then(|| "not all different".into()))
            .chain(
                counted.map(|count| format!("{count} that a `contains` or a negation asks for")),
            );
        let text =
            if members.is_empty() { "empty array".into() } else { with_facts("array", facts) };
        Offer { members, ..Offer::new(OfferKind::Array, text) }
    }

    fn object(&mut self, object: &Object, path: &str, depth: usize) -> Offer {
        let (keys, names, mut members) =
            (&object.keys, Vec::from_iter(object.names.iter()), Vec::new());
        for &id in keys.order.iter().filter(|_| keys.size.max > 0) {
            let (slot, path) = match names.get(id.index()).map(|name| unspell(name)) {
                Some(name) => {
                    let (start, is_whole) = clip(&name);
                    let key = format!("{start}{}", if is_whole { "" } else { "…" });
                    (Slot::Key(key), format!("{path}.{}", print::escaped(&name)))
                }
                None => {
                    let regions = object.regions.iter().filter(|region| region.0 == id);
                    let mut texts = Vec::from_iter(regions.map(|it| self.strings("key", it.1)));
                    texts.dedup();
                    (Slot::OtherKeys(print::line(texts.join(" or "))), format!("{path}.*"))
                }
            };
            let nodes = self.usable(keys.choices(id).map(|choice| choice.node));
            if !self.member(&mut members, slot, keys.is_required(id), &nodes, &path, depth) {
                break;
            }
        }
        let has_conditions = !keys.unmet(Progress(keys.start())).is_empty();
        let conditions =
            has_conditions.then(|| "with conditions that tie its keys together".into());
        let facts = keys.size.in_words("key").into_iter().chain(conditions);
        let text =
            if members.is_empty() { "empty object".into() } else { with_facts("object", facts) };
        Offer { members, ..Offer::new(OfferKind::Object, text) }
    }

    fn usable(&self, nodes: impl Iterator<Item = NodeId>) -> Vec<NodeId> {
        let mut seen = HashSet::default();
        nodes.filter(|&id| !self.automaton.node(id).first.is_empty() && seen.insert(id)).collect()
    }

    /// Adds a member whose values are those of `nodes`, and says whether there was room.
    fn member(
        &mut self,
        members: &mut Vec<Member>,
        slot: Slot,
        is_required: bool,
        nodes: &[NodeId],
        path: &str,
        depth: usize,
    ) -> bool {
        if depth == 0 || self.room == 0 {
            self.is_truncated = true;
            members.push(Member { slot: Slot::Omitted, is_required: false, offers: Vec::new() });
            return false;
        }
        let mut offers = Vec::new();
        for &node in nodes {
            if self.room == 0 {
                self.is_truncated = true;
                offers.push(Offer::new(OfferKind::Omitted, "more"));
                break;
            }
            let mut more = self.node(node, path, depth - 1);
            more.retain(|offer| !offers.contains(offer));
            offers.extend(more);
        }
        members.push(Member { slot, is_required, offers });
        true
    }

    /// Whether the node holds every value. Its items and members must then be such a node too.
    fn is_any(&self, id: NodeId) -> bool {
        let inner = |id| self.inner_if_unconstrained(self.automaton.node(id));
        inner(id).is_some_and(|next| next == id || inner(next) == Some(next))
    }

    /// The node of all its items and members, if it puts no other constraint on any type.
    fn inner_if_unconstrained(&self, node: &Node) -> Option<NodeId> {
        let is_any = |&id: &StringId| self.automaton.string(id).is_any();
        let (&[array], &[object]) = (&node.arrays[..], &node.objects[..]) else { return None };
        let (plan, object) = (self.automaton.array(array).plan(), self.automaton.object(object));
        let ([items], [(slot, keys)]) = (&plan.items[..], &object.regions[..]) else { return None };
        let item = items.first()?.node;
        let is_free = node.words().count() == 3
            && node.numbers.as_ref().is_some_and(|it| *it.set() == NumberSet::any())
            && node.strings.iter().any(is_any)
            && (plan.length == Counts::ANY
                && plan.tallies.is_empty()
                && !plan.unique
                && !plan.repeats)
            && (object.names.len() == 0 && object.keys.size == Counts::ANY && is_any(keys))
            && object.keys.choices(*slot).all(|choice| choice.node == item);
        is_free.then_some(item)
    }
}

fn with_facts(noun: &str, facts: impl Iterator<Item = String>) -> String {
    facts.fold(noun.into(), |text, fact| format!("{text}, {fact}"))
}
