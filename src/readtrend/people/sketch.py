"""Tell quickly which people cannot be alike, from the signs of their profiles turned at random.

Two profiles of correlation r differ in a share arccos(r) / pi of such signs, and
one instruction compares hundreds of signs.
"""

import numpy as np
from scipy.fft import dct, next_fast_len

from readtrend.arrays import Floats, Ints
from readtrend.compiled import kernel

MARGIN = 4.75
"""Standard deviations from the cut to a pair at the limit, and as many again to strangers.

Fewer than one in a million pairs at the limit are missed."""
_TILE, _WORDS_AT_ONCE = 128, 4


class Sketch:
    """Of profiles, markers by people, for finding those whose correlation may pass `least`."""

    def __init__(self, profile: Floats, least: float) -> None:
        n_markers, self._n_people = profile.shape
        share, unit = np.arccos(min(least, 1)) / np.pi, 64 * _WORDS_AT_ONCE
        n_bits = unit * int(np.ceil((MARGIN / (0.5 - share)) ** 2 / unit))
        self._cut = share * n_bits + MARGIN * np.sqrt(share * (1 - share) * n_bits)
        size = next_fast_len(n_markers, real=True)
        flips = np.random.default_rng(0).choice([-1, 1], (-(-n_bits // size), n_markers))
        self._tiles = np.zeros((-(-self._n_people // _TILE), n_bits // 64, _TILE), np.uint64)
        for tile, first in zip(self._tiles, range(0, self._n_people, _TILE), strict=True):
            some = np.ascontiguousarray(profile[:, first : first + _TILE].T)
            turned = dct(some[:, None] * flips.astype(np.float32), n=size).reshape(len(some), -1)
            tile[:, : len(some)] = np.packbits(turned[:, :n_bits] > 0, axis=1).view(np.uint64).T

    def near(self, band: Ints) -> tuple[Ints, Ints]:
        """Of pairs that may be alike: the earlier, among some consecutive people, and the later."""
        words = np.ascontiguousarray(self._tiles[band // _TILE, :, band % _TILE])
        earlier, later = _nearest(words, band[0], self._tiles)
        return band[earlier <= self._cut], np.flatnonzero(later[: self._n_people] <= self._cut)


@kernel
def _nearest(band: Ints, start: int, tiles: Ints) -> tuple[Ints, Ints]:
    """The fewest signs in which each of a band differs from somebody later, and the reverse."""
    most = 64 * band.shape[1]
    earlier, later = np.full(len(band), most), np.full((len(tiles), _TILE), most)
    differing = np.zeros(_TILE, dtype=np.int64)
    for tile in range(start // _TILE, len(tiles)):
        for person in range(len(band)):
            for first in range(0, band.shape[1], _WORDS_AT_ONCE):
                for other in range(_TILE):
                    signs = 0
                    for step in range(_WORDS_AT_ONCE):
                        word = np.uint64(first + step)
                        signs += _count_bits(band[person, word] ^ tiles[tile, word, other])
                    differing[other] += signs
            fewest = earlier[person]
            for other in range(_TILE):
                signs = differing[other] if tile * _TILE + other > start + person else most
                later[tile, other], fewest = min(later[tile, other], signs), min(fewest, signs)
                differing[other] = 0
            earlier[person] = fewest
    return earlier, later.ravel()


@kernel
def _count_bits(word: np.uint64) -> int:
    """LLVM knows this way, and makes it one instruction."""
    ones, u = np.uint64(0x0101010101010101), np.uint64
    word -= word >> u(1) & ones * u(0x55)
    word = (word & ones * u(0x33)) + (word >> u(2) & ones * u(0x33))
    return int(np.int64((word + (word >> u(4)) & ones * u(0x0F)) * ones >> u(56)))
