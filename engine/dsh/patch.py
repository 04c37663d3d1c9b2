"""Adds our row to the home's `cordis.patch.yml`, and takes it out again, byte for byte."""

import os.path
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path
from typing import Any

from dsh_guard.engine.phrases import GuardError, Phrase, phrase
from dsh_guard.engine.settings import splice
from dsh_guard.engine.settings.document import Document, Node
from dsh_guard.engine.settings.layers import patch_rows

ROW_ID = "dsh-guard"
Undo = tuple[str, str]
"""The text that adding the row put in, and the text that it replaced."""


def our_row(patch: Document) -> dict[Any, Any] | None:
    return next((row for row, _ in patch_rows(patch) if _is_ours(row)), None)


def count(patch: Document) -> int:
    """How many rows mount us. On more than one in all, dsh 0.1.5 does not boot."""
    return sum(_is_ours(row) for row, _ in patch_rows(patch))


def is_disabled(patch: Document) -> bool:
    """dsh applies rows in order, and skips one that names a plugin that is not there yet.

    Profiles' patches come before the home's, so nothing in them can disable us.
    """
    rows = dropwhile(lambda row: not _is_ours(row), (row for row, _ in patch_rows(patch)))
    said = [row["disabled"] for row in rows if row.get("id") == ROW_ID and "disabled" in row]
    return said[-1:] == [True]


def disabled_message(path: Path) -> Phrase:
    return phrase("A row in {file} disables dsh-guard. Remove its disabled: true.", file=str(path))


def add_row(patch: Document, url: str) -> tuple[Document, Undo]:
    row = {"insert": [{"id": ROW_ID, "name": url}]}
    item = f"insert: [{{id: {ROW_ID}, name: {splice.inline(url)}}}]"
    rows = patch.data or []
    added = splice.first_verified(patch, _with_row(patch, item), [[*rows, row], [row, *rows]])
    start = len(os.path.commonprefix([patch.text, added.text]))
    old, new = patch.text[start:], added.text[start:]
    shared = len(os.path.commonprefix([old[::-1], new[::-1]]))
    return added, (new[: len(new) - shared], old[: len(old) - shared])


def remove_row(patch: Document, undo: Undo | None) -> Document:
    """The result is always a list: dsh does not boot on an empty patch file."""
    while (found := _locate(patch)) and patch.root:
        parent, node = found
        top = patch.root
        if parent is top:
            rows = [child.data for child in top.children if child is not node]
        else:
            kept = [child.data for child in parent.children if child is not node]
            rows = [
                child.data | {"insert": kept} if parent in child.children else child.data
                for child in top.children
            ]
        patch = splice.first_verified(patch, _without(patch, parent, node, undo), [rows])
    return patch


def _is_ours(row: object) -> bool:
    return isinstance(row, dict) and row.get("id") == ROW_ID and "name" in row


def _locate(patch: Document) -> tuple[Node, Node] | None:
    """The list that holds our row, and the item to take out of it."""
    if our_row(patch) is None or patch.root is None:
        return None
    for top in patch.root.children:
        inserted = top.entry("insert")
        rows = inserted[1] if inserted and inserted[1].kind == "list" else None
        for node in rows.children if rows else [top]:
            if _is_ours(node.data):
                return (rows, node) if rows and len(rows.children) > 1 else (patch.root, top)
    raise GuardError(splice.cannot_change(patch))


def _with_row(patch: Document, item: str) -> Iterator[str]:
    text, root = patch.text, patch.root
    if root and root.flow and root.children:
        yield splice.with_flow_item(text, root, f"{{{item}}}")
    elif root and root.children:
        line = " " * (root.start - splice.line_start(text, root.start)) + f"- {item}"
        yield splice.with_lines(patch, len(text), [line])
        yield splice.with_lines(patch, splice.line_end(text, root.end)[1], [line])
        # Block text that ends the file without a newline would gain one from a row after it.
        yield splice.with_lines(patch, splice.line_start(text, root.start), [line])
    else:
        if root:
            yield f"{text[: root.start]}- {item}{text[root.end :]}"
            yield f"{text[: root.start]}[{{{item}}}]{text[root.end :]}"
        yield splice.with_lines(patch, len(text), [f"- {item}"])


def _without(patch: Document, parent: Node, node: Node, undo: Undo | None) -> Iterator[str]:
    text = patch.text
    if undo and undo[0] in text:
        yield text.replace(*undo, 1)
    before = text[: node.start].rstrip()
    start = len(before) - 1 if before.endswith("-") and not parent.flow else node.start
    yield from splice.without(patch, parent, start, node)
    yield f"{text[:start]}[]{text[node.end :]}"
