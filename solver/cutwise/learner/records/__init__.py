"""The learner for a graph of records. docs/internals/learner.md has the method.

`table` has the records in order of arrival, and `timeline` says when each label takes effect and
when a fit is due. `counters` turn those into each record's features as of its arrival, as a `plan`
lays them out. `examples` picks the rows to which a `model` is fitted. `fits` has the one that
answers, and the steps by which the next is made beside it.
"""
