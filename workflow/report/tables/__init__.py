"""Tables as data, which become a page's HTML, a CSV file or LaTeX."""
