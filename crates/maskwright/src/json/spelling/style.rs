//! The description of a way to write values.

use crate::util::id::id;

id! {
    /// An index into [`Style::sites`].
    SiteId
}

impl SiteId {
    pub(crate) const ROOT: Self = Self::new(0);
}

/// The default is JSON itself.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Style<'t> {
    /// The first is for the whole value, and the others for the entries of containers.
    pub(crate) sites: Vec<Site<'t>>,
    /// What a reader of the style takes for the end of a value. No string may hold one.
    pub(crate) terminators: Vec<&'t str>,
    /// The same for keys.
    pub(crate) key_ends: Vec<&'t str>,
    /// Where nothing marks a raw value as a string: for each other kind, a pattern for the texts
    /// that a reader takes for that kind.
    pub(crate) lookalikes: Vec<(Kind, &'t str)>,
    /// Whether models were trained on sorted keys, and so cannot be held to the declared order.
    pub(crate) sorts_keys: bool,
    /// Whether Python reads the quoted strings, which then lack two of JSON's escapes.
    pub(crate) has_python_strings: bool,
}

impl<'t> Style<'t> {
    /// The form of the whole object, and the site of its members.
    fn object(&self) -> Option<(&Form<'t>, &Site<'t>)> {
        self.sites.first()?.forms.iter().find_map(|form| match (form.kind, form.body) {
            (Kind::Object, Body::Entries(site)) => Some((form, &self.sites[site.index()])),
            _ => None,
        })
    }

    /// The text before the first key, and whether an object without keys has that text too.
    pub(crate) fn opening(&self) -> Option<(String, bool)> {
        let (object, members) = self.object()?;
        let open = plain_text(&object.before, "");
        Some(if open.is_empty() {
            (plain_text(&members.before_key, ""), false)
        } else {
            (open, true)
        })
    }

    /// The text before and after the string in an object that has only `key`.
    pub(crate) fn string_frame(&self, key: &str) -> Option<[String; 2]> {
        let (object, members) = self.object()?;
        let string = members.forms.iter().find(|form| form.kind == Kind::String)?;
        let before = [&object.before[..], &members.before_key, &[Piece::Key], &string.before];
        let after = [&string.after[..], &object.after];
        Some([plain_text(&before.concat(), key), plain_text(&after.concat(), key)])
    }

    /// All of its fixed text, in pieces.
    pub(super) fn texts(&self) -> impl Iterator<Item = &'t str> {
        let forms = || self.sites.iter().flat_map(|site| &site.forms);
        let between =
            self.sites.iter().flat_map(|site| [&site.gap, &site.separator, &site.before_key]);
        let pieces = between.chain(forms().flat_map(|form| [&form.before, &form.after])).flatten();
        let bodies = forms().filter_map(|form| match form.body {
            Body::Word(word) => Some(word),
            Body::Json => Some(form.kind.opening()),
            Body::Raw | Body::Entries(_) => None,
        });
        bodies.chain(pieces.filter_map(|piece| match *piece {
            Piece::Text(text) => Some(text),
            Piece::Pad => Some("\n"),
            Piece::Blanks | Piece::Key => None,
        }))
    }

    pub(crate) fn has_raw_strings(&self) -> bool {
        self.sites.iter().flat_map(|site| &site.forms).any(|form| form.body == Body::Raw)
    }
}

/// The pieces as a chat template writes them: with pads, and with no optional blanks.
fn plain_text(pieces: &[Piece<'_>], key: &str) -> String {
    let text = |piece: &Piece<'_>| match *piece {
        Piece::Text(text) => text.to_owned(),
        Piece::Blanks => String::new(),
        Piece::Pad => "\n".to_owned(),
        Piece::Key => key.to_owned(),
    };
    pieces.iter().map(text).collect()
}

/// A position in which values are written in one way: the whole value, an object's members, or an
/// array's items.
///
/// A container is `gap`, and then each entry followed by `gap`. An entry is `separator`, unless it
/// is the first, `before_key`, the key if it has one, and one of `forms`.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Site<'t> {
    pub(crate) gap: Vec<Piece<'t>>,
    pub(crate) separator: Vec<Piece<'t>>,
    pub(crate) before_key: Vec<Piece<'t>>,
    /// In an object, a pattern for the keys that can be written. It must match every ASCII
    /// identifier, and not the empty key.
    pub(crate) keys: Option<&'static str>,
    /// A text that fits several is read as the first.
    pub(crate) forms: Vec<Form<'t>>,
}

/// One way to write one kind of value.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Form<'t> {
    pub(crate) kind: Kind,
    pub(crate) before: Vec<Piece<'t>>,
    pub(crate) body: Body<'t>,
    pub(crate) after: Vec<Piece<'t>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Body<'t> {
    /// Stands for null or a boolean.
    Word(&'t str),
    /// A string with no quotes or escapes.
    Raw,
    /// A number, string or container as JSON writes it.
    Json,
    /// A container whose entries stand at this site.
    Entries(SiteId),
}

/// Part of the text around values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Piece<'t> {
    Text(&'t str),
    /// A short run of spaces, tabs and line feeds, which may be empty.
    Blanks,
    /// A line feed that readers strip from the edge of a value. It is optional, unless the string
    /// itself has a line feed at that edge, which would be stripped in its place.
    Pad,
    /// The member's key, once more.
    Key,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Null,
    True,
    False,
    Number,
    String,
    Array,
    Object,
}

impl Kind {
    /// The JSON that every value of the kind begins with.
    pub(crate) fn opening(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::True => "true",
            Self::False => "false",
            Self::Number => "",
            Self::String => "\"",
            Self::Array => "[",
            Self::Object => "{",
        }
    }

    /// The byte by which `Node::first` says that this kind is allowed.
    pub(crate) fn first_byte(self) -> u8 {
        self.opening().bytes().next().unwrap_or(b'0')
    }
}
