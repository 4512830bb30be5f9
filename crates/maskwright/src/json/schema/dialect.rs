//! Which keywords have a meaning, given a schema's `$schema`.
//!
//! Invariant: [`Dialect::has`] lists every keyword that is enforced. Any other is an annotation.

use super::library::{Library, absolute, specification_path, split_fragment};
use super::node::Node;
use crate::error::{CompileError, CompileErrorKind};
use crate::regular::regex;

/// The most entries in `$vocabulary`, which each `$schema` that names it goes through.
const MAX_VOCABULARIES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Draft {
    V4,
    V6,
    V7,
    V2019,
    V2020,
    /// 2020-12, plus the older spellings that can mean only one thing.
    Unstated,
}

impl Draft {
    /// `None` unless this `$schema` value names one of the drafts.
    fn named_by(keyword: Node<'_>) -> Result<Option<Self>, CompileError> {
        let path = specification_path(split_fragment(keyword.string()?).0);
        Ok(Some(match path.and_then(|path| path.rsplit_once('/')) {
            Some(("draft-04" | "draft-05", _)) => Self::V4,
            Some(("draft-06", _)) => Self::V6,
            Some(("draft-07", _)) => Self::V7,
            Some(("draft/2019-09", _)) => Self::V2019,
            Some(("draft/2020-12", _)) => Self::V2020,
            Some(("draft-00" | "draft-01" | "draft-02" | "draft-03", _)) => {
                let reason = "drafts before 4 have other keywords";
                return Err(
                    keyword.error(CompileErrorKind::Unsupported { keyword: "$schema", reason })
                );
            }
            _ => return Ok(None),
        }))
    }
}

/// A draft, less the vocabularies that a custom meta-schema leaves out.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub(super) draft: Draft,
    applicator: bool,
    unevaluated: bool,
    validation: bool,
    /// The meta-schema makes `format` an assertion, whatever the options say.
    pub(super) asserts_formats: bool,
}

impl Dialect {
    pub(super) const fn of(draft: Draft) -> Self {
        Self {
            draft,
            applicator: true,
            unevaluated: true,
            validation: true,
            asserts_formats: false,
        }
    }

    /// The dialect that this `$schema` value names, if it is a draft or a supplied meta-schema.
    pub(super) fn named_by(
        keyword: Node<'_>,
        library: &Library<'_>,
    ) -> Result<Option<Self>, CompileError> {
        if let Some(draft) = Draft::named_by(keyword)? {
            return Ok(Some(Self::of(draft)));
        }
        let Some(uri) = absolute(keyword.string()?) else { return Ok(None) };
        let Some(meta_schema) = library.get(uri.as_str())? else { return Ok(None) };
        let draft = meta_schema.get("$schema").map_or(Ok(None), Draft::named_by)?;
        let dialect = Self::of(draft.unwrap_or(Draft::Unstated));
        match meta_schema.get("$vocabulary") {
            Some(listed) if dialect.draft >= Draft::V2019 => dialect.narrowed_to(listed).map(Some),
            _ => Ok(Some(dialect)),
        }
    }

    fn narrowed_to(mut self, vocabularies: Node<'_>) -> Result<Self, CompileError> {
        if vocabularies.children().len() > MAX_VOCABULARIES {
            return Err(vocabularies.over_limit("vocabularies", MAX_VOCABULARIES));
        }
        (self.applicator, self.unevaluated, self.validation) = (false, false, false);
        for required in vocabularies.members()? {
            match specification_path(required.key()).and_then(|path| path.split_once("/vocab/")) {
                Some(("draft/2019-09", "applicator")) => {
                    (self.applicator, self.unevaluated) = (true, true);
                }
                Some((_, "applicator")) => self.applicator = true,
                Some((_, "unevaluated")) => self.unevaluated = true,
                Some((_, "validation")) => self.validation = true,
                Some((_, "format-assertion")) => self.asserts_formats = true,
                Some((_, "format")) => self.asserts_formats = required.boolean()?,
                Some((_, "core" | "content" | "format-annotation" | "meta-data")) => {}
                _ if required.boolean()? => {
                    return Err(required.error(CompileErrorKind::Unsupported {
                        keyword: "$vocabulary",
                        reason: "it requires a vocabulary from outside the specification",
                    }));
                }
                _ => {}
            }
        }
        Ok(self)
    }

    /// The regex dialect of `pattern`. The drafts specify ECMA-262. A schema that names no draft,
    /// like those from Pydantic and most tools, may be checked by any engine.
    pub(super) fn of_patterns(self) -> regex::Dialect {
        if self.draft == Draft::Unstated { regex::Dialect::PORTABLE } else { regex::Dialect::ECMA }
    }

    /// Whether the keywords beside a `$ref` are ignored, as they are up to draft 7.
    pub(super) fn ref_stands_alone(self) -> bool {
        self.draft <= Draft::V7
    }

    /// Whether the keyword constrains values or names an anchor, as opposed to annotating.
    pub(super) fn has(self, keyword: &str) -> bool {
        use Draft::{Unstated, V4, V6, V7, V2019, V2020};

        let (since, enabled) = match keyword {
            "$ref" | "format" => (V4, true),
            "$anchor" => (V2019, true),
            "$recursiveRef" | "$recursiveAnchor" => return matches!(self.draft, V2019 | Unstated),
            "$dynamicRef" | "$dynamicAnchor" => (V2020, true),
            "allOf"
            | "anyOf"
            | "oneOf"
            | "not"
            | "items"
            | "additionalItems"
            | "properties"
            | "patternProperties"
            | "additionalProperties"
            | "dependencies" => (V4, self.applicator),
            "contains" | "propertyNames" => (V6, self.applicator),
            "if" | "then" | "else" => (V7, self.applicator),
            "dependentSchemas" => (V2019, self.applicator),
            "prefixItems" => (V2020, self.applicator),
            "unevaluatedItems" | "unevaluatedProperties" => (V2019, self.unevaluated),
            "type" | "enum" | "multipleOf" | "minimum" | "maximum" | "exclusiveMinimum"
            | "exclusiveMaximum" | "minLength" | "maxLength" | "pattern" | "minItems"
            | "maxItems" | "uniqueItems" | "minProperties" | "maxProperties" | "required" => {
                (V4, self.validation)
            }
            "const" => (V6, self.validation),
            "minContains" | "maxContains" | "dependentRequired" => (V2019, self.validation),
            _ => return false,
        };
        enabled && self.draft >= since
    }
}
