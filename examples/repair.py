"""Checks with Instructor what no schema can say: that a room is still free.

The model gets one more attempt, with the validator's message. After that the failure is typed.

Usage: python repair.py [--stream] [TAKEN_ROOM...]
"""

import os
import sys

import instructor
from instructor.core import InstructorRetryException
from openai import OpenAI
from openai.types.chat import ChatCompletionMessageParam
from pydantic import BaseModel, Field, ValidationError, ValidationInfo, field_validator

MODEL = os.environ["MODEL"]
REQUEST = "Book room 3 for Ada. If it is taken, any room from 1 to 4 will do."
ROOMS = range(1, 5)


class Booking(BaseModel):
    guest: str
    room: int = Field(ge=min(ROOMS), le=max(ROOMS))

    @field_validator("room")
    @classmethod
    def is_free(cls, room: int, info: ValidationInfo) -> int:
        taken = info.context["taken"] if info.context else set()
        if room in taken:
            free = [f"book room {other} instead" for other in ROOMS if other not in taken]
            raise ValueError(f"that room is taken; {free[0] if free else 'so are the others'}")
        return room


def book(taken: set[int]) -> Booking:
    client = instructor.from_openai(OpenAI())
    client.on("parse:error", lambda error: print(f"Refused: {error}"))
    booking: Booking = client.create(
        model=MODEL,
        messages=[{"role": "user", "content": REQUEST}],
        response_model=Booking,
        context={"taken": taken},
        max_retries=1,
    )
    return booking


def book_streaming(taken: set[int]) -> Booking:
    """Instructor does not retry a stream that it has begun to hand out, so this does."""
    client = instructor.from_openai(OpenAI())
    messages: list[ChatCompletionMessageParam] = [{"role": "user", "content": REQUEST}]

    def attempt() -> Booking:
        *_, last = client.create_partial(model=MODEL, messages=messages, response_model=Booking)
        return Booking.model_validate(last.model_dump(), context={"taken": taken})

    try:
        return attempt()
    except ValidationError as error:
        print(f"Refused: {error}")
        messages.append({"role": "user", "content": f"Try again, and fix this: {error}"})
        return attempt()


if __name__ == "__main__":
    taken = {int(room) for room in sys.argv[1:] if room != "--stream"}
    try:
        print((book_streaming if "--stream" in sys.argv else book)(taken).model_dump_json())
    except (InstructorRetryException, ValidationError) as failure:
        sys.exit(f"No booking: {type(failure).__name__}")
