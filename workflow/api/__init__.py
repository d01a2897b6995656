"""The Python API, which `import gradatim` gives out by name."""
