"""The first release named `seedscope.train` so, and its manual imports from here."""
