"""The settings of a simulated study."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Arm:
    """How many people an arm has, and how they were sequenced."""

    people: int = 500
    depth: float = 30.0
    error: float = 0.001
    """Median chance that a read shows one particular wrong allele."""
    balance: float = 0.5
    """Share of a heterozygote's reads that show the alternate allele."""
    site_error_spread: float = 0.0
    """Standard deviation of the log error rate between sites."""
    person_error_spread: float = 0.0
    """Standard deviation of the log error rate between people."""
    hot_spots: float = 0.0
    """Share of sites with an error rate of 1% to 10% in this arm alone."""
    site_depth_spread: float = 0.0
    """Standard deviation of the log depth between sites."""
    uncovered: float = 0.0
    """Share of sites with no reads in this arm."""
    overdispersion: float = 0.0
    """Standard deviation of the log error rate between one person's sites."""
    contaminated: float = 0.0
    """Share of people with 2% of their reads from somebody else."""
    mismapped: float = 0.0
    """Share of sites at which 3% of this arm's people have reads from a paralogue."""
    mismapped_reads: float = 0.15
    """Their share of those people's reads."""
    elsewhere: float = 0.0
    """Share of people from an unnamed centre: ten times as deep, and with other, rarer errors."""
    migrants: float = 0.0
    """Share of people from a second population."""
    males: float = 0.5


@dataclass(frozen=True)
class Scenario:
    """A study: its two arms, and the genes that it looks at."""

    cases: Arm = Arm()
    controls: Arm = Arm()
    sites: tuple[int, int] = (5, 30)
    """Fewest and most variants of a gene."""
    frequency: tuple[float, float] = (0.0002, 0.01)
    """Range of allele frequencies, uniform on the log scale."""
    false_sites: float = 0.0
    """Candidate alleles that nobody carries, for each variant."""
    discovered: bool = False
    """Keep only the sites at which somebody's reads look like a carrier's."""
    linked: float = 0.0
    """Share of variants that lie on the haplotype of the variant before them."""
    rare_reference: float = 0.0
    """Share of variants at which the reference allele is the rare one."""
    chromosome_x: bool = False
    site_balance_spread: float = 0.0
    """Standard deviation of the allele balance between sites."""
    admixed: bool = False
    """Ancestry is a proportion, not one of two populations."""
