"""Extracts a Pydantic model from text, through each of the three APIs.

Usage: python extract.py [--stream]
"""

import os
import sys
from typing import Literal

from anthropic import Anthropic
from openai import OpenAI
from pydantic import BaseModel, Field

MODEL = os.environ["MODEL"]
TEXT = "Ada Lovelace is 36 years old. She works as a mathematician."


class Person(BaseModel):
    name: str
    # Anthropic's SDK sends a range only as a description, and checks it once the reply is back.
    age: int = Field(ge=0, le=150)
    job: Literal["engineer", "mathematician", "other"]


def with_responses(stream: bool) -> Person | None:
    responses = OpenAI().responses
    if stream:
        with responses.stream(model=MODEL, input=TEXT, text_format=Person) as events:
            return events.get_final_response().output_parsed
    response = responses.parse(model=MODEL, input=TEXT, text_format=Person)
    # A reply that the token limit shortened still parses, so look at the status.
    return response.output_parsed if response.status == "completed" else None


def with_chat_completions(stream: bool) -> Person | None:
    completions = OpenAI().chat.completions
    # Both raise LengthFinishReasonError if the token limit shortened the reply.
    if stream:
        with completions.stream(
            model=MODEL, messages=[{"role": "user", "content": TEXT}], response_format=Person
        ) as events:
            completion = events.get_final_completion()
    else:
        completion = completions.parse(
            model=MODEL, messages=[{"role": "user", "content": TEXT}], response_format=Person
        )
    return completion.choices[0].message.parsed


def with_messages(stream: bool) -> Person | None:
    messages = Anthropic().messages
    if stream:
        with messages.stream(
            model=MODEL,
            max_tokens=256,
            messages=[{"role": "user", "content": TEXT}],
            output_format=Person,
        ) as events:
            message = events.get_final_message()
    else:
        message = messages.parse(
            model=MODEL,
            max_tokens=256,
            messages=[{"role": "user", "content": TEXT}],
            output_format=Person,
        )
    return message.parsed_output if message.stop_reason == "end_turn" else None


if __name__ == "__main__":
    for extract in (with_responses, with_chat_completions, with_messages):
        person = extract("--stream" in sys.argv)
        if person is None:
            sys.exit("The token limit shortened the reply.")
        print(person.model_dump_json())
