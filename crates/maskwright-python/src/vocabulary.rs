//! A tokenizer's tokens. `maskwright.Vocabulary` adds the constructors that need Python.

use std::collections::BTreeMap;

use maskwright::{TokenId, VocabularyError};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::arguments::{Count, Many, Token, integers};
use crate::array;
use crate::errors::Result;
use crate::interpreter::{detached, guarded};

/// A tokenizer's tokens, read but not yet indexed.
#[pyclass(module = "maskwright._native", frozen)]
pub(crate) struct VocabularyBuilder(maskwright::VocabularyBuilder);

impl VocabularyBuilder {
    fn read(
        py: Python<'_>,
        text: &str,
        read: fn(&str) -> Result<maskwright::VocabularyBuilder, VocabularyError>,
    ) -> Result<Self> {
        detached(py, || Ok(Self(read(text)?)))
    }
}

#[pymethods]
impl VocabularyBuilder {
    /// Takes each token's bytes in order of id, with `None` for a token that has no text.
    #[staticmethod]
    fn from_tokens(tokens: Many<Option<PyBackedBytes>>) -> Self {
        Self(maskwright::VocabularyBuilder::from_tokens(tokens.0.iter().map(Option::as_deref)))
    }

    /// Reads the text of a `tokenizer.json`.
    #[staticmethod]
    fn from_tokenizer_json(py: Python<'_>, text: &str) -> Result<Self> {
        Self::read(py, text, maskwright::VocabularyBuilder::from_tokenizer_json)
    }

    /// Reads the text of a file of tiktoken's ranks.
    #[staticmethod]
    fn from_tiktoken(py: Python<'_>, text: &str) -> Result<Self> {
        Self::read(py, text, maskwright::VocabularyBuilder::from_tiktoken)
    }

    /// Reads the text of a `tekken.json`.
    #[staticmethod]
    fn from_tekken(py: Python<'_>, text: &str) -> Result<Self> {
        Self::read(py, text, maskwright::VocabularyBuilder::from_tekken)
    }

    /// Reads the bytes of a GGUF file, or enough of them to hold its metadata.
    #[staticmethod]
    fn from_gguf(file: &Bound<'_, PyAny>) -> Result<Self> {
        array::borrow(file, |file| {
            let bytes = file.row(file.row_index(None)?)?;
            guarded(|| Ok(Self(maskwright::VocabularyBuilder::from_gguf(bytes)?)))
        })
    }

    /// Finds an added or special token by its name, or else the first token with this text.
    fn token_id(&self, name: &str) -> Option<u32> {
        self.0.token_id(name).map(|TokenId(id)| id)
    }
}

/// A tokenizer's tokens, prepared for masking.
#[pyclass(module = "maskwright._native", frozen, subclass, weakref)]
pub(crate) struct Vocabulary {
    pub(crate) vocabulary: maskwright::Vocabulary,
    /// The model's own tokenizer, as a function from text to token ids, if it was given.
    #[pyo3(get)]
    encode: Option<Py<PyAny>>,
}

#[pymethods]
impl Vocabulary {
    #[new]
    fn new(
        builder: &Bound<'_, VocabularyBuilder>,
        stop_tokens: Many<Token>,
        special_tokens: Many<(String, Token)>,
        text_tokens: Many<Token>,
        first_token_bytes: Option<Many<(Token, Option<PyBackedBytes>)>>,
        logits_width: Option<Count>,
        encode: Option<Bound<'_, PyAny>>,
    ) -> Result<Self> {
        let py = builder.py();
        let mut builder = builder.get().0.clone().stop_tokens(stop_tokens.ids());
        for (name, Token(token)) in special_tokens.0 {
            builder = builder.special_token(name, token);
        }
        for token in text_tokens.ids() {
            builder = builder.text_token(token);
        }
        if let Some(Many(tokens)) = first_token_bytes {
            let owned = |bytes: Option<PyBackedBytes>| bytes.as_deref().map(<[u8]>::to_vec);
            let tokens = tokens.into_iter().map(|(Token(token), bytes)| (token, owned(bytes)));
            builder = builder.first_token_bytes(tokens);
        }
        if let Some(Count(width)) = logits_width {
            builder = builder.logits_width(width);
        }
        if let Some(encode) = &encode {
            builder = builder.encoder(encoder(encode)?);
        }
        let vocabulary = detached(py, || Ok(builder.build()?))?;
        Ok(Self { vocabulary, encode: encode.map(Bound::unbind) })
    }

    /// How many logits the model has. Every token's id is below this.
    #[getter]
    fn width(&self) -> usize {
        self.vocabulary.width()
    }

    /// How many 32-bit words a mask has.
    #[getter]
    fn mask_words(&self) -> usize {
        self.vocabulary.mask_words()
    }

    /// The tokens that end the output, in order of id.
    #[getter]
    fn stop_tokens(&self) -> Vec<u32> {
        integers(self.vocabulary.stop_tokens().iter().copied())
    }

    /// Every added and special token, by name.
    #[getter]
    fn special_tokens(&self) -> BTreeMap<&str, u32> {
        self.vocabulary.special_tokens().map(|(name, TokenId(id))| (name, id)).collect()
    }

    /// The memory that the tokens and their indexes take.
    #[getter]
    fn size_bytes(&self) -> usize {
        self.vocabulary.size_bytes()
    }

    /// The text of a token; `None` for special and stop tokens, gaps and padding.
    fn token_bytes(&self, token: Token) -> Option<&[u8]> {
        self.vocabulary.token_bytes(token.0)
    }

    /// The text of a token that is the first of the output. A SentencePiece decoder strips its
    /// leading space, which may leave nothing. Other decoders make no difference.
    fn first_token_bytes(&self, token: Token) -> Option<&[u8]> {
        self.vocabulary.first_token_bytes(token.0)
    }

    /// The bytes of a whole output, as masks take it to be. Special and stop tokens are left out.
    fn decode(&self, tokens: Many<Token>) -> Vec<u8> {
        self.vocabulary.decode(&tokens.ids())
    }

    /// Finds an added or special token by its name.
    fn special_token(&self, name: &str) -> Option<u32> {
        self.vocabulary.special_token(name).map(|TokenId(id)| id)
    }
}

/// If `encode` raises, this gives no tokens and leaves the exception for `Matcher.forced_tokens`.
fn encoder(encode: &Bound<'_, PyAny>) -> PyResult<impl Fn(&str) -> Vec<TokenId> + use<>> {
    if !encode.is_callable() {
        return Err(PyTypeError::new_err("`encode` must be a function from text to token ids"));
    }
    let encode = encode.clone().unbind();
    Ok(move |text: &str| {
        Python::attach(|py| {
            let call = || encode.bind(py).call1((text,))?.extract().map(Many::ids);
            PyErr::take(py).map_or_else(call, Err).unwrap_or_else(|error| {
                error.restore(py);
                Vec::new()
            })
        })
    })
}
