"""The JSON Schema of a policy file, for editors. It describes the YAML that people type, not the loaded values."""

from datetime import timedelta
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema as core

from supportcrawl.policy.schema import PolicyFile, Rule
from supportcrawl.policy.values import DURATION, spell_duration


def json_schema() -> JsonSchemaValue:
    return {"$schema": _AsTyped.schema_dialect} | PolicyFile.model_json_schema(schema_generator=_AsTyped)


class _AsTyped(GenerateJsonSchema):
    def str_schema(self, schema: core.StringSchema) -> JsonSchemaValue:
        """The loader keeps `floor: 3` as text, where an editor sees a number."""
        return {"type": ["string", "number", "boolean"]}

    def timedelta_schema(self, schema: core.TimedeltaSchema) -> JsonSchemaValue:
        advice = "Write a number and s, m, h or d, like 14d."
        return {"type": "string", "pattern": f"^{DURATION.pattern}$", "patternErrorMessage": advice}

    def date_schema(self, schema: core.DateSchema) -> JsonSchemaValue:
        return {"type": "string", "examples": ["2025-01-31"]}

    def tuple_schema(self, schema: core.TupleSchema) -> JsonSchemaValue:
        """A list, its only entry, or nothing."""
        many = super().tuple_schema(schema)
        return {"anyOf": [many, many["items"], *([] if many.get("minItems") else [{"type": "null"}])]}

    def model_schema(self, schema: core.ModelSchema) -> JsonSchemaValue:
        section = super().model_schema(schema)
        return section | {"type": ["object", "string"]} if schema["cls"] is Rule else section  # or its bare prefix

    def default_schema(self, schema: core.WithDefaultSchema) -> JsonSchemaValue:
        """An editor would offer an empty default as the key's value."""
        if schema.get("default") in (None, (), {}):
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def encode_default(self, dft: Any) -> Any:
        return spell_duration(dft) if isinstance(dft, timedelta) else super().encode_default(dft)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value
