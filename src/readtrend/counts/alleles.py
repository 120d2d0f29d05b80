"""Alleles as single integers.

0 to 3 are the substitutions A, C, G and T. A deletion is minus its length. An insertion is a 1
followed by its bases, as digits in base 4. Indels belong to the base before them, as in VCF.
"""

from readtrend.arrays import Bools, Ints

BASES = "ACGT"
MAX_INSERTION = 31
"""The most bases that fit a 64-bit code."""
MAX_DELETION = 50

_DIGITS = str.maketrans(BASES, "0123")


def encode_allele(ref: str, alt: str) -> int | None:
    """The code of a trimmed VCF allele, or None if reads are not counted for its kind."""
    if not set(alt) <= set(BASES):
        return None
    if len(ref) == len(alt) == 1:
        return BASES.index(alt)
    if ref[:1] == alt and len(ref) - 1 <= MAX_DELETION:
        return 1 - len(ref)
    if alt[:1] == ref and len(alt) - 1 <= MAX_INSERTION:
        return int("1" + alt[1:].translate(_DIGITS), 4)
    return None


def decode_allele(code: int, sequence: str) -> tuple[str, str]:
    """REF and ALT of an allele, given the reference from its position on."""
    if code < 0:
        return sequence[: 1 - code], sequence[0]
    if code < len(BASES):
        return sequence[0], BASES[code]
    shifts = range(code.bit_length() - 3, -1, -2)
    return sequence[0], sequence[0] + "".join(BASES[code >> shift & 3] for shift in shifts)


def is_indel(codes: Ints) -> Bools:
    return (codes < 0) | (codes >= len(BASES))
