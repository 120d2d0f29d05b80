"""Write a change of amino acids in the manner of HGVS."""

from os.path import commonprefix

_NAMES = """Ala Cys Asp Glu Phe Gly His Ile Lys Leu Met Asn Pro Gln Arg Ser Thr Sec Val Trp Xaa Tyr
    Ter"""
_THREE_LETTERS = str.maketrans(dict(zip("ACDEFGHIKLMNPQRSTUVWXY*", _NAMES.split(), strict=True)))


def protein_change(number: int, before: str, after: str, term: str) -> str:
    """Such as p.Arg12Trp, for two stretches of protein whose first amino acid has this number."""

    def residue(at: int) -> str:
        return f"{before[at].translate(_THREE_LETTERS)}{number + at}"

    if len(before) == len(after) == 1 or before == after:
        return f"p.{residue(0)}{'=' if before == after else after.translate(_THREE_LETTERS)}"
    first = len(commonprefix([before, after]))  # noqa: RUF071 (these are no paths)
    if first == len(before):
        return ""
    if after[first : first + 1] == "*":
        return f"p.{residue(first)}Ter"
    if term == "frameshift_variant":
        return f"p.{residue(first)}fs"
    kept = len(commonprefix([before[first:][::-1], after[first:][::-1]]))  # noqa: RUF071
    last, new = len(before) - kept - 1, after[first : len(after) - kept]
    spelled = "".join(new.partition("*")[:2]).translate(_THREE_LETTERS)
    if last < first:
        return f"p.{residue(last)}_{residue(first)}ins{spelled}" if first else ""
    if first == last and len(new) == 1:
        return f"p.{residue(first)}{spelled}"
    stretch = residue(first) if first == last else f"{residue(first)}_{residue(last)}"
    return f"p.{stretch}del{spelled and 'ins'}{spelled}"
