"""Joins the bridge's modules into the one file that dsh loads.

One file is replaced in one step, so a dsh that boots during a refresh gets the old bridge or the
new one, never parts of both. For this to work, each import is on one line, `node:` modules are
imported whole, and no two modules use the same top-level name.
"""

import re

from dsh_guard import resources

ENTRY = resources.FOLDER / "bridge.mjs"
"""A running bridge takes the absence of this path for an uninstall, so it must never move."""
_IMPORT = re.compile(r"(?m)^import .* from '(.*)'\n")
_HEADING = "// dsh-guard's bridge. dsh-guard rewrites this file; do not edit it.\n"


def bridge() -> str:
    imports: dict[str, None] = {}
    bodies: dict[str, str] = {}

    def add(name: str) -> None:
        path = ENTRY.with_name("bridge") / name if name else ENTRY
        source = path.read_text(encoding="utf-8")
        for found in _IMPORT.finditer(source):
            if found[1].startswith("node:"):
                imports[found[0]] = None
            elif (needed := found[1].rpartition("/")[2]) not in bodies:
                add(needed)
        body = _IMPORT.sub("", source)
        bodies[name] = re.sub(r"(?m)^export ", "", body) if name else body

    add("")
    return "\n".join([_HEADING + "".join(imports), *bodies.values()])
