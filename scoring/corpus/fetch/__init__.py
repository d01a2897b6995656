"""Downloads, compressed files and archives."""
