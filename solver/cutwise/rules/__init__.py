"""The rules that turn known labels into a strategy."""
