//! How many tokens it takes to write each part of an automaton.
//!
//! Fixed texts are counted in the vocabulary's tokens, and all else in bytes, each of which has
//! a token. The sum is therefore never more than the bytes of the shortest text.

use super::{Automaton, Node, NodeId, ObjectId, Progress, SlotId, WORDS};
use crate::lexeme::{BoundedString, Decoder, LiteralCosts};
use crate::number::{MAX_NUMBER_BYTES, NumberPrefix};
use crate::util::cost::{ByOutlook, Cost, Outlook};
use crate::util::fuel::Fuel;

const PUNCTUATION: Cost = Cost::ONE;

#[derive(Debug)]
pub(crate) struct Costs {
    /// Of each of [`WORDS`] after so many bytes.
    pub(crate) words: [[Cost; 5]; 3],
    /// By node.
    pub(crate) literals: Vec<LiteralCosts>,
    /// By object. These count the colon too.
    pub(crate) names: Vec<LiteralCosts>,
    pairs: Pairs,
    /// By node, its cheapest value.
    nodes: ByOutlook<Vec<Cost>>,
    /// No open container, or scalar, has more than this to go by itself.
    pub(crate) worst_frame: Cost,
    /// Whether any container's cheapest ending needs a key or item that differs from others.
    pub(crate) has_hopes: bool,
    /// What it took to work all this out.
    pub(crate) moves: usize,
}

/// Of the punctuation around a key, which most vocabularies write in one token.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pairs {
    brace_quote: Cost,
    comma_quote: Cost,
    pub(crate) quote_colon: Cost,
}

/// An automaton's costs under one outlook.
#[derive(Clone, Copy)]
pub(crate) struct Prices<'p> {
    pub(crate) automaton: &'p Automaton,
    names: &'p [LiteralCosts],
    nodes: &'p [Cost],
    pub(crate) pairs: Pairs,
    pub(crate) outlook: Outlook,
}

impl Automaton {
    /// `tile` is to fill in the cost of each suffix of a text. `None` if the work is too much.
    pub(crate) fn costs(
        &self,
        tile: &impl Fn(&[u8], &mut [Cost]),
        max_moves: usize,
    ) -> Option<&Costs> {
        let mut fuel = Fuel(max_moves);
        self.costs
            .get_or_init(|| Some(Costs::new(self, tile, &mut fuel)).filter(|_| fuel.0 > 0))
            .as_ref()
    }

    pub(crate) fn known_costs(&self) -> Option<&Costs> {
        self.costs.get()?.as_ref()
    }
}

impl Costs {
    fn new(automaton: &Automaton, tile: &impl Fn(&[u8], &mut [Cost]), fuel: &mut Fuel) -> Self {
        let fuel_before = fuel.0;
        let mut words = [[Cost::NEVER; 5]; 3];
        WORDS.iter().zip(&mut words).for_each(|(word, costs)| tile(word, &mut costs[..word.len()]));
        let literals: Vec<_> =
            automaton.nodes.iter().map(|node| node.literals.costs(tile)).collect();
        let with_colon = |name: &[u8], costs: &mut [Cost]| {
            let mut longer = vec![Cost::NEVER; name.len() + 1];
            tile(&[name, b":"].concat(), &mut longer);
            costs.copy_from_slice(&longer[..name.len()]);
        };
        let names: Vec<_> =
            automaton.objects.iter().map(|object| object.names.costs(with_colon)).collect();
        let [brace_quote, comma_quote, quote_colon] = [b"{\"", b",\"", b"\":"].map(|pair| {
            let mut costs = [Cost::NEVER; 2];
            tile(pair, &mut costs);
            costs[0]
        });
        let pairs = Pairs { brace_quote, comma_quote, quote_colon };
        let scalars = |(node, literals)| cheapest_scalar(automaton, node, &words, literals, true);
        let scalars: Vec<_> = automaton.nodes.iter().zip(&literals).map(scalars).collect();
        let nodes = ByOutlook::new(|outlook| {
            let (mut nodes, mut is_settled) = (scalars.clone(), false);
            while !std::mem::replace(&mut is_settled, true) && fuel.burn(nodes.len()) {
                for (index, node) in automaton.nodes.iter().enumerate().rev() {
                    let cost = Prices { automaton, names: &names, pairs, nodes: &nodes, outlook }
                        .cheapest_container(node, fuel);
                    is_settled &= cost >= nodes[index];
                    nodes[index] = nodes[index].min(cost);
                }
            }
            nodes
        });
        let arrays = automaton.arrays.iter().map(|array| array.plan());
        let has_hopes = arrays.clone().any(|plan| {
            plan.repeats || plan.unique && (plan.length.min > 1 || !plan.tallies.is_empty())
        }) || automaton
            .objects
            .iter()
            .any(|object| !object.regions.is_empty() && object.keys.may_need_unlisted());
        let prices = Prices {
            automaton,
            names: &names,
            pairs,
            nodes: &nodes[Outlook::Hopeful],
            outlook: Outlook::Hopeful,
        };
        let worst_frame = prices.worst_frame();
        Self {
            words,
            literals,
            names,
            pairs,
            nodes,
            worst_frame,
            has_hopes,
            moves: fuel_before - fuel.0,
        }
    }

    /// Takes a hopeful cost to a bound on the real one: each token hoped for may turn out to be
    /// the dearest value.
    pub(crate) fn markup(&self) -> u32 {
        if self.has_hopes { self.worst_frame.0 } else { 1 }
    }

    pub(crate) fn prices<'p>(&'p self, automaton: &'p Automaton, outlook: Outlook) -> Prices<'p> {
        Prices {
            automaton,
            names: &self.names,
            pairs: self.pairs,
            nodes: &self.nodes[outlook],
            outlook,
        }
    }

    /// The node's cheapest value that is not a string.
    pub(crate) fn without_strings(&self, prices: Prices<'_>, id: NodeId, fuel: &mut Fuel) -> Cost {
        let node = prices.automaton.node(id);
        cheapest_scalar(prices.automaton, node, &self.words, &self.literals[id.index()], false)
            .min(prices.cheapest_container(node, fuel))
    }
}

fn cheapest_scalar(
    automaton: &Automaton,
    node: &Node,
    words: &[[Cost; 5]; 3],
    literals: &LiteralCosts,
    with_strings: bool,
) -> Cost {
    let words = WORDS
        .iter()
        .zip(words)
        .filter(|(word, _)| node.first.contains(word[0]))
        .map(|(_, costs)| costs[0]);
    let numbers = node.numbers.iter().map(|numbers| numbers.bytes_to_go(NumberPrefix::default()));
    let literals = node
        .literals
        .all()
        .indexes()
        .map(|index| PUNCTUATION + node.literals.cost(literals, index, 0));
    let strings = literals
        .chain(node.strings.iter().map(|&id| unquoted(automaton.string(id)) + PUNCTUATION * 2));
    Cost::least(words.chain(numbers).chain(strings.filter(|_| with_strings)))
}

fn unquoted(string: &BoundedString) -> Cost {
    string.bytes_to_go(string.start, Decoder::Ready, 0)
}

impl Prices<'_> {
    #[inline]
    pub(crate) fn node(&self, id: NodeId) -> Cost {
        self.nodes[id.index()]
    }

    /// A comma, a key, a colon and a value.
    pub(crate) fn member(&self, id: ObjectId, slot: SlotId, value: NodeId) -> Cost {
        let object = self.automaton.object(id);
        let key = if slot.index() < object.names.len() {
            object.names.cost(&self.names[id.index()], slot.index(), 0)
        } else {
            let languages = object.regions.iter().filter(|(region, _)| *region == slot);
            let names = languages.map(|&(_, string)| unquoted(self.automaton.string(string)));
            self.outlook.hope(Cost::least(names) + self.pairs.quote_colon)
        };
        self.pairs.comma_quote + key + self.node(value)
    }

    /// What is left of members once the comma before the first has been written, or if it has none.
    pub(crate) fn past_comma(&self, members: Cost) -> Cost {
        members.less(self.pairs.comma_quote) + PUNCTUATION
    }

    /// What is left of an object after the value of its `size`th key, the closing brace included.
    pub(crate) fn rest_of_object(
        &self,
        id: ObjectId,
        progress: Progress<'_>,
        size: u32,
        fuel: &mut Fuel,
    ) -> Cost {
        let keys = &self.automaton.object(id).keys;
        keys.cheapest_members(progress, size, &|slot, value| self.member(id, slot, value), fuel)
            + PUNCTUATION
    }

    /// The same for an array.
    pub(crate) fn rest_of_array(
        &self,
        array: &super::Array,
        length: u32,
        tallies: super::TallyState,
        fuel: &mut Fuel,
    ) -> Cost {
        let item = |position: u32, node| {
            let cost = self.node(node) + if position == 0 { Cost::ZERO } else { PUNCTUATION };
            if array.plan().unique && position > 0 { self.outlook.hope(cost) } else { cost }
        };
        array.cheapest_items(length, tallies, item, fuel) + PUNCTUATION
    }

    /// What is left of an object that has just opened.
    pub(crate) fn whole_object(&self, id: ObjectId, fuel: &mut Fuel) -> Cost {
        let start = Progress(self.automaton.object(id).keys.start());
        if start.can_close() {
            PUNCTUATION
        } else {
            self.past_comma(self.rest_of_object(id, start, 0, fuel))
        }
    }

    fn cheapest_container(&self, node: &Node, fuel: &mut Fuel) -> Cost {
        let arrays = Cost::least(node.arrays.iter().map(|&id| {
            let array = self.automaton.array(id);
            let cost = self.rest_of_array(array, 0, super::Array::START, fuel);
            if array.plan().repeats { self.outlook.hope(cost) } else { cost }
        }));
        let objects =
            Cost::least(node.objects.iter().map(|&id| match self.whole_object(id, fuel) {
                PUNCTUATION => PUNCTUATION * 2,
                from_quote => self.pairs.brace_quote + from_quote.less(PUNCTUATION),
            }));
        objects.min(PUNCTUATION + arrays)
    }

    fn worst_frame(&self) -> Cost {
        let Automaton { nodes, strings, arrays, objects, .. } = self.automaton;
        let literals = nodes
            .iter()
            .map(|node| &node.literals)
            .chain(objects.iter().map(|object| &object.names));
        let texts =
            literals.flat_map(|literals| literals.iter()).map(|text| Cost(text.len() as u32));
        let scalar = Cost::most(texts.chain(strings.iter().map(BoundedString::worst_bytes_to_go)))
            .max(Cost(MAX_NUMBER_BYTES));
        let arrays =
            arrays.iter().map(|array| array.dearest_items(|node| self.node(node) + PUNCTUATION));
        let objects = objects.iter().enumerate().map(|(id, object)| {
            object.keys.dearest_members(&|slot, value| self.member(ObjectId::new(id), slot, value))
        });
        arrays
            .chain(objects)
            .chain([scalar, Cost::most(self.nodes.iter().copied())])
            .max()
            .unwrap_or(scalar)
            + PUNCTUATION * 4
    }
}
