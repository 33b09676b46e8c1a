"""Arrays that grow, and stored ones, which many threads may read at once."""

import gc
import io
import threading

import numpy as np
import pytest

from cutwise.arrays import Growing, npz_pieces, read_array


def test_another_thread_may_begin_to_read_at_any_collection_within_a_read():
    np.save(file := io.BytesIO(), np.arange(3))
    found, others, before = [], [], gc.get_threshold()

    def read():
        found.append(read_array(file.getvalue()).tolist())

    def switch(*_):
        if threading.current_thread() is reader:
            others.append(threading.Thread(target=read))
            others[-1].start()
            others[-1].join(0.005)

    def deeper():  # Python's parser compares the depth of the stack before and after
        gc.set_threshold(1, 1 << 30)
        gc.callbacks.append(switch)
        try:
            read()
        finally:
            gc.callbacks.remove(switch)
            gc.set_threshold(*before)

    (reader := threading.Thread(target=deeper)).start()
    reader.join()
    for thread in others:
        thread.join()
    assert others
    assert found == [[0, 1, 2]] * (len(others) + 1)


def test_numpy_reads_the_short_pieces_of_an_archive():
    given = {
        "long": np.arange(300_000.0),
        "transposed": np.arange(6).reshape(2, 3).T,
        "strided": np.arange(9)[::2],
        "number": np.array(2.5),
        "empty": np.empty((0, 3), bool),
        "rows": np.array([(1, 2.0)], [("node", "i4"), ("time", "f8")]),
    }
    pieces = npz_pieces(given)
    assert max(map(len, pieces)) < 1 << 20
    found = np.load(io.BytesIO(b"".join(pieces)))
    assert list(found) == list(given)
    for name, values in given.items():
        np.testing.assert_array_equal(found[name], values, strict=True)


@pytest.mark.parametrize("disorder", [0, 50, 5000])
def test_kept_rows_are_in_the_given_order_and_new_ones_are_zero(disorder):
    random, rows = np.random.default_rng(0), np.arange(1, 6001).reshape(-1, 2)
    places = np.argsort(np.arange(3000) + disorder * random.random(3000))[100:]
    growing = Growing(rows.copy())
    growing.keep(places)
    assert np.array_equal(growing.rows, rows[places])
    assert not growing.grow(100).any()
