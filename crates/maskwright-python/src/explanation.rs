//! An explanation as the dataclasses of `maskwright._explanation`.

use maskwright::{Explanation, Member, Note, NoteKind, Offer, OfferKind, Slot};
use pyo3::IntoPyObjectExt;
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;

use crate::errors::{location, unbound};

type Object<'py> = Bound<'py, PyAny>;

pub(crate) fn explanation<'py>(py: Python<'py>, it: &Explanation) -> PyResult<Object<'py>> {
    let rules =
        each(&it.rules, |rule| make(py, "ExplainedRule", (&rule.name, &rule.body, rule.states)))?;
    let schemas = each(&it.schemas, |schema| {
        let fields = (&schema.name, location(py, &schema.location)?, offers(py, &schema.offers)?);
        make(py, "ExplainedSchema", fields)
    })?;
    let notes = each(&it.notes, |it| note(py, it))?;
    make(py, "Explanation", (rules, schemas, notes, it.is_truncated, it.to_string()))
}

fn offers<'py>(py: Python<'py>, offers: &[Offer]) -> PyResult<Vec<Object<'py>>> {
    each(offers, |offer| {
        let kind = match offer.kind {
            OfferKind::Any => "any",
            OfferKind::Literal => "literal",
            OfferKind::Number => "number",
            OfferKind::String => "string",
            OfferKind::Array => "array",
            OfferKind::Object => "object",
            OfferKind::Repeated => "repeated",
            OfferKind::Omitted => "omitted",
            other => return Err(unbound(other)),
        };
        make(py, "Offer", (kind, &offer.text, each(&offer.members, |it| member(py, it))?))
    })
}

fn member<'py>(py: Python<'py>, member: &Member) -> PyResult<Object<'py>> {
    let (slot, name) = match &member.slot {
        Slot::Key(name) => ("key", name.into_py_any(py)?),
        Slot::OtherKeys(words) => ("other_keys", words.into_py_any(py)?),
        Slot::Item(index) => ("item", index.into_py_any(py)?),
        Slot::OtherItems => ("other_items", py.None()),
        Slot::Omitted => ("omitted", py.None()),
        other => return Err(unbound(other)),
    };
    make(py, "Member", (slot, name, member.is_required, offers(py, &member.offers)?))
}

fn note<'py>(py: Python<'py>, note: &Note) -> PyResult<Object<'py>> {
    let kind = match note.kind {
        NoteKind::Dropped => "dropped",
        NoteKind::Loose => "loose",
        NoteKind::Annotation => "annotation",
        other => return Err(unbound(other)),
    };
    make(py, "Note", (kind, location(py, &note.location)?, &note.message))
}

fn each<T, U>(items: &[T], convert: impl FnMut(&T) -> PyResult<U>) -> PyResult<Vec<U>> {
    items.iter().map(convert).collect()
}

fn make<'py>(py: Python<'py>, class: &str, fields: impl PyCallArgs<'py>) -> PyResult<Object<'py>> {
    py.import("maskwright._explanation")?.call_method1(class, fields)
}
