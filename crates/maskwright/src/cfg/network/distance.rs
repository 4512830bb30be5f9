//! The shortest distance from each point to the end of its rule.
//!
//! Measured in terminals, it shows which points are dead or nullable. Measured in tokens, it gives
//! the tables for the token budget.
//!
//! Invariant: a distance is [`Cost::NEVER`] only if there is no path. Long ones saturate just
//! below.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::{Label, Network, PointId};
use crate::cfg::syntax::{JsonValue, RuleId};
use crate::json::automaton::Costs;
use crate::lexeme::{Decoder, LiteralCosts};
use crate::util::cost::{ByEstimate, Cost, Estimate};
use crate::util::fuel::Fuel;

/// A weighted edge. If it is a call, the distance through the called rule is added to `cost`.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) from: PointId,
    pub(super) to: PointId,
    pub(super) call: Option<RuleId>,
    pub(super) cost: Cost,
}

/// Knuth's generalization of Dijkstra's algorithm to grammars. It runs backwards from the rules'
/// ends, and relaxes a call once both its target and the called rule's start have a distance.
pub(super) fn distances(network: &Network, links: Vec<Link>) -> Vec<Cost> {
    let callee = |link: &Link| link.call.map(|rule| network.start(rule));
    let mut waits: Vec<_> = links
        .iter()
        .flat_map(|link| [link.to].into_iter().chain(callee(link)).map(move |point| (point, link)))
        .collect();
    waits.sort_unstable_by_key(|&(point, _)| point);
    let (mut known, mut tentative) =
        (vec![Cost::NEVER; network.points.len()], vec![Cost::NEVER; network.points.len()]);
    let mut queue: BinaryHeap<_> =
        network.rules.iter().map(|&(_, end)| Reverse((Cost::ZERO, end))).collect();
    while let Some(Reverse((distance, point))) = queue.pop() {
        if distance >= known[point.index()] {
            continue;
        }
        known[point.index()] = distance;
        for &(_, link) in waits[waits.partition_point(|wait| wait.0 < point)..]
            .iter()
            .take_while(|wait| wait.0 == point)
        {
            let parts = [
                link.cost,
                known[link.to.index()],
                callee(link).map_or(Cost::ZERO, |start| known[start.index()]),
            ];
            // Saturate below `NEVER`, which would mark the point as dead.
            let distance = if parts.contains(&Cost::NEVER) {
                Cost::NEVER
            } else {
                parts.into_iter().sum::<Cost>().min(Cost(u32::MAX - 1))
            };
            if distance < tentative[link.from.index()] {
                tentative[link.from.index()] = distance;
                queue.push(Reverse((distance, link.from)));
            }
        }
    }
    known
}

/// How many tokens it takes to write each part of a network.
#[derive(Debug)]
pub(crate) struct NetworkCosts {
    /// By [`super::FixedId`].
    pub(crate) fixed: Vec<LiteralCosts>,
    /// By point, the tokens needed to finish its rule.
    pub(crate) to_end: ByEstimate<Vec<Cost>>,
    /// An upper bound on the tokens needed to finish all the rules that began at one position in
    /// the text, plus one terminal other than JSON.
    pub(crate) worst_level: Cost,
    /// The greatest [`Costs::worst_frame`] of any JSON in the grammar.
    pub(crate) worst_json: Cost,
    /// Whether some rule can call itself, so that nesting has no bound.
    pub(crate) is_recursive: bool,
    /// As for [`Costs`], of any JSON in the grammar.
    pub(crate) needs_distinct: bool,
    /// The greatest [`Costs::bound_factor`] of its schemas.
    pub(crate) bound_factor: u32,
}

impl Network {
    /// The cost tables, computed on first use. `tile` gives the fewest tokens for each suffix of a
    /// literal. `None` if the work exceeds `max_moves`.
    pub(crate) fn costs(
        &self,
        tile: &impl Fn(&[u8], &mut [Cost]),
        max_moves: usize,
    ) -> Option<&NetworkCosts> {
        self.costs.get_or_init(|| NetworkCosts::new(self, tile, max_moves)).as_ref()
    }

    /// The cost tables, if [`Self::costs`] has computed them.
    pub(crate) fn known_costs(&self) -> Option<&NetworkCosts> {
        self.costs.get()?.as_ref()
    }
}

impl NetworkCosts {
    fn new(
        network: &Network,
        tile: &impl Fn(&[u8], &mut [Cost]),
        max_moves: usize,
    ) -> Option<Self> {
        let fuel = &mut Fuel(max_moves);
        let mut counted = foldhash::HashSet::default();
        let fixed: Vec<_> = network.fixed.iter().map(|fixed| fixed.literals.costs(tile)).collect();
        let schemas = network
            .json
            .iter()
            .map(|JsonValue { automaton, .. }| {
                let costs = automaton.costs(tile, max_moves)?;
                (!counted.insert(Arc::as_ptr(automaton)) || fuel.burn(costs.moves)).then_some(costs)
            })
            .collect::<Option<Vec<_>>>()?;
        let json = ByEstimate::new(|estimate| {
            let cost = |(value, costs): (&JsonValue, &&Costs)| {
                costs.estimator(&value.automaton, estimate).node(value.automaton.root)
            };
            network.json.iter().zip(&schemas).map(cost).collect::<Vec<_>>()
        });
        let to_end = ByEstimate::new(|estimate| {
            let edges = network.edges.iter().map(|edge| {
                let (call, cost) = match edge.label {
                    Label::Empty => (None, Cost::ZERO),
                    Label::Call(rule) => (Some(rule), Cost::ZERO),
                    Label::Tokens(_) => (None, Cost::ONE),
                    Label::Json(id) => (None, json[estimate][id.index()]),
                    Label::Text(id) => {
                        let string = &network.texts[id.index()].string;
                        (None, string.bytes_to_go(string.start, Decoder::Ready, 0))
                    }
                };
                Link { from: edge.from, to: edge.to, call, cost }
            });
            let texts = network.fixed.iter().zip(&fixed).flat_map(|(fixed, costs)| {
                let link = |(index, &to)| Link {
                    from: fixed.from,
                    to,
                    call: None,
                    cost: fixed.literals.cost(costs, index, 0),
                };
                fixed.targets.iter().enumerate().map(link)
            });
            distances(network, edges.chain(texts).collect())
        });
        let mut worst_by_rule = vec![Cost::ZERO; network.rules.len()];
        for (point, &cost) in network.points.iter().zip(&to_end[Estimate::Optimistic]) {
            worst_by_rule[point.rule.index()] =
                Cost::most([worst_by_rule[point.rule.index()], cost]);
        }
        let literals = network
            .fixed
            .iter()
            .flat_map(|fixed| fixed.literals.iter())
            .map(|text| Cost(text.len() as u32));
        let terminal = Cost::most(
            literals
                .chain(network.texts.iter().map(|text| text.string.worst_bytes_to_go()))
                .chain([Cost::ONE]),
        );
        let worst_level = worst_by_rule.into_iter().sum::<Cost>() + terminal;
        let needs_distinct = schemas.iter().any(|costs| costs.needs_distinct);
        let bound_factor = schemas.iter().map(|costs| costs.bound_factor()).fold(1, u32::max);
        let worst_json = Cost::most(schemas.iter().map(|costs| costs.worst_frame));
        (fuel.0 > 0).then(|| Self {
            worst_json,
            fixed,
            to_end,
            worst_level,
            is_recursive: is_recursive(network),
            needs_distinct,
            bound_factor,
        })
    }
}

/// Whether the call graph has a cycle. It repeatedly removes the rules that nothing calls.
fn is_recursive(network: &Network) -> bool {
    let (mut callers, mut callees) =
        (vec![0; network.rules.len()], vec![Vec::new(); network.rules.len()]);
    for edge in &network.edges {
        if let Label::Call(rule) = edge.label {
            callers[rule.index()] += 1;
            callees[network.point(edge.from).rule.index()].push(rule.index());
        }
    }
    let mut uncalled: Vec<_> = (0..callers.len()).filter(|&rule| callers[rule] == 0).collect();
    while let Some(rule) = uncalled.pop() {
        for &callee in &callees[rule] {
            callers[callee] -= 1;
            uncalled.extend((callers[callee] == 0).then_some(callee));
        }
    }
    callers.iter().any(|&count| count > 0)
}
