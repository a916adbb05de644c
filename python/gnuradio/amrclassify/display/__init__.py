"""The parts of the `qt_display` block. Only `widget.py` and the panes that it imports need Qt."""
