import numpy as np
import pytest
import scipy.fft

from amrclassify import fourier


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
@pytest.mark.parametrize("shape", [(45,), (3, 64)])
@pytest.mark.parametrize("size", [31, 64, 100])
def test_transforms_agree_with_scipys_and_leave_their_input_alone(name, norm, shape, size):
    parts = np.random.default_rng(0).standard_normal((*shape, 2), np.float32)
    values = parts[..., 0] if name == "rfft" else parts.view(np.complex64)[..., 0]
    before = values.copy()
    ours, theirs = getattr(fourier, name)(values, size, norm), getattr(scipy.fft, name)(values, size, norm=norm)
    assert ours.dtype == theirs.dtype
    np.testing.assert_allclose(ours, theirs, atol=1e-5 * np.abs(theirs).max())
    np.testing.assert_array_equal(values, before)


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft"])
def test_a_batch_may_be_empty(name):
    ours, theirs = (getattr(module, name)(np.empty((0, 64), np.float32)) for module in (fourier, scipy.fft))
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)


@pytest.mark.parametrize("size", [96, 160_000, 2**17])
def test_a_long_transform_agrees_with_scipys(size):
    values = np.random.default_rng(0).standard_normal(2 * size, np.float32).view(np.complex64)
    expected, spectrum = scipy.fft.fft(values), np.empty_like(values)
    fourier.long_fft(values, spectrum)
    np.testing.assert_allclose(spectrum, expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("length", [1, 6, 7])
def test_shifts_and_lengths_agree_with_scipys(length):
    values = np.arange(2 * length).reshape(2, -1)
    np.testing.assert_array_equal(fourier.fftshift(values), scipy.fft.fftshift(values, -1))
    np.testing.assert_array_equal(fourier.ifftshift(values), scipy.fft.ifftshift(values, -1))
    assert fourier.next_fast_len(101 * length, real=True) == scipy.fft.next_fast_len(101 * length, real=True)
