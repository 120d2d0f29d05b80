"""`readtrend meta`: the tables and reports of several studies together."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from readtrend.errors import InputError
from readtrend.formats.problems import Problems
from readtrend.formats.tsv import write_tsv
from readtrend.meta.analysis import Meta
from readtrend.meta.summary import Study
from readtrend.ownership import OwnFiles
from readtrend.pipeline.study.traits import folder_name
from readtrend.report.formats import counted, series
from readtrend.report.meta import write_meta_report
from readtrend.results.meta import META_COLUMNS, combine_results

TABLE, PAGE = "genes.tsv", "report.html"


def combine_into(files: Sequence[Path], directory: Path) -> None:
    """Write the first trait's results into `directory`, and all but status into traits/NAME."""
    meta, own, names = Meta(_read(files)), OwnFiles(directory), study_names(files)
    traits: list[str] = []
    for first, *_ in (trait.values() for trait in meta.traits):
        traits.append(folder_name(first.name, [name.casefold() for name in traits]))
    trait_in = {Path(): 0} | {Path("traits", t): n for n, t in enumerate(traits) if t != "status"}
    outputs = [directory / folder / name for folder in trait_in for name in (TABLE, PAGE)]
    if any(path.name not in (TABLE, PAGE) and path.exists() for path in own.listed()):
        raise InputError(f"{directory} holds the results of a run. Choose another folder.")
    own.refuse_others(outputs, files)

    results = combine_results(meta, names)
    homes = [Path(), *(Path("traits", name) for name in traits[1:])]
    outdated = [path for path in own.listed() if path not in outputs and own.is_ours(path)]
    with own.writing(outputs + outdated):
        for path in outdated:
            path.unlink()
        for folder, number in trait_in.items():
            result, up = results[number], "../" * len(folder.parts)
            pages = {f"{up}{home / PAGE}": each for home, each in zip(homes, results, strict=True)}
            write_tsv(result.genes[META_COLUMNS], directory / folder / TABLE, blank="NA")
            write_meta_report(result, pages, directory / folder / PAGE)
    for facts, _, hits in results:
        passing = series([*hits[:10], "more"] if len(hits) > 10 else hits or ["none"])
        studies = counted(len(facts["studies"]), "study", "studies")
        print(f"{facts['trait']['label']}, in {studies}. Genes that pass: {passing}.")
    for k, label, why in meta.left_out:
        print(f"{label} of {names[k]} was left out: {why}.")
    print(f"The report is {directory / PAGE}")


def study_names(files: Sequence[Path]) -> list[str]:
    """What sets each path apart from the others: leeds, of leeds/results/study.summary."""
    parts = [
        (*path.absolute().parent.parts[1:], path.name.removesuffix(".summary")) for path in files
    ]
    shared = set.intersection(*map(set, parts)) | {"study", "results", ".."}
    names = ["/".join([part for part in each if part not in shared][-2:]) for each in parts]
    times = Counter(names)
    return [
        name if name and times[name] == 1 else f"{name or 'study'} {n}"
        for n, name in enumerate(names, 1)
    ]


def _read(files: Sequence[Path]) -> list[Study]:
    studies, problems = [], Problems()
    for path in files:
        with problems.noted():
            studies.append(Study(path))
    problems.raise_any()
    return studies
