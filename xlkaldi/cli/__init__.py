"""The `xlkaldi` command: parse, call, print."""
