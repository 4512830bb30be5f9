//! How many tokens it takes to write each part of an automaton. Only token budgets and endings need
//! these tables, so they are built on first use.
//!
//! Fixed texts, such as keys and `enum` members, are counted in the vocabulary's tokens. Free
//! strings and numbers are counted at one token a byte. A cost is therefore not the fewest tokens
//! possible, but it is never more than the bytes of the shortest text.
//!
//! Invariant: [`Estimate::Optimistic`] is never above [`Estimate::UpperBound`].

use super::punctuation::{Containers, Punctuation, tile_raw};
use super::{Array, ArrayId, Automaton, Node, NodeId, ObjectId, Progress, SlotId, WORDS};
use crate::json::spelling::{Action, Kind, SiteTable};
use crate::lexeme::{BoundedString, Decoder, LiteralCosts};
use crate::number::{MAX_NUMBER_BYTES, NumberPrefix};
use crate::util::cost::{ByEstimate, Cost, Estimate};
use crate::util::fuel::Fuel;

const PUNCTUATION: Cost = Cost::ONE;

#[derive(Debug)]
pub(crate) struct Costs {
    /// For each of [`WORDS`], the cost of the rest after so many bytes.
    pub(crate) words: [[Cost; 5]; 3],
    /// By node, the costs of its literals.
    pub(crate) literals: Vec<LiteralCosts>,
    /// By object, the costs of its listed keys, each with its colon.
    pub(crate) names: Vec<LiteralCosts>,
    containers: Containers,
    /// By node, the cost of its cheapest value.
    nodes: ByEstimate<Vec<Cost>>,
    /// An upper bound on the optimistic cost of finishing any one scalar or open container, without
    /// the containers around it.
    pub(crate) worst_frame: Cost,
    /// Whether an ending may need an unlisted key or an item that must differ from those written,
    /// or one that must repeat. Such an ending has only an optimistic cost.
    pub(crate) needs_distinct: bool,
    /// The fuel that it took to build these tables.
    pub(crate) moves: usize,
}

/// A view of an automaton's [`Costs`] under one [`Estimate`].
#[derive(Clone, Copy)]
pub(crate) struct Estimator<'p> {
    pub(crate) automaton: &'p Automaton,
    literals: &'p [LiteralCosts],
    names: &'p [LiteralCosts],
    nodes: &'p [Cost],
    containers: &'p Containers,
    pub(crate) estimate: Estimate,
}

impl Automaton {
    /// Builds the tables on the first call. `tile` fills in, for each suffix of a text, the fewest
    /// tokens that write it. `None` if the work takes more than `max_moves`.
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
        let containers = Containers::new(automaton, tile);
        let literals = automaton.nodes.iter().map(|node| match automaton.closing_quote(node) {
            Cost::ZERO => node.literals.costs(|text, costs| _ = tile_raw(tile, text, costs)),
            _ => node.literals.costs(tile),
        });
        let literals: Vec<_> = literals.collect();
        let names = automaton.objects.iter().enumerate().map(|(id, object)| {
            let punctuation = containers.object(ObjectId::new(id));
            object.names.costs(|name, costs| tile_key(tile, punctuation, name, costs))
        });
        let names: Vec<_> = names.collect();
        let scalars = |(node, literals): (&Node, _)| match node.site {
            None => cheapest_scalar(automaton, node, &words, literals),
            Some(_) => Cost::NEVER,
        };
        let scalars: Vec<_> = automaton.nodes.iter().zip(&literals).map(scalars).collect();
        // Nodes can be recursive, so their costs are lowered until none changes.
        let nodes = ByEstimate::new(|estimate| {
            let (mut nodes, mut is_stable) = (scalars.clone(), false);
            while !std::mem::replace(&mut is_stable, true) && fuel.burn(nodes.len()) {
                for (index, node) in automaton.nodes.iter().enumerate().rev() {
                    let (literals, names, containers) = (&literals, &names, &containers);
                    let estimator = Estimator {
                        automaton,
                        literals,
                        names,
                        containers,
                        nodes: &nodes,
                        estimate,
                    };
                    let cost = match automaton.site(node) {
                        None => estimator.cheapest_container(node, fuel),
                        Some(site) => estimator.cheapest_form(NodeId::new(index), site, fuel),
                    };
                    is_stable &= cost >= nodes[index];
                    nodes[index] = nodes[index].min(cost);
                }
            }
            nodes
        });
        debug_assert!(
            fuel.0 == 0
                || nodes[Estimate::Optimistic]
                    .iter()
                    .zip(&nodes[Estimate::UpperBound])
                    .all(|(low, high)| low <= high)
        );
        let arrays = automaton.arrays.iter().map(|array| array.plan());
        let needs_distinct = arrays.clone().any(|plan| {
            plan.repeats || plan.unique && (plan.length.min > 1 || !plan.tallies.is_empty())
        }) || automaton
            .objects
            .iter()
            .any(|object| !object.regions.is_empty() && object.keys.may_need_unlisted());
        let estimator = Estimator {
            automaton,
            literals: &literals,
            names: &names,
            containers: &containers,
            nodes: &nodes[Estimate::Optimistic],
            estimate: Estimate::Optimistic,
        };
        let worst_frame = estimator.worst_frame();
        Self {
            words,
            literals,
            names,
            containers,
            nodes,
            worst_frame,
            needs_distinct,
            moves: fuel_before - fuel.0,
        }
    }

    /// What an optimistic cost is multiplied by to bound the real one. It allows for each token of
    /// the estimate to turn into the most costly value there is.
    pub(crate) fn bound_factor(&self) -> u32 {
        if self.needs_distinct { self.worst_frame.0 } else { 1 }
    }

    pub(crate) fn estimator<'p>(
        &'p self,
        automaton: &'p Automaton,
        estimate: Estimate,
    ) -> Estimator<'p> {
        Estimator {
            automaton,
            literals: &self.literals,
            names: &self.names,
            containers: &self.containers,
            nodes: &self.nodes[estimate],
            estimate,
        }
    }
}

/// Like `tile`, for a listed key. It also counts the colon, or the key's second copy.
fn tile_key(
    tile: &impl Fn(&[u8], &mut [Cost]),
    punctuation: &Punctuation,
    name: &[u8],
    costs: &mut [Cost],
) {
    if !punctuation.is_spelled {
        let mut longer = vec![Cost::NEVER; name.len() + 1];
        tile(&[name, b":"].concat(), &mut longer);
        return costs.copy_from_slice(&longer[..name.len()]);
    }
    let length = tile_raw(tile, name, costs);
    if punctuation.repeats_key {
        costs.iter_mut().for_each(|cost| *cost = *cost + Cost(length));
    }
}

fn cheapest_scalar(
    automaton: &Automaton,
    node: &Node,
    words: &[[Cost; 5]; 3],
    literals: &LiteralCosts,
) -> Cost {
    let words = WORDS
        .iter()
        .zip(words)
        .filter(|(word, _)| node.first.contains(word[0]))
        .map(|(_, costs)| costs[0]);
    let strings = PUNCTUATION + cheapest_string(automaton, node, literals);
    Cost::least(words.chain([cheapest_number(node), strings]))
}

fn cheapest_number(node: &Node) -> Cost {
    Cost::least(node.numbers.iter().map(|numbers| numbers.bytes_to_go(NumberPrefix::default())))
}

/// After its opening quote.
fn cheapest_string(automaton: &Automaton, node: &Node, literals: &LiteralCosts) -> Cost {
    let literals =
        node.literals.all().indexes().map(|index| node.literals.cost(literals, index, 0));
    let open = node.strings.iter().map(|&id| unquoted(automaton.string(id)));
    Cost::least(literals.chain(open.map(|cost| cost + automaton.closing_quote(node))))
}

fn unquoted(string: &BoundedString) -> Cost {
    string.bytes_to_go(string.start, Decoder::Ready, 0)
}

impl Estimator<'_> {
    #[inline]
    pub(crate) fn node(&self, id: NodeId) -> Cost {
        self.nodes[id.index()]
    }

    #[inline]
    pub(crate) fn of_array(&self, id: ArrayId) -> &Punctuation {
        self.containers.array(id)
    }

    #[inline]
    pub(crate) fn of_object(&self, id: ObjectId) -> &Punctuation {
        self.containers.object(id)
    }

    /// The cost of a comma, a key, a colon and the cheapest value.
    pub(crate) fn member(&self, id: ObjectId, slot: SlotId, value: NodeId) -> Cost {
        let object = self.automaton.object(id);
        let key = if slot.index() < object.names.len() {
            object.names.cost(&self.names[id.index()], slot.index(), 0)
        } else {
            let languages = object.regions.iter().filter(|(region, _)| *region == slot);
            let names = languages.map(|&(_, string)| unquoted(self.automaton.string(string)));
            self.estimate
                .if_optimistic(self.of_object(id).unlisted_key(Cost::ZERO, Cost::least(names)))
        };
        self.of_object(id).next + key + self.node(value)
    }

    /// The cost of `members` without the comma before the first, which is written already or not
    /// needed.
    pub(crate) fn past_comma(&self, id: ObjectId, members: Cost) -> Cost {
        members.less(self.of_object(id).next) + self.of_object(id).first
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
            + self.of_object(id).close
    }

    /// The same for an array.
    pub(crate) fn rest_of_array(
        &self,
        id: ArrayId,
        length: u32,
        tallies: super::TallyState,
        fuel: &mut Fuel,
    ) -> Cost {
        let (array, punctuation) = (self.automaton.array(id), self.of_array(id));
        let item = |position: u32, node| {
            let cost = self.node(node) + if position == 0 { Cost::ZERO } else { punctuation.next };
            if array.plan().unique && position > 0 {
                self.estimate.if_optimistic(cost)
            } else {
                cost
            }
        };
        array.cheapest_items(length, tallies, item, fuel) + punctuation.close
    }

    /// What is left of an object that has just opened.
    pub(crate) fn whole_object(&self, id: ObjectId, fuel: &mut Fuel) -> Cost {
        let start = Progress(self.automaton.object(id).keys.start());
        if start.can_close() {
            self.of_object(id).close
        } else {
            self.past_comma(id, self.rest_of_object(id, start, 0, fuel))
        }
    }

    /// After its opening bracket.
    fn cheapest_array(&self, node: &Node, fuel: &mut Fuel) -> Cost {
        Cost::least(node.arrays.iter().map(|&id| {
            let cost = self.rest_of_array(id, 0, Array::START, fuel);
            if self.automaton.array(id).plan().repeats {
                self.estimate.if_optimistic(cost)
            } else {
                cost
            }
        }))
    }

    fn cheapest_container(&self, node: &Node, fuel: &mut Fuel) -> Cost {
        let objects =
            Cost::least(node.objects.iter().map(|&id| match self.whole_object(id, fuel) {
                PUNCTUATION => PUNCTUATION * 2,
                from_quote => self.containers.brace_quote + from_quote.less(PUNCTUATION),
            }));
        objects.min(PUNCTUATION + self.cheapest_array(node, fuel))
    }

    /// The cheapest value of a spelled node, with the text around it.
    fn cheapest_form(&self, id: NodeId, site: &SiteTable, fuel: &mut Fuel) -> Cost {
        let (node, spelling) = (self.automaton.node(id), self.automaton.spelling.as_deref());
        let Some(spelling) = spelling else { return Cost::NEVER };
        let text = spelling.known_costs();
        Cost::least(spelling.op(site.value).moves.iter().filter_map(|form| {
            let Action::Enter(kind, resume) = form.action else { return None };
            let body = match kind {
                _ if !node.first.contains(kind.first_byte()) => return None,
                Kind::Null | Kind::True | Kind::False => Cost::ZERO,
                Kind::Number => cheapest_number(node),
                Kind::String => cheapest_string(self.automaton, node, &self.literals[id.index()]),
                Kind::Array => self.cheapest_array(node, fuel),
                Kind::Object => {
                    Cost::least(node.objects.iter().map(|&id| self.whole_object(id, fuel)))
                }
            };
            Some(text[form.to.index()] + body + resume.map_or(Cost::ZERO, |op| text[op.index()]))
        }))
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
        let arrays = arrays.iter().enumerate().map(|(id, array)| {
            array.max_items_cost(|node| self.node(node) + self.of_array(ArrayId::new(id)).next)
        });
        let spelling = self.automaton.spelling.iter().flat_map(|spelling| spelling.known_costs());
        let fixed_text = Cost::most(spelling.copied());
        let objects = objects.iter().enumerate().map(|(id, object)| {
            object.keys.max_members_cost(&|slot, value| self.member(ObjectId::new(id), slot, value))
        });
        arrays
            .chain(objects)
            .chain([scalar, Cost::most(self.nodes.iter().copied())])
            .max()
            .unwrap_or(scalar)
            + PUNCTUATION * 4
            + fixed_text * 2
    }
}
