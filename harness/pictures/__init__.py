"""Pictures by their content: decoding, colour, SVG and copies."""
