"""Readers of XML that holds both languages: TMX, XLIFF and WMT's test sets."""
