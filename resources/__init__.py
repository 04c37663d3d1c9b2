"""Files that ship with the app: the bridge, prompts, example cases, theme and translations."""

from pathlib import Path

FOLDER = Path(__file__).parent


def read(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")
