"""Exact, fast constrained decoding.

Maskwright compiles a JSON Schema, a regex, a grammar or a set of tools, and at each step gives the
set of tokens that keep a language model's output valid. Make one `Vocabulary` and one `Compiler`
for a model, a `Grammar` for each constraint, and a `Matcher` for each sequence.

>>> import maskwright
>>> compiler = maskwright.Compiler(maskwright.Vocabulary.bytes())
>>> matcher = compiler.json_schema({"enum": ["yes", "no"]}).matcher()
>>> matcher.accept(ord('"'))
True
>>> bytes(list(matcher.mask()))
b'ny'

`maskwright.hosts` plugs it into inference libraries.
"""

from maskwright._errors import (
    CompileError,
    Error,
    InternalError,
    Location,
    MatchError,
    VocabularyError,
)
from maskwright._explanation import (
    ExplainedRule,
    ExplainedSchema,
    Explanation,
    Member,
    Note,
    Offer,
)
from maskwright._logits import apply_masks
from maskwright._native import (
    Cancellation,
    Compiler,
    Constraint,
    Grammar,
    Mask,
    MaskBatch,
    Matcher,
    ReplyParser,
    Tool,
    ToolFamily,
    ToolRequest,
    __version__,
    fill_masks,
)
from maskwright._options import Limits, RequestOptions, SchemaOptions, VocabularyOptions
from maskwright._records import (
    Arguments,
    CacheStats,
    CallEnded,
    CallStarted,
    Content,
    DraftNode,
    Reasoning,
    Reply,
    ReplyEvent,
    ToolCall,
)
from maskwright._vocabulary import Vocabulary


def _itself(self: object, memo: object = None) -> object:
    return self


# Nothing observable in these ever changes, so they are their own copies.
for _class in (Compiler, Constraint, Grammar, Mask, Tool, ToolFamily, ToolRequest, Vocabulary):
    for _method in ("__copy__", "__deepcopy__"):
        setattr(_class, _method, _itself)

__all__ = [
    "Arguments",
    "CacheStats",
    "CallEnded",
    "CallStarted",
    "Cancellation",
    "CompileError",
    "Compiler",
    "Constraint",
    "Content",
    "DraftNode",
    "Error",
    "ExplainedRule",
    "ExplainedSchema",
    "Explanation",
    "Grammar",
    "InternalError",
    "Limits",
    "Location",
    "Mask",
    "MaskBatch",
    "MatchError",
    "Matcher",
    "Member",
    "Note",
    "Offer",
    "Reasoning",
    "Reply",
    "ReplyEvent",
    "ReplyParser",
    "RequestOptions",
    "SchemaOptions",
    "Tool",
    "ToolCall",
    "ToolFamily",
    "ToolRequest",
    "Vocabulary",
    "VocabularyError",
    "VocabularyOptions",
    "__version__",
    "apply_masks",
    "fill_masks",
]
