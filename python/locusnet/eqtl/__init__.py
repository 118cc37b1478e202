"""Which variants move which genes."""

from locusnet.eqtl.fit import fit_eqtls
from locusnet.eqtl.model import EqtlModel, load_eqtl_model
from locusnet.eqtl.scan import scan_eqtls
from locusnet.eqtl.scan_result import EqtlScan

__all__ = ["EqtlModel", "EqtlScan", "fit_eqtls", "load_eqtl_model", "scan_eqtls"]
