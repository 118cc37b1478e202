"""What the columns of a file of GWAS summary statistics hold, as each program heads them."""

from collections.abc import Mapping, Sequence

import pandas as pd

from locusnet.arguments import require_choice, require_names
from locusnet.errors import InputError, Reading, argument, examples
from locusnet.io.headings import find_column, heading_key

_HEADINGS = {
    "variant": (
        "rsid",
        "snp",
        "id",
        "markername",
        "markerid",
        "variant",
        "variantid",
        "snpid",
        "rsids",
        "rs",
        "marker",
    ),
    "chr": ("chr", "chrom", "chromosome", "chrid", "chrname"),
    # BOLT's GENPOS is in Morgans, but it has BP too.
    "position": ("basepairlocation", "bp", "pos", "position", "variantpos", "bppos", "genpos"),
    "effect_allele": ("effectallele", "ea", "testedallele", "countedallele", "a1"),
    "other_allele": ("otherallele", "nea", "oa", "noneffectallele", "a2", "a0", "omitted", "ax"),
    "beta": ("beta", "effect", "b", "logor", "effectsize"),
    "odds_ratio": ("oddsratio", "or", "hazardratio", "hr"),
    "se": ("se", "standarderror", "stderr", "logorse", "sebeta"),
    "z": ("z", "zscore", "zstat"),
    "p": ("p", "pvalue", "pval", "pboltlmm", "pboltlmminf"),
    "minus_log10_p": ("log10p", "neglog10pvalue", "neglog10p", "mlogp", "lp"),
    "frequency": ("effectallelefrequency", "eaf", "a1freq", "af1", "freq1", "freq", "frq", "frequency"),
    "n": ("n", "obsct", "samplesize", "ntotal", "totalsamplesize", "weight", "neff"),
}
ROLES = tuple(_HEADINGS)
NUMBERS = ("position", "beta", "odds_ratio", "se", "z", "minus_log10_p", "frequency", "n")

_SAIGE = ("afallele2", "acallele2", "tstat")
_METAL = ("markername", "stderr", "direction", "zscore")


def gwas_columns(
    header: Sequence[str], told: Mapping[str, str | None], where: object
) -> tuple[dict[str, str], list[str]]:
    """The heading for each needed role, and notes. Beyond `ROLES` there may be variant_id, test, ref and alt."""
    for role, name in told.items():
        require_choice(role, f"A key of {argument('columns')}", *ROLES)
        require_names([] if name is None else [name], pd.Index(header).unique(), f"column of {where}")
    free = [name for name in header if name not in told.values()]
    found = {role: find_column(free, keys) for role, keys in _HEADINGS.items()}
    found |= {role: find_column(free, [heading_key(role)]) for role in ("variant_id", "test", "ref", "alt")}
    # A statistic that the user names is not overruled by another that the headings offer.
    named = {role for role, name in told.items() if name}
    if named & {"z", "odds_ratio"}:
        found["beta"] = None
    if "z" in named:
        found["odds_ratio"] = found["se"] = None
    if named & {"beta", "odds_ratio"} and (named & {"p", "minus_log10_p"} or found["p"] or found["minus_log10_p"]):
        found["z"] = None
    if "p" in named:
        found["minus_log10_p"] = None
    found |= told
    notes = _settle_alleles(found, free, where)
    found |= told

    if not ((found["chr"] and found["position"]) or found["variant"]):
        raise _lacking(where, header, "the variant's ID, or its chromosome and position", "variant")
    has_sign = found["beta"] or found["odds_ratio"]
    if not (found["z"] or (has_sign and (found["se"] or found["p"] or found["minus_log10_p"]))):
        what, role = ("the standard error or p-value", "se") if has_sign else ("the effect or z", "beta")
        raise _lacking(where, header, what, role)
    unused = ["odds_ratio"] if found["beta"] else []
    unused += ["z"] if has_sign and found["se"] else []
    unused += ["p"] if found["minus_log10_p"] else []
    unused += ["variant_id"] if found["variant_id"] == found["variant"] else []
    roles = {role: name for role, name in found.items() if name and role not in unused}
    if twice := [name for name in roles.values() if header.count(name) > 1]:
        raise InputError(f"{where} has two columns named {twice[0]!r}. Remove or rename one.")
    return roles, notes


def heads_a_gwas(header: Sequence[str]) -> bool:
    try:
        gwas_columns(header, {}, "")
    except InputError:
        return False
    return True


def _settle_alleles(found: dict[str, str | None], free: list[str], where: object) -> list[str]:
    first, second, zeroth = (find_column(free, [f"allele{number}"]) for number in (1, 2, 0))
    notes: list[str] = []
    if found["effect_allele"]:
        found["other_allele"] = found["other_allele"] or zeroth or second or first
    elif first and (zeroth or (second and find_column(free, _METAL) and not find_column(free, _SAIGE))):
        found |= {"effect_allele": first, "other_allele": zeroth or second}
    elif first and second and find_column(free, _SAIGE):
        found |= {"effect_allele": second, "other_allele": first, "frequency": find_column(free, _SAIGE[:1])}
    elif first and second:
        raise InputError(
            f"{where} does not say whether its effects are for {first}, as METAL's are, or for {second}, as "
            f"SAIGE's are. Say which, as in {argument('columns', {'effect_allele': second})}."
        )
    elif found["ref"] and found["alt"]:
        frequency = found["frequency"] or find_column(free, ("af", "afalt", "altfreq", "altfreqs"))
        found |= {"effect_allele": found["alt"], "other_allele": found["ref"], "frequency": frequency}
        notes.append(Reading(f"The GWAS names no effect allele, so it was assumed to be {found['alt']!r}."))
    else:
        raise _lacking(where, free, "the effect allele", "effect_allele")
    found["other_allele"] = found["other_allele"] or (
        None if found["ref"] and found["alt"] else found["ref"] or found["alt"]
    )
    if found["other_allele"]:
        found |= {"ref": None, "alt": None}
    elif not found["ref"]:
        raise _lacking(where, free, "the other allele", "other_allele")
    return notes


def _lacking(where: object, header: Sequence[str], what: str, role: str) -> InputError:
    return InputError(
        f"{where} has no column for {what}: it has {examples(header, 14)}. "
        f"Name one, as in {argument('columns', {role: 'NAME'})}."
    )
