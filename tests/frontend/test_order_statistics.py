import numpy as np
import pytest
from scipy.ndimage import median_filter

from amrclassify.frontend.order_statistics import column_medians, group_means, running_median, sorted_columns


@pytest.mark.parametrize("rows", [1, 2, 3, 7, 16, 31, 33, 128])
def test_columns_are_sorted_and_averaged_as_by_numpy(rows):
    values = np.random.default_rng(rows).integers(20, size=(rows, 19)).astype(np.float32)
    np.testing.assert_array_equal(sorted_columns(values), np.sort(values, 0))
    np.testing.assert_array_equal(column_medians(values), np.median(values, 0))
    np.testing.assert_allclose(group_means(values, 2), values[: rows // 2 * 2].reshape(-1, 2, 19).mean(1))


@pytest.mark.parametrize("size", [1, 3, 7])
def test_the_running_median_is_scipys(size):
    values = np.random.default_rng(0).random((20, 5), np.float32)
    np.testing.assert_array_equal(running_median(values, size), median_filter(values, (size, 1)))
