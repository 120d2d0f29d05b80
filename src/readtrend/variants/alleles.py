"""One spelling for every allele."""

from readtrend.formats.reference import Fetch


def normalise(pos: int, ref: str, alt: str, fetch: Fetch | None) -> tuple[int, str, str]:
    """The shortest form of an allele, and with a reference to `fetch` from, the leftmost."""
    while ref[-1] == alt[-1] and ref != alt:
        if min(len(ref), len(alt)) == 1:
            if fetch is None or pos <= 1:
                break
            pos -= 1
            before = fetch(pos - 1, pos).upper() or "N"
            ref, alt = before + ref, before + alt
        ref, alt = ref[:-1], alt[:-1]
    while min(len(ref), len(alt)) > 1 and ref[0] == alt[0]:
        pos, ref, alt = pos + 1, ref[1:], alt[1:]
    return pos, ref, alt


def is_sequence(allele: str) -> bool:
    return bool(allele) and not allele.strip("ACGT")
