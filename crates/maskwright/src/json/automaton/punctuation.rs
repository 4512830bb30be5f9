//! How many tokens the commas, colons and brackets of a container take, or the text that stands for
//! them in another spelling.

use super::{ArrayId, Automaton, ObjectId};
use crate::json::spelling::{Kind, SiteId, Spelling};
use crate::util::cost::Cost;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Punctuation {
    /// Before the first key or item. For a JSON object, that is the key's opening quote.
    pub(super) first: Cost,
    /// Before each later one: `,"` in a JSON object, and `,` in an array.
    pub(super) next: Cost,
    /// After a key: `":` in JSON.
    key_end: Cost,
    /// Whether the key is written again after the value, as in `<key>…</key>`.
    pub(super) repeats_key: bool,
    /// After the last entry. It is zero in a spelling, whose closing text is counted with the text
    /// that opens the container.
    pub(crate) close: Cost,
    pub(super) is_spelled: bool,
}

impl Punctuation {
    /// The cost to finish an unlisted key. `written` is the cost of its text so far, which counts
    /// again if the key is repeated, and `rest` that of its remaining text.
    pub(crate) fn unlisted_key(&self, written: Cost, rest: Cost) -> Cost {
        rest + self.key_end + if self.repeats_key { written + rest } else { Cost::ZERO }
    }

    fn spelled(spelling: &Spelling, site: SiteId, text: &[Cost]) -> Self {
        let site = spelling.site(site);
        Self {
            first: text[site.first.index()],
            next: text[site.next.index()],
            key_end: Cost::ZERO,
            repeats_key: site.repeats_key,
            close: Cost::ZERO,
            is_spelled: true,
        }
    }
}

/// The punctuation of each of an automaton's containers.
#[derive(Debug)]
pub(super) struct Containers {
    /// Of `{"`, which most vocabularies write in one token.
    pub(super) brace_quote: Cost,
    json_array: Punctuation,
    json_object: Punctuation,
    /// By array and by object. Both are empty if the automaton has no spelling.
    arrays: Vec<Punctuation>,
    objects: Vec<Punctuation>,
}

impl Containers {
    pub(super) fn new(automaton: &Automaton, tile: &impl Fn(&[u8], &mut [Cost])) -> Self {
        let [brace_quote, comma_quote, quote_colon] = [b"{\"", b",\"", b"\":"].map(|pair| {
            let mut costs = [Cost::NEVER; 2];
            tile(pair, &mut costs);
            costs[0]
        });
        let json_object = Punctuation {
            first: Cost::ONE,
            // Without a token for the comma, an object has one key at most. Its cost is still found
            // by adding this and taking it off again, so this must not be `NEVER`.
            next: comma_quote.min(Cost(2)),
            key_end: quote_colon,
            repeats_key: false,
            close: Cost::ONE,
            is_spelled: false,
        };
        let json_array = Punctuation { first: Cost::ZERO, next: Cost::ONE, ..json_object };
        let (mut arrays, mut objects) = (Vec::new(), Vec::new());
        if let Some(spelling) = &automaton.spelling {
            let text = spelling.costs(tile);
            arrays.resize(automaton.arrays.len(), json_array);
            objects.resize(automaton.objects.len(), json_object);
            for node in &automaton.nodes {
                let inside = |kind| {
                    let site = automaton.site(node)?.inner(kind)?;
                    Some(Punctuation::spelled(spelling, site, text))
                };
                if let Some(spelled) = inside(Kind::Array) {
                    node.arrays.iter().for_each(|id| arrays[id.index()] = spelled);
                }
                if let Some(spelled) = inside(Kind::Object) {
                    node.objects.iter().for_each(|id| objects[id.index()] = spelled);
                }
            }
        }
        Self { brace_quote, json_array, json_object, arrays, objects }
    }

    #[inline]
    pub(super) fn array(&self, id: ArrayId) -> &Punctuation {
        self.arrays.get(id.index()).unwrap_or(&self.json_array)
    }

    #[inline]
    pub(super) fn object(&self, id: ObjectId) -> &Punctuation {
        self.objects.get(id.index()).unwrap_or(&self.json_object)
    }
}

/// Like `tile`, for a literal that is stored as JSON but written raw: each escape costs what its
/// character does, and the closing quote costs nothing. Returns the length of the raw text.
pub(super) fn tile_raw(
    tile: &impl Fn(&[u8], &mut [Cost]),
    literal: &[u8],
    costs: &mut [Cost],
) -> u32 {
    let raw = crate::lexeme::unspell(literal);
    let mut raw_costs = vec![Cost::NEVER; raw.len()];
    tile(raw.as_bytes(), &mut raw_costs);
    let mut at = 0;
    for (offset, c) in raw.char_indices() {
        let own = &raw_costs[offset..][..c.len_utf8()];
        costs[at..][..own.len()].copy_from_slice(own);
        at += match literal[at..] {
            [b'\\', b'u', ..] => 6 * c.len_utf16(),
            [b'\\', ..] => 2,
            _ => own.len(),
        };
    }
    costs[at] = Cost::ZERO;
    raw.len() as u32
}
