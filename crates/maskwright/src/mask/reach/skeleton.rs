//! A trie as JSON's punctuation sees it.
//!
//! Most tokens that cross from one lexeme to another differ only in their whitespace, as `},` and
//! ` },\n\n` do. Here they share a *bone*, so that the parser takes one step for them all.

use std::ops::Range;
use std::sync::Arc;

use super::Spot;
use crate::json::automaton::WORDS;
use crate::lexeme::BlankKind;
use crate::number::NUMBER_BYTES;
use crate::util::byte_set::ByteSet;
use crate::util::counts::Counts;
use crate::vocabulary::{Entry, TokenSet, Trie};

const PUNCTUATION: ByteSet = ByteSet::of(b"{}[],:");
/// Fewer tokens than this are quicker to copy than to point to.
pub(in crate::mask) const MIN_TOKENS_TO_POINT_TO: usize = 32;

pub(in crate::mask) struct Skeleton {
    bones: Vec<Bone>,
    entries: Vec<Entry>,
    spots: Vec<Spot>,
}

/// All the nodes of the trie that the same bytes lead to, whitespace between lexemes aside.
#[derive(Default)]
pub(in crate::mask) struct Bone {
    /// The last of those bytes. After a quote the skeleton ends, and only `spots` lead on.
    pub(in crate::mask) byte: u8,
    /// The most whitespace that follows that byte in any of the bone's tokens or its children's.
    pub(in crate::mask) most_blanks: u32,
    /// Many of `entries` as one set, with the range of their [`Entry::prefix_chars`]. They come last.
    shared: Option<(Arc<TokenSet>, usize, Counts)>,
    entries: Range<usize>,
    /// The nodes that `byte` leads to.
    spots: Range<usize>,
    /// The nodes, after whitespace too, from which some token goes on with a number.
    numbers: Range<usize>,
    children: Range<usize>,
}

/// What may follow a bone.
#[derive(Clone, Copy)]
enum Sequel {
    Gap,
    /// The rest of `null`, `true` or `false`.
    Word(&'static [u8]),
    String,
}

impl Sequel {
    fn next_bytes(self) -> ByteSet {
        match self {
            Self::Gap => PUNCTUATION | const { ByteSet::of(b"\"ntf") },
            Self::Word(rest) => ByteSet::of(&rest[..1]),
            Self::String => ByteSet::EMPTY,
        }
    }

    fn after(self, byte: u8) -> Self {
        let word = match self {
            Self::Word(rest) => Some(rest),
            _ => WORDS.into_iter().find(|word| word[0] == byte),
        };
        match word {
            Some([_, rest @ ..]) if !rest.is_empty() => Self::Word(rest),
            _ if byte == b'"' => Self::String,
            _ => Self::Gap,
        }
    }
}

impl Skeleton {
    /// Of the tokens at `root` and past it, for masks of so many words. Tokens with whitespace of
    /// another `kind` are left out. Unless `has_blank_tokens`,
    /// those that go on with nothing but whitespace are too.
    pub(super) fn new(
        trie: &Trie,
        root: Spot,
        kind: BlankKind,
        has_blank_tokens: bool,
        words: usize,
    ) -> Self {
        let bones = vec![Bone { spots: 0..1, ..Bone::default() }];
        let mut skeleton = Self { bones, entries: Vec::new(), spots: vec![root] };
        let mut sequels = vec![Sequel::Gap];
        for index in 0.. {
            let Some(&sequel) = sequels.get(index) else { break };
            let children =
                skeleton.flesh_out(trie, kind, index, sequel, index > 0 || has_blank_tokens);
            skeleton.share(index, words);
            let first_child = skeleton.bones.len();
            for group in children.chunk_by(|left, right| left.0 == right.0) {
                let (byte, start) = (group[0].0, skeleton.spots.len());
                skeleton.spots.extend(group.iter().map(|&(_, spot)| spot));
                let spots = start..skeleton.spots.len();
                skeleton.bones.push(Bone { byte, spots, ..Bone::default() });
                sequels.push(sequel.after(byte));
            }
            skeleton.bones[index].children = first_child..skeleton.bones.len();
        }
        skeleton
    }

    /// Follows whitespace from a bone's spots. Returns where the next bytes lead, in their order.
    fn flesh_out(
        &mut self,
        trie: &Trie,
        kind: BlankKind,
        index: usize,
        sequel: Sequel,
        has_tokens: bool,
    ) -> Vec<(u8, Spot)> {
        let Self { bones, entries, spots } = self;
        let (bone, mut children) = (&mut bones[index], Vec::new());
        let (first_entry, first_number) = (entries.len(), spots.len());
        let mut waiting: Vec<_> = spots[bone.spots.clone()].iter().map(|&spot| (spot, 0)).collect();
        while let Some((spot, blanks)) = waiting.pop() {
            let before = entries.len() + spots.len() + children.len();
            entries.extend(if has_tokens { trie.at(spot.node) } else { &[] });
            let next = |bytes| trie.children(spot.node, bytes);
            children.extend(next(sequel.next_bytes()).map(|(byte, node)| (byte, spot.child(node))));
            if let Sequel::Gap = sequel {
                spots.extend(next(NUMBER_BYTES).next().map(|_| spot));
                waiting.extend(next(kind.bytes()).map(|(_, node)| (spot.child(node), blanks + 1)));
            }
            if entries.len() + spots.len() + children.len() > before {
                bone.most_blanks = bone.most_blanks.max(blanks);
            }
        }
        (bone.entries, bone.numbers) = (first_entry..entries.len(), first_number..spots.len());
        children.sort_by_key(|&(byte, _)| byte);
        children
    }

    /// Tokens that skip nothing stay out of the set: a key that is taken rules out just those.
    fn share(&mut self, index: usize, words: usize) {
        let bone = &mut self.bones[index];
        let entries = &mut self.entries[bone.entries.clone()];
        let count = entries.iter().filter(|entry| entry.prefix_chars > 0).count();
        if count >= MIN_TOKENS_TO_POINT_TO {
            entries.sort_unstable_by_key(|entry| entry.prefix_chars);
            let many = &entries[entries.len() - count..];
            let set = TokenSet::new(None, many.iter().map(|entry| entry.token).collect(), words);
            bone.shared = Some((
                set,
                count,
                Counts { min: many[0].prefix_chars, max: many[count - 1].prefix_chars },
            ));
        }
    }

    #[inline]
    pub(in crate::mask) fn root(&self) -> &Bone {
        &self.bones[0]
    }

    #[inline]
    pub(in crate::mask) fn children(&self, bone: &Bone) -> &[Bone] {
        &self.bones[bone.children.clone()]
    }

    #[inline]
    pub(in crate::mask) fn spots(&self, bone: &Bone) -> &[Spot] {
        &self.spots[bone.spots.clone()]
    }

    #[inline]
    pub(in crate::mask) fn numbers(&self, bone: &Bone) -> &[Spot] {
        &self.spots[bone.numbers.clone()]
    }

    /// The bone's tokens. Many come as one set, if all of those skip a count that is `allowed`.
    #[inline]
    pub(in crate::mask) fn tokens<'s>(
        &'s self,
        bone: &'s Bone,
        allowed: Option<Counts>,
    ) -> (&'s [Entry], Option<&'s Arc<TokenSet>>) {
        let entries = &self.entries[bone.entries.clone()];
        match bone.shared.as_ref().zip(allowed) {
            Some(((set, count, prefix_chars), allowed))
                if prefix_chars.intersect(allowed) == *prefix_chars =>
            {
                (&entries[..entries.len() - count], Some(set))
            }
            _ => (entries, None),
        }
    }
}
