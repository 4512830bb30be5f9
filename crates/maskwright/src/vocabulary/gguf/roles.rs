//! The roles that llama.cpp gives to tokens, by a file's keys and by the tokens' names.
//!
//! Many files name only one of their stop tokens. llama.cpp recognizes the others by name when it
//! loads a vocabulary (`src/llama-vocab.cpp`), and models are published to work with that.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::token::TokenId;

/// A role, such as end of turn. The metadata `key` gives its token's id. If the file lacks that
/// key, the role goes to a token with one of `names`.
pub(super) struct Role {
    pub(super) key: &'static str,
    names: &'static [&'static str],
    stops: bool,
}

pub(super) const ROLES: [Role; 9] = [
    Role { key: "tokenizer.ggml.eos_token_id", names: &[], stops: true },
    Role { key: "tokenizer.ggml.eot_token_id", names: &[], stops: true },
    Role { key: "tokenizer.ggml.eom_token_id", names: &[], stops: true },
    Role {
        key: "tokenizer.ggml.fim_pad_token_id",
        names: &["<|fim_pad|>", "<fim-pad>", "<fim_pad>", "<PAD>", "[PAD]"],
        stops: true,
    },
    Role {
        key: "tokenizer.ggml.fim_rep_token_id",
        names: &["<|fim_repo|>", "<|repo_name|>", "<fim-repo>", "<REPO>", "<reponame>"],
        stops: true,
    },
    Role {
        key: "tokenizer.ggml.fim_sep_token_id",
        names: &["<|file_sep|>", "<|plamo:file_separator|>"],
        stops: true,
    },
    Role {
        key: "tokenizer.ggml.fim_pre_token_id",
        names: &[
            "<|fim_prefix|>",
            "<fim-prefix>",
            "<fim_prefix>",
            "<｜fim▁begin｜>",
            "<PRE>",
            "▁<PRE>",
            "<|code_prefix|>",
            "<|prefix|>",
            "<|plamo:fim_prefix|>",
        ],
        stops: false,
    },
    Role {
        key: "tokenizer.ggml.fim_suf_token_id",
        names: &[
            "<|fim_suffix|>",
            "<fim-suffix>",
            "<fim_suffix>",
            "<｜fim▁hole｜>",
            "<SUF>",
            "▁<SUF>",
            "<|code_suffix|>",
            "<|suffix|>",
            "<|plamo:fim_suffix|>",
        ],
        stops: false,
    },
    Role {
        key: "tokenizer.ggml.fim_mid_token_id",
        names: &[
            "<|fim_middle|>",
            "<fim-middle>",
            "<fim_middle>",
            "<｜fim▁end｜>",
            "<MID>",
            "▁<MID>",
            "<|code_middle|>",
            "<|middle|>",
            "<|plamo:fim_middle|>",
        ],
        stops: false,
    },
];

/// Every token with one of these names stops, apart from the exceptions in [`Roles::new`].
const STOP_NAMES: [&str; 24] = [
    "</s>",
    "<EOT>",
    "<end_of_turn>",
    "<end_of_utterance>",
    "<eos>",
    "<turn|>",
    "<|call|>",
    "<|calls|>",
    "<|end_of_text|>",
    "<|endoftext|>",
    "<|end|>",
    "<|eom_id|>",
    "<|eot_id|>",
    "<|eot|>",
    "<|flush|>",
    "<|ifm|im_end|>",
    "<|im_end|>",
    "<|return|>",
    "<|tool_response>",
    "<｜end▁of▁sentence｜>",
    "[EOS]",
    "[EOT]",
    "[e~[",
    "_<EOT>",
];

/// The ways in which llama.cpp overrides the types that a file gives its tokens.
pub(super) struct Roles {
    pub(super) stop_tokens: BTreeSet<TokenId>,
    /// Control tokens, which write no text.
    pub(super) control: BTreeSet<TokenId>,
    /// An ordinary token, despite its name.
    pub(super) normal: Option<TokenId>,
}

impl Roles {
    /// `pieces` is by token, and `given` holds the ids that the file has for [`ROLES`].
    pub(super) fn new(pieces: &[&str], given: &[Option<TokenId>], pre: Option<&str>) -> Self {
        // Every name that is looked up ends in a bracket or a quote.
        let named = pieces.iter().copied().zip((0..).map(TokenId));
        let ids: HashMap<_, _> =
            named.filter(|(piece, _)| piece.ends_with(['>', ']', '[', '"'])).collect();
        let id = |name: &str| ids.get(name).copied();

        let more_names: &[&str] =
            if pre == Some("flint") { &["<|user|>", "<|observation|>"] } else { &[] };
        let mut stop_tokens: BTreeSet<_> =
            STOP_NAMES.iter().chain(more_names).filter_map(|name| id(name)).collect();
        let mut control = stop_tokens.clone();
        for (role, &given) in ROLES.iter().zip(given) {
            let found = role.names.iter().find_map(|name| id(name)).filter(|_| given.is_none());
            control.extend(found);
            stop_tokens.extend(given.or(found).filter(|_| role.stops));
        }

        let stops = |names: &[&str]| {
            names.iter().filter_map(|name| id(name)).any(|token| stop_tokens.contains(&token))
        };
        // In Harmony and Solar, `<|end|>` ends one message of several.
        let has_messages = stops(&["<|call|>", "<|calls|>"]) && stops(&["<|return|>", "<|flush|>"]);
        // In Gemma 4, PLaMo and Beam, `</s>` is the HTML tag.
        let has_html =
            stops(&["<|tool_response>", "<|plamo:eos|>"]) || id("<rfl:parameter name=\"").is_some();
        let (message_end, normal) =
            (id("<|end|>").filter(|_| has_messages), id("</s>").filter(|_| has_html));
        stop_tokens.retain(|&token| Some(token) != message_end && Some(token) != normal);
        Self { stop_tokens, control, normal }
    }
}
