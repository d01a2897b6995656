"""Reports: statistics, charts and pages."""
