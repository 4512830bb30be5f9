import pickle

from maskwright import ExplainedRule, Location, Member, Offer


def test_a_schema_is_explained_as_data_and_as_text(compiler):
    pair = {"type": "array", "prefixItems": [{"const": 1}], "items": True}
    schema = {
        "type": "dict",
        "title": "T",
        "properties": {"a": pair},
        "required": ["a"],
        "additionalProperties": {"type": "string", "enum": ["x", 1]},
    }
    explanation = compiler.json_schema(schema).explain()
    items = [
        Member("item", 0, False, [Offer("literal", "1", [])]),
        Member("other_items", None, False, [Offer("any", "any value", [])]),
    ]
    [root] = explanation.schemas[0].offers
    assert root.members == [
        Member("key", "a", True, [Offer("array", "array", items)]),
        Member("other_keys", "key", False, [Offer("literal", '"x"', [])]),
    ]
    assert {note.kind: note.location for note in explanation.notes} == {
        "loose": Location("/type"),
        "annotation": Location("/title"),
        "dropped": Location("/additionalProperties/enum/1"),
    }
    assert str(explanation).startswith('Offered: object\n  "a" (required): array\n')
    assert pickle.loads(pickle.dumps(explanation)) == explanation and not explanation.is_truncated


def test_a_grammar_is_explained(compiler):
    explanation = compiler.lark('start: /\\d+/\nspare: "a"').explain()
    assert explanation.rules == [ExplainedRule("start", "[0-9]+", 2)]
    assert [note.location for note in explanation.notes] == [Location(line=2, column=1)]
