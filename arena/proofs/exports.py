"""A proof to keep: as a page for a paper, and as a certificate that can be checked again."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs

from ..files import replacing
from ..search.exports import escaped

SUFFIXES = (".tex", ".json")
_NAMES = {"≤": "le", "≥": "ge", "≠": "ne", "←": "leftarrow", "⟨": "langle", "⟩": "rangle", "·": "cdot", "Φ": "Phi"}
_NAMES |= {"Σ": "Sigma", "α": "alpha", "β": "beta", "γ": "gamma", "η": "eta", "λ": "lambda", "μ": "mu", "ρ": "rho"}
SIGNS_IN_LATEX = {sign: f"\\{name} " for sign, name in _NAMES.items()} | {"‖": r"\|", "²": "^2", "₁": "_1", "₂": "_2"}


@attrs.frozen
class Line:
    """One line of a proof: some words, and perhaps a formula after them, as text and as LaTeX."""

    words: str
    formula: str = ""
    latex: str = ""
    depth: int = 0  # a line that supports the one before it lies deeper


def save_proof(
    path: str | os.PathLike[str], theorems: Mapping[str, Sequence[Line]], certificate: Mapping[str, object]
) -> None:
    """The certificate is always written. A page has it beside itself, as STEM.certificate.json."""
    path = Path(path)
    with replacing(path.with_suffix(".certificate.json") if path.suffix.lower() == ".tex" else path) as draft:
        draft.write_text(json.dumps(certificate, indent=1, allow_nan=False) + "\n", encoding="utf-8")
    if path.suffix.lower() == ".tex":
        with replacing(path) as draft:
            draft.write_text(as_latex(theorems), encoding="utf-8")


def as_latex(theorems: Mapping[str, Sequence[Line]]) -> str:
    """A whole document. Its formulas run in the text, since a displayed one can't be broken across lines."""
    parts = [r"\documentclass{article}", r"\usepackage{amsmath}", r"\begin{document}", r"\raggedright \lineskip=4pt"]
    for statement, lines in theorems.items():
        parts += [rf"\paragraph{{Theorem.}} {_words(statement)}", r"\paragraph{Proof.}"]
        for line in lines:
            formula = rf" $\displaystyle {line.latex}$" if line.latex else ""
            parts.append(rf"{{\leftskip={2 * line.depth}em {_words(line.words)}{formula}\smallskip\par}}")
    return "\n\n".join([*parts, r"\end{document}"]) + "\n"


def _words(text: str) -> str:
    pieces = re.split(f"([{''.join(SIGNS_IN_LATEX)}])", text)
    return "".join(f"${{}}{SIGNS_IN_LATEX[each]}$" if each in SIGNS_IN_LATEX else escaped(each) for each in pieces)
