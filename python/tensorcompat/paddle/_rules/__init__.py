"""Rules that many families share. Nothing here covers a name of its own."""
