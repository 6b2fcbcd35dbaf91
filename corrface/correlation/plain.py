"""The transform as its equation reads, by SciPy. It serves complex planes, and tests of the compiled one."""

import numpy as np
from scipy import fft

from corrface.correlation.peaks import Summary, summarise
from corrface.correlation.planes import as_seen, has_real_planes, whole_filter
from corrface.stacks import Array, as_float


class PlainTransform:
    """A `Transform` for any filters."""

    def __init__(self, filters: Array, height: int) -> None:
        self.is_real = has_real_planes(filters, height)
        self.conjugates = np.array([whole_filter(each, height).conj() for each in filters])

    def spectra(self, images: Array) -> Array:
        return fft.fft2(as_float(images), self.conjugates.shape[-2:])

    def planes(self, probes: Array, part: slice) -> Array:
        if probes.ndim == 4:
            products = np.einsum("ncyx,kcyx->nkyx", probes, self.conjugates[part])
        else:
            products = probes[:, None] * self.conjugates[part]
        planes = fft.fftshift(fft.ifft2(products, overwrite_x=True), axes=(-2, -1))
        return planes.real if self.is_real else planes

    def summaries(self, probes: Array, with_fall: bool) -> Summary:
        each = [summarise(as_seen(self.planes(probes, slice(k, k + 1)))) for k in range(len(self.conjugates))]
        rise, fall, mean, deviation = (np.hstack([summary[field] for summary in each]) for field in range(4))
        return Summary(rise, fall, mean, deviation, each[0].pixels)
