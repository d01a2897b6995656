"""Draws charts as SVG, the same for a page and for a paper."""
