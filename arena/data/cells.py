"""What the text of one cell is: missing, a number, a spoilt number or a word."""

import re

MISSING = ("", "-", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "+nan", "nat", "null", "none")
TYPOGRAPHY = str.maketrans("\u2212\u2013\uff0d\uff0e\u00a0\u2009\u202f\u2019０１２３４５６７８９", "---.   '0123456789")
NUMBER = {  # for each decimal mark
    mark: rf"[+-]?(?:(?:\d+|[1-9]\d?\d?(?:[{between} ']\d\d\d)+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    for mark, between in (".,", ",.")
}
UNCOMPUTED = "#FORMULA!"  # stands for a workbook's formula that has no value yet

_NUMBER = re.compile("|".join(NUMBER.values()))
_FAULT = re.compile(r"#[A-Z/0]+[!?]|#{3,}|Err:\d+|[+-]?(?:inf|infinity|∞)", re.IGNORECASE)
_NOT_A_UNIT = r"[-/]?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|(?:am|pm|st|nd|rd|th|h)$"
_AMOUNT = re.compile(
    rf"[-+(<>~'$€£¥ ]*(?:(?:USD|EUR|GBP|CHF) ?)?\d[\d.,' ]*+(?!{_NOT_A_UNIT})(?:[^\W\d_]|[%‰°$€£¥)/*-]){{0,6}}",
    re.IGNORECASE,
)
_DOTTED_DATE = re.compile(
    r"\d{1,4}\. ?\d{1,2}\.(?: ?\d{1,4}\.?)?(?: [\d.]+)?|\d{1,2}(?:\. ?|-)[^\W\d_]{3,}|\d{4} \d\d?(?: \d\d?)?"
)
_SUMMARIES = "totale|sum|summe|somme|gesamt|average|avg|mean|mittelwert|moyenne|median|(min|max)(imum)?|std(ev)?|sd"
TOTAL = rf"(?i)^((grand |sub-?)?totals?|{_SUMMARIES})( ?[:(].*)?$"


def is_missing(cell: str) -> bool:
    return cell.strip().translate(TYPOGRAPHY).lower() in MISSING


def is_number(cell: str) -> bool:
    """Whether it is a number with either decimal mark."""
    return bool(_NUMBER.fullmatch(cell.translate(TYPOGRAPHY)))


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


def is_spoilt_number(cell: str) -> bool:
    """Whether it stands where a number was meant, as `#DIV/0!`, `inf`, `12kg` and `$5` do, and dates don't."""
    text = cell.translate(TYPOGRAPHY)
    return bool(_FAULT.fullmatch(text) or (_AMOUNT.fullmatch(text) and not _DOTTED_DATE.fullmatch(text)))


def has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def shown(cell: str) -> str:
    """The cell as a message quotes it: short, and with no control characters."""
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")
