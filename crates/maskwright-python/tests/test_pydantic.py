"""Whatever is generated for a Python type loads back into that type."""

import enum
import ipaddress
import json
import random
import re
from collections import Counter, OrderedDict
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal
from uuid import UUID
from zoneinfo import ZoneInfo

import pydantic as p
import pytest
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

import maskwright

STOP = 256
COMPILER = maskwright.Compiler(
    maskwright.Vocabulary([bytes([byte]) for byte in range(256)], stop_tokens=[STOP])
)
WALKS = 200


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 20


class Colour(enum.StrEnum):
    RED = "red"


class Product(BaseModel):
    name: str | None = None
    price: Decimal | None = None
    made: datetime | None = None


def having(kind, **constraints):
    return Annotated[kind, Field(**constraints)]


def configured(kind, **config):
    return TypeAdapter(kind, config=ConfigDict(**config))


NOON = datetime(2030, 6, 15, 12, 0, 0, 500_000)
EAST = timezone(timedelta(hours=5, minutes=30))
UUID_4 = "6f1c2a34-9b7e-4d21-8a55-0c3e5f7a9b1d"

# Each type, with ordinary values that must stay on offer.
TYPES = {
    "model": (Product, [{"name": "a", "price": 39.95, "made": "2024-03-01T09:30:00"}]),
    "decimal": (Decimal, [39.95, "39.95", "-0.5", "1234567890.12345678901234567890"]),
    "money": (p.condecimal(max_digits=5, decimal_places=2), [999.99, "-999.99", "0.10", 0]),
    "digits": (p.condecimal(max_digits=4), [1234, 0.1234, "12.34", "0"]),
    "places": (p.condecimal(decimal_places=1), [123456.5, "123456.5"]),
    "proportion": (p.condecimal(max_digits=2, decimal_places=2), [0.25, "0.05"]),
    "bounded decimal": (p.condecimal(gt=Decimal("-2.5"), le=100), ["-2.49", "100.0", "99", 7]),
    "positive decimal": (p.condecimal(gt=0), ["0.001", "10"]),
    "negative decimal": (p.condecimal(ge=-300, lt=Decimal("-0.25")), ["-300", "-0.251"]),
    "decimal steps": (p.condecimal(multiple_of=Decimal("0.05")), [1.15]),
    "fraction": (Fraction, ["-3/4", 0.5]),
    "bounded fraction": (having(Fraction, gt=0, lt=1), [0.5]),
    "complex": (complex, ["1+2j", "-0.5j"]),
    "bounded union": (having(int | float, gt=0), [1, 0.5]),
    "byte size": (p.ByteSize, [1024, "1.5 GB", "10KiB"]),
    "datetime": (datetime, ["2024-03-01T09:30:00", "2024-03-01T09:30:00+01:00"]),
    "naive": (p.NaiveDatetime, ["2024-03-01T09:30:00.5"]),
    "aware": (p.AwareDatetime, ["2024-03-01T09:30:00Z"]),
    "past": (p.PastDatetime, ["2020-03-01T09:30:00", "2020-03-01T09:30:00-08:00"]),
    "future": (p.FutureDatetime, ["2999-03-01T09:30:00Z"]),
    "naive bounds": (
        having(datetime, gt=NOON, le=NOON + timedelta(hours=1)),
        ["2030-06-15T13:00:00"],
    ),
    "aware bounds": (
        having(datetime, ge=NOON.replace(tzinfo=EAST), lt=datetime(2030, 6, 19, tzinfo=UTC)),
        ["2030-06-15T06:31:00Z", "2030-06-17T00:00:00+02:00"],
    ),
    "date": (date, ["2024-02-29"]),
    "past date": (p.PastDate, ["2020-03-01"]),
    "future date": (p.FutureDate, ["2999-03-01"]),
    "bounded date": (p.condate(gt=date(2029, 12, 30), le=date(2030, 1, 2)), ["2030-01-02"]),
    "time": (time, ["09:30:00", "09:30:00Z"]),
    "bounded time": (having(time, ge=time(9), lt=time(17, 30)), ["09:00:00", "17:29:59"]),
    "aware time bound": (having(time, ge=time(2, tzinfo=EAST)), ["09:00:00Z"]),
    "duration": (timedelta, ["PT1H30M", "P3D"]),
    "bounded duration": (having(timedelta, gt=timedelta(0), le=timedelta(hours=2)), [5400]),
    "strict duration": (having(timedelta, le=timedelta(hours=2), strict=True), ["PT5400S"]),
    "zone": (ZoneInfo, ["Europe/Oslo"]),
    "int keys": (dict[int, str], [{"1": "a", "-20": "b"}]),
    "bounded keys": (dict[p.conint(ge=1, le=12), int], [{"12": 0}]),
    "float keys": (dict[p.PositiveFloat, int], [{"0.5": 0}]),
    "bool keys": (dict[bool, int], [{"true": 0}]),
    "enum keys": (dict[Level, dict[Colour, int]], [{"20": {"red": 0}}]),
    "literal keys": (dict[Literal["a", 1], int], [{"a": 0}]),
    "union keys": (dict[int | UUID, int], [{"1": 0, UUID_4: 0}]),
    "date keys": (dict[date, Decimal], [{"2024-02-29": 1}]),
    "decimal keys": (dict[Decimal, int], [{"1.5": 0}]),
    "pattern keys": (dict[p.constr(pattern="^[a-z]+$", max_length=3), int], [{"abc": 1}]),
    "free keys": (dict[str, Any], [{"a": [1]}]),
    "other mappings": (tuple[Counter[int], OrderedDict[int, int]], [[{"1": 2}, {"3": 4}]]),
    "set": (set, [[1, "a"]]),
    "stripped": (p.constr(strip_whitespace=True, min_length=2), ["a b"]),
    "ascii": (Annotated[str, p.StringConstraints(ascii_only=True)], ["a"]),
    "flags": (having(str, pattern=re.compile("^[a-c]+$", re.IGNORECASE)), ["aB"]),
    "regex": (re.Pattern, [r"^[a-z]+\d{2}$"]),
    "path": (Path, ["a/b.txt"]),
    "bytes": (p.conbytes(min_length=2, max_length=4), ["abc"]),
    "hex": (configured(p.conbytes(min_length=1, max_length=4), val_json_bytes="hex"), ["00ff"]),
    "encoded": (
        configured(p.conbytes(min_length=2, max_length=4), val_json_bytes="base64"),
        ["YWI="],
    ),
    "base64": (tuple[p.Base64Bytes, p.Base64UrlBytes], [["+/8=", "-_8="]]),
    "base64 text": (tuple[p.Base64Str, p.Base64UrlStr], [["SGVsbG8sIHdvcmxk", "SGk="]]),
    "email": (p.EmailStr, ["ada.l+x@mail.example.com", "a@b.co.uk"]),
    "name and email": (p.NameEmail, ["Ada Lovelace <ada@example.com>"]),
    "url": (p.AnyUrl, ["https://example.com", "mailto:a@b.org", "file:///a", "s3://b/k"]),
    "http": (
        p.HttpUrl,
        ["https://u@example.com:8443/a?b=c#d", "http://127.0.0.1", "http://[::1]/"],
    ),
    "file": (p.FileUrl, ["file:///tmp/a"]),
    "redis": (p.RedisDsn, ["redis://localhost:6379/0"]),
    "postgres": (p.PostgresDsn, ["postgresql+asyncpg://u:p@a:5432,b/db"]),
    "nats": (p.NatsDsn, ["nats://a:4222"]),
    "uuid": (tuple[UUID, p.UUID4], [[UUID_4, UUID_4]]),
    "other uuids": (tuple[p.UUID1, p.UUID3, p.UUID5, p.UUID6, p.UUID7, p.UUID8], []),
    "address": (p.IPvAnyAddress, ["10.0.0.1", "::1"]),
    "interface": (p.IPvAnyInterface, ["10.0.0.1/8", "::1/64"]),
    "network": (p.IPvAnyNetwork, ["10.0.0.0/8", "2001:db8::/32"]),
    "v4 network": (ipaddress.IPv4Network, ["192.168.1.0/24"]),
    "v6 network": (ipaddress.IPv6Network, ["fe80::/10"]),
    "interfaces": (tuple[ipaddress.IPv4Interface, ipaddress.IPv6Interface], []),
}


def walk(grammar, rng):
    """A random text. Each walk favours other bytes, so that corners are reached too."""
    matcher = grammar.matcher(
        max_tokens=grammar.matcher().tokens_needed() + rng.choice([3, 20, 80])
    )
    weights = [rng.random() ** 6 * (1 if 32 <= byte < 127 else 0.02) + 1e-9 for byte in range(257)]
    weights[ord("\\")] *= 0.05
    text = bytearray()
    while True:
        allowed = list(matcher.mask())
        (token,) = rng.choices(allowed, [weights[token] for token in allowed])
        if token == STOP:
            return bytes(text)
        assert matcher.accept(token)
        text.append(token)


@pytest.mark.filterwarnings("ignore::FutureWarning")  # Python's `re`, on `[[`.
@pytest.mark.parametrize("name", TYPES)
def test_output_loads_back(name):
    kind, examples = TYPES[name]
    adapter = kind if isinstance(kind, TypeAdapter) else TypeAdapter(kind)
    grammar = COMPILER.json_schema(kind, whitespace="compact")
    for example in examples:
        text = json.dumps(example, separators=(",", ":"))
        adapter.validate_json(text)
        matcher = grammar.matcher()
        assert matcher.accept_all(list(text.encode())) and matcher.can_stop(), text
    rng = random.Random(0)
    for _ in range(WALKS):
        text = walk(grammar, rng)
        try:
            adapter.validate_json(text)
        except p.ValidationError as error:
            pytest.fail(f"{text!r}: {error.errors()[0]['msg']}")
