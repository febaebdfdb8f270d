"""The logs of evaluation harnesses, as tables with their own metrics and protocol."""
