import numpy as np
import pytest
from scipy import sparse

from mathtag.model.arithmetic import product
from mathtag.model.parts.dense import Neighbors


def drawn(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("count", [0, 1, 512, 1100])
def test_a_product_is_numpys(count):
    rows, matrix, bias = drawn(count, 48), drawn(385, 48).T.astype(np.float64), drawn(385)
    assert product(rows, matrix, bias) == pytest.approx(rows @ matrix + bias, abs=1e-4)


@pytest.mark.parametrize("threads", ["1", "3"])
@pytest.mark.parametrize("shape", [(384, 385), (256, 512), (768, 385), (31, 7)])
def test_a_rows_product_is_the_same_to_the_last_bit_wherever_the_row_stands(shape, threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    row, matrix = drawn(1, shape[0]), drawn(*shape)
    assert (product(row.repeat(1100, 0), matrix) == product(row, matrix)).all()


@pytest.mark.parametrize("threads", ["1", "3"])
def test_a_rows_votes_are_the_same_to_the_last_bit_wherever_the_row_stands(threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    shares = sparse.csr_array(np.eye(7, dtype=np.float32)[np.arange(1001) % 7])
    neighbors, row = Neighbors(drawn(384), drawn(384, 384), drawn(1001, 384) / 20, shares), drawn(1, 384)
    assert (neighbors.scores(row.repeat(300, 0)) == neighbors.scores(row)).all()
