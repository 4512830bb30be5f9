"""Every engine behind one interface, each with its best settings."""

from compare.engines.base import Call, Constraint, Engine, Matcher, Start, UnsupportedError
from compare.engines.glrmask import GLRMask, GLRMaskTrie
from compare.engines.llguidance import Llguidance
from compare.engines.maskwright import Maskwright
from compare.engines.outlines import OutlinesCore
from compare.engines.xgrammar import XGrammar, XGrammarDynamic

__all__ = [
    "ENGINES",
    "Call",
    "Constraint",
    "Engine",
    "GLRMask",
    "Llguidance",
    "Maskwright",
    "Matcher",
    "Start",
    "UnsupportedError",
    "XGrammar",
    "XGrammarDynamic",
]

ENGINES: tuple[type[Engine], ...] = (
    Maskwright,
    Llguidance,
    XGrammar,
    XGrammarDynamic,
    GLRMask,
    GLRMaskTrie,
    OutlinesCore,
)
