"""Writes the parts of the manual that come from the code. Run it with `make docs`."""

import json
import re
from pathlib import Path

from supportcrawl.policy.json_schema import json_schema
from supportcrawl.policy.schema import BUILT_IN_WINDOWS
from supportcrawl.policy.values import spell_duration
from supportcrawl.reasons import Reason

DOCS = Path(__file__).parent
SCHEMA = json_schema()
SECTIONS = {"PolicyFile": SCHEMA, **SCHEMA["$defs"]}
GENERATED = re.compile(r"(<!-- generated: ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)
REASON_HEADINGS = {
    Reason.NEW: "Admitted",
    Reason.INVALID_URL: "Never requested",
    Reason.LISTING: "Read, but not an article",
    Reason.NOT_FOUND: "The source or an operator says no",
    Reason.NO_OWNER: "Doubts that a person settles",
    Reason.UNSUPPORTED_TYPE: "Bytes that cannot be read",
    Reason.UNREACHABLE: "Failures",
}


def generated():
    """The text that each file should have."""
    files = {DOCS / "policy.schema.json": json.dumps(SCHEMA, indent=2) + "\n"}
    for path in (DOCS / "policies.md", DOCS / "reasons.md"):
        files[path] = GENERATED.sub(lambda part: part[1] + fill(*part[2].split()) + part[3], path.read_text())
    return files


def fill(table, *arguments):
    return {"keys": keys, "classes": classes, "reasons": reasons}[table](*arguments)


def keys(*sections):
    rows = {}
    for section in map(SECTIONS.get, sections):
        for name, key in section["properties"].items():
            default = "required" if name in section.get("required", ()) else spelled(key.get("default"))
            rows[name] = row(f"`{name}`", default, key["description"] + choices(key))
    return header("Key", "Default", "Meaning") + "".join(rows.values())


def spelled(default):
    return "" if default is None else "`{}`".format(json.dumps(default).replace('"', ""))


def choices(key):
    return f" One of {', '.join(map(spelled, key['enum']))}." if "enum" in key else ""


def classes():
    windows = {name: spelled(spell_duration(span)) if span else "no limit" for name, span in BUILT_IN_WINDOWS.items()}
    return header("Built-in class", "`fresh_for`") + "".join(row(f"`{name}`", span) for name, span in windows.items())


def reasons():
    text = ""
    for reason in Reason:
        if reason in REASON_HEADINGS:
            text += f"\n## {REASON_HEADINGS[reason]}\n\n{header('Code', 'Meaning', 'Remedy')}"
        text += row(f"`{reason}`", reason.meaning, reason.remedy or "None needed.")
    return text


def header(*names):
    return row(*names) + "|---" * len(names) + "|\n"


def row(*cells):
    return f"| {' | '.join(cells)} |\n"


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
