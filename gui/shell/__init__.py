"""The frame around the pages: sidebar, status line, dialogs, tray and mini meter."""
