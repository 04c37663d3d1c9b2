"""Puts our settings back after dsh 0.2 renames `settings.yaml` to `settings.yaml.imported`.

Each rename replaces the previous `.imported`, so that file is backed up before any file of ours
can displace it. The identity of the last one handled tells a takeover from a user's deletion.
"""

import hashlib
import os
import time
from pathlib import Path

from dsh_guard.engine import files, records
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.settings import document, splice
from dsh_guard.engine.settings.document import Document
from dsh_guard.engine.settings.layers import require_mapping, settings_layer
from dsh_guard.engine.settings.schema import OPTIONS, SECTIONS, Values


def is_pending(home: Home) -> bool:
    taken = files.identity(home.imported, follow=False)
    return taken is not None and list(taken) != records.IMPORTED.read(home).get("handled")


def recover(home: Home, last_good: Values) -> None:
    """Handle an `.imported` that we have not seen yet. The caller holds the settings lock."""
    if not is_pending(home):
        return
    taken = files.identity(home.imported, follow=False)
    try:
        found = require_mapping(document.read(home.imported))
        ours = our_sections(found)
        ours = _with_values(ours, _held_by_stray_keys(found, ours, last_good))
        whole = ours.text == found.text
    except GuardError:
        ours, whole = _written_out(home.settings, last_good), False
    if not whole and home.imported.exists():
        back_up(home, home.imported.read_bytes())
    if not os.path.lexists(home.settings):
        if whole and home.imported.is_symlink():
            home.settings.symlink_to(home.imported.readlink())
        elif ours.data:
            files.replace_file(home.settings, ours.encode())
    records.IMPORTED.write(home, {"handled": taken})


def back_up(home: Home, content: bytes) -> None:
    digest = hashlib.sha256(content).hexdigest()[:12]
    home.backups.mkdir(mode=0o700, exist_ok=True)
    if not any(home.backups.glob(f"settings-*-{digest}.yaml")):
        name = f"settings-{time.strftime('%Y%m%d-%H%M%S')}-{digest}.yaml"
        files.replace_file(home.backups / name, content)


def our_sections(found: Document) -> Document:
    """Our two sections alone, each with the comments above it and inside it."""
    wanted = {name: fields for name, fields in (found.data or {}).items() if name in SECTIONS}
    if found.root is None or wanted == (found.data or {}):
        return found
    text, entries = found.text, found.root.entries
    cuts = [0]
    for _, value in entries:
        cut = splice.line_end(text, value.end)[1]
        while text[cut : cut + 1] == " " and _line(text, cut).lstrip().startswith("#"):
            cut = splice.line_end(text, cut)[1]
        cuts.append(cut)
    cuts[-1] = len(text)
    kept = [text[cuts[i] : cuts[i + 1]] for i, (key, _) in enumerate(entries) if _is_ours(key.data)]
    try:
        return splice.first_verified(found, ["".join(kept)], [wanted or None])
    except GuardError:  # a flow document, or an alias into a section that is not ours
        values = {
            f"{section}.{name}": value
            for section, fields in wanted.items()
            if isinstance(fields, dict)
            for name, value in fields.items()
            if f"{section}.{name}" in OPTIONS and isinstance(value, str | int | float | None)
        }
        return _written_out(found.path, values)


def _held_by_stray_keys(found: Document, ours: Document, last_good: Values) -> Values:
    """A misspelt section is not put back, so the last good values that it kept in force must be."""
    before, after = (settings_layer(one, last_good, []).values for one in (found, ours))
    return {key: value for key, value in before.items() if key not in after}


def _is_ours(name: object) -> bool:
    return isinstance(name, str) and name in SECTIONS


def _line(text: str, start: int) -> str:
    return text[start : splice.line_end(text, start)[0]]


def _written_out(path: Path, values: Values) -> Document:
    return _with_values(document.parse(path, ""), values)


def _with_values(written: Document, values: Values) -> Document:
    for key, value in values.items():
        written = splice.set_key(written, OPTIONS[key].section, OPTIONS[key].name, value)
    return written
