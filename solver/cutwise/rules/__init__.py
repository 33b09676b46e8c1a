"""The rules that turn known labels into a strategy, and the learner that they consult."""
