"""Dates, times and durations."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import Any

from maskwright._pydantic.bounds import (
    JSON_NAME_OF,
    Bound,
    bounds_of,
    number_within,
    text_within,
)

_SOON = timedelta(minutes=10)
"""A time in the future must still be there once the reply is written."""
_DAY = timedelta(days=1)
"""More than any offset from UTC."""


def date_schema(schema: Mapping[str, Any]) -> dict[str, Any]:
    bounds = bounds_of(schema)
    if now_op := schema.get("now_op"):
        bounds.append(Bound(date.today(), is_lower=now_op == "future", is_inclusive=False))
    texts = [bound._replace(value=str(bound.value)) for bound in bounds]
    described = {"type": "string", "format": "date"}
    return {**described, "pattern": f"^{text_within(texts)}"} if bounds else described


def clock_schema(schema: Mapping[str, Any], aware_format: str) -> dict[str, Any]:
    """A `datetime` or a `time`. It has a zone only if the type asks for one, or the model does."""
    zone = schema.get("tz_constraint")
    formats = {None: f"iso-{aware_format}", "naive": f"{aware_format}-local"}
    described = {"type": "string", "format": formats.get(zone, aware_format)}
    bounds = bounds_of(schema)
    if now_op := schema.get("now_op"):
        # Whole minutes, so that the schema can be found in the cache.
        now = datetime.now().astimezone().replace(second=0, microsecond=0)
        is_future = now_op == "future"
        bounds.append(Bound(now + _SOON * is_future, is_lower=is_future, is_inclusive=False))

    pattern = ""
    if isinstance(zone, int):
        offset = time(tzinfo=timezone(timedelta(seconds=zone))).isoformat()[8:]
        pattern = f"(?=.*(?:{'Z|' if zone == 0 else ''}[{offset[0]}]{offset[1:]})$)"
    if bounds:
        local, in_utc, anywhere = (
            text_within([_as_text(bound, margin) for bound in bounds])
            for margin in (None, timedelta(0), _DAY)
        )
        # Pydantic drops the decimals past the sixth, which could bring a time onto its bound.
        clock = r"(?:[\d-]{10}T)?[\d:]{8}(?:\.\d{1,6})?"
        pattern += f"(?:{local}{clock}|{in_utc}{clock}Z|{anywhere}{clock}[+-].*)$"
    return {**described, "pattern": f"^{pattern}"} if pattern else described


def _as_text(bound: Bound, margin: timedelta | None) -> Bound:
    """The bound as the clock shows it: in its own zone, or in UTC and tightened by a `margin`.

    Pydantic compares the clocks alone unless both the time and the bound have a zone.
    """
    is_time = isinstance(bound.value, time)
    day = date(2000, 1, 3)
    moment = datetime.combine(day, bound.value) if is_time else bound.value
    if not isinstance(moment, datetime):
        moment = datetime.fromisoformat(str(moment))
    if moment.tzinfo is not None and margin is not None:
        moment = moment.astimezone(UTC) + (margin if bound.is_lower else -margin)
    text = moment.replace(tzinfo=None).isoformat()
    if is_time and moment.date() != day:
        # The bound has left the day, so every time is on one side of it.
        is_late = moment.date() > day
        return Bound("99:99:99" if is_late else "00:00:00", bound.is_lower, bound.is_lower)
    return bound._replace(value=text[11:] if is_time else text)


def duration_schema(schema: Mapping[str, Any], is_strict: bool) -> dict[str, Any]:
    seconds = {
        name: schema[name].total_seconds() for name in JSON_NAME_OF if schema.get(name) is not None
    }
    if not seconds:
        # Larger counts overflow.
        return {"type": "string", "format": "duration", "pattern": r"^P(?:T?\d{1,6}[A-Z])+$"}
    # Units add up, which no pattern can bound. So a bounded duration is written in seconds.
    if is_strict:
        pattern = rf"^PT{number_within(bounds_of(seconds))}(?:0|[1-9]\d{{0,8}})S$"
        return {"type": "string", "pattern": pattern}
    in_range = {"minimum": -(10**9), "maximum": 10**9, "multipleOf": 0.001}
    bounded = {JSON_NAME_OF[name]: value for name, value in seconds.items()}
    return {"type": "number", **bounded, "allOf": [in_range]}
