//! Parses GGUF's metadata. Nothing here allocates, so a false length in a file cannot exhaust
//! memory.

use crate::vocabulary::error::VocabularyError;

/// A safety limit. The largest tokenizers take about 15 MB, or 50 MB with a copy of their
/// `tokenizer.json`.
const MAX_METADATA_BYTES: usize = 256 << 20;
/// A safety limit for the stack. The format lets arrays nest, though models' arrays are flat.
const MAX_ARRAY_DEPTH: usize = 16;

type Result<T> = std::result::Result<T, VocabularyError>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// With its width in bytes. No integer that we read may be negative, so signs are ignored.
    Integer(u64),
    /// A float or a boolean, with its width in bytes.
    Other(u64),
    String,
    Array,
}

/// A cursor in a file.
#[derive(Clone, Copy)]
struct Reader<'f> {
    file: &'f [u8],
    at: usize,
    is_big_endian: bool,
}

/// A value that lies wholly within the file.
#[derive(Clone, Copy)]
pub(super) struct Value<'f> {
    kind: Kind,
    reader: Reader<'f>,
}

/// The values of the given keys, where the file has them.
pub(super) fn find<'f, const N: usize>(
    file: &'f [u8],
    keys: [&str; N],
) -> Result<[Option<Value<'f>>; N]> {
    let mut reader = Reader { file, at: 0, is_big_endian: false };
    let mut values = [None; N];
    for _ in 0..reader.header()? {
        let (key, kind) = (reader.bytes()?, reader.kind()?);
        let value = reader.value(kind, 0)?;
        if let Some(index) = keys.iter().position(|wanted| wanted.as_bytes() == key) {
            values[index] = Some(value);
        }
    }
    Ok(values)
}

impl<'f> Reader<'f> {
    /// Returns how many keys follow.
    fn header(&mut self) -> Result<u64> {
        let start = *self;
        if self.take(4)? != b"GGUF" {
            return Err(start.expected("the letters GGUF"));
        }
        let start = *self;
        // Only the version shows the byte order. Version 1 had narrower lengths.
        self.is_big_endian = match self.take(4)? {
            [2 | 3, 0, 0, 0] => false,
            [0, 0, 0, 2 | 3] => true,
            _ => return Err(start.expected("version 2 or 3")),
        };
        let _tensor_count = self.integer(8)?;
        self.integer(8)
    }

    fn kind(&mut self) -> Result<Kind> {
        let start = *self;
        Ok(match self.integer(4)? {
            0 | 1 => Kind::Integer(1),
            2 | 3 => Kind::Integer(2),
            4 | 5 => Kind::Integer(4),
            10 | 11 => Kind::Integer(8),
            6 => Kind::Other(4),
            7 => Kind::Other(1),
            12 => Kind::Other(8),
            8 => Kind::String,
            9 => Kind::Array,
            _ => return Err(start.expected("a type of value")),
        })
    }

    /// Moves past a value.
    fn value(&mut self, kind: Kind, depth: usize) -> Result<Value<'f>> {
        let value = Value { kind, reader: *self };
        match kind {
            Kind::Integer(width) | Kind::Other(width) => _ = self.take(width)?,
            Kind::String => _ = self.bytes()?,
            Kind::Array if depth == MAX_ARRAY_DEPTH => {
                return Err(self.expected("arrays nested at most 16 deep"));
            }
            Kind::Array => match (self.kind()?, self.integer(8)?) {
                (Kind::Integer(width) | Kind::Other(width), count) => {
                    self.take(width.saturating_mul(count))?;
                }
                (kind, count) => {
                    (0..count).try_for_each(|_| self.value(kind, depth + 1).map(drop))?;
                }
            },
        }
        Ok(value)
    }

    fn bytes(&mut self) -> Result<&'f [u8]> {
        let length = self.integer(8)?;
        self.take(length)
    }

    fn integer(&mut self, width: u64) -> Result<u64> {
        let bytes = self.take(width)?.iter();
        let append = |high: u64, &byte: &u8| high << 8 | u64::from(byte);
        Ok(if self.is_big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) })
    }

    fn take(&mut self, length: u64) -> Result<&'f [u8]> {
        if length > (MAX_METADATA_BYTES - self.at) as u64 {
            return Err(self.expected("the metadata to end within 256 MiB"));
        }
        let end = self.at + length as usize;
        let bytes = self.file.get(self.at..end);
        self.at = end;
        bytes.ok_or(VocabularyError::TruncatedGguf { needed: end })
    }

    fn expected(&self, expected: &'static str) -> VocabularyError {
        VocabularyError::MalformedGguf { offset: self.at, expected }
    }
}

impl<'f> Value<'f> {
    pub(super) fn integer(mut self) -> Result<u32> {
        let error = self.expected("an integer from 0 to 2^32 - 1");
        let Kind::Integer(width) = self.kind else { return Err(error) };
        self.reader.integer(width)?.try_into().or(Err(error))
    }

    pub(super) fn boolean(mut self) -> Result<bool> {
        let Kind::Other(1) = self.kind else { return Err(self.expected("a boolean")) };
        Ok(self.reader.integer(1)? != 0)
    }

    pub(super) fn string(mut self) -> Result<&'f str> {
        let error = self.expected("a string in UTF-8");
        let Kind::String = self.kind else { return Err(error) };
        str::from_utf8(self.reader.bytes()?).or(Err(error))
    }

    pub(super) fn items(mut self) -> Result<impl Iterator<Item = Result<Self>>> {
        let Kind::Array = self.kind else { return Err(self.expected("an array")) };
        let (kind, count) = (self.reader.kind()?, self.reader.integer(8)?);
        Ok((0..count).map(move |_| self.reader.value(kind, 1)))
    }

    pub(super) fn expected(&self, expected: &'static str) -> VocabularyError {
        self.reader.expected(expected)
    }
}
