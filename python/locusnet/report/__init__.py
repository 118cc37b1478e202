"""A study's results as one HTML page that can be shared: it loads nothing, and names no sample."""

from locusnet.report.findings import Findings
from locusnet.report.page import render_report
from locusnet.report.section import Section, SectionTable

__all__ = ["Findings", "Section", "SectionTable", "render_report"]
