"""Light and dark colours, as a palette and a style sheet."""

from dataclasses import asdict
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from dsh_guard import resources
from dsh_guard.engine.readonly import readonly


@readonly
class Colors:
    window: str
    sidebar: str
    card: str
    border: str
    edge: str
    track: str
    text: str
    muted: str
    accent: str
    accent_soft: str
    accent_faint: str
    on_accent: str
    good: str
    warning: str
    warning_soft: str
    danger: str
    danger_soft: str


LIGHT = Colors(
    window="#f8f9fb",
    sidebar="#f1f3f7",
    card="#ffffff",
    border="#e2e5ec",
    edge="#c5cbd7",
    track="#e8ebf1",
    text="#1b2030",
    muted="#5f6879",
    accent="#3b5bdb",
    accent_soft="#e4eafd",
    accent_faint="#a9b9f4",
    on_accent="#ffffff",
    good="#1d7a46",
    warning="#96590a",
    warning_soft="#fdf0d5",
    danger="#c22f3b",
    danger_soft="#fde4e5",
)
DARK = Colors(
    window="#15171d",
    sidebar="#1a1d24",
    card="#20242d",
    border="#2e3340",
    edge="#474e5f",
    track="#313644",
    text="#e7e9ef",
    muted="#9ca5b7",
    accent="#8ba3ff",
    accent_soft="#283256",
    accent_faint="#4a5a99",
    on_accent="#11152a",
    good="#62cf93",
    warning="#efb758",
    warning_soft="#3d321b",
    danger="#ff8a92",
    danger_soft="#47262b",
)


_current = {name: QColor(value) for name, value in asdict(LIGHT).items()}


def apply(app: QApplication, appearance: str) -> None:
    """`appearance` is light, dark, or anything else to follow the system."""
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    colors = {"light": LIGHT, "dark": DARK}.get(appearance, DARK if system_is_dark else LIGHT)
    _current.update((name, QColor(value)) for name, value in asdict(colors).items())
    palette = QPalette(QColor(colors.card), QColor(colors.window))
    role = QPalette.ColorRole
    for roles, color in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), colors.text),
        ((role.Base, role.ToolTipBase), colors.card),
        ((role.Highlight, role.Accent, role.Link), colors.accent),
        ((role.HighlightedText,), colors.on_accent),
        ((role.PlaceholderText,), colors.muted),
    ):
        for one in roles:
            palette.setColor(one, QColor(color))
    app.setPalette(palette)
    icons = (resources.FOLDER / "icons").as_posix()
    app.setStyleSheet(Template(resources.read("theme.qss")).substitute(asdict(colors), icons=icons))


def color(tone: str) -> QColor:
    """The current theme's colour of that name. It is shared, so copy it to change it."""
    return _current[tone]


def font(scale: float = 1, *, bold: bool = False) -> QFont:
    scaled = QFont(QApplication.font())
    scaled.setPointSizeF(scaled.pointSizeF() * scale)
    if bold:
        scaled.setWeight(QFont.Weight.DemiBold)
    return scaled


def icon(name: str) -> QIcon:
    return QIcon(str(resources.FOLDER / "icons" / f"{name}.svg"))
