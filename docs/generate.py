"""Writes docs/settings.md from the settings' declarations in src/, and docs/fields.md from crds/.

With --check it writes nothing, and fails if either page is out of date.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[1]
Schema = dict[str, Any]

SETTINGS_HEAD = """# Settings

These are the settings of the native engine. [Configuration](configuration.md) says how to give them, and names the few
that are listed elsewhere. A bare number takes the unit in brackets.

This page is generated from the declarations in `src/`. To rewrite it, run `python docs/generate.py`.
"""
FIELDS_HEAD = """# Fields

These are the fields of the three resources, as `kubectl explain` gives them. [Applications](applications.md),
[Schedules](schedules.md) and [Spark Connect](connect.md) explain how they work together.

This page is generated from `crds/`. To rewrite it, run `python docs/generate.py`.
"""

# Each section, and the start of its keys after `spark.`. The last that matches takes a key.
SECTIONS = {
    "The application": "",
    "Memory and storage": r"memory|\w+\.memory|driver\.maxRes|local\.|shuffle|broadcast|rdd|io|reducer|storage",
    "Scheduling": r"scheduler|locality|task|stage|speculation|excludeOnFailure|shuffle\.reduceLocality",
    "Executors": r"kubernetes|dynamicAllocation|(storage\.)?decommission|executor\.(decommission|failures|maxNum)",
    "The network": r"driver\.(bind|host|port)|network|executor\.heartbeat|storage\.blockManagerHeartbeat|shuffle\.io",
    "The web page, metrics and history": r"ui|port|metrics|eventLog|history|redaction|scheduler\.listenerbus",
    "SQL": r"(firesteel\.)?sql",
    "Files and tables": r"sql\.(files|parquet|csv|json|columnName|sources|warehouse|store)|hadoop|firesteel\.commit",
    "Spark Connect": r"(firesteel\.)?connect|sql\.session\.localRelation",
}
# These crates' settings shape pods, on either engine. docs/applications.md has them beside the fields.
POD_CRATES = ("api", "operator")
UNITS = {"Byte": "bytes", "KiB": "KiB", "MiB": "MiB", "Millisecond": "ms", "Second": "s"}
STRING = r'"((?:[^"\\]|\\.)*)"'


def row(*cells: str) -> str:
    escaped = (re.sub(r"(?<!`)(<\w+>)", r"\\\1", " ".join(cell.split())).replace("|", r"\|") for cell in cells)
    return f"| {' | '.join(escaped)} |"


def table(title: str, columns: list[str], rows: list[str]) -> str:
    return "\n".join(["", title, "", row(*columns), "|---" * len(columns) + "|", *rows, ""])


def argument(method: str, declaration: str) -> str | None:
    """The string that a declaration gives to one of `ConfigEntry`'s methods."""
    found = re.search(rf"\.{method}\(\s*{STRING}", declaration, re.DOTALL)
    return re.sub(r"\\(.)", r"\1", found[1], flags=re.DOTALL) if found else None


def settings_in(path: Path) -> Iterator[tuple[str, str]]:
    """The key and the row of each setting that a file declares."""
    source = path.read_text()
    for name, declaration in re.findall(r"static (\w+): ConfigEntry<[^=]*=(.*?);$\n(?! {8})", source, re.M | re.S):
        key, default, doc = (
            re.search(STRING, declaration),
            argument("default", declaration),
            argument("doc", declaration),
        )
        if not key or not doc or (default is None and ".default(" in declaration):
            sys.exit(f"{path}: {name} needs a key and a doc, and they and any default must be string literals")
        # A file may have a constructor of its own, which gives the unit.
        own = re.search(rf"const fn {re.escape(declaration.split('(')[0].strip())}\(.*?^}}", source, re.M | re.S)
        unit = re.search(r"(?:Byte|Time)Unit::(\w+)", declaration + (own[0] if own else ""))
        rule = re.search(rf"\.check\(.*?,\s*{STRING},?\s*\)\s*\.d", declaration, re.S)
        is_bound = rule and re.search(r"\d", rule[1]) and not re.fullmatch("must be at least 1[a-z]*", rule[1])
        limit = f" It {rule[1]}." if rule and is_bound else ""
        label = f"`{key[1]}`" + (f" [{UNITS[unit[1]]}]" if unit else "")
        yield key[1], row(label, f"`{default}`" if default else "", doc + limit)


def settings_page() -> str:
    files = (path for path in ROOT.glob("src/*/src/**/*.rs") if path.relative_to(ROOT).parts[1] not in POD_CRATES)
    rows: dict[str, list[str]] = {title: [] for title in SECTIONS}
    for key, line in (setting for path in sorted(files) for setting in settings_in(path)):
        *_, title = (title for title, start in SECTIONS.items() if re.match(rf"spark\.({start})", key))
        rows[title].append(line)
    return SETTINGS_HEAD + "".join(
        table(f"## {title}", ["Setting", "Default", "Meaning"], rows[title]) for title in rows
    )


def type_of(schema: Schema) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"] if value)
    if "items" in schema:
        return f"list of {type_of(schema['items'])}s"
    if "additionalProperties" in schema:
        return "map"
    return "time" if schema.get("format") == "date-time" else str(schema["type"])


def field_rows(schema: Schema, path: str = "") -> Iterator[str]:
    """A row for each field at any depth, but for the insides of Kubernetes' own types, which have no descriptions."""
    for name, field in schema["properties"].items():
        required = ", required" if name in schema.get("required", []) else ""
        inner = field.get("items", field)
        parts: dict[str, Schema] = inner.get("properties", {})
        is_described = any("description" in part for part in parts.values())
        is_flat = all(part.get("type") in ("string", "integer") for part in parts.values())
        names = f" It has `{'`, `'.join(parts)}`." if parts and is_flat and not is_described else ""
        yield row(f"`{path}{name}`", type_of(field) + required, field.get("description", "") + names)
        if is_described:
            yield from field_rows(inner, f"{path}{name}{'[]' if 'items' in field else ''}.")


def fields_page() -> str:
    page, columns = FIELDS_HEAD, ["Field", "Type", "Meaning"]
    for name in ("sparkapplications", "scheduledsparkapplications", "sparkconnects"):
        definition = yaml.safe_load((ROOT / "crds" / f"{name}.yaml").read_text())["spec"]
        [version] = definition["versions"]
        spec, status = (version["schema"]["openAPIV3Schema"]["properties"][part] for part in ("spec", "status"))
        sections = {"`spec`": spec}
        if name == "sparkapplications":
            # The two roles' common fields are listed once.
            driver, executor = (spec["properties"][role]["properties"] for role in ("driver", "executor"))
            common = [field for field in driver if driver[field] == executor.get(field)]
            sections["`spec.driver` and `spec.executor`"] = {"properties": {field: driver[field] for field in common}}
            for field in common:
                del driver[field], executor[field]
        elif name == "scheduledsparkapplications":
            del spec["properties"]["template"]["properties"]  # an application's spec
        else:
            del status["properties"]["conditions"]["items"]["properties"]  # Kubernetes' own
        page += f"\n## {definition['names']['kind']}\n\n`apiVersion: {definition['group']}/{version['name']}`\n"
        for title, schema in (sections | {"`status`": status}).items():
            page += table(f"### {title}", columns, list(field_rows(schema)))
    return page


def main() -> None:
    if sys.argv[1:] not in ([], ["--check"]):
        sys.exit("usage: python docs/generate.py [--check]")
    for name, text in {"settings.md": settings_page(), "fields.md": fields_page()}.items():
        path = ROOT / "docs" / name
        if not sys.argv[1:]:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"docs/{name} is out of date: run python docs/generate.py")


if __name__ == "__main__":
    main()
