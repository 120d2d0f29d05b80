"""Put together what the sheet and the stages say of each person."""

import json
from pathlib import Path
from typing import NamedTuple

from readtrend.files import load_table
from readtrend.pipeline.study.traits import Trait
from readtrend.results.people import People


class PeopleFiles(NamedTuple):
    cohort: Path
    people: Path
    quality: Path
    dropped: Path | None
    relatives: Path
    checks: Path

    def read(self, trait: Trait | None) -> People:
        """Everybody of the sheet, with the first reason why the study or trait left them out."""
        sheet, found, *measured = (load_table(f).set_index("sample") for f in self[:4] if f)
        measured = [table.filter(regex="^(mean_depth|error_|dropped_)") for table in measured]
        people = sheet.join([found.drop(columns=["excluded", "sex"]), *measured])
        people["male"] = (found["sex"] == "male").reindex(people.index, fill_value=False)
        later = [found]
        if trait:
            later.append(own := trait.people.set_index("sample").reindex(people.index))
            arm = own["value"].map({1: "case", 0: "control"} if trait.binary else {})
            people["status"] = arm.fillna("").astype(str)
        for stage in later:
            people["excluded"] = people["excluded"].where(
                people["excluded"] != "", stage["excluded"]
            )

        unchecked = json.loads(self.checks.read_bytes())["unchecked"]
        if (sheet["sex"] == "").all():
            unchecked.pop("sex", None)
        people = people.fillna({"duplicate_of": ""}).reset_index()
        return People(people, load_table(self.relatives), unchecked)
