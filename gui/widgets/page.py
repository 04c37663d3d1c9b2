"""What the window needs of each of its pages."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget


class Page(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # a click beside a field leaves that field

    def save_edits(self) -> bool:
        """Save what the user was typing. False if something could not be saved."""
        return True

    def is_calling(self) -> bool:
        """Whether paid calls are under way, which `shut_down` would cancel."""
        return False

    def shut_down(self) -> None:
        """End any work in the background: the page is about to be destroyed."""
