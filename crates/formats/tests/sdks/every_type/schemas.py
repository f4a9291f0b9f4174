"""Lists the types in a JSON Schema, and makes a least value of each.

Every SDK's types are first put as JSON Schema, so that one walk serves them all.
"""

from jsonschema import Draft202012Validator
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNgYGAAAAAEAAH2FzhVAAAAAElFTkSuQmCC"
PNG_URL = f"data:image/png;base64,{PNG}"

# Strings whose form the types leave open but a server does not.
STRINGS = {
    **dict.fromkeys(("arguments", "args"), "{}"),
    **dict.fromkeys(("data", "bytes", "image", "input_audio"), PNG),
    **dict.fromkeys(("url", "image_url", "audio_url", "document_url"), PNG_URL),
    **dict.fromkeys(("mediaType", "mimeType", "mime_type"), "image/png"),
    **dict.fromkeys(("name", "toolName", "tool_name"), "look"),
}
PREFERRED = ("completed", "image/png", "png")
SCALARS = {"integer": 1, "number": 1, "boolean": True}

# The fields in which one block holds others.
HOLDERS = ("content", "output", "outputs", "source", "summary", "thinking", "tool", "value")


class Lenient(GenerateJsonSchema):
    def handle_invalid_for_json_schema(self, schema, error_info):
        """Open files and the like have no JSON form."""
        return {}


class Schema:
    def __init__(self, node, definitions=None):
        self.definitions = node.get("$defs", {}) if definitions is None else definitions
        while "$ref" in node:
            node = self.definitions[node["$ref"].rpartition("/")[2]]
        self.node = node

    @classmethod
    def of(cls, python_type, **options):
        return cls(TypeAdapter(python_type).json_schema(schema_generator=Lenient, **options))

    @property
    def fields(self):
        return self.node.get("properties", {})

    @property
    def constants(self):
        return [self.node["const"]] if "const" in self.node else self.node.get("enum", [])

    @property
    def tag(self):
        """What a block is called: its type, or else its role, or else its only key."""
        for key in ("type", "role"):
            if key in self.fields and (values := self[key].choices()[0].constants):
                return values[0]
        return next(iter(self.fields)) if len(self.fields) == 1 else None

    def __getitem__(self, field):
        return Schema(self.fields[field], self.definitions)

    def choices(self):
        """The members of a union, however deep, without null."""
        members = self.node.get("anyOf") or self.node.get("oneOf")
        if members is None:
            return [] if self.node.get("type") == "null" else [self]
        return [it for member in members for it in Schema(member, self.definitions).choices()]

    def items(self):
        return Schema(self.node.get("items", {}), self.definitions)

    def listed(self):
        """The union of what the lists in this union may hold."""
        lists = [it.items().node for it in self.choices() if it.node.get("type") == "array"]
        return Schema({"anyOf": lists}, self.definitions)

    def least(self, field=""):
        """A value with the required fields alone, and one element in each list."""
        first = self.choices()[0]
        kind = first.node.get("type")
        if first.constants:
            return next((it for it in PREFERRED if it in first.constants), first.constants[0])
        if kind == "array":
            return [first.items().least(field)]
        if kind == "string" or (kind is None and not first.fields and field in STRINGS):
            return STRINGS.get(field, "some")
        if kind in SCALARS:
            return SCALARS[kind]
        # A tag with a default is not required, but the SDKs always send it.
        tags = [it for it in ("type", "role") if "default" in first.fields.get(it, {})]
        return {it: first[it].least(it) for it in [*tags, *first.node.get("required", [])]}

    def examples(self):
        """Yields (name, value) for each type of this union, and for each type that those hold."""
        for kind in self.choices():
            if kind.tag:
                yield kind.tag, kind.least()
                for name, value in kind.holding():
                    yield f"{kind.tag}/{name}", value

    def holding(self):
        for field in self.fields:
            if field in HOLDERS:
                for name, value in self[field].examples():
                    yield name, {**self.least(), field: value}
                for name, value in self[field].listed().examples():
                    yield name, {**self.least(), field: [value]}
            elif field == self.tag:
                for name, value in self[field].choices()[0].holding():
                    yield name, {field: value}


def validator(python_type):
    """For unions of typed dicts, where pydantic picks a member before it reads that one's lists."""

    def validate(messages):
        judge = Draft202012Validator(Schema.of(python_type).node)
        assert [it for it in messages if not judge.is_valid(it)] == []

    return validate


def completed(value, extras):
    """Adds, at any depth, the `extras` of each type: what a server needs but the type does not."""
    if isinstance(value, list):
        return [completed(it, extras) for it in value]
    if not isinstance(value, dict):
        return value
    inner = {key: completed(it, extras) for key, it in value.items()}
    return {**inner, **extras.get(value.get("type"), {})}
