"""Round trips and awkward rows, in great numbers."""
