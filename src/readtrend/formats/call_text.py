"""Parse one FORMAT field of a VCF line."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel

_TAB, _COLON, _DOT, _ZERO, _NINE = b"\t:.09"
_COMMA, _SLASH, _BAR = b",/|"


@kernel
def parse_field(text: Ints, starts: Ints, place: int, width: int, most: int) -> tuple[Ints, Ints]:
    """The values and lengths of `calls.Numbers`, for the columns that begin at `starts`."""
    values = np.zeros((width, len(starts)), np.int32)
    given = np.zeros(len(starts), np.int32)
    for person, at in enumerate(starts):
        passed = 0
        while passed < place and text[at] != _TAB:
            passed += text[at] == _COLON
            at += 1
        at += text[at] == _SLASH or text[at] == _BAR  # From VCF 4.4, a call may start with one.
        slot, number, has_digits = 0, 0, False
        while text[at] != _TAB and text[at] != _COLON:
            byte = text[at]
            if _ZERO <= byte <= _NINE:
                number, has_digits = min(10 * number + byte - _ZERO, most), True
                if slot < width:
                    values[slot, person] = number
            elif byte in (_COMMA, _SLASH, _BAR):
                slot, number = slot + 1, 0
            elif byte != _DOT or number:
                slot, has_digits = width, True
            at += 1
        given[person] = has_digits * (slot + 1)
    return values, given
