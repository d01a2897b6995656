"""Devices and precisions, and the sharing of GPUs among jobs."""
