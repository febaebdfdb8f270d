"""The logs of evaluation harnesses, as tables with their own scores and protocol.

To read another harness, add a module here that calls `registry.register`.
"""
