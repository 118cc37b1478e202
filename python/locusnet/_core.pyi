from __future__ import annotations

import collections.abc
import typing

import numpy
import numpy.typing

class Run:
    def __init__(self, threads: typing.SupportsInt | typing.SupportsIndex, progress: typing.Any) -> None: ...
    @property
    def threads(self) -> int: ...

class LogisticFit:
    @property
    def coef(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def columns(self) -> numpy.typing.NDArray[numpy.int32]: ...
    @property
    def separated(self) -> bool: ...

class GlassoFit:
    @property
    def blocks(self) -> int: ...
    @property
    def covariance(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def precision(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def sweeps(self) -> int: ...
    @property
    def violation(self) -> float: ...

class GlassoPath:
    @property
    def chosen(self) -> int: ...
    @property
    def criteria(self) -> list[float]: ...
    @property
    def edges(self) -> list[int]: ...
    @property
    def penalties(self) -> list[float]: ...
    @property
    def support(self) -> list[tuple[int, int]]: ...

class Spectrum:
    @staticmethod
    def of_families(
        kinships: collections.abc.Sequence[typing.Annotated[numpy.typing.ArrayLike, numpy.float64]],
        rows: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        run: Run,
    ) -> Spectrum: ...
    @staticmethod
    def of_markers(standardised: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], run: Run) -> Spectrum: ...
    def __getstate__(
        self,
    ) -> tuple[
        list[tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.float64]]],
        numpy.typing.NDArray[numpy.int32],
    ]: ...
    @typing.overload
    def __init__(self, samples: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    @typing.overload
    def __init__(
        self,
        blocks: collections.abc.Sequence[
            tuple[
                typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
                typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
            ]
        ],
        rows: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    ) -> None: ...
    def __setstate__(
        self,
        arg0: tuple[
            collections.abc.Sequence[
                tuple[
                    typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
                    typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
                ]
            ],
            typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        ],
    ) -> None: ...
    def nodewise_reml(
        self,
        nodes: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        fixed: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        run: Run,
    ) -> tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.float64]]: ...
    def reml(
        self,
        responses: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        fixed: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        samples: typing.SupportsInt | typing.SupportsIndex,
        run: Run,
    ) -> dict[str, numpy.ndarray]: ...
    def reordered(self, order: typing.Annotated[numpy.typing.ArrayLike, numpy.int32]) -> Spectrum: ...
    def rotate(
        self, columns: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], run: Run
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    def whiten(
        self,
        columns: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        h2: typing.SupportsFloat | typing.SupportsIndex,
        power: typing.SupportsFloat | typing.SupportsIndex,
        run: Run,
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def blocks(self) -> list[tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.float64]]]: ...
    @property
    def eigenvalues(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def samples(self) -> int: ...

class Adjusted:
    @property
    def mean(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def missing(self) -> numpy.typing.NDArray[numpy.int64]: ...
    @property
    def scale(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def values(self) -> numpy.typing.NDArray[numpy.float64]: ...

class NullModel:
    def __init__(
        self,
        rows: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        fixed: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        kinship: Spectrum | None,
        h2: typing.SupportsFloat | typing.SupportsIndex,
        weights: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        rank_residuals: bool,
    ) -> None: ...
    def heritabilities(
        self, columns: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], run: Run
    ) -> dict[str, numpy.ndarray]: ...
    def transform(
        self,
        table: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        cols: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        ranked: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        run: Run,
    ) -> Adjusted: ...
    def transform_calls(
        self,
        calls: numpy.typing.NDArray[numpy.int8],
        cols: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        run: Run,
    ) -> Adjusted: ...
    def unwhiten(
        self, white: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], run: Run
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    def whiten(
        self, adjusted: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], run: Run
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def basis(self) -> numpy.typing.NDArray[numpy.float64]: ...

class Relatives:
    @property
    def copies(self) -> numpy.typing.NDArray[numpy.int32]: ...
    @property
    def families(self) -> numpy.typing.NDArray[numpy.int32]: ...
    @property
    def genotype_pcs(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def groups(self) -> numpy.typing.NDArray[numpy.int32]: ...
    @property
    def inflation(self) -> float: ...
    @property
    def related(self) -> bool: ...

class MarkerKinship:
    def __init__(
        self,
        markers: numpy.typing.NDArray[numpy.float64],
        groups: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        families: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        copies: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        run: Run,
    ) -> None: ...
    def genomic_share(
        self,
        responses: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        fixed: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        run: Run,
    ) -> float: ...
    def matrix(
        self,
        genomic: typing.SupportsFloat | typing.SupportsIndex,
        without: typing.SupportsInt | typing.SupportsIndex,
        run: Run,
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    def spectrum(
        self,
        genomic: typing.SupportsFloat | typing.SupportsIndex,
        without: typing.SupportsInt | typing.SupportsIndex,
        run: Run,
    ) -> Spectrum: ...

class LodOptions:
    def __init__(self, dominance: bool, ranks: bool) -> None: ...

class LodCurve:
    @property
    def lod(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def null_lod(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def samples(self) -> numpy.typing.NDArray[numpy.int32]: ...
    @property
    def scale(self) -> str: ...

class LodPeak:
    @property
    def dominance(self) -> float: ...
    @property
    def effect(self) -> float: ...
    @property
    def explained(self) -> float: ...
    @property
    def first(self) -> int: ...
    @property
    def last(self) -> int: ...
    @property
    def lod(self) -> float: ...
    @property
    def variant(self) -> int: ...

class Mediation:
    @property
    def background(self) -> float: ...
    @property
    def genes(self) -> dict[str, numpy.ndarray]: ...
    @property
    def lod(self) -> float: ...
    @property
    def no_effect(self) -> float: ...

class Hotspot:
    @property
    def genes(self) -> numpy.typing.NDArray[numpy.int32]: ...
    @property
    def variant(self) -> int: ...

class Shape:
    """
    Members:

      lasso

      mcp

      scad
    """

    __members__: typing.ClassVar[dict[str, Shape]]
    lasso: typing.ClassVar[Shape]
    mcp: typing.ClassVar[Shape]
    scad: typing.ClassVar[Shape]
    @typing.overload
    def __eq__(self, other: Shape) -> bool: ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool: ...
    def __getstate__(self) -> int: ...
    def __hash__(self) -> int: ...
    def __index__(self) -> int: ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    def __int__(self) -> int: ...
    @typing.overload
    def __ne__(self, other: Shape) -> bool: ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool: ...
    def __repr__(self) -> str: ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    def __str__(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def value(self) -> int: ...

class LassoOptions:
    def __init__(
        self,
        *,
        shape: Shape = Shape.lasso,
        concavity: typing.SupportsFloat | typing.SupportsIndex = 3.7,
        l1_ratio: typing.SupportsFloat | typing.SupportsIndex = 1.0,
        links: collections.abc.Sequence[
            tuple[
                typing.SupportsInt | typing.SupportsIndex,
                typing.SupportsInt | typing.SupportsIndex,
                typing.SupportsFloat | typing.SupportsIndex,
                typing.SupportsFloat | typing.SupportsIndex,
            ]
        ] = [],
        path_length: typing.SupportsInt | typing.SupportsIndex = 100,
        smallest_ratio: typing.SupportsFloat | typing.SupportsIndex = 0.01,
        stop_early: bool = True,
        one_standard_error: bool = False,
        keep_held_out: bool = False,
        patience: typing.SupportsFloat | typing.SupportsIndex = 2.5,
    ) -> None: ...

class Candidates:
    def __init__(
        self,
        cis: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        trans: typing.Annotated[numpy.typing.ArrayLike, numpy.int32] | None,
        cis_count: typing.SupportsInt | typing.SupportsIndex = 0,
        trans_count: typing.SupportsInt | typing.SupportsIndex = 0,
        *,
        screen: typing.SupportsFloat | typing.SupportsIndex = 0.0,
    ) -> None: ...

class SparseFit:
    @property
    def coef(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def columns(self) -> numpy.typing.NDArray[numpy.int32]: ...

class LassoFit:
    @property
    def chosen(self) -> int: ...
    @property
    def converged(self) -> bool: ...
    @property
    def errors(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def held_out(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def lasso(self) -> SparseFit: ...
    @property
    def penalties(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def strict(self) -> SparseFit: ...
    @property
    def strict_r2(self) -> float: ...
    @property
    def strict_se(self) -> numpy.typing.NDArray[numpy.float64]: ...

class StepwiseFit:
    @property
    def fit(self) -> SparseFit: ...
    @property
    def shortlist(self) -> numpy.typing.NDArray[numpy.int32]: ...

class GroupLassoOptions:
    def __init__(
        self,
        path: LassoOptions,
        *,
        weights: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex] = [],
        penalties: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex] = [],
        tolerance: typing.SupportsFloat | typing.SupportsIndex = 0.001,
    ) -> None: ...

class GroupLassoPath:
    @property
    def coef(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def intercepts(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def kkt_error(self) -> float: ...
    @property
    def penalties(self) -> numpy.typing.NDArray[numpy.float64]: ...

class GroupLassoFit:
    @property
    def errors(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def path(self) -> GroupLassoPath: ...

class Equation:
    def partialled(
        self, z: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    def strength(
        self,
        x: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        own: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def residual(self) -> numpy.typing.NDArray[numpy.float64]: ...

class Terms:
    def __init__(
        self,
        y: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        x: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        z: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        df: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def collinear_groups(self) -> numpy.typing.NDArray[numpy.int32]: ...
    def corroboration_p(
        self,
        others: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        gene: typing.SupportsInt | typing.SupportsIndex,
        instrument: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        linked: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        variants: typing.SupportsInt | typing.SupportsIndex,
        r2: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        measured: bool,
        excess_noise: typing.SupportsFloat | typing.SupportsIndex,
    ) -> float: ...
    def equation(self, kept: typing.Annotated[numpy.typing.ArrayLike, numpy.int32]) -> Equation: ...
    def group_around(
        self, leads: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex]
    ) -> tuple[list[int], numpy.typing.NDArray[numpy.int32]]: ...
    def own_variation_p(
        self,
        causes: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        labels: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    def penalty(self, by_chance: typing.SupportsFloat | typing.SupportsIndex) -> float: ...
    def predicted_effect_p(
        self,
        others: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        gene: typing.SupportsInt | typing.SupportsIndex,
        effect: typing.SupportsFloat | typing.SupportsIndex,
        left_out: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        excess_noise: typing.SupportsFloat | typing.SupportsIndex,
    ) -> float: ...
    def stepwise(
        self,
        penalties: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        start: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    ) -> list[int]: ...

class Genotypes:
    def __init__(
        self,
        load: collections.abc.Callable[..., typing.Any],
        distinct: collections.abc.Callable[..., typing.Any],
        find_eqtls: collections.abc.Callable[..., typing.Any],
        in_map_order: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    ) -> None: ...

class PosteriorModel:
    """
    Members:

      jdag_rows

      jdag_entries

      ssur

      obfbf
    """

    __members__: typing.ClassVar[dict[str, PosteriorModel]]
    jdag_entries: typing.ClassVar[PosteriorModel]
    jdag_rows: typing.ClassVar[PosteriorModel]
    obfbf: typing.ClassVar[PosteriorModel]
    ssur: typing.ClassVar[PosteriorModel]
    @typing.overload
    def __eq__(self, other: PosteriorModel) -> bool: ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool: ...
    def __getstate__(self) -> int: ...
    def __hash__(self) -> int: ...
    def __index__(self) -> int: ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    def __int__(self) -> int: ...
    @typing.overload
    def __ne__(self, other: PosteriorModel) -> bool: ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool: ...
    def __repr__(self) -> str: ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    def __str__(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def value(self) -> int: ...

class Chain:
    class_stride: typing.ClassVar[int] = 5
    def __init__(self, words: typing.Annotated[numpy.typing.ArrayLike, numpy.uint64]) -> None: ...
    def arrow_tally(
        self,
    ) -> tuple[
        numpy.typing.NDArray[numpy.int64], numpy.typing.NDArray[numpy.int64], numpy.typing.NDArray[numpy.float64]
    ]: ...
    def compelled_tally(
        self,
    ) -> tuple[
        numpy.typing.NDArray[numpy.int64], numpy.typing.NDArray[numpy.int64], numpy.typing.NDArray[numpy.float64]
    ]: ...
    def effect_tally(
        self,
    ) -> tuple[
        numpy.typing.NDArray[numpy.int64], numpy.typing.NDArray[numpy.int64], numpy.typing.NDArray[numpy.float64]
    ]: ...
    def hotspot_tally(
        self,
    ) -> tuple[
        numpy.typing.NDArray[numpy.int64], numpy.typing.NDArray[numpy.int64], numpy.typing.NDArray[numpy.float64]
    ]: ...
    def pack(self) -> numpy.typing.NDArray[numpy.uint64]: ...
    def precision_tally(
        self,
    ) -> tuple[
        numpy.typing.NDArray[numpy.int64], numpy.typing.NDArray[numpy.int64], numpy.typing.NDArray[numpy.float64]
    ]: ...
    def presence(self) -> tuple[numpy.typing.NDArray[numpy.int64], numpy.typing.NDArray[numpy.uint64]]: ...
    def trace(self) -> numpy.typing.NDArray[numpy.float64]: ...
    def variant_tally(
        self,
    ) -> tuple[
        numpy.typing.NDArray[numpy.int64], numpy.typing.NDArray[numpy.int64], numpy.typing.NDArray[numpy.float64]
    ]: ...
    @property
    def capped(self) -> int: ...
    @property
    def draws(self) -> int: ...
    @property
    def effects(self) -> list[list[float]]: ...
    @property
    def hyperparameters(self) -> tuple[float, float, float, float]: ...
    @property
    def parents(self) -> list[list[int]]: ...
    @parents.setter
    def parents(
        self, arg0: collections.abc.Sequence[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex]]
    ) -> None: ...
    @property
    def presence_stride(self) -> int: ...
    @property
    def sweeps(self) -> int: ...
    @property
    def variants(self) -> list[list[int]]: ...
    @variants.setter
    def variants(
        self, arg0: collections.abc.Sequence[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex]]
    ) -> None: ...

class PosteriorSampler:
    def __init__(
        self,
        variants: numpy.typing.NDArray[numpy.float64],
        genes: numpy.typing.NDArray[numpy.float64],
        run: Run,
        *,
        model: PosteriorModel,
        covariates: typing.SupportsInt | typing.SupportsIndex = 0,
        centred: bool = True,
        ranks: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex] = [],
        eqtl_rate: typing.SupportsFloat | typing.SupportsIndex | None = None,
        edge_rate: typing.SupportsFloat | typing.SupportsIndex | None = None,
        effect_scale: typing.SupportsFloat | typing.SupportsIndex | None = None,
        noise_scale: typing.SupportsFloat | typing.SupportsIndex | None = None,
        paper_shape: bool = False,
        minimal_training: bool = False,
        max_parents: typing.SupportsInt | typing.SupportsIndex = 20,
        max_variants: typing.SupportsInt | typing.SupportsIndex = 1000,
        burn_in: typing.SupportsInt | typing.SupportsIndex = 500,
        visits: typing.SupportsFloat | typing.SupportsIndex = 16.0,
        seed: typing.SupportsInt | typing.SupportsIndex = 0,
        hotspots: collections.abc.Sequence[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex]] = [],
    ) -> None: ...
    def advance(
        self, chains: collections.abc.Sequence[Chain], sweeps: typing.SupportsInt | typing.SupportsIndex, run: Run
    ) -> None: ...
    def log_likelihood(self, chain: Chain) -> float: ...
    def start(self, number: typing.SupportsInt | typing.SupportsIndex) -> Chain: ...

class MsslFit:
    @property
    def converged(self) -> bool: ...
    @property
    def edge_share(self) -> float: ...
    @property
    def effect_share(self) -> float: ...
    @property
    def effects(self) -> dict[str, numpy.ndarray]: ...
    @property
    def least_slab_edge(self) -> float: ...
    @property
    def log_posterior(self) -> float: ...
    @property
    def precision(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def stable(self) -> bool: ...

class Constraints:
    def __init__(
        self,
        required: collections.abc.Sequence[
            tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex]
        ],
        forbidden: collections.abc.Sequence[
            tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex]
        ],
        tiers: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
    ) -> None: ...

class PcGraph:
    @property
    def depth(self) -> int: ...
    @property
    def edges(self) -> dict[str, numpy.ndarray]: ...
    @property
    def limited(self) -> list[int]: ...
    @property
    def tests(self) -> int: ...

class JointModel:
    """
    Members:

      none

      best

      propagating

      adjusted
    """

    __members__: typing.ClassVar[dict[str, JointModel]]
    adjusted: typing.ClassVar[JointModel]
    best: typing.ClassVar[JointModel]
    none: typing.ClassVar[JointModel]
    propagating: typing.ClassVar[JointModel]
    @typing.overload
    def __eq__(self, other: JointModel) -> bool: ...
    @typing.overload
    def __eq__(self, other: typing.Any) -> bool: ...
    def __getstate__(self) -> int: ...
    def __hash__(self) -> int: ...
    def __index__(self) -> int: ...
    def __init__(self, value: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    def __int__(self) -> int: ...
    @typing.overload
    def __ne__(self, other: JointModel) -> bool: ...
    @typing.overload
    def __ne__(self, other: typing.Any) -> bool: ...
    def __repr__(self) -> str: ...
    def __setstate__(self, state: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    def __str__(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def value(self) -> int: ...

class JointNetwork:
    @property
    def adjusted_score(self) -> float: ...
    @property
    def edge_probabilities(self) -> tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.float64]]: ...
    @property
    def edges(self) -> dict[str, numpy.ndarray]: ...
    @property
    def eqtls(self) -> list[list[int]]: ...
    @property
    def factors(self) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def hotspots(self) -> list[int]: ...
    @property
    def model(self) -> JointModel: ...
    @property
    def noisy_share(self) -> float: ...
    @property
    def probabilities(
        self,
    ) -> tuple[
        numpy.typing.NDArray[numpy.int32], numpy.typing.NDArray[numpy.int32], numpy.typing.NDArray[numpy.float64]
    ]: ...
    @property
    def propagating_score(self) -> float: ...

class PredictionErrors:
    def __init__(
        self,
        covariance: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        fixed: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        average: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    ) -> None: ...
    def of(
        self, cross: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], run: Run
    ) -> tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.float64]]: ...

class LinkageIndex:
    def __init__(
        self, samples: typing.SupportsInt | typing.SupportsIndex, min_r2: typing.SupportsFloat | typing.SupportsIndex
    ) -> None: ...
    def add(
        self,
        centred: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        earliest: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        run: Run,
    ) -> numpy.typing.NDArray[numpy.int32]: ...
    def keep(self, variants: typing.Annotated[numpy.typing.ArrayLike, numpy.int32]) -> None: ...

class DagProblem:
    def __init__(
        self,
        covariance: numpy.typing.NDArray[numpy.float64],
        genes: typing.SupportsInt | typing.SupportsIndex,
        samples: typing.SupportsFloat | typing.SupportsIndex,
        constraints: Constraints,
        instruments: collections.abc.Sequence[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex]],
        cis_penalty: typing.SupportsFloat | typing.SupportsIndex,
        trans_penalty: typing.SupportsFloat | typing.SupportsIndex,
        cis: collections.abc.Sequence[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex]],
    ) -> None: ...

class DagOptions:
    def __init__(
        self,
        *,
        edge_penalty: typing.SupportsFloat | typing.SupportsIndex,
        unpenalised: collections.abc.Sequence[
            tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex]
        ],
        equal_variances: bool,
        variance: typing.SupportsFloat | typing.SupportsIndex,
        exact: bool,
        uncapped: bool,
        starts: typing.SupportsInt | typing.SupportsIndex,
        order: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        seed: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...

class DagFit:
    @property
    def order(self) -> list[int]: ...
    @property
    def parents(self) -> list[list[int]]: ...
    @property
    def residuals(self) -> list[float]: ...
    @property
    def score(self) -> float: ...
    @property
    def variance(self) -> float: ...

class Peeling:
    @property
    def ancestors(self) -> list[list[int]]: ...
    @property
    def naming(self) -> list[list[int]]: ...
    @property
    def order(self) -> list[int]: ...

class PeelingTest:
    @property
    def df(self) -> int: ...
    @property
    def draws(self) -> int: ...
    @property
    def p(self) -> float: ...
    @property
    def statistic(self) -> float: ...

def adjust(
    table: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    basis: numpy.typing.NDArray[numpy.float64],
    rows: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    cols: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    run: Run,
) -> Adjusted: ...
def associate(
    variants: Adjusted,
    genes: Adjusted,
    basis: numpy.typing.NDArray[numpy.float64],
    variant_of: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    gene_of: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    run: Run,
) -> dict[str, numpy.ndarray]: ...
def best_dag(problem: DagProblem, options: DagOptions, run: Run) -> DagFit: ...
def bic_penalty(samples: typing.SupportsFloat | typing.SupportsIndex) -> float: ...
def bounded_dags(
    problem: DagProblem, max_edges: typing.SupportsInt | typing.SupportsIndex, options: DagOptions, run: Run
) -> list[DagFit]: ...
def choose_by_ebic(
    correlation: numpy.typing.NDArray[numpy.float64], samples: typing.SupportsInt | typing.SupportsIndex, run: Run
) -> GlassoPath: ...
def choose_by_stars(
    data: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    seed: typing.SupportsInt | typing.SupportsIndex,
    run: Run,
) -> GlassoPath: ...
def colocalise(first: dict[str, numpy.ndarray], second: dict[str, numpy.ndarray]) -> dict[str, numpy.ndarray]: ...
def complete_traits(
    markers: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    traits: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    covariates: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    run: Run,
) -> tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.float64]]: ...
def components_without_each(
    standardised: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    parts: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    count: typing.SupportsInt | typing.SupportsIndex,
    wanted: typing.SupportsInt | typing.SupportsIndex,
    run: Run,
) -> list[numpy.typing.NDArray[numpy.float64]]: ...
def contrast_dags(
    problem: DagProblem,
    absent: collections.abc.Sequence[
        tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex]
    ],
    options: DagOptions,
    run: Run,
) -> tuple[DagFit, DagFit]: ...
def correlation(x: numpy.typing.NDArray[numpy.float64], run: Run) -> numpy.typing.NDArray[numpy.float64]: ...
def correlation_spread(
    genes: numpy.typing.NDArray[numpy.float64], run: Run
) -> tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.float64]]: ...
def covariate_basis(
    covariates: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
) -> numpy.typing.NDArray[numpy.float64]: ...
def cross_validate_group_lasso(
    x: numpy.typing.NDArray[numpy.float64],
    y: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    sizes: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    folds: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    options: GroupLassoOptions,
    run: Run,
) -> GroupLassoFit: ...
def cross_validate_lasso(
    x: numpy.typing.NDArray[numpy.float64],
    y: numpy.typing.NDArray[numpy.float64],
    folds: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    options: LassoOptions,
    candidates: collections.abc.Sequence[Candidates],
    run: Run,
    basis: typing.Annotated[numpy.typing.ArrayLike, numpy.float64] | None = None,
) -> list[LassoFit]: ...
def deal_families(
    families: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    count: typing.SupportsInt | typing.SupportsIndex,
    order: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
) -> numpy.typing.NDArray[numpy.int32]: ...
@typing.overload
def digest_columns(
    values: numpy.typing.NDArray[numpy.int8], either_allele: bool, run: Run
) -> numpy.typing.NDArray[numpy.uint64]: ...
@typing.overload
def digest_columns(
    values: numpy.typing.NDArray[numpy.float64], either_allele: bool, run: Run
) -> numpy.typing.NDArray[numpy.uint64]: ...
def ebic_term_penalty(
    samples: typing.SupportsFloat | typing.SupportsIndex,
    pool: typing.SupportsFloat | typing.SupportsIndex,
    count: typing.SupportsFloat | typing.SupportsIndex = 1.0,
    gamma: typing.SupportsFloat | typing.SupportsIndex = 1.0,
) -> float: ...
def equivalence_class(
    arrows: collections.abc.Sequence[
        tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex]
    ],
    anchored: collections.abc.Sequence[bool],
    nodes: typing.SupportsInt | typing.SupportsIndex,
    constraints: Constraints,
) -> dict[str, numpy.ndarray]: ...
def error_contrasts(
    adjusted: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], basis: numpy.typing.NDArray[numpy.float64]
) -> tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.int32]]: ...
def evenly_spaced(
    total: typing.SupportsInt | typing.SupportsIndex, count: typing.SupportsInt | typing.SupportsIndex
) -> numpy.typing.NDArray[numpy.int32]: ...
def find_hotspots(
    variants: numpy.typing.NDArray[numpy.float64],
    chromosomes: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    gene: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    variant: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    t: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    local: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    df: typing.SupportsInt | typing.SupportsIndex,
    least: typing.SupportsInt | typing.SupportsIndex,
) -> list[Hotspot]: ...
def find_modules(
    sources: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    targets: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    weights: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    genes: typing.SupportsInt | typing.SupportsIndex,
) -> numpy.typing.NDArray[numpy.int32]: ...
def find_peaks(
    null: NullModel,
    calls: numpy.typing.NDArray[numpy.float64],
    trait: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    threshold: typing.SupportsFloat | typing.SupportsIndex,
    options: LodOptions,
    run: Run,
) -> list[LodPeak]: ...
def find_relatives(
    markers: numpy.typing.NDArray[numpy.float64],
    chromosomes: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    basis: numpy.typing.NDArray[numpy.float64],
    run: Run,
) -> Relatives: ...
def fine_map(
    variants: Adjusted,
    genes: Adjusted,
    candidates: collections.abc.Sequence[typing.Annotated[numpy.typing.ArrayLike, numpy.int32]],
    covariates: typing.SupportsInt | typing.SupportsIndex,
    max_signals: typing.SupportsInt | typing.SupportsIndex,
    coverage: typing.SupportsFloat | typing.SupportsIndex,
    min_purity: typing.SupportsFloat | typing.SupportsIndex,
    usable: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    run: Run,
) -> tuple[dict[str, numpy.ndarray], numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.int32]]: ...
def first_copies(
    x: numpy.typing.NDArray[numpy.float64], tolerance: typing.SupportsFloat | typing.SupportsIndex, run: Run
) -> numpy.typing.NDArray[numpy.int32]: ...
def fit_background(
    genotypes: Genotypes,
    terms: Terms,
    instruments: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    relationships: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    run: Run,
) -> dict[str, typing.Any]: ...
def fit_ivgc(
    variants: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    genes: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    trait: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    covariates: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    graph: collections.abc.Sequence[
        tuple[
            typing.SupportsInt | typing.SupportsIndex,
            typing.SupportsInt | typing.SupportsIndex,
            typing.SupportsFloat | typing.SupportsIndex,
            typing.SupportsFloat | typing.SupportsIndex,
        ]
    ],
    folds: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
) -> dict[str, typing.Any]:
    """
    The library's entry, for comparing it with select_genes.
    """

def fit_mssl(
    variants: numpy.typing.NDArray[numpy.float64],
    genes: numpy.typing.NDArray[numpy.float64],
    run: Run,
    *,
    joint: bool = False,
    effects: tuple[
        typing.SupportsFloat | typing.SupportsIndex,
        collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex],
    ] = (0.0, []),
    edges: tuple[
        typing.SupportsFloat | typing.SupportsIndex,
        collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex],
    ] = (0.0, []),
    published: bool = False,
    tolerance: typing.SupportsFloat | typing.SupportsIndex = 0.001,
    covariates: typing.SupportsInt | typing.SupportsIndex = 0,
) -> MsslFit: ...
def fit_second_stage(
    z: numpy.typing.NDArray[numpy.float64],
    y: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    graph: collections.abc.Sequence[
        tuple[
            typing.SupportsInt | typing.SupportsIndex,
            typing.SupportsInt | typing.SupportsIndex,
            typing.SupportsFloat | typing.SupportsIndex,
            typing.SupportsFloat | typing.SupportsIndex,
        ]
    ],
    folds: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    shape: Shape,
    published: bool,
    run: Run,
) -> tuple[numpy.typing.NDArray[numpy.float64], float, float, bool]: ...
def fit_stepwise(
    x: numpy.typing.NDArray[numpy.float64],
    y: numpy.typing.NDArray[numpy.float64],
    covariates: typing.SupportsInt | typing.SupportsIndex,
    candidates: collections.abc.Sequence[Candidates],
    run: Run,
) -> list[StepwiseFit]: ...
def genome_wide_p(
    null: NullModel,
    null_lod: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    lod: typing.SupportsFloat | typing.SupportsIndex,
) -> float: ...
def genomic_kinship(
    standardised: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    weights: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    run: Run,
) -> numpy.typing.NDArray[numpy.float64]: ...
def graph_l1_ratios() -> list[float]: ...
def graphical_lasso(
    s: numpy.typing.NDArray[numpy.float64],
    uniform: typing.SupportsFloat | typing.SupportsIndex,
    matrix: typing.Annotated[numpy.typing.ArrayLike, numpy.float64] | None,
    tolerance: typing.SupportsFloat | typing.SupportsIndex,
    start: GlassoFit | None,
    run: Run,
) -> GlassoFit: ...
def group_lasso_path(
    x: numpy.typing.NDArray[numpy.float64],
    y: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    sizes: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    options: GroupLassoOptions,
    run: Run,
) -> GroupLassoPath: ...
def instruments_apart_from(
    genotypes: Genotypes,
    genes: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    observed: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    samples: typing.SupportsInt | typing.SupportsIndex,
    residuals: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    structure: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    z: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    variants: collections.abc.Sequence[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex]],
    barred: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
) -> dict[str, typing.Any]: ...
def joint_network(
    variants: numpy.typing.NDArray[numpy.float64],
    genes: numpy.typing.NDArray[numpy.float64],
    *,
    model: JointModel,
    factors: typing.SupportsInt | typing.SupportsIndex,
    covariates: typing.SupportsInt | typing.SupportsIndex,
    constraints: Constraints,
    cis: collections.abc.Sequence[typing.Annotated[numpy.typing.ArrayLike, numpy.int32]],
    cis_only: bool,
    cis_pairs: typing.SupportsFloat | typing.SupportsIndex,
    trans_pairs: typing.SupportsFloat | typing.SupportsIndex,
    seed: typing.SupportsInt | typing.SupportsIndex,
    max_stored: typing.SupportsInt | typing.SupportsIndex,
    nearest: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    hotspots: bool,
    probabilities: bool,
    run: Run,
) -> JointNetwork: ...
def keep_released(bytes: typing.SupportsInt | typing.SupportsIndex) -> None: ...
def leading_components(
    standardised: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    count: typing.SupportsInt | typing.SupportsIndex,
    run: Run,
) -> numpy.typing.NDArray[numpy.float64]: ...
def line_values(
    lines: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    environments: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    blocks: collections.abc.Sequence[typing.Annotated[numpy.typing.ArrayLike, numpy.int32]],
    covariates: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    records: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    run: Run,
) -> tuple[
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.bool],
]: ...
def linked_to(
    variants: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    instrument: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
) -> numpy.typing.NDArray[numpy.float64]: ...
def lod_threshold(
    null_lod: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    level: typing.SupportsFloat | typing.SupportsIndex,
) -> float: ...
def marker_penalty(
    lines: typing.SupportsInt | typing.SupportsIndex,
    markers: typing.SupportsInt | typing.SupportsIndex,
    gamma: typing.SupportsFloat | typing.SupportsIndex,
) -> float: ...
def mediate(
    null: NullModel,
    calls: numpy.typing.NDArray[numpy.float64],
    lead: typing.SupportsInt | typing.SupportsIndex,
    local: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    elsewhere: numpy.typing.NDArray[numpy.float64],
    target: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    genes: numpy.typing.NDArray[numpy.float64],
    options: LodOptions,
    run: Run,
) -> Mediation: ...
def mixed_scan(
    null: NullModel,
    variants: Adjusted,
    genes: Adjusted,
    h2: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    min_t: typing.SupportsFloat | typing.SupportsIndex,
    max_pairs: typing.SupportsInt | typing.SupportsIndex,
    run: Run,
) -> dict[str, numpy.ndarray] | None: ...
def normal_scores(
    table: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    offset: typing.SupportsFloat | typing.SupportsIndex,
    run: Run,
) -> numpy.typing.NDArray[numpy.float64]: ...
def normality(
    standardised: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    observed: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
) -> tuple[numpy.typing.NDArray[numpy.bool], numpy.typing.NDArray[numpy.bool]]: ...
def partial_correlations(
    data: numpy.typing.NDArray[numpy.float64],
    responses: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    starts: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    predictors: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    run: Run,
) -> numpy.typing.NDArray[numpy.float64]: ...
def pc(
    correlation: numpy.typing.NDArray[numpy.float64],
    samples: typing.SupportsInt | typing.SupportsIndex,
    alpha: typing.SupportsFloat | typing.SupportsIndex,
    fdr: typing.SupportsFloat | typing.SupportsIndex,
    max_depth: typing.SupportsInt | typing.SupportsIndex,
    constraints: Constraints,
    run: Run,
) -> PcGraph: ...
def peel(
    correlation: numpy.typing.NDArray[numpy.float64],
    genes: typing.SupportsInt | typing.SupportsIndex,
    samples: typing.SupportsFloat | typing.SupportsIndex,
    penalty: typing.SupportsFloat | typing.SupportsIndex,
    run: Run,
) -> Peeling: ...
def peeling_test(
    data: numpy.typing.NDArray[numpy.float64],
    basis: numpy.typing.NDArray[numpy.float64],
    rows: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    genes: typing.SupportsInt | typing.SupportsIndex,
    penalty: typing.SupportsFloat | typing.SupportsIndex,
    absent: collections.abc.Sequence[
        tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex]
    ],
    draws: typing.SupportsInt | typing.SupportsIndex,
    seed: typing.SupportsInt | typing.SupportsIndex,
    run: Run,
) -> PeelingTest: ...
def permute_best(
    variants: Adjusted,
    genes: Adjusted,
    basis: numpy.typing.NDArray[numpy.float64],
    candidates: collections.abc.Sequence[typing.Annotated[numpy.typing.ArrayLike, numpy.int32]],
    permutations: typing.SupportsInt | typing.SupportsIndex,
    seed: typing.SupportsInt | typing.SupportsIndex,
    run: Run,
) -> tuple[dict[str, numpy.ndarray], numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.float64]]: ...
def permuted_counts(
    variants: numpy.typing.NDArray[numpy.float64],
    genes: Adjusted,
    basis: numpy.typing.NDArray[numpy.float64],
    min_t: typing.SupportsFloat | typing.SupportsIndex,
    permutations: typing.SupportsInt | typing.SupportsIndex,
    tried: typing.SupportsInt | typing.SupportsIndex,
    seed: typing.SupportsInt | typing.SupportsIndex,
    run: Run,
) -> numpy.typing.NDArray[numpy.int32]: ...
def proxy_distance(
    variants: numpy.typing.NDArray[numpy.float64], positions: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]
) -> float: ...
def q_values(
    p: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    tests: typing.SupportsFloat | typing.SupportsIndex | None,
) -> numpy.typing.NDArray[numpy.float64]: ...
def rank_regulators(
    variants: numpy.typing.NDArray[numpy.float64],
    lead: typing.SupportsInt | typing.SupportsIndex,
    positions: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    reach: typing.SupportsFloat | typing.SupportsIndex,
    genes: numpy.typing.NDArray[numpy.float64],
    members: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    gene: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    start: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    end: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    run: Run,
) -> dict[str, numpy.ndarray]: ...
def read_bed(
    file: typing.SupportsInt | typing.SupportsIndex,
    variants: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    samples: typing.SupportsInt | typing.SupportsIndex,
) -> numpy.typing.NDArray[numpy.int8]: ...
def refit_effects(
    z: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    y: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    graph: collections.abc.Sequence[
        tuple[
            typing.SupportsInt | typing.SupportsIndex,
            typing.SupportsInt | typing.SupportsIndex,
            typing.SupportsFloat | typing.SupportsIndex,
            typing.SupportsFloat | typing.SupportsIndex,
        ]
    ],
    folds: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    groups: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
) -> numpy.typing.NDArray[numpy.float64]: ...
def refit_support(
    s: numpy.typing.NDArray[numpy.float64],
    support: collections.abc.Sequence[
        tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex]
    ],
    run: Run,
) -> GlassoFit: ...
def regress(
    data: numpy.typing.NDArray[numpy.float64],
    responses: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    starts: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    predictors: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    df_used: typing.SupportsInt | typing.SupportsIndex,
    robust: bool,
    run: Run,
) -> tuple[
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.int64],
]: ...
def relationships(
    fathers: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    mothers: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    chosen: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    run: Run,
) -> numpy.typing.NDArray[numpy.float64]: ...
def reml_with_many_effects(
    eigenvalues: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    fixed: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    samples: typing.SupportsInt | typing.SupportsIndex,
    response: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    run: Run,
) -> float: ...
def ridge(
    x: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    y: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    basis: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    penalise: bool,
) -> tuple[numpy.typing.NDArray[numpy.float64], float]: ...
def saddlepoint_log_p(
    calls: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    residuals: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    variant_of: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    gene_of: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    z: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    run: Run,
) -> numpy.typing.NDArray[numpy.float64]: ...
def sample_weights(
    genes: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], basis: numpy.typing.NDArray[numpy.float64], run: Run
) -> numpy.typing.NDArray[numpy.float64]: ...
def scan(
    variants: Adjusted,
    genes: Adjusted,
    basis: numpy.typing.NDArray[numpy.float64],
    min_t: typing.SupportsFloat | typing.SupportsIndex,
    max_pairs: typing.SupportsInt | typing.SupportsIndex,
    candidates: collections.abc.Sequence[typing.Annotated[numpy.typing.ArrayLike, numpy.int32]],
    run: Run,
) -> dict[str, numpy.ndarray] | None: ...
def scan_interactions(
    variants: Adjusted,
    products: Adjusted,
    genes: Adjusted,
    basis: numpy.typing.NDArray[numpy.float64],
    min_t: typing.SupportsFloat | typing.SupportsIndex,
    max_pairs: typing.SupportsInt | typing.SupportsIndex,
    candidates: collections.abc.Sequence[typing.Annotated[numpy.typing.ArrayLike, numpy.int32]],
    run: Run,
) -> tuple[dict[str, numpy.ndarray] | None, dict[str, numpy.ndarray], numpy.typing.NDArray[numpy.float64]]: ...
@typing.overload
def scan_trait(
    null: NullModel,
    calls: numpy.typing.NDArray[numpy.int8],
    trait: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    seed: typing.SupportsInt | typing.SupportsIndex,
    options: LodOptions,
    earlier: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    run: Run,
) -> LodCurve: ...
@typing.overload
def scan_trait(
    null: NullModel,
    calls: numpy.typing.NDArray[numpy.float64],
    trait: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    seed: typing.SupportsInt | typing.SupportsIndex,
    options: LodOptions,
    earlier: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    run: Run,
) -> LodCurve: ...
def screen_columns(
    x: numpy.typing.NDArray[numpy.float64],
    y: numpy.typing.NDArray[numpy.float64],
    folds: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    threshold: typing.SupportsFloat | typing.SupportsIndex,
    run: Run,
    basis: typing.Annotated[numpy.typing.ArrayLike, numpy.float64] | None = None,
) -> tuple[
    numpy.typing.NDArray[numpy.int32], numpy.typing.NDArray[numpy.int32], numpy.typing.NDArray[numpy.float64]
]: ...
def search_parents(
    markers: numpy.typing.NDArray[numpy.float64],
    traits: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    covariates: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    selected: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
    gamma: typing.SupportsFloat | typing.SupportsIndex,
    tiers: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
    seed: typing.SupportsInt | typing.SupportsIndex,
    run: Run,
    all_markers: typing.SupportsInt | typing.SupportsIndex = 0,
) -> list[list[int]]: ...
@typing.overload
def select_genes(
    genotypes: Genotypes,
    genes: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    observed: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    samples: typing.SupportsInt | typing.SupportsIndex,
    cis_only: bool,
    trait: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    saved_variants: collections.abc.Sequence[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex]],
    saved_variance: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    missing: collections.abc.Sequence[typing.Annotated[numpy.typing.ArrayLike, numpy.int32]],
    relationships: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    graph: collections.abc.Sequence[
        tuple[
            typing.SupportsInt | typing.SupportsIndex,
            typing.SupportsInt | typing.SupportsIndex,
            typing.SupportsFloat | typing.SupportsIndex,
            typing.SupportsFloat | typing.SupportsIndex,
        ]
    ],
    order: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    basis: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    folds: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    shape: Shape,
    run: Run,
) -> dict[str, typing.Any]: ...
@typing.overload
def select_genes(
    chromosomes: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    positions: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    z: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    read: typing.Any,
    panel_samples: typing.SupportsFloat | typing.SupportsIndex,
    tissues: collections.abc.Sequence[dict[str, numpy.ndarray]],
    genes: typing.SupportsInt | typing.SupportsIndex,
    graph: collections.abc.Sequence[
        typing.Annotated[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], "FixedSize(2)"]
    ],
    direct_eqtls: bool,
    seed: typing.SupportsInt | typing.SupportsIndex,
    run: Run,
) -> dict[str, typing.Any]: ...
def select_logistic(
    x: numpy.typing.NDArray[numpy.float64],
    covariates: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    y: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    own: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    folds: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    pool: typing.SupportsInt | typing.SupportsIndex,
    run: Run,
) -> list[LogisticFit]: ...
def select_neighbours(
    markers: numpy.typing.NDArray[numpy.float64],
    traits: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    covariates: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    alpha: typing.SupportsFloat | typing.SupportsIndex,
    max_depth: typing.SupportsInt | typing.SupportsIndex,
    run: Run,
) -> list[list[int]] | None: ...
def set_simd_level(level: str) -> None: ...
def simd_level() -> str: ...
def simes(
    p: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    labels: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    groups: typing.SupportsInt | typing.SupportsIndex,
) -> numpy.typing.NDArray[numpy.float64]: ...
def sparse_mixed_model(
    eigenvalues: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    fixed: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    samples: typing.SupportsInt | typing.SupportsIndex,
    markers: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    response: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    all_markers: typing.SupportsInt | typing.SupportsIndex,
    seed: typing.SupportsInt | typing.SupportsIndex,
    run: Run,
) -> tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.float64], float, float, float]: ...
@typing.overload
def summarise_calls(calls: numpy.typing.NDArray[numpy.int8], run: Run) -> numpy.typing.NDArray[numpy.float64]: ...
@typing.overload
def summarise_calls(calls: numpy.typing.NDArray[numpy.float64], run: Run) -> numpy.typing.NDArray[numpy.float64]: ...
def take_columns(
    table: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    columns: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
) -> numpy.typing.NDArray[numpy.float64]: ...
def target_scores(
    genes: numpy.typing.NDArray[numpy.float64],
    mean: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    sd: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    regulator: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.float64]]: ...
def trait_covariances(
    rotated: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    eigenvalues: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    steps: typing.SupportsInt | typing.SupportsIndex,
    run: Run,
) -> tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.float64]]: ...
def unoriented_parents(
    markers: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    traits: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    covariates: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    parents: collections.abc.Sequence[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex]],
    gamma: typing.SupportsFloat | typing.SupportsIndex,
    tiers: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
    all_markers: typing.SupportsInt | typing.SupportsIndex,
    weights: typing.Annotated[numpy.typing.ArrayLike, numpy.float64] | None,
    run: Run,
) -> list[list[int]]: ...
def with_graph(
    p: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    q: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    usable: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    graph: collections.abc.Sequence[
        tuple[
            typing.SupportsInt | typing.SupportsIndex,
            typing.SupportsInt | typing.SupportsIndex,
            typing.SupportsFloat | typing.SupportsIndex,
            typing.SupportsFloat | typing.SupportsIndex,
        ]
    ],
    test: collections.abc.Callable[..., typing.Any],
) -> numpy.typing.NDArray[numpy.float64]: ...

fewest_lines: int = 8
missing_call: int = -128
most_exact_bounded_genes: int = 16
most_exact_genes: int = 20
most_instruments: int = 32
most_parents: int = 48
most_spaced_variants: int = 3000
reasons: list[str]
