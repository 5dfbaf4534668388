"""Any text as LaTeX that pdflatex can set in Computer Modern, the one scalable font that every installation has."""

import re
import unicodedata

from anyascii import anyascii

from helpers.data.owned import checksum


def _table(pairs: str, form: str) -> dict[str, str]:
    return {pair[0]: form % pair[1:] for pair in pairs.split()}


_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
_NAMES = {letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda") for letter in _GREEK}
_MATHS = r"""$\$ << >> || \\backslash −- ±\pm ×\times ÷\div ·\cdot •\bullet ≤\leq ≥\geq ≠\neq ≈\approx ∼\sim ∝\propto
    ∞\infty √\surd ∂\partial ∇\nabla ∑\Sigma ∆\Delta ∈\in ‖\| ←\leftarrow →\rightarrow ↔\leftrightarrow ↑\uparrow
    ↓\downarrow ℓ\ell °^\circ ′' ⟨\langle ⟩\rangle ς\varsigma ϕ\phi ϵ\epsilon µ\mu §\mathsection †\dagger"""
_TEXT = r"""…\dots –\textendash —\textemdash ‘` ’' “`` ”'' `\`{} ¡!` ¿?` ß\ss æ\ae Æ\AE œ\oe Œ\OE ø\o Ø\O ł\l Ł\L ı\i"""
_SIGNS = (
    {chr(code): chr(code) for code in range(32, 127)}
    | {sign: "\\" + sign for sign in "#%&_{}"}
    | {sign: rf"\texttt{{\char{ord(sign)}}}" for sign in '"^~'}
    | {letter: rf"\ensuremath{{\{name.title() if letter.isupper() else name}}}" for letter, name in _NAMES.items()}
    | dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
    | _table(_MATHS, r"\ensuremath{%s}")
    | _table(_TEXT, "{%s}")
)
_ACCENTS = dict(zip(map(chr, [*range(0x300, 0x305), *range(0x306, 0x309)]), "`'^~=u.\"", strict=True))
_ACCENTS |= {"\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0323": "d", "\u0326": "c", "\u0327": "c"}
_DIGITS = "Zero One Two Three Four Five Six Seven Eight Nine".split()  # noqa: SIM905
_SPELT = {r"(?<=\d)\.(?=\d)": " point ", r"(?<![^\W_])[-−](?=\d)": " minus ", r"\+": " plus ", "%": " percent "}


def _sign(character: str) -> str:
    """The LaTeX for one character, or nothing if the font lacks it."""
    if character in _SIGNS:
        return _SIGNS[character]
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        base = r"\i" if letter == "i" and unicodedata.combining(marks[0]) == 230 else letter  # 230: above
        return rf"\{_ACCENTS[marks[0]]}{{{base}}}"
    form, plain = unicodedata.decomposition(character).partition(" ")[0], unicodedata.normalize("NFKC", character)
    if form in ("<super>", "<sub>") and plain in _SIGNS:
        return rf"\text{form[1:-1]}script{{{_SIGNS[plain]}}}"
    return ""


class Typesetter:
    """`respelt` collects each word that the font cannot set, with what stands for it."""

    def __init__(self) -> None:
        self.respelt: dict[str, str] = {}

    def plain(self, text: str, longest: int = 600) -> str:
        """On one line, and with each such word in Latin letters, as ⟨Moskva⟩, or failing that as code points."""

        def respell(found: re.Match[str]) -> str:
            if all(map(_sign, word := found[0])):
                return word
            spelt = "".join(c if _sign(c) else anyascii(c).strip() or f"U+{ord(c):04X}" for c in word)
            return self.respelt.setdefault(word, f"⟨{''.join(filter(_sign, spelt))}⟩")

        text = re.sub(r"[^\W_]+|\S", respell, " ".join(unicodedata.normalize("NFC", text).split()))
        return text if len(text) <= longest else text[: longest - 1] + "…"

    def __call__(self, text: str) -> str:
        tex = "".join(map(_sign, self.plain(text)))
        tex = re.sub(r"-(?=-)", "-{}", tex)  # two hyphens are not a dash
        return re.sub(r"^[\[(*]", r"{\g<0>}", tex)  # after \\ or a rule, these would start its argument


def latex_number(text: str) -> str:
    """A number as Python prints it, with a true minus and power of ten. It works in text and in maths."""
    tex = re.sub(r"[eE]\+?(-?)0*(\d+)$", r"\\times10^{\1\2}", text).replace("inf", r"\infty")
    return rf"\ensuremath{{{tex}}}" if tex != text or text.startswith("-") else tex


def latex_file_name(name: str) -> str:
    """The name itself if it is safe in \\input on every system; otherwise its words, and a mark to tell it apart."""
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", name):
        return name
    return "-".join([*re.findall("[A-Za-z0-9]+", anyascii(name)[:50]), checksum(ascii(name).encode())[:6]])


def latex_macro_name(*parts: str) -> str:
    """Only letters may name a macro: ("irt", "2PL, θ = 0.5") gives IrtTwoPlThetaZeroPointFive."""
    text = " ".join(parts).translate({ord(letter): f" {name} " for letter, name in _NAMES.items()})
    for pattern, word in _SPELT.items():
        text = re.sub(pattern, word, text)
    words = re.findall(r"[A-Za-z]+|\d", anyascii(text))
    return "".join(_DIGITS[int(word)] if word.isdigit() else word.capitalize() for word in words)
