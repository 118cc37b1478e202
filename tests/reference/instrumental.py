"""The default method of select_genes in plain NumPy, for measured genes with no missing values and no kinship.

Only the forward selection of eQTLs and REML are the core's, and they have twins of their own.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special, stats

from locusnet import _core
from locusnet.model.spectrum import Spectrum

LEVEL, LINKED, COLLINEAR, NOTHING = 0.05, 0.25, 0.9, 1e-9


def squares(a):
    return (a**2).sum(axis=0)


def unit(a):
    return a / np.sqrt(np.maximum(squares(a), 1e-300))


def corr(a, b):
    return unit(a).T @ unit(b)


def less(columns, others):
    return columns - others @ np.linalg.lstsq(others, columns, rcond=1e-8)[0]


def evidence(t, df):
    return -df * np.log1p(-np.minimum(t**2 / df, 1 - NOTHING))


def bh(p, further=0):
    return stats.false_discovery_control(np.r_[np.minimum(p, 1), np.ones(int(further))])[: len(p)] if len(p) else p


def simes(p):
    p = np.sort(p[np.isfinite(p)])
    return (p * len(p) / np.arange(1, len(p) + 1)).min() if len(p) else np.nan


@dataclass
class Terms:
    y: np.ndarray
    x: np.ndarray
    z: np.ndarray
    df: int

    def penalty(self, by_chance):
        return stats.t.isf(min(by_chance / self.z.any(axis=0).sum(), 0.05) / 2, self.df) ** 2

    def stepwise(self, penalties, kept):
        penalties, kept, seen = penalties + np.zeros(self.x.shape[1]), list(kept), set()
        while frozenset(kept) not in seen:
            seen.add(frozenset(kept))
            scores = np.array([Equation(self, [k for k in kept if k != term]).score(self.z[:, term]) for term in kept])
            if kept and (margins := evidence(scores, self.df) - penalties[kept]).min() < 0:
                del kept[margins.argmin()]
                continue
            equation = Equation(self, kept)
            strength = self.df * (unit(equation.partialled(self.z)) * unit(self.x)).sum(axis=0) ** 2
            gains = evidence(equation.score(self.z), self.df) - penalties + 1e-4 * strength / self.df
            if (gains := np.where(strength >= 4, gains, -np.inf)).max() > 0 and 4 * len(kept) < self.df:
                kept.append(int(gains.argmax()))
        return sorted(kept)


class Equation:
    def __init__(self, terms, kept):
        self.x, self.z, self.df = terms.x[:, kept], terms.z[:, kept], terms.df - len(kept)
        self.has = np.isin(np.arange(terms.x.shape[1]), kept)
        self.inverse = np.linalg.pinv(self.z.T @ self.x, 1e-12)
        self.residual = self.unexplained(terms.y)
        self.noise = np.sqrt(squares(self.residual) / self.df)

    def unexplained(self, columns):
        return columns - self.x @ self.inverse @ (self.z.T @ columns)

    def partialled(self, z):
        own = z - self.z @ self.inverse.T @ (self.x.T @ z)
        return own * (squares(own) > NOTHING * squares(z))

    def score(self, z):
        return self.residual @ unit(self.partialled(z)) / self.noise

    def estimate(self, gene, z):
        """The effects at which the score is 0, and at which it just rejects."""
        x, own, e = self.unexplained(gene), self.partialled(z), self.residual
        bound = stats.t.isf(LEVEL / 2, self.df) ** 2 * squares(own) / self.df
        a, b, c = ((own @ u) * (own @ v) - bound * u @ v for u, v in [(x, x), (x, e), (e, e)])
        with np.errstate(invalid="ignore"):
            return own @ e / (own @ x), *(np.sort(np.roots([a, -2 * b, c])) if a > 0 else (-np.inf, np.inf))


def _eqtls(calls, targets, covariates):
    everything = [_core.Candidates([], None)] * targets.shape[1]
    found = _core.fit_stepwise(*map(np.asfortranarray, (calls, targets)), covariates, everything, _core.Run(1, None))
    coef = np.zeros((calls.shape[1], targets.shape[1]))
    for column, own in zip(coef.T, found, strict=True):
        column[own.fit.columns] = own.fit.coef
    return coef


def _through_the_trait(z, x, y, samples):
    zx, zy, xy = corr(z, x), corr(z, y), corr(x, y)
    on_trait = (zy - zx * xy) * np.sign(zy) / np.sqrt((1 - zx**2) * (1 - xy**2))
    return abs(zx - zy * xy) / np.sqrt((1 - zy**2) * (1 - xy**2)) < 3 / np.sqrt(samples) < on_trait


def _plain_instruments(calls, x, y, covariates):
    coef, barred, samples = _eqtls(calls, x, covariates), np.zeros(x.shape[1], dtype=bool), len(y) - covariates
    for gene in np.flatnonzero(coef.any(axis=0)):
        whole = calls @ coef[:, gene]
        for k in np.flatnonzero(coef[:, gene]):
            if _through_the_trait(calls[:, k], x[:, gene] - whole + calls[:, k] * coef[k, gene], y, samples):
                coef[k, gene] = 0
        barred[gene] = not coef[:, gene].any() or _through_the_trait(whole, x[:, gene], y, samples)
    return coef * ~barred, barred


def _background(calls, genes):
    """Returns a function that whitens, h2, the direct variants and PCs, the PCs alone, and the genes."""
    (n, m), p, df, kinship = calls.shape, genes.x.shape[1], genes.df, Spectrum.of_markers(calls)
    halves, intercept = np.arange(m) >= m // 2, np.full((n, 1), n**-0.5, order="F")
    pcs = _core.find_relatives(np.asfortranarray(calls), halves, intercept, _core.Run(1, None)).genotype_pcs
    others = np.hstack([calls, np.sqrt(n) * pcs])
    penalties = np.full(p + others.shape[1], _core.bic_penalty(df))
    penalties[:p] = genes.penalty(0.05)
    penalties[p : p + m] = max(_core.ebic_term_penalty(df, m), penalties[0] + 4) + 1e-6 * np.arange(m) / m
    x, z = np.hstack([genes.x, others]), np.hstack([genes.z, others])

    h2, kept, residual, admitted, tried = 0.0, [], genes.y, np.arange(len(penalties)) < p, set()
    while (h2, *kept) not in tried:
        tried.add((h2, *kept))
        gains = (unit(kinship.whiten(residual, h2, -1)) @ others) ** 2 - penalties[p:]
        admitted[p + np.argsort(-gains, kind="stable")[:60]] = True
        full, own = Terms(*(kinship.whiten(a, h2) for a in (genes.y, x, z)), df), np.where(admitted, penalties, np.inf)
        reduced = replace(full, x=full.z)
        kept = reduced.stepwise(own, kept)
        freely = np.where(np.arange(len(own)) < p, genes.penalty(5), np.inf)
        finer = full.stepwise(own, full.stepwise(freely, [term for term in kept if term < p]))
        if squares(Equation(full, finer).residual) < squares(Equation(reduced, kept).residual):
            kept = finer
        residual = kinship.whiten(min((Equation(t, kept).residual for t in (full, reduced)), key=squares), h2, 0.5)
        h2 = min(round(50 * kinship.reml(residual, z[:, kept], samples=df).h2[0]), 49) / 50
    kept = np.array(kept, dtype=int)
    fixed, structure = z[:, kept[kept >= p]], z[:, kept[kept >= p + m]]
    return lambda columns: kinship.whiten(columns, h2), h2, fixed, structure, list(kept[kept < p])


def own_parts(terms):
    return unit(terms.x - unit(terms.z) * (unit(terms.z) * terms.x).sum(axis=0))


def collinear_groups(z):
    labels, collinear = np.arange(z.shape[1]), np.triu(corr(z, z) ** 2 >= COLLINEAR, 1)
    for gene in range(len(labels)):
        if labels[gene] == gene:
            labels[collinear[gene] & (labels == np.arange(len(labels)))] = gene
    return labels


def adjusted_scores(terms, causes, labels):
    """Generalised least squares for each gene in turn, with the other genes as a random effect."""
    usable, t = np.flatnonzero(terms.z.any(axis=0)), np.full(terms.z.shape[1], np.nan)
    y, df = less(terms.y, terms.z[:, causes]), terms.df - len(causes)
    parts = unit(less(own_parts(terms), terms.z[:, causes])) * np.sqrt(len(y))
    shared = usable[np.unique(labels[usable], return_index=True)[1]]
    h2 = Spectrum.of_markers(parts[:, shared]).reml(y, np.empty((len(y), 0)), samples=df).h2[0].round(2)
    for gene in usable:
        others, pair = parts[:, shared[shared != gene]] * np.sqrt(h2 / (1 - h2) / len(shared)), np.c_[parts[:, gene], y]
        gram = pair.T @ (pair - others @ np.linalg.solve(np.eye(len(others.T)) + others.T @ others, others.T @ pair))
        t[gene] = gram[0, 1] * np.sqrt((df - 1) / np.linalg.det(gram))
    return t, 2 * stats.t.sf(np.abs(t), df - 1)


def null_means(z):
    z = z[np.isfinite(z)]
    means = np.r_[0, np.round(2 * z * np.maximum(1 - 4 / z**2, 0)) / 2]
    return np.r_[means, -means]


class OwnEvidence:
    def __init__(self, terms, equation, left_out=np.False_):
        self.terms, self.equation, self.parts, self.widest = terms, equation, own_parts(terms), np.sqrt(equation.df)
        self.z = equation.residual @ self.parts / equation.noise
        self.bystanders = (np.abs(equation.residual @ unit(terms.z)) < 2 * equation.noise) & ~(left_out | equation.has)
        self.means = null_means(self.z[self.bystanders])

    def density(self, z, variance):
        deviations = np.subtract.outer(z, self.means)
        return (np.exp(-(deviations**2) / 2 / variance) / np.sqrt(2 * np.pi * variance)).mean(
            axis=-1
        ) + 5e-4 / self.widest

    def bayes_factor(self, gene, t, ratio=None, z=None):
        if ratio is None:
            x, own = self.equation.unexplained(self.terms.x[:, gene]), self.equation.partialled(self.terms.z[:, gene])
            ratio = self.parts[:, gene] @ x / (unit(own) @ x)
        z, shift = self.z[gene] if z is None else z, ratio * t
        return (
            sum(self.density(z - shift, 1 + ratio**2 + extra) for extra in (0, shift**2 / 4)) / 2 / self.density(z, 1)
        )

    def p(self, gene, t):
        grid, observed = 0.05 * np.arange(-(last := int(self.widest / 0.05)), last + 1), self.bayes_factor(gene, t)
        mass = 0.05 * self.density(grid, 1)[self.bayes_factor(gene, t, z=grid) >= observed].sum()
        return max(mass, 5e-4 / self.widest) if observed > 1 else 1.0


def _group_around(leads, terms, given, collinear):
    labels, r2 = collinear.copy(), corr(terms.z, terms.z) ** 2
    for k in range(len(leads)):
        equation = Equation(given, leads[:k] + leads[k + 1 :])
        own, t, odds = OwnEvidence(terms, equation), equation.score(terms.z), np.full(len(labels), -np.inf)
        for gene in {leads[k], *np.flatnonzero((r2[leads[k]] >= LINKED) & (np.abs(t) > 2))}:
            odds[gene] = evidence(t[gene], equation.df) / 2 + np.log(own.bayes_factor(gene, t[gene]))
        leads[k] = int(odds.argmax())
        members = (odds > odds.max() - 3) | (r2[leads[k]] >= COLLINEAR)
        labels[members | np.isin(labels, labels[members & (labels >= len(labels))])] = len(labels) + k
    return pd.Series(np.arange(len(labels))).groupby(labels).transform("min").to_numpy()


def _log_prior(r2, share):
    with np.errstate(divide="ignore", invalid="ignore"):
        return special.log_softmax(np.where(r2 > 0, -np.log(r2) / 2 - share / r2 / (2 * 0.4**2), -np.inf))


def select_genes(calls, genes, trait, covariates=None, graph=()):
    """`graph` has pairs of genes that act alike. Returns p, q, group, iv_effect, iv_low and iv_high."""
    known = np.column_stack([np.ones(len(trait)), *([] if covariates is None else [covariates])])
    calls = np.asarray(calls)[:, np.ptp(np.asarray(calls), axis=0) > 0]
    calls, x, y = (less(np.asarray(part, dtype=float), known) for part in (calls, genes, trait))
    units, (n, count), fixed_count = y.std() / x.std(axis=0), x.shape, known.shape[1] - 1
    calls, x, y = (part / part.std(axis=0) for part in (calls, x, y))
    samples, everyone = n - fixed_count, np.arange(count)
    coef, barred = _plain_instruments(calls, x, y, fixed_count)
    plain = calls @ coef
    whiten, h2, fixed, structure, causes = _background(calls, Terms(y, x, plain, samples - 1))

    def remove(columns):
        rest = less(whiten(columns), whiten(fixed))
        return rest * (squares(rest) >= NOTHING * n)

    terms = Terms(remove(y), remove(x), remove(plain), samples - 1 - fixed.shape[1])
    collinear, linkage = collinear_groups(terms.z), corr(terms.z, terms.z) ** 2
    adjusted, own_p = adjusted_scores(terms, causes, collinear)
    given = replace(terms, x=np.where(own_p < LEVEL, terms.x, terms.z))
    leads = given.stepwise(given.penalty(1), causes)
    labels = _group_around(leads, terms, given, collinear)
    beside = [[lead for lead in leads if labels[lead] != label] for label in labels]
    equations = [Equation(given, others) for others in beside]

    # The instruments again, with each gene's residual held fixed.
    free = less(x, structure)
    rest = np.column_stack([less(free[:, k], whiten(equations[k].residual)[:, None]) for k in everyone])
    apart = _eqtls(calls, rest, fixed_count)
    apart *= (calls.T @ free * np.sign(apart) / n > 2.5 / np.sqrt(samples)) & ~barred
    sure = (unit(plain) * free).sum(axis=0) ** 2 > 50 * squares(free - plain) / samples
    apart = calls @ np.where(sure & ~apart.any(axis=0), coef, apart)
    tested = remove(apart)

    p, estimates = np.full(count, np.nan), np.full((count, 3), np.nan)
    crowded = (own_p < LEVEL) & (linkage[leads] >= LINKED).any(axis=0) & ~np.isin(everyone, leads)
    for k in (k for k in everyone if equations[k].partialled(tested[:, k]).any()):
        p[k] = 2 * stats.t.sf(abs(equations[k].score(tested[:, k])), equations[k].df)
        estimates[k] = equations[k].estimate(terms.x[:, k], tested[:, k])
        near = np.flatnonzero(((labels == labels[k]) | crowded & (linkage[k] >= LINKED)) & (everyone != k))
        if len(near := near[np.argsort(-linkage[k, near].round(9), kind="stable")[:4]]):
            effect, *ends = Equation(given, sorted({*beside[k], *near})).estimate(terms.x[:, k], tested[:, k])
            estimates[k] = effect if np.isfinite(ends[0]) else estimates[k, 0], *ends

    # The scores' step, with weights from the genes' own variation.
    has_p, r2 = np.isfinite(p), np.diag(corr(plain, x)) ** 2
    t, own = np.array([equations[k].score(terms.z[:, k]) for k in everyone]), [OwnEvidence(terms, e) for e in equations]
    first = 0.05 + special.expit((np.nan_to_num(adjusted) ** 2 - 8) / 2)
    prior = np.exp(_log_prior(r2, 3.5**2 / terms.df))
    factors = [own[k].bayes_factor(k, np.copysign(3.5, t[k]), np.sqrt(1 / r2[k] - 1)) if r2[k] else 0 for k in everyone]
    weights = (first / first[has_p].mean() + prior / prior[has_p].mean() * factors) / 2
    groups = np.unique(labels[has_p])
    group_p, weighted = (pd.Series({g: simes(part[labels == g]) for g in groups}) for part in (p, p / weights))
    q = np.maximum(bh(weighted.to_numpy()), group_p)

    def corroboration_p(k):
        def log_likelihood(z):
            return evidence(equations[k].score(z), equations[k].df) / 2

        variants, gene = (
            log_likelihood(remove(calls[:, corr(calls, apart[:, k]) ** 2 > 0.05])),
            log_likelihood(tested[:, k]),
        )
        anywhere, log_prior = special.logsumexp(variants) - np.log(calls.shape[1]), _log_prior(r2, t[k] ** 2 / terms.df)
        at_eqtl = special.logsumexp(
            (log_prior + np.minimum(log_likelihood(terms.z), variants.max()))[linkage[k] >= LINKED]
        )
        tail = stats.norm.sf(np.sign(t[k]) * adjusted[k] - null_means(adjusted[own[k].bystanders])).mean() + 5e-4
        by_fit = min(own[k].p(k, t[k]) / 0.8, tail / 0.1) * np.exp(
            max(anywhere, at_eqtl - np.log(4)) - log_prior[k] - gene
        )
        if (loci := np.hstack([fixed, plain[:, [other for other in causes if linkage[k, other] < 0.1]]])).size:
            rest, part, loci = (less(whiten(a), whiten(plain[:, [k]])) for a in (y, x[:, k], loci))
            genetic = rest - less(rest, loci)
            z, expected = np.sqrt(terms.df) * np.array([corr(part, genetic), corr(part, rest) * corr(genetic, rest)])
            by_fit /= np.clip(2 / (1 + stats.norm.pdf(z - expected) / stats.norm.pdf(z)), 0.05, 1)
        return min(by_fit, (r2 >= r2[k]).sum() * np.exp(anywhere - gene) / 0.1, 1)

    if len(passed := q.index[q < LEVEL]):
        second = [min([1, *map(corroboration_p, everyone[(labels == g) & (p < LEVEL) & (r2 > 0)])]) for g in passed]
        further = fixed.shape[1] - structure.shape[1] + h2 * terms.df // (t[np.isin(labels, passed)] ** 2).max()
        q[passed] = np.maximum(q[passed], bh(np.array(second), further) / 2)

    # The graph's step.
    found, supports = (q.reindex(labels) < LEVEL).to_numpy(), np.zeros((count, count), dtype=bool)
    for a, b in graph:
        supports[a, b] = supports[b, a] = True
    supports &= np.outer(has_p, found & has_p)
    adjacent, lengths = supports.any(axis=1), np.sqrt(squares(terms.z))
    if len(family := np.flatnonzero(adjacent & ~found)) and np.mean(group_p[labels[adjacent]] < LEVEL) >= 0.5:
        second, before = [], q.reindex(labels).to_numpy()
        for k in family:
            moved = unit(equations[k].partialled(terms.z[:, k])) @ terms.x[:, k] / equations[k].noise
            expected = (estimates[:, 0] * lengths)[supports[k]].mean() / lengths[k] * moved
            factor = stats.norm.pdf(t[k], expected, np.sqrt(1 + expected**2 / 9)) / stats.norm.pdf(t[k])
            second.append(OwnEvidence(terms, equations[k], adjacent).p(k, expected) / min(factor, 4))
        for k, own_q in zip(family, bh(np.array(second)), strict=True):
            q[labels[k]] = min(q[labels[k]], max(own_q, before[supports[k]].min()))

    table = pd.DataFrame(estimates * units[:, None], columns=["iv_effect", "iv_low", "iv_high"])
    return table.assign(p=group_p.reindex(labels).to_numpy(), q=q.reindex(labels).to_numpy(), group=labels)
