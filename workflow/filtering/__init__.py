"""`gradatim filter`: from a crawl to the same files without their bad pairs."""
