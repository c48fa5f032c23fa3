"""Rules that many operations share. Nothing here covers a name of its own."""
