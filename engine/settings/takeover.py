"""Puts our settings back after dsh 0.2 renames `settings.yaml` to `settings.yaml.imported`.

Each rename replaces the previous `.imported`, so that file is backed up before any file of ours
can displace it. The identity of the last one handled tells a takeover from a user's deletion.
"""

import re
import time
from collections.abc import Collection
from contextlib import suppress

from dsh_guard.engine import backups, files, records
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
    except GuardError:  # dsh could import none of it, so all of it goes back, with its mistake
        content = home.imported.read_bytes()
        backups.keep(home, home.settings.name, content)
        files.replace_unless_changed(home.settings, content, None)
    else:
        ours = our_part(found, last_good)
        if ours is not found:
            backups.keep(home, home.settings.name, found.encode())
        if ours is found and home.imported.is_symlink():
            with suppress(FileExistsError):
                home.settings.symlink_to(home.imported.readlink())
        while not _put_back(home, ours, last_good):
            pass
    records.IMPORTED.write(home, {"handled": taken})


def our_part(found: Document, last_good: Values, without: Collection[str] = ()) -> Document:
    """Our two sections with their comments, and any entry that was meant for them."""
    layer = settings_layer(found, last_good, [])
    names = {*SECTIONS, *layer.strays}.difference(without)
    wanted = {name: fields for name, fields in (found.data or {}).items() if str(name) in names}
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
    kept = [
        text[cuts[i] : cuts[i + 1]] for i, (key, _) in enumerate(entries) if str(key.data) in names
    ]
    try:
        return splice.first_verified(found, ["".join(kept)], [wanted or None])
    except GuardError:  # a flow document, or an alias into a section that is not ours
        if layer.problems and not without:
            return found
        values = {k: v for k, v in layer.values.items() if OPTIONS[k].section in names}
        return _with_values(document.parse(found.path, ""), values)


def _put_back(home: Home, ours: Document, last_good: Values) -> bool:
    """Into the file that another program has made meanwhile, if any. False if it changed again."""
    was = files.identity(home.settings)
    if not ours.data:
        return True
    if was is None:
        return files.replace_unless_changed(home.settings, ours.encode(), None)
    try:
        theirs = require_mapping(document.read(home.settings))
        if not theirs.text:  # an editor may have emptied it to write it
            time.sleep(document.EDITOR_SAVE_SECONDS)
        if theirs.text == ours.text:
            return True
        if shared := [str(name) for name in theirs.data or {} if name in ours.data]:
            backups.keep(home, home.settings.name, ours.encode())  # theirs are newer, and stay
            ours = our_part(ours, last_good, without=shared)
        if not ours.data:
            return True
        lines = [line for line in re.split(r"\r\n?|\n", ours.text.rstrip("\r\n")) if line != "---"]
        both = splice.with_lines(theirs, len(theirs.text), lines)
        try:
            merged = splice.first_verified(theirs, [both], [(theirs.data or {}) | ours.data])
        except GuardError:
            merged = _with_values(theirs, settings_layer(ours, last_good, []).values)
    except GuardError:  # their file has a mistake, so it is not written over
        backups.keep(home, home.settings.name, ours.encode())
        return True
    return files.replace_unless_changed(home.settings, merged.encode(), was)


def _line(text: str, start: int) -> str:
    return text[start : splice.line_end(text, start)[0]]


def _with_values(written: Document, values: Values) -> Document:
    for key, value in values.items():
        written = splice.set_key(written, (OPTIONS[key].section, OPTIONS[key].name), value)
    return written
