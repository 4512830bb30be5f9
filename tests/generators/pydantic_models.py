"""Pydantic models whose schemas say all that they check. Run by tests/engine/generators.rs."""

import json
import sys
from datetime import date, time
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv4Network, IPv6Address
from typing import Annotated, Literal
from uuid import UUID

from pydantic import (
    UUID4,
    AwareDatetime,
    Base64Bytes,
    BaseModel,
    EmailStr,
    Field,
    IPvAnyAddress,
    IPvAnyInterface,
    IPvAnyNetwork,
    NameEmail,
    ValidationError,
)


def with_pattern(pattern):
    """Adds to a field's schema what its type checks but does not declare."""
    return Field(json_schema_extra={"pattern": pattern})


class Card(BaseModel):
    # Pydantic describes a decimal as a number or any string.
    amount: Annotated[Decimal, with_pattern(r"^(?![-+.]*$)[-+]?[0-9]*\.?[0-9]*$")]
    method: Literal["card"]
    last_four: Annotated[str, Field(pattern=r"^[0-9]{4}$")]


class Transfer(BaseModel, extra="forbid"):
    amount: Annotated[int, Field(gt=0, le=10_000, multiple_of=5)]
    method: Literal["transfer", "wire"]
    settled: date | None = None


class Invoice(BaseModel):
    id: UUID
    payments: Annotated[
        list[Annotated[Card | Transfer, Field(discriminator="method")]],
        Field(min_length=1, max_length=3),
    ]
    discount: Annotated[float, Field(ge=0, lt=1)] = 0
    reference: int | str | None = None


class Role(Enum):
    OWNER = "owner"
    GUEST = "invité"


class Account(BaseModel):
    name: Annotated[str, Field(min_length=1, max_length=12)]
    # EmailStr refuses addresses that the format allows, such as those without a dot.
    email: Annotated[EmailStr, with_pattern(r"^[a-z.]{1,20}@[a-z]{1,20}\.org$")]
    roles: set[Role]
    seen: AwareDatetime
    wakes: time
    address: IPv4Address | IPv6Address


class Folder(BaseModel):
    position: tuple[int, float]
    sizes: dict[str, Annotated[int, Field(ge=0)]] = {}
    children: list["Folder"] = []
    shortcut: "Folder | None" = None


class Host(BaseModel):
    id: UUID4
    address: IPvAnyAddress
    interface: IPvAnyInterface
    subnet: IPv4Network
    route: IPvAnyNetwork
    owner: NameEmail
    key: Base64Bytes


MODELS = {model.__name__: model for model in (Card, Invoice, Account, Folder, Host)}

if sys.argv[1] == "schemas":
    print(
        json.dumps({name: json.dumps(model.model_json_schema()) for name, model in MODELS.items()})
    )
else:
    for name, texts in json.load(sys.stdin.buffer).items():
        for text in texts:
            try:
                MODELS[name].model_validate_json(text)
            except ValidationError as error:
                print(ascii(text), ascii(error.errors(include_url=False)))
